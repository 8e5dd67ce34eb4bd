"""Scoring many programs on one set of instances, without running the same behaviour twice.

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
from pushopt.training.fitness import FitnessFunction, InstanceSet


class Probe(NamedTuple):
    trajectory_hash: bytes  # A checksum of the points of each run.
    errors: np.ndarray


class Scores(NamedTuple):
    """How a population did, with a row for each program.

    The row of a program that is not `measured` holds estimates. They serve to pick parents, and
    must never be reported as that program's errors.
    """

    by_case: np.ndarray
    by_run: np.ndarray  # A column for each run of each family.
    measured: np.ndarray

    @classmethod
    def of(
        cls,
        fitness_function: FitnessFunction,
        distinct: Sequence[np.ndarray],
        rows: Sequence[int],
        measured: Sequence[bool],
    ) -> "Scores":
        """Program i has the errors `distinct[rows[i]]`, which are by family and run."""
        by_case = np.array([fitness_function.by_case(errors) for errors in distinct])
        by_run = np.reshape(distinct, (len(distinct), -1))
        return cls(by_case[rows], by_run[rows], np.array(measured))

    @property
    def fitness(self) -> np.ndarray:
        return np.asarray(self.by_case.mean(axis=1))


class Scorer:
    """`probe` is the percentage of the runs that are in the probe."""

    def __init__(self, instance_set: InstanceSet, probe: float) -> None:
        self.instance_set, self.percentage = instance_set, probe
        self.fitness_function = instance_set.fitness_function
        count = math.ceil(instance_set.runs * probe / 100)
        self._first, self._rest = instance_set.tables, []
        if count < instance_set.runs:
            self._first = [InstanceTable(each.instances[:count]) for each in instance_set.tables]
            self._rest = [InstanceTable(each.instances[count:]) for each in instance_set.tables]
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
        """A program's error in each run, by family.

        As soon as its fitness is sure to be above `ceiling`, the other runs count as infinite.
        """
        if (key := self.fitness_function.key(program)) in self._known:
            return self._known[key]
        errors = self.probe(program).errors
        if self._rest:
            cutoff = self.instance_set.cutoff(ceiling, spent=errors.sum())
            optimiser = self.fitness_function.optimiser(program)
            errors = np.hstack([errors, self.instance_set.run(optimiser, self._rest, cutoff)[0]])
        if ceiling == math.inf or errors.max() < math.inf:
            self._known[key] = errors
        return errors

    def fitness(self, program: Program, ceiling: float = math.inf) -> float:
        return self.fitness_function.fitness(self.errors(program, ceiling))

    def population(
        self, programs: Sequence[Program], probes: Sequence[Probe], workers: Workers
    ) -> Scores:
        """Only the first of each set of twins makes the runs after the probe."""
        firsts: dict[bytes, tuple[Program, Probe]] = {}
        for program, probe in zip(programs, probes, strict=True):
            firsts.setdefault(probe.trajectory_hash, (program, probe))
        distinct = workers.map(self._complete, [*firsts.values()])
        row_of = {trajectory_hash: row for row, trajectory_hash in enumerate(firsts)}
        rows = [row_of[probe.trajectory_hash] for probe in probes]
        measured = [True] * len(programs)
        if self._rest:  # A twin may go another way in those runs, unless it has the same code.
            key = self.fitness_function.key
            completed = {key(program) for program, _ in firsts.values()}
            measured = [key(program) in completed for program in programs]
        return Scores.of(self.fitness_function, distinct, rows, measured)

    def _complete(self, probed: tuple[Program, Probe]) -> np.ndarray:
        program, probe = probed
        # The probe may have been made in another process.
        self._probes[self.fitness_function.key(program)] = probe
        return self.errors(program)
