"""The instances that a group of programs is compared on."""

import math
from typing import Any

import numpy as np

from pushopt import swarm
from pushopt.benchmarks import Instance
from pushopt.benchmarks.families import families
from pushopt.benchmarks.problem import TARGET
from pushopt.errors import InputError
from pushopt.interpreter import Program
from pushopt.interpreter.code import Routine, essence
from pushopt.interpreter.program import Tokens
from pushopt.seeds import derive
from pushopt.settings.language import Language
from pushopt.settings.training import Training
from pushopt.swarm import Course, Optimiser

LOWEST = -1e300  # In place of minus infinity, which would make a mean NaN beside a failed run.
LEAST_GAIN = 0.01


class Trainer:
    """The problems of a search, and the optimiser that a program becomes on them."""

    def __init__(self, settings: Training) -> None:
        self.settings, self.language = settings, settings.part(Language)
        self.families = families(settings.functions, settings.dims, settings.problem)
        self.known_minima = all(family.known_minimum for family in self.families)
        if settings.fitness == "gain" and not self.known_minima:
            raise InputError(
                "fitness by gain needs each problem's minimum; or give --fitness error"
            )
        self.compiled = all(family.compiled for family in self.families)
        # A case is one function, in all its dimensions.
        names = [family.name for family in self.families]
        self.cases = {name: np.flatnonzero(np.equal(names, name)) for name in names}
        first = self.families[0].sample
        self.home_box = Optimiser.home_box
        if first.native:
            self.home_box = float(first.lower[0]), float(first.upper[0])

    def optimiser(self, program: Program) -> Optimiser:
        return Optimiser(
            routines=(Routine(program, self.language),),
            swarm=self.settings.swarm,
            feedback=self.settings.feedback,
            home_box=self.home_box,
        )

    def by_case(self, errors: np.ndarray) -> np.ndarray:
        """The mean on each case, of errors by family and run."""
        return np.array([errors[rows].mean() for rows in self.cases.values()])


class Trial:
    """`runs` instances of every family. Trials that differ in `identity` share no instance."""

    def __init__(self, trainer: Trainer, runs: int, *identity: str | int) -> None:
        self.trainer, self.runs, self.identity = trainer, runs, identity
        settings = trainer.settings
        self.courses = []
        for family in trainer.families:
            seeds = [
                derive(*identity, settings.seed, family.name, family.dim, run)
                for run in range(runs)
            ]
            plain = (
                Instance.plain(family.make(seed, seed % 10**6), seed, trainer.home_box)
                for seed in seeds
            )
            varied = (each.transformed(settings).allotted(settings.budget_spread) for each in plain)
            self.courses.append(Course(list(varied)))
        self._known: dict[Tokens, np.ndarray] = {}
        self._exceeded: dict[Tokens, float] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """Its memory is full of addresses, so another process makes its own."""
        return Trial, (self.trainer, self.runs, *self.identity)

    def errors(self, program: Program, ceiling: float = math.inf) -> np.ndarray:
        """A program's mean error on each case. Its fitness is the mean of these.

        As soon as the fitness is sure to be above `ceiling`, the errors are given up as infinite.
        """
        key = essence(Routine(program, self.trainer.language))
        if key in self._known:
            return self._known[key]
        if key in self._exceeded and ceiling <= self._exceeded[key]:
            return np.full(len(self.trainer.cases), math.inf)
        errors = self.trainer.by_case(self.run_errors(self.trainer.optimiser(program), ceiling))
        if ceiling < math.inf and errors.max() == math.inf:
            self._exceeded[key] = ceiling
        else:
            self._known[key] = errors
        return errors

    def fitness(self, program: Program, ceiling: float = math.inf) -> float:
        errors = self.errors(program, ceiling)
        return sum(errors.tolist()) / len(errors)

    def mean_error(self, optimiser: Optimiser, ceiling: float = math.inf) -> float:
        """The fitness of any optimiser."""
        return float(self.trainer.by_case(self.run_errors(optimiser, ceiling)).mean())

    def run_errors(self, optimiser: Optimiser, ceiling: float = math.inf) -> np.ndarray:
        """The error of every run, by family. Those on target count as 0."""
        trainer = self.trainer
        errors = np.full((len(self.courses), self.runs), math.inf)
        # Only errors that cannot be negative, in cases of equal weight, can be given up on early.
        # The margin keeps rounding from ever deciding which programs are cut short.
        even = len(set(map(len, trainer.cases.values()))) == 1
        even &= trainer.known_minima and trainer.settings.fitness == "error"
        allowance = ceiling * errors.size * (1 + 1e-9) if even else math.inf
        for index, course in enumerate(self.courses):
            errors[index] = found = self.course_errors(optimiser, course, index, allowance)
            if allowance < math.inf and (allowance := allowance - found.sum()) < 0:
                break
        return errors

    def course_errors(
        self, optimiser: Optimiser, course: Course, family: int, allowance: float = math.inf
    ) -> np.ndarray:
        """The errors on some instances of a family, on the scale that the settings ask for."""
        settings = self.trainer.settings
        errors = swarm.run(optimiser, course, settings.budget, allowance=allowance).errors
        if settings.fitness == "gain":
            return shortfall(errors, [instance.typical_error for instance in course.instances])
        if self.trainer.families[family].known_minimum:
            errors[errors <= TARGET] = 0
        return np.maximum(errors, LOWEST)


def shortfall(errors: np.ndarray, typical_errors: list[float]) -> np.ndarray:
    """log₁₀(1 + 20 / g), where g is the decades gained on a random point.

    To gain twice as much counts about the same on a sphere, where ten decades can be had, as on a
    plateau with a tenth of one.
    """
    decades = np.log10(np.maximum(typical_errors / np.maximum(errors, TARGET), 1))
    return np.log10(1 + 20 / (decades + LEAST_GAIN))
