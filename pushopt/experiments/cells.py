"""A cell: the runs of one optimiser on one function, in one dimension, at one budget."""

from pathlib import Path
from typing import NamedTuple

from pushopt import __version__
from pushopt.algorithms.protocol import Algorithm
from pushopt.benchmarks import Instance, bbob
from pushopt.benchmarks.families import Family
from pushopt.experiments.measures import outcome_columns
from pushopt.experiments.origins import Origin
from pushopt.experiments.results import Row
from pushopt.seeds import derive


class Task(NamedTuple):
    """Some runs of one cell. It holds all that a worker on another machine needs."""

    algorithm: Algorithm
    family: Family
    budget: int
    shifted: bool
    seed: int
    runs: tuple[int, ...]
    origin: Origin
    log_folder: Path | None = None

    @property
    def compiled(self) -> bool:
        return self.algorithm.compiled and self.family.compiled

    @property
    def evaluations(self) -> int:
        return self.budget * len(self.runs)

    def rows(self) -> list[Row]:
        """What each run's row says before its outcome is known."""
        algorithm, family = self.algorithm, self.family
        cell = {
            "optimiser": algorithm.name,
            "hash": algorithm.hash,
            "swarm": algorithm.swarm,
            "source": self.origin.source,
            "flags": self.origin.flags,
            "function": family.name,
            "dim": family.dim,
            "problem": family.source,
            "problem_hash": family.fingerprint,
            "known_minimum": family.known_minimum,
            "budget": self.budget,
            "shifted": self.shifted,
            "seed": self.seed,
            "version": __version__,
        }
        return [cell | {"run": run} for run in self.runs]


def perform(task: Task) -> list[Row]:
    """Make the runs, and give the whole row of each."""
    family, algorithm = task.family, task.algorithm
    instances = []
    for run in task.runs:
        seed = derive("evaluate", task.seed, family.name, family.dim, run)
        instance = algorithm.instance(family.make(seed, run), seed)
        instances.append(instance.shifted() if task.shifted else instance)

    def outcomes(some: list[Instance]) -> list[Row]:
        return outcome_columns(algorithm.run(some, task.budget), task.budget, family.known_minimum)

    if task.log_folder:
        logged = bbob.logged(instances, task.log_folder, algorithm.name)
        found = [outcomes([each])[0] for each in logged]
    else:
        found = outcomes(instances)
    return [row | outcome for row, outcome in zip(task.rows(), found, strict=True)]
