"""Adaptive pools against drawn ones and their members, and what tuning a pool gains.

    python benchmarks/pools.py own|unseen|parts|tuning [--workers N]

`unseen` is a test set. Use the others to choose anything.
"""

import argparse
from dataclasses import replace

import numpy as np
from common import show

import pushopt
from pushopt import Optimiser, Schedule

PAPER = [f"paper-f{number}" for number in (9, 1, 12, 13, 14)]  # The first gives its home box.
SWARM, DIMS, BUDGETS = 5, (10, 30, 50), (1000, 10_000)
OWN = {
    "generated": {"functions": "generated"},
    "practical": {"functions": "practical"},
    "CEC 2005, not unseen": {"functions": "F1,F2,F3,F6,F9,F10,F12,F13,F14", "shifted": True},
}
# Two searches whose literals are first guesses, as a user might write them.
DRAFTS = [
    Optimiser.from_text(text, swarm=SWARM)
    for text in (
        "(vector.best 0.1 vector.wrand vector.+)",
        "(vector.best integer.rand float.rand 0.5 float.- 0.5 float.* vector.dim+)",
    )
]


def pool(sources=PAPER, assignment="adaptive", **settings):
    return pushopt.hybrid(sources, swarm=SWARM, assignment=assignment, **settings)[0]


def ranks(suites, execution):
    entrants = {name: pool(assignment=name, **execution) for name in ("adaptive", "move")}
    entrants |= {name: replace(Optimiser.load(name), swarm=SWARM) for name in PAPER}
    rows = []
    for name, suite in suites.items():
        results = pushopt.evaluate(entrants, dims=DIMS, budget=BUDGETS, **suite, **execution)
        comparison = pushopt.compare(results)
        print(pushopt.format_comparison(comparison, tables=["ranks", "tests"]))
        for budget in BUDGETS:
            alone = results.filter(np.array(results["budget"]) == budget)
            overall = pushopt.compare(alone).overall_ranks.to_pylist()
            found = {row["optimiser"]: row["mean_rank"] for row in overall}
            rows.append([name, f"{budget:,}", *(f"{found[each]:.2f}" for each in entrants)])
    show("Mean rank of the mean errors", ["problems", "budget", *entrants], rows, 2)


def ratios(optimiser, reference, execution):
    """On each suite, the geometric mean of the ratio of errors in a run, and its standard error."""
    for suite in OWN.values():
        errors = (
            pushopt.evaluate(each, dims=DIMS, runs=50, **suite, **execution)["error"].to_numpy()
            for each in (optimiser, reference)
        )
        logs = np.subtract(*(np.log(np.clip(each, 1e-8, 1e100)) for each in errors))
        ratio = np.exp(logs.mean())
        yield f"{ratio:.2f} ± {ratio * logs.std() / np.sqrt(len(logs)):.2f}"


def parts(execution):
    whole = pool(**execution)
    variants = {
        "no sharing": replace(whole, schedule=Schedule(sharing=0)),
        "no credit": replace(whole, schedule=Schedule(greed=0)),
        "stretches of one move": replace(whole, schedule=Schedule(stretch=0)),
        "move": replace(whole, assignment="move"),
    }
    rows = [[name, *ratios(each, whole, execution)] for name, each in variants.items()]
    show("Error, as a multiple of the adaptive pool's", ["pool", *OWN], rows)


def tuning(execution):
    task = {"functions": "generated", "dims": DIMS, "budget": 1000, "runs": 16, **execution}
    rows = []
    for name, sources in {"paper-f*": PAPER, "drafts": DRAFTS}.items():
        for seed in (1, 2):
            before, after = (pool(sources, tuning=n, seed=seed, **task) for n in (0, 100))
            rows.append([name, seed, *ratios(after, before, execution)])
            print(*rows[-1], after.schedule, flush=True)
    show("Error after tuning, as a multiple of that before", ["pool", "seed", *OWN], rows, 2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("part", choices=("own", "unseen", "parts", "tuning"))
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    execution = {"workers": options.workers, "progress": False}
    if options.part in ("own", "unseen"):
        unseen = {"unseen": {"functions": "unseen", "shifted": True}}
        ranks(OWN if options.part == "own" else unseen, execution)
    else:
        {"parts": parts, "tuning": tuning}[options.part](execution)
