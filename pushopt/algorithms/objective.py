"""The `fun` that a search function is given."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pushopt.algorithms.protocol import SearchSpace
from pushopt.errors import InputError


class BudgetExhausted(BaseException):
    """Raised by a search's `fun` once the budget is spent, or the target is reached.

    A search need not catch it. It is no `Exception`, so that no library on the way swallows it.
    """


class BudgetedObjective:
    """The `fun` of `search(fun, bounds, budget, rng)`. It raises `BudgetExhausted` at the end.

    `fun(x)` gives the value of a point. `fun(points)`, with a row for each, gives an array, and
    lets `minimize` evaluate them in parallel. A point out of bounds, or NaN, gives infinity.

    Attributes
    ----------
    x0 : numpy.ndarray or None
        The user's first guess.
    sigma0 : numpy.ndarray or None
        The user's deviation for the first steps, on each axis.
    start_box : (numpy.ndarray, numpy.ndarray)
        The corners of the box to start in. On a bounded problem, this is usually `bounds`.
    limits : (numpy.ndarray, numpy.ndarray)
        The true bounds. Unlike the search's `bounds`, they may be infinite.
    """

    def __init__(
        self, evaluate: Callable[[np.ndarray], Sequence[float]], space: SearchSpace
    ) -> None:
        """`evaluate` gives the value of each row of an array that it may keep."""
        self._evaluate, self._dim = evaluate, len(space.start_box[0])
        self.x0, self.sigma0 = space.x0, space.sigma0
        self.start_box, self.limits = space.start_box, space.limits

    def __call__(self, x: ArrayLike) -> Any:
        points = np.array(x, np.float64, ndmin=1)
        if points.ndim > 2 or points.shape[-1] != self._dim:
            raise InputError(
                f"fun takes the shape ({self._dim},) or (n, {self._dim}), but got {points.shape}"
            )
        if points.ndim == 1:
            return self._evaluate(points[None])[0]
        return np.array(self._evaluate(points) if len(points) else [])


# `bounds` has a finite (low, high) row for each axis. What the search returns is ignored.
Search = Callable[[BudgetedObjective, np.ndarray, int, np.random.Generator], object]
