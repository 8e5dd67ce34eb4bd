"""Between a point's three forms (see the package), and the space that the algorithm searches."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from pushopt import limits
from pushopt.algorithms.protocol import SearchSpace
from pushopt.benchmarks.custom import read_bounds
from pushopt.benchmarks.posed import least_step
from pushopt.errors import InputError, error_context, quote, suggest
from pushopt.minimisation.variables import Choice, Real, Variable, value_of

Argument = Any  # An array, or a dict by the names of the variables.

# Bounds that are this many first steps wide say nothing of the problem's scale.
ENORMOUS = 1000
TINY = 1e-3


class Encoding:
    """The axes of a problem. In a row, a Choice is the place of its value."""

    def __init__(self, bounds: Any, integrality: Any = None, x0: Any = None) -> None:
        if bounds is None and x0 is None:
            raise InputError("minimize needs the bounds, or else a guess x0")
        if bounds is None and isinstance(x0, Mapping):
            bounds = dict.fromkeys(x0, Real(-math.inf, math.inf))
        self.variables: dict[str, Variable] | None = None
        if isinstance(bounds, Mapping):
            self._read_variables(bounds, integrality)
        else:
            self._read_array(bounds, integrality, None if x0 is None else np.size(x0))
        self.dim = len(self.lower)
        # With every axis fixed, the algorithm still needs one to move on.
        self.free = np.flatnonzero(self.lower < self.upper)
        self.free = self.free if len(self.free) else np.array([0])
        self.is_identity = len(self.free) == self.dim and not (
            self.logs.any() or self.discrete.any()
        )
        self.steppable = np.flatnonzero(self.discrete & (self.lower < self.upper))

    def _read_variables(self, bounds: Mapping[str, Any], integrality: Any) -> None:
        if integrality is not None:
            raise InputError("integrality is for arrays; in a dict, use pushopt.Integer")
        if not 1 <= len(bounds) <= limits.DIMENSIONS:
            raise InputError(f"bounds: expected 1 to {limits.DIMENSIONS:,} variables")
        self.variables = {name: _variable(name, each) for name, each in bounds.items()}
        axes = [
            (0, len(each.values) - 1, False)
            if isinstance(each, Choice)
            else (each.low, each.high, each.log)
            for each in self.variables.values()
        ]
        self.lower, self.upper, logs = np.array(axes, float).T.copy()
        self.logs = logs.astype(bool)
        self.discrete = np.array([not isinstance(each, Real) for each in self.variables.values()])
        self.unordered = np.array([isinstance(each, Choice) for each in self.variables.values()])

    def _read_array(self, bounds: Any, integrality: Any, dim: int | None) -> None:
        bounds = [(None, None)] * (dim or 0) if bounds is None else bounds
        self.lower, self.upper = read_bounds(bounds, dim)
        self.logs = self.unordered = np.zeros(len(self.lower), bool)
        try:
            self.discrete = np.broadcast_to(np.array(integrality, bool), self.lower.shape)
        except ValueError:
            raise InputError("integrality: expected true or false for each axis") from None
        self.lower = np.where(self.discrete, np.ceil(self.lower), self.lower)
        self.upper = np.where(self.discrete, np.floor(self.upper), self.upper)
        if len(empty := np.flatnonzero(self.lower > self.upper)):
            raise InputError(f"integrality: the bounds of axis {empty[0]} hold no integer")

    @property
    def size(self) -> float:
        """How many points there are."""
        counts = np.where(self.discrete, self.upper - self.lower + 1, math.inf)
        return math.prod(np.where(self.lower < self.upper, counts, 1).tolist())

    def axis_name(self, axis: int) -> str:
        return quote(list(self.variables)[axis]) if self.variables else f"axis {axis}"

    def argument(self, row: np.ndarray) -> Argument:
        """A new object for the user, who may keep it or change it."""
        if self.variables is None:
            return row.copy()
        pairs = zip(self.variables.items(), row.tolist(), strict=True)
        return {name: value_of(variable, number) for (name, variable), number in pairs}

    def row(self, argument: Argument, *, clip: bool = False, tolerant: bool = False) -> np.ndarray:
        """A user's point, which must be within the bounds unless it is to be clipped.

        With `tolerant`, it may be as far outside as storing it in 32 bits could have put it.
        """
        numbers = argument if self.variables is None else self._numbers(argument)
        try:
            row = np.array(numbers, np.float64, ndmin=1)
        except (TypeError, ValueError):
            raise InputError("expected a number for each axis") from None
        if row.shape != self.lower.shape:
            raise InputError(f"expected the shape {self.lower.shape}, but got {row.shape}")
        if clip:
            row = np.clip(np.where(self.discrete, np.rint(row), row), self.lower, self.upper)
        if tolerant:
            nearest = np.clip(row, self.lower, self.upper)
            row = np.where(abs(row - nearest) <= 1e-6 * abs(nearest), nearest, row)
        for wrong, why in (
            (~((self.lower <= row) & (row <= self.upper) & np.isfinite(row)), "outside the bounds"),
            (self.discrete & (row != np.rint(row)), "not an integer"),
        ):
            if wrong.any():
                raise InputError(
                    f"{row[wrong][0]} on {self.axis_name(int(wrong.argmax()))} is {why}"
                )
        return row + 0.0

    def _numbers(self, argument: Argument) -> list[Any]:
        assert self.variables
        if not isinstance(argument, Mapping):
            raise InputError(f"expected a dict of the variables, but got {quote(argument)}")
        for name in argument.keys() - self.variables.keys():
            raise InputError(
                f"unknown variable {quote(name)}; {suggest(str(name), self.variables)}"
            )
        for name in self.variables.keys() - argument.keys():
            raise InputError(f"there is no value for {quote(name)}")
        return [
            each.index(argument[name]) if isinstance(each, Choice) else argument[name]
            for name, each in self.variables.items()
        ]

    def neighbour(self, row: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A new row with one integer moved by 1, or with one choice made afresh.

        The algorithm's small steps would never reach a choice that is far along its list.
        """
        row, axis = row.copy(), rng.choice(self.steppable)
        if self.unordered[axis]:
            count = self.upper[axis] + 1
            row[axis] = (row[axis] + rng.integers(1, count)) % count
        else:
            row[axis] += rng.choice((-1, 1))
        return np.clip(row, self.lower, self.upper)

    def rounded(self, points: np.ndarray) -> np.ndarray:
        """Points in search coordinates, each moved to the nearest that the variables can take."""
        logs, discrete = self.logs[self.free], self.discrete[self.free]
        numbers = np.rint(np.exp(points, out=points.copy(), where=logs & discrete))
        numbers = np.clip(numbers, self.lower[self.free], self.upper[self.free])
        return np.where(discrete, np.log(numbers, out=numbers, where=logs & discrete), points)

    def encode(self, rows: np.ndarray) -> np.ndarray:
        """The search coordinates of a row, or of each of several."""
        return np.log(rows, out=np.array(rows), where=self.logs)[..., self.free]

    def decode(self, point: np.ndarray) -> np.ndarray:
        """A new row, from search coordinates."""
        if self.is_identity:
            return point.copy()
        row = self.lower.copy()
        row[self.free] = point
        if self.logs.any():  # To 14 digits, so that exp(log(x0)) is x0, and is not evaluated twice.
            numbers = np.exp(np.minimum(row[self.logs], 709)).tolist()
            row[self.logs] = [float(f"{number:.14g}") for number in numbers]
        np.rint(row, out=row, where=self.discrete)
        # Adding 0 turns −0 into 0, so that equal points have equal bits.
        return np.minimum(np.maximum(row, self.lower), self.upper) + 0.0

    def space(self, x0: np.ndarray | None, sigma0: np.ndarray | None) -> SearchSpace:
        """For a first guess, as a row, and first steps in search coordinates."""
        # Each integer gets a cell of the same width, those at the ends too.
        margin = 0.5 * (self.discrete & (self.lower < self.upper))
        low, high = bounds = self.encode(self.lower - margin), self.encode(self.upper + margin)
        if x0 is None:
            for axis in self.free[np.isinf(low) | np.isinf(high)]:
                raise InputError(
                    f"bounds: {self.axis_name(axis)} needs two finite ends, or else give a guess x0"
                )
            return SearchSpace(bounds, bounds, None, sigma0, self._least_step())
        start = self.encode(x0)
        step = np.where(self.logs[self.free], 1, np.maximum(abs(start), 1))
        step = step if sigma0 is None else sigma0
        # On such an axis, the guess gives the scale: the start box is two steps to each side.
        near = high / ENORMOUS - low / ENORMOUS > step
        if (
            sigma0 is None
        ):  # A tiny guess is most likely a quantity in SI units, such as 1e-9 farads.
            tiny = (abs(start) > 0) & (abs(start) < TINY) & ~self.logs[self.free]
            step = np.where(tiny, 10 * abs(start), step)
        box = (
            np.where(near, np.maximum(low, start - 2 * step), low),
            np.where(near, np.minimum(high, start + 2 * step), high),
        )
        return SearchSpace(box, bounds, start, sigma0, self._least_step())

    def _least_step(self) -> np.ndarray | None:
        integers = (self.discrete & ~self.logs & (self.lower < self.upper))[self.free]
        return least_step(integers) if integers.any() else None

    def first_steps(self, sigma0: Any, x0: np.ndarray | None) -> np.ndarray | None:
        """A user's `sigma0` in search coordinates. On a log scale, it is that of ln x."""
        if sigma0 is None:
            return None
        if x0 is None:
            raise InputError("it is the size of the first steps from x0, so give x0 too")
        if self.variables and isinstance(sigma0, Mapping):
            for name in sigma0.keys() - self.variables.keys():
                raise InputError(f"unknown variable {quote(name)}")
            (low, high), usual = self.space(x0, None).start_box, np.ones(self.dim)
            usual[self.free] = np.where(high > low, high / 4 - low / 4, 1)
            sigma0 = [sigma0.get(*each) for each in zip(self.variables, usual, strict=True)]
        try:
            steps = np.broadcast_to(np.array(sigma0, np.float64), self.lower.shape)[self.free]
        except (TypeError, ValueError):
            steps = np.zeros(1)
        if not (np.isfinite(steps) & (steps > 0)).all():
            raise InputError(f"expected a positive number, or one for each axis: {quote(sigma0)}")
        return steps


def _variable(name: object, given: Any) -> Variable:
    with error_context(f"bounds: {quote(name)}"):
        if not isinstance(name, str):
            raise InputError("a variable's name must be text")
        if isinstance(given, Variable):
            return given
        if isinstance(given, tuple | list) and len(given) == 2:
            return Real(*given)
        raise InputError(f"expected a Real, an Integer or a Choice, but got {quote(given)}")
