"""The runs of one optimiser on one function, in one dimension, at one budget."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pushopt import __version__
from pushopt.algorithms.protocol import Algorithm
from pushopt.benchmarks import Instance, bbob
from pushopt.benchmarks.families import Family
from pushopt.seeds import derive

CHECKPOINTS_PER_DECADE = 10

Row = dict[str, Any]


class Task(NamedTuple):
    """Some runs of one cell. It holds all that a worker on another machine needs."""

    algorithm: Algorithm
    family: Family
    budget: int
    shifted: bool
    seed: int
    runs: tuple[int, ...]
    log_folder: Path | None = None

    @property
    def compiled(self) -> bool:
        return self.algorithm.compiled and self.family.compiled

    def rows(self) -> list[Row]:
        """What each run's row says before its outcome is known."""
        algorithm, family = self.algorithm, self.family
        cell = {key: getattr(self, key) for key in ("budget", "shifted", "seed")}
        cell |= {"function": family.name, "dim": family.dim, "problem_hash": family.fingerprint}
        cell |= {
            "known_minimum": family.known_minimum,
            "problem": family.source,
            "source": algorithm.source,
        }
        cell |= {"swarm": algorithm.swarm}
        cell |= {"optimiser": algorithm.name, "hash": algorithm.hash, "version": __version__}
        return [cell | {"run": run} for run in self.runs]


def checkpoints_for(budget: int) -> list[int]:
    """The units of budget after which convergence is noted."""
    steps = range(math.ceil(CHECKPOINTS_PER_DECADE * math.log10(budget)))
    return sorted({budget, *(round(10 ** (step / CHECKPOINTS_PER_DECADE)) for step in steps)})


def perform(task: Task) -> list[Row]:
    family, algorithm, checkpoints = task.family, task.algorithm, checkpoints_for(task.budget)
    instances = []
    for run in task.runs:
        seed = derive("evaluate", task.seed, family.name, family.dim, run)
        instance = algorithm.instance(family.make(seed, run), seed)
        instances.append(instance.shifted() if task.shifted else instance)

    def outcomes(some: list[Instance]) -> Iterator[tuple[Any, ...]]:
        outcome = algorithm.run(some, task.budget)
        columns = outcome.errors, outcome.used, outcome.curves(checkpoints)
        return zip(*(column.tolist() for column in columns), strict=True)

    if task.log_folder:
        found = [
            next(outcomes([each]))
            for each in bbob.logged(instances, task.log_folder, algorithm.name)
        ]
    else:
        found = list(outcomes(instances))
    return [
        row
        | {"error": error, "evaluations": used, "checkpoints": checkpoints, "convergence": curve}
        for row, (error, used, curve) in zip(task.rows(), found, strict=True)
    ]
