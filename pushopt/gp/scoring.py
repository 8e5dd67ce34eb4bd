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
from pushopt.runs.trial import Trial
from pushopt.runs.workers import Workers
from pushopt.swarm import Course


class Probe(NamedTuple):
    trail: bytes  # A checksum of the points of each run.
    errors: np.ndarray


class Scorer:
    """`probe` is the percentage of the runs that are in the probe."""

    def __init__(self, trial: Trial, probe: float) -> None:
        self.trial, self.trainer, self.percentage = trial, trial.trainer, probe
        count = math.ceil(trial.runs * probe / 100)
        self._first, self._rest = trial.courses, []
        if count < trial.runs:
            self._first = [Course(course.instances[:count]) for course in trial.courses]
            self._rest = [Course(course.instances[count:]) for course in trial.courses]
        self._probes: dict[Tokens, Probe] = {}
        self._known: dict[Tokens, np.ndarray] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Scorer, (self.trial, self.percentage)

    def probe(self, program: Program) -> Probe:
        if (key := self.trainer.key(program)) not in self._probes:
            errors, trails = self.trial.run(
                self.trainer.optimiser(program), self._first, trails=True
            )
            self._probes[key] = Probe(trails.tobytes(), errors)
        return self._probes[key]

    def twins(self, one: Program, other: Program) -> bool:
        return self.probe(one).trail == self.probe(other).trail

    def errors(self, program: Program, ceiling: float = math.inf) -> np.ndarray:
        """A program's mean error on each case. Its fitness is the mean of these.

        As soon as the fitness is sure to be above `ceiling`, the errors are given up as infinite.
        """
        if (key := self.trainer.key(program)) in self._known:
            return self._known[key]
        errors = self.probe(program).errors
        if self._rest:
            allowance = self.trial.allowance(ceiling, spent=errors.sum())
            rest, _ = self.trial.run(self.trainer.optimiser(program), self._rest, allowance)
            errors = np.hstack([errors, rest])
        by_case = self.trainer.by_case(errors)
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
            firsts.setdefault(probe.trail, (program, probe))
        known = dict(zip(firsts, workers.map(self._complete, [*firsts.values()]), strict=True))
        return np.array([known[probe.trail] for probe in probes])

    def _complete(self, probed: tuple[Program, Probe]) -> np.ndarray:
        program, probe = probed
        self._probes[self.trainer.key(program)] = probe  # It may have been made in another process.
        return self.errors(program)
