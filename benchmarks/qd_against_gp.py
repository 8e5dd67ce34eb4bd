"""Adaptive pools from quality-diversity and from PushGP, at equal cost: qd_against_gp.py FOLDER.

For each seed, one collection meets four PushGP runs that score as many programs in all. The runs
are kept in FOLDER, and are resumed.
"""

import sys
from pathlib import Path

import numpy as np
from common import show
from scipy.stats import mannwhitneyu

import pushopt
from pushopt.interpreter.instruction_sets import BLOCKS
from pushopt.settings.training import Training
from pushopt.training.fitness import FitnessFunction, InstanceSet

SEEDS, POOL = range(1, 11), 4
TASK = {
    "preset": "general",
    "functions": "trough,bend,fit,ripples,separable,wells",
    "dims": (3, 12),
}
TASK |= {"budget": 500, "runs": 1, "final_runs": 5}
# The programs of a pool would share one stage counter, so they have no stages.
UNSTAGED = [name for name in BLOCKS if not name.startswith(("stage.", "restart."))]
SEARCH = TASK | {"start_from": "none", "instructions": ["extended", *UNSTAGED], "max_points": 60}
SEARCH |= {"final_tries": 0, "tuning": 0, "workers": 1, "progress": False, "resume": True}
GP = {"population": 50, "generations": 25, "heats": 1}
QD = {"batch_size": 40, "reassessments": 10, "batches": 100, "bins": 4, "selector": "random"}
QD |= {"descriptors": "ruggedness,dimensions"}

judge = InstanceSet(FitnessFunction(Training.of(TASK)), 50, "judge the searches")


def scores(sources, seed):
    """Of the best program, and of a greedy adaptive pool."""
    choice = {"runs": 3, "seed": seed, "workers": 1, "progress": False}
    [best] = pushopt.hybrid(sources, top=1, **choice)
    [pool] = pushopt.hybrid(sources, top=POOL, select="greedy", assignment="adaptive", **choice)
    return [judge.mean_error(best), judge.mean_error(pool)]


rows = []
for seed in SEEDS:
    folder = Path(sys.argv[1], f"seed-{seed}")
    runs = [
        pushopt.evolve(**SEARCH, **GP, seed=POOL * seed + number, out=folder / f"gp-{number}")
        for number in range(POOL)
    ]
    collection = pushopt.illuminate(**SEARCH, **QD, seed=seed, out=folder / "qd")
    rows.append([*scores(runs, seed), *scores([collection], seed)])
    print(seed, len(collection.table("collection")), np.round(rows[-1], 3), flush=True)

gp_best, gp_pool, qd_best, qd_pool = np.transpose(rows)
table = [
    [name, *(f"{np.median(each):.3f}" for each in pair), f"{mannwhitneyu(*pair).pvalue:.2g}"]
    for name, pair in {"best program": (gp_best, qd_best), "pool": (gp_pool, qd_pool)}.items()
]
show("Median scores", ["", "PushGP", "quality-diversity", "p"], table)
print(f"assembled: {judge.mean_error(pushopt.Optimiser.load('assembled')):.3f}")
