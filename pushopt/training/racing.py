"""Successive halving (Karnin et al., 2013): only the better half go on to a trial's next heat."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from pushopt.interpreter import Program
from pushopt.runs.workers import Workers
from pushopt.swarm import InstanceTable
from pushopt.training.fitness import InstanceSet


class Race:
    """The runs of a trial, dealt into heats. The first has the cheapest, as most children fail."""

    def __init__(self, instance_set: InstanceSet, heats: int) -> None:
        self.instance_set = instance_set
        instances = [
            instance
            for instance_table in instance_set.tables
            for instance in instance_table.instances
        ]
        self.single_runs = [InstanceTable([instance]) for instance in instances]
        costs = [instance.budget_factor * instance.problem.dim for instance in instances]
        order, heats = np.argsort(costs, kind="stable"), min(heats, len(costs))
        first, rest = np.split(order, [len(order) // heats])
        self.heats = [first, *(rest[heat :: heats - 1] for heat in range(heats - 1))]

    def __reduce__(self) -> tuple[Any, ...]:
        return Race, (self.instance_set, len(self.heats))

    def errors(self, programs: Sequence[Program], workers: Workers) -> np.ndarray:
        """Each program's mean error on each case.

        In a run that it missed, a program is given the worst error there, so it stays behind all
        that outlasted it.
        """
        fitness_function = self.instance_set.fitness_function
        keys = [fitness_function.key(program) for program in programs]
        distinct = dict(zip(keys, programs, strict=True))
        entrants, running = list(distinct.values()), np.arange(len(distinct))
        errors = np.zeros((len(entrants), len(self.single_runs)))
        for number, heat in enumerate(self.heats):
            found = workers.map(partial(self._heat, number), [entrants[each] for each in running])
            errors[:, heat] = np.max(found, axis=0)
            errors[np.ix_(running, heat)] = found
            standings = np.argsort(errors[running].sum(axis=1), kind="stable")
            running = running[standings[: math.ceil(len(running) / 2)]]
        by_family = errors.reshape(len(entrants), len(fitness_function.families), -1)
        known = dict(zip(distinct, map(fitness_function.by_case, by_family), strict=True))
        return np.array([known[key] for key in keys])

    def _heat(self, number: int, program: Program) -> list[float]:
        instance_set, runs = self.instance_set, self.instance_set.runs
        optimiser = instance_set.fitness_function.optimiser(program)
        return [
            instance_set.run_table(optimiser, self.single_runs[run], run // runs)[0].item()
            for run in self.heats[number]
        ]
