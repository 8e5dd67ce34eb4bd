"""Measuring the quality and the descriptors of programs."""

import math
from dataclasses import replace

import numpy as np

from pushopt import swarm
from pushopt.errors import InputError
from pushopt.interpreter import Program, parse
from pushopt.qd.descriptors import (
    DESCRIPTORS,
    Evidence,
    gains,
    performance,
)
from pushopt.runs.workers import Workers
from pushopt.swarm.behaviour import BEHAVIOUR
from pushopt.training.fitness import FitnessFunction, InstanceSet

INTERVALS = 10  # Of a run, after each of which its best error is noted.
RANDOM_SEARCH = "(vector.lrand)"


class Observer:
    """Measures programs' quality and descriptors on one set of instances.

    Quality is the gain on the starting points, so it is never negative.
    """

    def __init__(
        self, fitness_function: FitnessFunction, axes: list[str], runs: int, *identity: str | int
    ) -> None:
        settings, self.axes = fitness_function.settings, axes
        # A function that is only a descriptor is run too.
        others = [
            name for name in axes if name not in DESCRIPTORS and name not in fitness_function.cases
        ]
        self.fitness_function = fitness_function
        if others or settings.budget_spread > 1:  # Curves compare only at one budget.
            functions = *(settings.functions or ()), *others
            self.fitness_function = FitnessFunction(
                replace(settings, functions=functions or None, budget_spread=1)
            )
            self.fitness_function.home_box = fitness_function.home_box
        self.instance_set = InstanceSet(self.fitness_function, runs, *identity)
        self.trained = np.concatenate(
            [self.fitness_function.cases[name] for name in fitness_function.cases]
        )
        self.checkpoints = np.unique(
            np.linspace(settings.swarm, settings.budget, INTERVALS + 1).astype(int)
        ).tolist()
        self.worst = math.inf
        curves = self._observe(parse(RANDOM_SEARCH))[0]
        if not np.isfinite(curves).any():
            raise InputError(
                "random search found no finite value, so there is nothing to improve on"
            )
        if not np.isfinite(curves).all():  # A run that has seen only NaN counts as the worst known.
            self.worst = curves[np.isfinite(curves)].max()
        curves = np.minimum(curves, self.worst)
        # Values that are not errors have no natural scale, so random search's gain is their unit.
        self.units = np.ones((len(curves), 1, 1))
        if not self.fitness_function.known_minima:
            self.units[:, 0, 0] = [gains(each, False)[-1] or 1 for each in curves]
        self.random_curves = curves / self.units

    def _observe(self, program: Program) -> tuple[np.ndarray, np.ndarray]:
        """Curves and behaviour, each by family and run."""
        optimiser, budget = (
            self.fitness_function.optimiser(program),
            self.fitness_function.settings.budget,
        )
        outcomes = [
            swarm.run(optimiser, instance_table, budget, checkpoints=self.checkpoints, watch=True)
            for instance_table in self.instance_set.tables
        ]
        curves = np.array([outcome.curves for outcome in outcomes])
        if self.worst < math.inf:
            curves[curves == math.inf] = self.worst
        return curves, np.array([outcome.behaviour for outcome in outcomes])

    def measure(self, program: Program) -> list[float]:
        """Quality, and then each descriptor."""
        (curves, behaviour), errors = self._observe(program), self.fitness_function.known_minima
        curves /= self.units
        means = behaviour[self.trained].mean(axis=(0, 1)).tolist()
        by_name = dict(zip(BEHAVIOUR.names or (), means, strict=True))
        evidence = Evidence(by_name, gains(curves[self.trained], errors))
        values = [float(evidence.gains[-1])]
        for name in self.axes:
            if name in DESCRIPTORS:
                values.append(DESCRIPTORS[name](evidence))
            else:
                rows = self.fitness_function.cases[name]
                values.append(
                    performance(
                        *(gains(each[rows], errors)[-1] for each in (curves, self.random_curves))
                    )
                )
        return [values[0], *(min(max(value, 0.0), 1.0) for value in values[1:])]

    def evaluate(self, programs: np.ndarray, workers: Workers) -> tuple[np.ndarray, np.ndarray]:
        keys = [self.fitness_function.key(program) for program in programs]
        distinct = dict(zip(keys, programs, strict=True))
        known = dict(zip(distinct, workers.map(self.measure, list(distinct.values())), strict=True))
        values = np.array([known[key] for key in keys])
        return values[:, 0], values[:, 1:]
