"""The random choices that the practical families share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from pushopt.benchmarks.generated import EDGE, rotation
from pushopt.benchmarks.objectives import CompiledObjective, noise_stream
from pushopt.benchmarks.practical.kernels import Description, as_matrix
from pushopt.benchmarks.practical.terms import Term, Terms
from pushopt.benchmarks.practical.wrappers import Reshaped, Rise
from pushopt.seeds import derive

Option = TypeVar("Option")
Constant = float | np.ndarray  # One for all terms, or one for each.
SMOOTH = Term.QUARTIC, Term.QUARTIC, Term.SOFT, Term.WALL


class Draws:
    """The random choices of one problem. A recipe may change the optimum before it is used.

    It may also set the attributes that say how the problem is posed: see `PosedProblem`.
    """

    def __init__(self, name: str, dim: int, seed: int) -> None:
        self.dim, self.rng = dim, np.random.default_rng(derive("practical", name, seed))
        self.optimum = self.rng.uniform(-EDGE, EDGE, dim)
        self.x0: np.ndarray | None = None
        self.limits: tuple[np.ndarray, np.ndarray] | None = None
        self.first_step: np.ndarray | None = None
        self.least_step: np.ndarray | None = None

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def one_of(self, options: Sequence[Option]) -> Option:
        return options[int(self.rng.integers(len(options)))]

    def between(self, low: float, high: float) -> float:
        """A log-uniform draw."""
        return float(low * (high / low) ** self.rng.random())

    def several(self, low: float, high: float, count: int | None = None) -> np.ndarray:
        """Log-uniform draws, by default one for each axis."""
        return np.asarray(low * (high / low) ** self.rng.random(count or self.dim))

    def signs(self, count: int | None = None) -> np.ndarray:
        return np.where(self.rng.random(count or self.dim) < 0.5, -1.0, 1.0)

    def some_axes(self, share: float) -> np.ndarray:
        """A mask of about that share of the axes, and of at least one."""
        return self.rng.permutation(self.dim) < max(1, round(share * self.dim))

    def stretch(self, low: float, high: float) -> np.ndarray:
        """A factor for each axis, around 1. The largest is `low` to `high` times the smallest."""
        # The power makes a few factors large, or a few small, or spreads them evenly.
        shares = self.rng.permutation(np.linspace(0, 1, self.dim) ** self.between(0.25, 4))
        return np.asarray(self.between(low, high) ** (shares - shares.mean()))

    def warps(self, strongest: float = 0.4) -> np.ndarray:
        return self.signs() * self.several(0.1, 1) * strongest * self.between(0.1, 1)

    def groups(self) -> np.ndarray:
        """A matrix that rotates the axes within groups of two to five."""
        matrix, size = np.zeros((self.dim, self.dim)), self.rng.integers(2, 6)
        for start in range(0, self.dim, size):
            block = matrix[start : start + size, start : start + size]
            block[:] = rotation(self.rng, len(block))
        return self.rng.permutation(matrix) if self.chance(0.5) else matrix

    def neighbours(self, strength: float) -> np.ndarray:
        """A matrix that adds a share of each axis to the next."""
        shares = strength * self.rng.uniform(-1, 1, self.dim - 1)
        return np.eye(self.dim) + np.diag(shares, 1)

    def mixing(self, rotated: float = 0.65) -> np.ndarray:
        """A rotation with that probability. Otherwise, axes are coupled with a few or with none."""
        if self.chance(rotated):
            return rotation(self.rng, self.dim)
        if self.chance(0.5):
            return np.eye(self.dim)
        return self.groups() if self.chance(0.5) else self.neighbours(1)

    def observations(self) -> np.ndarray:
        """A matrix with more columns than axes, as a regression has more data than parameters."""
        count = min(2 * self.dim, self.dim + 24)
        return self.rng.standard_normal((self.dim, count)) / np.sqrt(self.dim)

    def terms(
        self,
        term: Term,
        matrix: np.ndarray | None,
        scale: Constant = 1.0,
        weight: Constant = 1.0,
        a: Constant = 0.0,
        b: Constant = 0.0,
        frequency: Constant = 0.0,
    ) -> Terms:
        count = self.dim if matrix is None else matrix.shape[1]
        constants = np.empty((6, count))
        phases = self.rng.uniform(0, 2 * np.pi, count)
        for index, each in enumerate((scale, weight, a, b, frequency, phases)):
            constants[index] = each
        stored = None if matrix is None else as_matrix(matrix)
        return Terms(term, self.optimum, constants, matrix=stored)

    def smooth(self, low: float, high: float, rotated: float = 0.65) -> Terms:
        """A smooth bowl that is no quadratic, with axes that differ by `low` to `high` times."""
        term, matrix, stretch = self.one_of(SMOOTH), self.mixing(rotated), self.stretch(low, high)
        # The stretch goes into the weights, so that every term leaves its quadratic part as soon.
        scale = self.signs() * self.between(*((0.1, 0.8) if term == Term.WALL else (0.1, 3)))
        made = self.terms(term, matrix, scale, (stretch / scale) ** 2, 1, self.between(1e-3, 1))
        return replace(made, warps=self.warps(0.1 if term == Term.WALL else 0.4))

    def waves(self, matrix: np.ndarray | None, *, funnel: bool) -> Terms:
        """Terms with about 2 to 20 irregular wells across the box."""
        scale = self.between(0.25, 1.5) * self.several(0.7, 1.4)
        a = self.between(0.1, 5) / (EDGE * scale) ** 2 * funnel
        b = self.between(0.1, 1) * (0.3 if funnel else 1)
        weight = self.between(1, 100) * self.stretch(1, 10)
        made = self.terms(Term.WAVES, matrix, scale, weight, a, b, self.several(0.7, 4))
        return replace(made, warps=self.warps(0.15))

    def typical(self, objective: CompiledObjective) -> float:
        """The middle value of a few random points."""
        points = self.rng.uniform(-EDGE, EDGE, (7, self.dim))
        return float(np.sort(objective.over(points, noise_stream(0)))[3]) or 1.0

    def reshaped(
        self, inner: Description, rise: Rise, knee: float, constant: float = 1.0
    ) -> Reshaped:
        """With a rising function of the value, which bends at `knee` times a typical value."""
        objective = inner.compiled(self.dim)
        height = self.between(10, 1e4)
        return Reshaped(objective, rise, knee * self.typical(objective), height, constant)

    def perhaps_reshaped(self, inner: Description, probability: float) -> Description:
        """With that probability, a power or the logarithm of the value."""
        if not self.chance(probability):
            return inner
        if self.chance(0.6):
            return self.reshaped(inner, Rise.POWER, 1, self.between(0.4, 1.5))
        return self.reshaped(inner, Rise.LOGARITHM, self.between(1e-4, 0.1))

    def offset(self, low: float, high: float) -> np.ndarray:
        """A random step whose typical component is from `low` to `high`."""
        return self.between(low, high) * self.stretch(1, 5) * self.rng.standard_normal(self.dim)

    def guess(self, low: float, high: float) -> None:
        """Give the problem an x0 at such an offset from its optimum."""
        offset = self.offset(low, high)
        self.x0 = np.clip(self.optimum + offset, -EDGE, EDGE)
        if np.array_equal(self.x0, self.optimum):  # It was clipped into the optimum's corner.
            self.x0 = np.clip(self.optimum - offset, -EDGE, EDGE)
