"""A problem as one optimisation run meets it."""

from dataclasses import dataclass

import numpy as np

from pushopt.benchmarks.problem import Problem
from pushopt.settings.training import Transformation


@dataclass(frozen=True, eq=False)
class Instance:
    """An optimiser's point x, from the box `lower` to `upper`, is evaluated at x × scale + offset.

    It is told gain × error + bias. `seed` fixes the run's starting points, random draws and noise.
    """

    problem: Problem
    seed: int
    lower: np.ndarray
    upper: np.ndarray
    scale: np.ndarray
    offset: np.ndarray
    gain: float = 1.0
    bias: float = 0.0

    @classmethod
    def plain(cls, problem: Problem, seed: int) -> "Instance":
        dim = problem.dim
        return cls(problem, seed, problem.lower, problem.upper, np.ones(dim), np.zeros(dim))

    @classmethod
    def transformed(cls, problem: Problem, seed: int, settings: Transformation) -> "Instance":
        """The problem with each axis scaled, moved and perhaps flipped, if the settings say so."""
        if not settings.transform:
            return cls.plain(problem, seed)
        random, lower, upper = np.random.default_rng(seed), problem.lower, problem.upper
        stretch = random.uniform(*settings.scale_range, problem.dim)
        shift = random.uniform(*settings.offset_range, problem.dim) * (upper - lower)
        flipped = random.random(problem.dim) < 0.5
        scale = np.where(flipped, -1, 1) / stretch
        offset = np.where(flipped, lower + upper, 0) - shift * scale
        return cls(problem, seed, stretch * lower + shift, stretch * upper + shift, scale, offset)

    @classmethod
    def shifted(cls, problem: Problem, seed: int) -> "Instance":
        """The problem with its optimum at a random place in the box, and its values disguised."""
        random, lower, upper = np.random.default_rng(seed), problem.lower, problem.upper
        offset = problem.optimum - random.uniform(lower, upper)
        gain, bias = 10 ** random.uniform(-2, 2), random.uniform(-1000, 1000)
        return cls(problem, seed, lower, upper, np.ones(problem.dim), offset, gain, bias)
