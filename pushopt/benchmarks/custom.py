"""Users' own problems."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numba.extending import is_jitted

from pushopt import limits
from pushopt.benchmarks.problem import TARGET, Problem
from pushopt.errors import InputError, error_context, quote
from pushopt.settings.values import float_in
from pushopt.usercode.failures import users_code

FIRST_CALLS = 256  # Made at once, before it is known how long they take.


class UserObjective:
    """A user's function, less its minimum."""

    def __init__(
        self, function: Callable[..., Any], args: Any, minimum: float, name: str | None
    ) -> None:
        if not callable(function):
            raise InputError(f"the objective must be a function, but is {quote(function)}")
        self.function, self.minimum, self.name = function, minimum, name
        self.args = args if isinstance(args, tuple) else (args,)
        self.compiled = is_jitted(function)
        self.calls_at_once = FIRST_CALLS

    def __call__(self, point: np.ndarray) -> float:
        # The function may keep its argument, or change it.
        return as_number(self.function(point.copy(), *self.args)) - self.minimum

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Turn what a named problem raises into one line."""
        if self.name is None:
            yield
            return
        with users_code(f"the problem {self.name}"):
            yield

    def over(self, points: np.ndarray, noise: object) -> np.ndarray:
        with self.blamed():
            return np.array([self(point) for point in points])

    def caller(self, dim: int, seed: int) -> Callable[[np.ndarray], float]:
        return self


def as_number(value: Any) -> float:
    """What an objective returned, as a float. As in SciPy, an array of one number will do."""
    if isinstance(value, float):
        return float(value)
    array = np.asarray(value)
    if array.size != 1:
        raise InputError(
            f"the objective must return one number, but returned an array of shape {array.shape}"
        )
    if isinstance(number := array.item(), str | bytes) or not hasattr(number, "__float__"):
        raise InputError(f"the objective must return a real number, but returned {quote(value)}")
    return float(number)


def read_bounds(bounds: Any, dim: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The two ends of (low, high) pairs, or of SciPy's Bounds, which `dim` may widen."""
    if hasattr(bounds, "lb"):
        ends = np.column_stack(np.broadcast_arrays(bounds.lb, bounds.ub))
        bounds = np.repeat(ends, dim, axis=0) if dim and len(ends) == 1 else ends
    try:
        pairs = np.array(list(bounds), np.float64)
    except (TypeError, ValueError):
        pairs = np.zeros(0)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or not len(pairs):
        raise InputError(
            f"bounds: expected a (low, high) pair for each axis, but got {quote(bounds)}"
        )
    if len(pairs) > limits.DIMENSIONS:
        raise InputError(f"bounds: there may be at most {limits.DIMENSIONS:,} axes")
    for axis, (low, high) in enumerate(pairs.tolist()):
        if not (math.isfinite(low) and math.isfinite(high)):
            raise InputError(f"bounds: axis {axis} needs two finite ends, but has ({low}, {high})")
        if low > high:
            raise InputError(
                f"bounds: on axis {axis}, the lower end {low} is above the upper end {high}"
            )
    return pairs[:, 0].copy(), pairs[:, 1].copy()


def problem(
    fun: Callable[..., Any],
    bounds: Any,
    *,
    args: Any = (),
    minimum: float | None = None,
    name: str | None = None,
) -> Problem:
    """A problem to train or evaluate on: minimise `fun(x, *args)` within `bounds`.

    With its `minimum` value, results are errors and a run stops at 1e-8; without, they are values.
    A function compiled with `numba.njit` runs wholly in compiled code.
    """
    lower, upper = read_bounds(bounds)
    name = name or str(getattr(fun, "__name__", "problem")).strip("<>")
    with error_context("minimum"):
        bias = 0.0 if minimum is None else float_in(-1e300, 1e300)(minimum)
    return Problem(
        name=name,
        objective=UserObjective(fun, args, bias, name),
        lower=lower,
        upper=upper,
        outer_box=(lower, upper),
        bias=bias,
        target=math.nan if minimum is None else TARGET,
    )
