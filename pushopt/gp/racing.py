"""Successive halving (Karnin et al., 2013): only the better half go on to a trial's next heat."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from pushopt.interpreter import Program
from pushopt.runs.trial import Trial
from pushopt.runs.workers import Workers
from pushopt.swarm import Course


class Race:
    """The runs of a trial, dealt into heats. The first has the cheapest, as most children fail."""

    def __init__(self, trial: Trial, heats: int) -> None:
        self.trial = trial
        instances = [instance for course in trial.courses for instance in course.instances]
        self.single_runs = [Course([instance]) for instance in instances]
        costs = [instance.allotment * instance.problem.dim for instance in instances]
        order, heats = np.argsort(costs, kind="stable"), min(heats, len(costs))
        first, rest = np.split(order, [len(order) // heats])
        self.heats = [first, *(rest[heat :: heats - 1] for heat in range(heats - 1))]

    def __reduce__(self) -> tuple[Any, ...]:
        return Race, (self.trial, len(self.heats))

    def errors(self, programs: Sequence[Program], workers: Workers) -> np.ndarray:
        """Each program's mean error on each case.

        In a run that it missed, a program is given the worst error there, so it stays behind all
        that outlasted it.
        """
        trainer = self.trial.trainer
        keys = [trainer.key(program) for program in programs]
        distinct = dict(zip(keys, programs, strict=True))
        entrants, running = list(distinct.values()), np.arange(len(distinct))
        errors = np.zeros((len(entrants), len(self.single_runs)))
        for number, heat in enumerate(self.heats):
            found = workers.map(partial(self._heat, number), [entrants[each] for each in running])
            errors[:, heat] = np.max(found, axis=0)
            errors[np.ix_(running, heat)] = found
            standings = np.argsort(errors[running].sum(axis=1), kind="stable")
            running = running[standings[: math.ceil(len(running) / 2)]]
        by_family = errors.reshape(len(entrants), len(trainer.families), -1)
        known = dict(zip(distinct, map(trainer.by_case, by_family), strict=True))
        return np.array([known[key] for key in keys])

    def _heat(self, number: int, program: Program) -> list[float]:
        trial, runs = self.trial, self.trial.runs
        optimiser = trial.trainer.optimiser(program)
        return [
            trial.run_course(optimiser, self.single_runs[run], run // runs)[0].item()
            for run in self.heats[number]
        ]
