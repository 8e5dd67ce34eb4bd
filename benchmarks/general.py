"""Choose among runs of `pushopt evolve --preset general`, on no test set: general.py RUN...

It prints the score of each winner, and of their pool, on 2,200 fresh training problems.
"""

import sys
from dataclasses import replace

from common import show

import pushopt
from pushopt.runs.workers import Workers
from pushopt.settings.training import Training
from pushopt.training.fitness import FitnessFunction, InstanceSet

winners = {path: pushopt.Run(path).optimiser for path in sys.argv[1:]}
routines = tuple(winner.routines[0] for winner in winners.values())
winners["pool"] = replace(winners[sys.argv[1]], routines=routines)
validation = InstanceSet(FitnessFunction(Training.of({"preset": "general"})), 50, "validation")
with Workers(None) as workers:
    scores = workers.map(validation.mean_error, list(winners.values()))
rows = [[name, f"{score:.4f}"] for name, score in zip(winners, scores, strict=True)]
show("Validation", ["", "score"], rows)
