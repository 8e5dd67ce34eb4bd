"""The tables of docs/general.md: general.py FOLDER RUN...

Each RUN is one of `pushopt evolve --preset general`. The one that is best on fresh generated
problems is chosen before any test set is run. Results are kept in FOLDER, so the script resumes.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import show

import pushopt
from pushopt.algorithms.baselines import BASELINES
from pushopt.experiments.merging import merge
from pushopt.experiments.statistics import Setting, group, mean_ranks, summarise
from pushopt.report.layout import shown
from pushopt.runs.workers import Workers
from pushopt.settings.training import Training
from pushopt.training.fitness import FitnessFunction, InstanceSet

RIVALS, SLOW = ["g-cma-es", "cma-es"], "lq-cma-es"
DIMS, BBOB_DIMS = (10, 30, 50), (10, 20, 40)
# These are built on one of the shapes that the generated families use.
RELATED = {"F4", *(f"BBOB{n}" for n in (1, 2, 3, 4, 7, 8, 9, 10, 11, 12, 15, 16, 19, 21, 22))}

folder, runs = Path(sys.argv[1]), [pushopt.Run(path) for path in sys.argv[2:]]
names, winners = [run.path.name for run in runs], [run.optimiser for run in runs]
pool = replace(winners[0], routines=tuple(winner.routines[0] for winner in winners))
validation = InstanceSet(FitnessFunction(Training.of({"preset": "general"})), 50, "validation")
with Workers(None) as workers:
    scores = workers.map(validation.mean_error, [*winners, pool])
chosen = names[np.argmin(scores[:-1])]
show(
    "Validation",
    ["", "score"],
    [[name, f"{score:.4f}"] for name, score in zip([*names, "pool"], scores, strict=True)],
)


def results(name, optimisers, **grid):
    grid = {"functions": "unseen", "dims": DIMS} | grid
    return pushopt.evaluate(optimisers, out=folder / f"{name}.parquet", resume=True, **grid)


tables = {
    "CEC 2005": results("cec", [*runs, *(name for name in BASELINES if name != SLOW)]),
    "CEC 2005, shifted": results("shifted", [*runs, *RIVALS], shifted=True),
    "BBOB": results("bbob", [*runs, *RIVALS], functions="bbob", dims=BBOB_DIMS),
}
slow = [results("cec", SLOW, dims=10), results("cec", SLOW, dims=(30, 50), runs=5)]
longer = results("cec", [*runs, RIVALS[0]], budget=10_000)


def medians(table, name, rivals):
    """By function and dimension: an optimiser's median error, and the lowest of its rivals'."""
    return {
        (function, setting.dim): (
            np.median(errors[name]),
            min(np.median(errors[rival]) for rival in rivals),
        )
        for setting, functions in group(merge(table)).items()
        for function, errors in functions.items()
    }


def share(cells):
    wins = sum(ours < theirs for ours, theirs in cells)
    return f"{wins}/{len(cells)} ({wins / len(cells):.0%})"


rows = []
for title, table in tables.items():
    found = [medians(table, name, RIVALS) for name in names]
    related = "F4" if "CEC" in title else "related"
    parts = {"all": lambda *_: True, related: lambda function, _: function in RELATED}
    parts["the others"] = lambda function, _: function not in RELATED
    parts |= {f"{dim}-D": lambda _, own, dim=dim: own == dim for _, dim in found[0]}
    for part, holds in parts.items():
        cells = ([pair for cell, pair in each.items() if holds(*cell)] for each in found)
        rows.append([title * (part == "all"), part, *map(share, cells)])
show("Cells won at 1,000 evaluations", ["test set", "cells", *names], rows, 2)


def ranks(sources, name, budget, statistic="mean"):
    """Among the baselines and one evolved optimiser."""
    rows = [row for row in merge(sources) if row["optimiser"] in (name, *BASELINES)]
    found = mean_ranks(summarise(group(rows)), statistic)
    by_cell = {(row["optimiser"], Setting.of(row)): row["mean_rank"] for row in found}
    return {
        optimiser: [f"{by_cell[optimiser, Setting(False, dim, budget)]:.2f}" for dim in DIMS]
        for optimiser, _ in by_cell
    }


columns = ["", *(f"{dim}-D" for dim in DIMS)]
found = ranks([tables["CEC 2005"], *slow], chosen, 1000)
rows = sorted(
    ([name, *each] for name, each in found.items()), key=lambda row: sum(map(float, row[1:]))
)
rows += [
    [f"({name})", *ranks([tables["CEC 2005"], *slow], name, 1000)[name]]
    for name in names
    if name != chosen
]
show("Mean ranks at 1,000 evaluations", columns, rows)
rows = [
    [
        name,
        *(
            rank
            for statistic in ("mean", "median")
            for rank in ranks(longer, name, 10_000, statistic)[name]
        ),
    ]
    for name in names
]
show(
    "Mean ranks beside g-cma-es at 10,000", [*columns, *(f"{dim}-D, medians" for dim in DIMS)], rows
)

for title, table, rivals in [
    *((title, table, RIVALS) for title, table in tables.items()),
    ("CEC 2005 at 10,000 evaluations", longer, RIVALS[:1]),
]:
    cells, rows = medians(table, chosen, rivals), {}
    for (function, _), (ours, theirs) in cells.items():
        verdict = "win" if ours < theirs else "tie" if ours == theirs else "LOSS"
        rows.setdefault(function, [function]).append(f"{shown(ours)} / {shown(theirs)} {verdict}")
    show(title, ["", *dict.fromkeys(f"{dim}-D" for _, dim in cells)], list(rows.values()))
