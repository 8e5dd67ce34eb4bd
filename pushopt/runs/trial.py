"""The instances that a group of programs is compared on."""

import math

import numpy as np

from pushopt import swarm
from pushopt.benchmarks import Instance, Problem, cec2005
from pushopt.interpreter import Program
from pushopt.interpreter.code import Routine, essence
from pushopt.interpreter.program import Tokens
from pushopt.seeds import derive
from pushopt.settings.language import Language
from pushopt.settings.training import Training
from pushopt.swarm import Course, Optimiser
from pushopt.swarm.state import TARGET


class Trainer:
    """The problems of a search, and the optimiser that a program becomes on them."""

    def __init__(self, settings: Training) -> None:
        self.settings = settings
        self.language = settings.part(Language)
        self.problems: list[list[Problem]] = [
            [cec2005(function, dim) for function in settings.functions] for dim in settings.dims
        ]
        first = self.problems[0][0]
        self.home_box = float(first.lower[0]), float(first.upper[0])

    def optimiser(self, program: Program) -> Optimiser:
        return Optimiser(
            routines=(Routine(program, self.language),),
            swarm=self.settings.swarm,
            feedback=self.settings.feedback,
            home_box=self.home_box,
        )


class Trial:
    """`runs` instances of every problem. Trials that differ in `identity` share no instance."""

    def __init__(self, trainer: Trainer, runs: int, *identity: str | int) -> None:
        self.trainer, self.runs = trainer, runs
        settings = trainer.settings
        self.courses = [
            Course(
                [
                    Instance.transformed(
                        problem,
                        derive(*identity, settings.seed, problem.name, problem.dim, run),
                        settings,
                    )
                    for problem in problems
                    for run in range(runs)
                ]
            )
            for problems in trainer.problems
        ]
        self._known: dict[Tokens, np.ndarray] = {}
        self._exceeded: dict[Tokens, float] = {}

    def errors(self, program: Program, ceiling: float = math.inf) -> np.ndarray:
        """A program's mean error on each function. Its fitness is the mean of these.

        As soon as the fitness is sure to be above `ceiling`, the errors are given up as infinite.
        """
        key = essence(Routine(program, self.trainer.language))
        if key in self._known:
            return self._known[key]
        if ceiling <= self._exceeded.get(key, -math.inf):
            return np.full(len(self.trainer.settings.functions), math.inf)
        errors = self.run_errors(self.trainer.optimiser(program), ceiling).mean(axis=(0, 2))
        if math.isinf(errors.max()):
            self._exceeded[key] = ceiling
        else:
            self._known[key] = errors
        return errors

    def fitness(self, program: Program, ceiling: float = math.inf) -> float:
        errors = self.errors(program, ceiling)
        return sum(errors.tolist()) / len(errors)

    def run_errors(self, optimiser: Optimiser, ceiling: float = math.inf) -> np.ndarray:
        """The error of every run, by dimension, function and run. Those on target count as 0."""
        errors = np.full((len(self.courses), len(self.courses[0].records)), math.inf)
        # The margin keeps rounding from ever deciding which programs are cut short.
        allowance = ceiling * errors.size * (1 + 1e-9)
        for index, course in enumerate(self.courses):
            found = swarm.run(
                optimiser, course, self.trainer.settings.budget, allowance=allowance
            ).errors
            found[found <= TARGET] = 0
            errors[index] = found
            if allowance < math.inf and (allowance := allowance - found.sum()) < 0:
                break
        return errors.reshape(len(self.courses), -1, self.runs)
