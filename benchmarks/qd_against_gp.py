"""Quality-diversity against PushGP at an equal number of runs: qd_against_gp.py BATCH FOLDER.

BATCH has 20 PushGP runs with the default settings on one function. They are taken four at a time,
and each four meets one quality-diversity run, which is kept in FOLDER. It resumes.
"""

import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from common import show

import pushopt
from pushopt.interpreter import parse
from pushopt.qd.descriptors import DESCRIPTORS
from pushopt.qd.observer import Observer
from pushopt.settings.gp import Evolution
from pushopt.settings.qd import ProgramIllumination
from pushopt.training.fitness import FitnessFunction, InstanceSet

SEEDS, GROUP = 5, 4

batch = pushopt.Run(Path(sys.argv[1]))
gp = SimpleNamespace(**batch.record["settings"])
defaults = SimpleNamespace(**ProgramIllumination.defaults({}))
tries = gp.population * gp.simplification / 100 * gp.simplification_tries
scorings = GROUP * (gp.generations * gp.population + (gp.generations - 1) * tries)
batches = round(scorings / (defaults.batch_size + defaults.reassessments))
task = {"functions": gp.functions, "swarm": gp.swarm, "probe": gp.probe}
collections = pushopt.illuminate(
    **task, batches=batches, repeats=SEEDS, out=sys.argv[2], resume=True
).members()

fitness_function = FitnessFunction(Evolution.of(batch.record["settings"]).training)
judge = InstanceSet(fitness_function, 500, "judge the searches")
axes = {name: DESCRIPTORS[name] for name in defaults.descriptors}
observer = Observer(fitness_function, axes, gp.runs, "cover")


def outcomes(runs, table):
    """The best optimiser's error, the cells that the final programs fill, and two pools' errors."""
    quiet = {"progress": False, "runs": 40}
    [best] = pushopt.hybrid([run.optimiser for run in runs], top=1, **quiet)
    texts = {text for run in runs for text in run.table(table)["program"].to_pylist()}
    places = np.array([observer.measure(parse(text))[1:] for text in texts])
    cells = len(
        np.unique(np.minimum(places * defaults.bins, defaults.bins - 1).astype(int), axis=0)
    )
    pools = [
        pushopt.hybrid(runs, top=GROUP, select=select, **quiet)[0] for select in ("top", "greedy")
    ]
    return [judge.mean_error(best), cells, *map(judge.mean_error, pools)]


rows = []
for seed, collection in enumerate(collections):
    runs = batch.members()[GROUP * seed : GROUP * (seed + 1)]
    rows.append(
        [
            seed + 1,
            *np.ravel(
                [outcomes(runs, "population"), outcomes([collection], "collection")], "F"
            ).tolist(),
        ]
    )
rows.append(["median", *np.median([row[1:] for row in rows], axis=0).tolist()])
columns = [
    f"{name}, {search}"
    for name in ("best", "cells", "top pool", "greedy pool")
    for search in ("GP", "QD")
]
show(f"{GROUP} PushGP runs against {batches} batches", ["seed", *columns], rows)
