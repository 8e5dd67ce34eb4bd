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
from pushopt.interpreter.code import Routine, canonical_form
from pushopt.interpreter.program import Tokens
from pushopt.seeds import derive
from pushopt.settings.training import Training
from pushopt.swarm import InstanceTable, Optimiser

LOWEST = -1e300  # In place of minus infinity, which would make a mean NaN beside a failed run.
LEAST_GAIN = 0.01


class FitnessFunction:
    """The problems of a search, and the optimiser that a program becomes on them."""

    def __init__(self, settings: Training) -> None:
        self.settings, self.language = settings, settings.language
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

    def fitness(self, errors: np.ndarray) -> float:
        """Of errors by family and run. Each case counts the same."""
        return float(self.by_case(errors).mean())

    def key(self, program: Program) -> Tokens:
        """Equal only for programs that are sure to behave alike."""
        return canonical_form(Routine(program, self.language))


class InstanceSet:
    """`runs` instances of every family. Trials that differ in `identity` share no instance."""

    def __init__(self, fitness_function: FitnessFunction, runs: int, *identity: str | int) -> None:
        self.fitness_function, self.runs, self.identity = fitness_function, runs, identity
        settings = fitness_function.settings
        self.tables = []
        for family in fitness_function.families:
            seeds = [
                derive(*identity, settings.seed, family.name, family.dim, run)
                for run in range(runs)
            ]
            plain = (
                Instance.plain(family.make(seed, seed % 10**6), seed, fitness_function.home_box)
                for seed in seeds
            )
            varied = (
                each.transformed(settings).with_random_budget(settings.budget_spread)
                for each in plain
            )
            self.tables.append(InstanceTable(list(varied)))

    def __reduce__(self) -> tuple[Any, ...]:
        """Its memory is full of addresses, so another process makes its own."""
        return InstanceSet, (self.fitness_function, self.runs, *self.identity)

    def mean_error(self, optimiser: Optimiser, ceiling: float = math.inf) -> float:
        """The fitness of any optimiser."""
        return self.fitness_function.fitness(self.run_errors(optimiser, ceiling))

    def run_errors(self, optimiser: Optimiser, ceiling: float = math.inf) -> np.ndarray:
        """The error of every run, by family. Those on target count as 0."""
        return self.run(optimiser, self.tables, self.cutoff(ceiling))[0]

    def cutoff(self, ceiling: float, spent: float = 0) -> float:
        """What further errors may add up to before the fitness is sure to be above `ceiling`."""
        fitness_function = self.fitness_function
        # Only errors that cannot be negative, in cases of equal weight, can be given up on early.
        even = len(set(map(len, fitness_function.cases.values()))) == 1
        if (
            ceiling < math.inf
            and even
            and fitness_function.known_minima
            and fitness_function.settings.fitness == "error"
        ):
            # The margin keeps rounding from ever deciding which programs are cut short.
            return ceiling * len(self.tables) * self.runs * (1 + 1e-9) - spent
        return math.inf

    def run(
        self,
        optimiser: Optimiser,
        tables: list[InstanceTable],
        cutoff: float = math.inf,
        *,
        hashes: bool = False,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Errors and trails on a course of each family. Past the cutoff, errors are infinite."""
        errors = np.full((len(tables), len(tables[0].instances)), math.inf)
        checksums = np.zeros(errors.shape, np.uint64)
        for family, instance_table in enumerate(tables):
            if cutoff < 0:
                break
            errors[family], checksums[family] = self.run_table(
                optimiser, instance_table, family, cutoff=cutoff, hashes=hashes
            )
            if cutoff < math.inf:
                cutoff -= errors[family].sum()
        return errors, checksums

    def run_table(
        self, optimiser: Optimiser, instance_table: InstanceTable, family: int, **options: Any
    ) -> tuple[np.ndarray, Any]:
        """The same on one course. The errors are on the scale that the settings ask for."""
        settings = self.fitness_function.settings
        outcome = swarm.run(optimiser, instance_table, settings.budget, **options)
        errors = outcome.errors
        if settings.fitness == "gain":
            errors = shortfall(
                errors, [instance.typical_error for instance in instance_table.instances]
            )
        elif self.fitness_function.families[family].known_minimum:
            errors[errors <= TARGET] = 0
        return np.maximum(errors, LOWEST), outcome.hashes


def shortfall(errors: np.ndarray, typical_errors: list[float]) -> np.ndarray:
    """log₁₀(1 + 20 / g), where g is the decades gained on a random point.

    To gain twice as much counts about the same on a sphere, where ten decades can be had, as on a
    plateau with a tenth of one.
    """
    decades = np.log10(np.maximum(typical_errors / np.maximum(errors, TARGET), 1))
    return np.log10(1 + 20 / (decades + LEAST_GAIN))
