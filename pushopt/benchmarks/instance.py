"""A problem as one optimisation run meets it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pushopt.benchmarks.objectives import noise_stream
from pushopt.benchmarks.posed import PosedProblem
from pushopt.benchmarks.problem import Problem
from pushopt.seeds import derive
from pushopt.settings.swarm import SwarmSettings
from pushopt.settings.training import Training

TYPICAL_POINTS = 31
FULL_BUDGET_DIMENSIONS = 40  # Above this, a budget per dimension has a lower cap, to save time.
LARGEST_BATCH = 16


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
    budget_factor: float = 1.0  # Its budget, as a multiple of the one that is asked for.
    # The rest is in the optimiser's coordinates, and describes more of how a user meets a problem.
    limits: tuple[np.ndarray, np.ndarray] | None = None  # The bounds, if wider than the start box.
    first_step: np.ndarray | None = None  # On each axis, from the problem's x0.
    least_step: np.ndarray | None = None  # On each axis. It is above 0 where that holds integers.
    batch: int = 1  # This many points are proposed before their values are told.

    @classmethod
    def plain(
        cls,
        problem: Problem,
        seed: int,
        home_box: tuple[float, float] | None = SwarmSettings.home_box,
    ) -> "Instance":
        """A benchmark as it is defined. Any other problem's box is mapped onto a `home_box`."""
        ones = np.ones(problem.dim)
        if problem.native or home_box is None:
            made = cls(problem, seed, problem.lower, problem.upper, ones, 0 * ones)
            return made._posed(problem) if isinstance(problem, PosedProblem) else made
        low, high = home_box
        lower, upper = problem.lower / 2, problem.upper / 2  # Halved, so that no sum overflows.
        scale = (upper - lower) / ((high - low) / 2)
        least = problem.least_step if isinstance(problem, PosedProblem) else None
        return cls(
            problem,
            seed,
            low * ones,
            high * ones,
            scale,
            lower + upper - scale * ((low + high) / 2),
            least_step=None if least is None else least / scale,
        )

    def _posed(self, problem: PosedProblem) -> "Instance":
        # `minimize` treats every problem as bounded, if only by infinite limits.
        return replace(
            self,
            problem=problem if problem.limits is None else replace(problem, bounded=True),
            limits=problem.limits,
            first_step=problem.first_step,
            least_step=problem.least_step,
        )

    def transformed(self, settings: Training) -> "Instance":
        """With each axis scaled, moved and perhaps flipped, if the settings say so."""
        if not settings.transform:
            return self
        rng = np.random.default_rng(self.seed)
        lower = self.lower
        upper = self.upper
        dim = self.problem.dim
        stretch = rng.uniform(*settings.scale_range, dim)
        shift = rng.uniform(*settings.offset_range, dim) * (upper - lower)
        flipped = rng.random(dim) < 0.5
        scale = np.where(flipped, -1, 1) / stretch
        offset = np.where(flipped, lower + upper, 0) - shift * scale
        limits = None
        if self.limits:  # Measured from the start box, so that a limit on its side stays there.
            below, above = lower - self.limits[0], self.limits[1] - upper
            limits = (
                stretch * (lower - np.where(flipped, above, below)) + shift,
                stretch * (upper + np.where(flipped, below, above)) + shift,
            )
        return replace(
            self,
            limits=limits,
            first_step=None if self.first_step is None else stretch * self.first_step,
            least_step=None if self.least_step is None else stretch * self.least_step,
            lower=stretch * lower + shift,
            upper=stretch * upper + shift,
            scale=scale * self.scale,
            offset=offset * self.scale + self.offset,
        )

    def with_random_budget(self, spread: float) -> "Instance":
        """With a budget within a factor of `spread` of the one given, and most often near it."""
        if spread == 1:
            return self
        rng = np.random.default_rng(derive("allotment", self.seed))
        return replace(self, budget_factor=spread ** rng.triangular(-1, 0, 1))

    def for_training(self, settings: Training) -> "Instance":
        """With the axes, budget, values and batches that the settings draw for it."""
        varied = self.transformed(settings).with_random_budget(settings.budget_spread)
        if not (settings.budget_per_dim or settings.shifted_values or settings.batched):
            return varied
        rng = np.random.default_rng(derive("use", self.seed))
        length, shifting, gain, bias, batching, batch = rng.random(6).tolist()
        if settings.budget_per_dim:
            shortest, longest = budget_range(settings, self.problem.dim)
            budget = round(shortest * (longest / shortest) ** length)
            # The engine rounds the product down.
            varied = replace(varied, budget_factor=(budget + 0.5) / settings.budget)
        if shifting < settings.shifted_values:
            # A bias of up to 1e6 errors leaves an error of 1e-8 two digits.
            gain = 10 ** (8 * gain - 4)
            varied = replace(varied, gain=gain, bias=gain * rng.choice((-1, 1)) * 1e6**bias)
        if batching < settings.batched:
            varied = replace(varied, batch=round(2 * (LARGEST_BATCH / 2) ** batch))
        return varied

    @cached_property
    def typical_error(self) -> float:
        """The median error of some random points of the start box, where it has a value.

        For a problem that is posed with a good guess, it is no more than the error of that guess.
        """
        problem, rng = self.problem, np.random.default_rng(derive("typical", self.seed))
        points = rng.uniform(problem.lower, problem.upper, (TYPICAL_POINTS, problem.dim))
        errors = problem.objective.over(points, noise_stream(self.seed))
        finite = errors[abs(errors) < problem.least_infeasible]
        typical = float(np.median(finite)) if len(finite) else 1.0
        if isinstance(problem, PosedProblem) and problem.x0 is not None:
            return min(typical, float(problem(problem.x0)) - problem.bias)
        return typical

    def shifted(self) -> "Instance":
        """A plain benchmark with its optimum moved within the box, and its values disguised."""
        rng = np.random.default_rng(self.seed)
        assert self.problem.optimum is not None
        offset = self.problem.optimum - rng.uniform(self.lower, self.upper)
        return replace(
            self, offset=offset, gain=10 ** rng.uniform(-2, 2), bias=rng.uniform(-1000, 1000)
        )

    @property
    def start(self) -> np.ndarray | None:
        """The problem's x0, in the optimiser's coordinates."""
        return None if self.problem.x0 is None else self.unmapped(self.problem.x0)

    @property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """What the optimiser's points must stay within, if the problem is bounded."""
        return self.limits or (self.lower, self.upper)

    def mapped(self, point: np.ndarray) -> np.ndarray:
        """An optimiser's point in the problem's coordinates."""
        return point * self.scale + self.offset

    def unmapped(self, x: np.ndarray) -> np.ndarray:
        """A point of the problem in the optimiser's coordinates."""
        # Halved, so that the difference cannot overflow. A fixed axis has a scale of 0.
        point = (x / 2 - self.offset / 2) / np.where(self.scale, self.scale / 2, 1)
        return np.clip(point, *self.bounds) if self.problem.bounded else point


def budget_range(settings: Training, dim: int) -> tuple[float, float]:
    """The shortest and the longest run that `budget_per_dim` allows in a dimension."""
    assert settings.budget_per_dim
    low, high = settings.budget_per_dim
    shortest = min(low * dim, settings.budget)
    cap = settings.budget * min(1, (FULL_BUDGET_DIMENSIONS / dim) ** 2)
    return shortest, max(shortest, min(high * dim, cap))
