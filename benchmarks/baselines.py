"""Each baseline's share of COCO's targets on BBOB, beside that of its published entrant.

    python benchmarks/baselines.py results.parquet --run slsqp,cma-es --budgets 10D,100D --runs 15
    python benchmarks/baselines.py results.parquet --published targets_reached.csv

The first adds whatever runs the file lacks. Both print the table of all that it holds. The
published table has the columns suite, dim, algorithm, 10D, 100D and so on.
"""

import argparse
import csv
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from common import show

import pushopt
from pushopt.algorithms.baselines import BASELINES
from pushopt.experiments.measures import TARGETS, targets_reached

ENTRANTS = {
    "cma-es": "CMA-ES-2019 Hansen",
    "bipop-cma-es": "BIPOP-CMA-ES hansen noiseless",
    "lq-cma-es": "lq-CMA-ES Hansen",
    "slsqp+lq-cma-es": "SLSQP+lq-CMA-ES Hansen",
    "slsqp": "SLSQP-11-scipy Hansen",
    "l-bfgs-b": "L-BFGS-B-scipy-2019 bbob Varelas Dahito",
    "nelder-mead": "NELDER hansen noiseless",
    "differential-evolution": "DE-scipy-2019 bbob Varelas Dahito",
    "random-search": "RANDOMSEARCH auger noiseless",
}
UNBOUNDED = ", unbounded"


def without_bounds(name, dim, run):
    return replace(pushopt.benchmarks.suite("bbob").functions[name](dim, run), bounded=False)


def run(options):
    functions = "bbob"
    if options.unbounded:
        names = pushopt.benchmarks.suite("bbob").functions
        functions = pushopt.Suite(
            {each + UNBOUNDED: partial(without_bounds, each) for each in names}
        )
    pushopt.evaluate(
        options.run.split(","),
        functions=functions,
        dims=options.dim,
        budget=options.budgets,
        runs=options.runs,
        workers=options.workers,
        out=options.results,
        resume=True,
    )


def shares(path, dim):
    """By baseline, kind of bounds and budget for each dimension: the share of each run number."""
    current = {each.hash: name for name, each in BASELINES.items()}
    reached = defaultdict(lambda: defaultdict(list))
    for row in pushopt.read_results(path).to_pylist():
        if row["dim"] == dim and row["hash"] in current and row["function"].startswith("BBOB"):
            kind = UNBOUNDED * row["function"].endswith(UNBOUNDED)
            cell = reached[current[row["hash"]], kind, row["budget"] // dim]
            cell[row["run"]].append(targets_reached(row["error"]) / len(TARGETS))
    return {
        key: [np.mean(each) for each in runs.values() if len(each) == 24]
        for key, runs in reached.items()
    }


def table(options):
    found, published = shares(options.results, options.dim), {}
    if options.published:
        with options.published.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                if (row["suite"], row["dim"]) == ("bbob", str(options.dim)):
                    published[row["algorithm"]] = row
    factors = sorted({factor for _, _, factor in found})

    def cell(name, kind, factor):
        if len(runs := found.get((name, kind, factor), [])) < 2:
            return ""
        text = f"{np.mean(runs):.3f} ± {np.std(runs, ddof=1) / len(runs) ** 0.5:.3f}"
        theirs = published.get(ENTRANTS.get(name), {}).get(f"{factor}D")
        return f"{text} ({float(theirs):.3f})" if theirs else text

    rows = [
        [
            name + kind,
            ", ".join(str(len(found[name, kind, n])) for n in factors if (name, kind, n) in found),
            *(cell(name, kind, factor) for factor in factors),
        ]
        for name in BASELINES
        for kind in ("", UNBOUNDED)
        if any((name, kind, factor) in found for factor in factors)
    ]
    title = f"Share of targets in {options.dim}-D ± its standard error (and the published share)"
    show(title, ["Baseline", "Instances", *(f"{factor}D" for factor in factors)], rows, labels=2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("results", type=Path)
    parser.add_argument("--run", help="baselines to run first, with commas between them")
    parser.add_argument("--budgets", default="10D,100D")
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--dim", type=int, default=10)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--unbounded", action="store_true", help="use the box only to start in")
    parser.add_argument("--published", type=Path)
    arguments = parser.parse_args()
    if arguments.run:
        run(arguments)
    table(arguments)
