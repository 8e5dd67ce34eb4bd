"""Scoring many programs on one trial, without running the same behaviour twice.

Most changes to a Push program touch only code that does nothing. So a program first makes a few of
its runs, the probe. Two that propose exactly the same points there are twins, and share a score.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pushopt.interpreter import Program
from pushopt.interpreter.program import Tokens
from pushopt.runs.workers import Workers
from pushopt.swarm import InstanceTable
from pushopt.training.fitness import InstanceSet


class Probe(NamedTuple):
    trajectory_hash: bytes  # A checksum of the points of each run.
    errors: np.ndarray


class Scorer:
    """`probe` is the percentage of the runs that are in the probe."""

    def __init__(self, instance_set: InstanceSet, probe: float) -> None:
        self.instance_set, self.fitness_function, self.percentage = (
            instance_set,
            instance_set.fitness_function,
            probe,
        )
        count = math.ceil(instance_set.runs * probe / 100)
        self._first, self._rest = instance_set.tables, []
        if count < instance_set.runs:
            self._first = [
                InstanceTable(instance_table.instances[:count])
                for instance_table in instance_set.tables
            ]
            self._rest = [
                InstanceTable(instance_table.instances[count:])
                for instance_table in instance_set.tables
            ]
        self._probes: dict[Tokens, Probe] = {}
        self._known: dict[Tokens, np.ndarray] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Scorer, (self.instance_set, self.percentage)

    def probe(self, program: Program) -> Probe:
        if (key := self.fitness_function.key(program)) not in self._probes:
            errors, hashes = self.instance_set.run(
                self.fitness_function.optimiser(program), self._first, hashes=True
            )
            self._probes[key] = Probe(hashes.tobytes(), errors)
        return self._probes[key]

    def twins(self, one: Program, other: Program) -> bool:
        return self.probe(one).trajectory_hash == self.probe(other).trajectory_hash

    def errors(self, program: Program, ceiling: float = math.inf) -> np.ndarray:
        """A program's mean error on each case. Its fitness is the mean of these.

        As soon as the fitness is sure to be above `ceiling`, the errors are given up as infinite.
        """
        if (key := self.fitness_function.key(program)) in self._known:
            return self._known[key]
        errors = self.probe(program).errors
        if self._rest:
            cutoff = self.instance_set.cutoff(ceiling, spent=errors.sum())
            rest, _ = self.instance_set.run(
                self.fitness_function.optimiser(program), self._rest, cutoff
            )
            errors = np.hstack([errors, rest])
        by_case = self.fitness_function.by_case(errors)
        if ceiling == math.inf or by_case.max() < math.inf:
            self._known[key] = by_case
        return by_case

    def fitness(self, program: Program, ceiling: float = math.inf) -> float:
        return float(self.errors(program, ceiling).mean())

    def population(
        self, programs: Sequence[Program], probes: Sequence[Probe], workers: Workers
    ) -> np.ndarray:
        """The errors of each program. The first of each set of twins stands for them all."""
        firsts: dict[bytes, tuple[Program, Probe]] = {}
        for program, probe in zip(programs, probes, strict=True):
            firsts.setdefault(probe.trajectory_hash, (program, probe))
        known = dict(zip(firsts, workers.map(self._complete, [*firsts.values()]), strict=True))
        return np.array([known[probe.trajectory_hash] for probe in probes])

    def _complete(self, probed: tuple[Program, Probe]) -> np.ndarray:
        program, probe = probed
        self._probes[self.fitness_function.key(program)] = (
            probe  # It may have been made in another process.
        )
        return self.errors(program)
