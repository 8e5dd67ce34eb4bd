"""SciPy's forms of inequality constraint, and how far a point is outside them."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from pushopt.errors import InputError, error_context, quote
from pushopt.minimisation.encoding import Argument, Encoding

Margins = tuple[float, ...]  # A number for each inequality, which holds if that is at least 0.

NO_EQUALITIES = (
    "a random search cannot meet an equality; solve it for one variable, or allow a band"
)


class Constraint(NamedTuple):
    """lower ≤ function(x, *args) ≤ upper"""

    function: Callable[..., Any]
    args: tuple[Any, ...]
    lower: Any
    upper: Any


def read_constraints(given: Any, encoding: Encoding) -> list[Constraint]:
    """From a dict of type "ineq", a LinearConstraint, a NonlinearConstraint, or a list of them."""
    several = given if isinstance(given, list | tuple) else [] if given is None else [given]
    with error_context("constraints"):
        return [_read(each, encoding) for each in several]


def _read(given: Any, encoding: Encoding) -> Constraint:
    if isinstance(given, Mapping):
        if str(given.get("type")).lower() == "eq":
            raise InputError(NO_EQUALITIES)
        if str(given.get("type")).lower() != "ineq" or not callable(given.get("fun")):
            raise InputError('a dict needs "type": "ineq", and a function as "fun"')
        return Constraint(given["fun"], tuple(given.get("args", ())), 0, math.inf)
    if not hasattr(given, "lb"):
        raise InputError(f"expected one of SciPy's forms, but got {quote(given)}")
    if np.any(np.equal(given.lb, given.ub)):
        raise InputError(NO_EQUALITIES)
    if hasattr(given, "fun"):
        return Constraint(given.fun, (), given.lb, given.ub)
    if encoding.variables:
        raise InputError("with a dict of variables, each constraint must be a function of the dict")
    if not hasattr(given, "A"):  # SciPy's Bounds.
        return Constraint(np.asarray, (), given.lb, given.ub)
    if given.A.shape[1] != encoding.dim:
        raise InputError(f"the matrix needs {encoding.dim} columns, but has {given.A.shape[1]}")
    return Constraint(_product, (given.A,), given.lb, given.ub)


def _product(x: np.ndarray, matrix: Any) -> Any:
    return matrix @ x


def margins_at(constraints: list[Constraint], argument: Callable[[], Argument]) -> Margins:
    """Each constraint gets a fresh `argument()`."""
    margins: list[float] = []
    for function, args, lower, upper in constraints:
        values = _numbers(function(argument(), *args))
        try:
            values, lows, highs = (
                each.tolist() for each in np.broadcast_arrays(values, lower, upper)
            )
        except ValueError:
            raise InputError(
                f"a constraint gave {len(values)} numbers, unlike its limits"
            ) from None
        margins += [value - low for value, low in zip(values, lows, strict=True) if low > -math.inf]
        margins += [
            high - value for value, high in zip(values, highs, strict=True) if high < math.inf
        ]
    return tuple(margins)


def read_margins(values: Any) -> Margins:
    """The values of constraints that a user gives to `tell`."""
    return () if values is None else tuple(_numbers(values).tolist())


def _numbers(values: Any) -> np.ndarray:
    array = np.ma.filled(values, math.nan) if np.ma.is_masked(values) else np.asarray(values)
    if array.dtype.kind not in "fiu":
        raise InputError(f"a constraint must give numbers, but gave {quote(values)}")
    return array.astype(float).ravel()


def violation(margins: Margins) -> float:
    """The sum of how far a point is outside each constraint. NaN is infinitely far."""
    return sum((-each if each < 0 else math.inf for each in margins if not each >= 0), 0.0)
