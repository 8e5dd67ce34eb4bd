"""Users' own problems."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pushopt import limits
from pushopt.benchmarks.problem import TARGET, Problem
from pushopt.benchmarks.vectorized import objective_class
from pushopt.errors import InputError, error_context, quote
from pushopt.settings.values import float_in


def read_bounds(bounds: Any, dim: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The two ends of (low, high) pairs, or of SciPy's Bounds, which `dim` may widen.

    As in SciPy, None stands for no bound.
    """
    if hasattr(bounds, "lb"):
        ends = np.column_stack(np.broadcast_arrays(bounds.lb, bounds.ub))
        bounds = np.repeat(ends, dim, axis=0) if dim and len(ends) == 1 else ends
    try:
        pairs = np.array(
            [
                (-math.inf if low is None else low, math.inf if high is None else high)
                for low, high in bounds
            ],
            np.float64,
        )
    except (TypeError, ValueError):
        pairs = np.zeros(0)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or not len(pairs):
        raise InputError(
            f"bounds: expected a (low, high) pair for each axis, but got {quote(bounds)}"
        )
    if len(pairs) > limits.DIMENSIONS:
        raise InputError(f"bounds: there may be at most {limits.DIMENSIONS:,} axes")
    for axis, (low, high) in enumerate(pairs.tolist()):
        if not (low < math.inf and high > -math.inf):
            raise InputError(f"bounds: axis {axis} has no points, as its ends are ({low}, {high})")
        if low > high:
            raise InputError(
                f"bounds: on axis {axis}, the lower end {low} is above the upper end {high}"
            )
    return pairs[:, 0].copy(), pairs[:, 1].copy()


def read_start(x0: ArrayLike, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """A first guess, which must lie within the bounds."""
    try:
        start = np.array(x0, np.float64, ndmin=1)
    except (TypeError, ValueError):
        raise InputError("x0: expected a number for each axis") from None
    if start.shape != lower.shape:
        raise InputError(f"x0: expected the shape {lower.shape}, but got {start.shape}")
    if len(outside := np.flatnonzero(~((lower <= start) & (start <= upper) & np.isfinite(start)))):
        raise InputError(f"x0: {start[outside[0]]} on axis {outside[0]} is outside the bounds")
    return start


def name_of(fun: object, given: str | None) -> str:
    return str(given or getattr(fun, "__name__", "problem").strip("<>"))


def box_problem(
    fun: Callable[..., Any],
    bounds: Any,
    *,
    args: Any = (),
    minimum: float | None = None,
    name: str | None = None,
    x0: ArrayLike | None = None,
    vectorized: bool | str = False,
) -> Problem:
    """A function of an array, in a box. `pushopt.problem` adds variables and constraints."""
    lower, upper = read_bounds(bounds)
    if len(open_axes := np.flatnonzero(np.isinf(lower) | np.isinf(upper))):
        raise InputError(f"bounds: axis {open_axes[0]} needs two finite ends")
    name = name_of(fun, name)
    with error_context("minimum"):
        bias = 0.0 if minimum is None else float_in(-1e300, 1e300)(minimum)
    return Problem(
        name=name,
        objective=objective_class(vectorized)(fun, args, bias, name),
        lower=lower,
        upper=upper,
        outer_box=(lower, upper),
        bias=bias,
        target=math.nan if minimum is None else TARGET,
        x0=None if x0 is None else read_start(x0, lower, upper),
    )
