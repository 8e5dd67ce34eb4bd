"""SciPy's forms of inequality constraint, as one measure of violation."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from pushopt.errors import InputError, error_context, quote
from pushopt.minimisation.encoding import Argument, Encoding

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


def violation_at(constraints: list[Constraint], argument: Callable[[], Argument]) -> float:
    """The sum of how far each is from being met. Each gets a fresh `argument()`."""
    return sum(
        violation(function(argument(), *args), lower, upper)
        for function, args, lower, upper in constraints
    )


def violation(values: Any, lower: Any = 0, upper: Any = math.inf) -> float:
    """The sum of how far some values are outside their ranges. NaN is infinitely far."""
    array = np.ma.filled(values, math.nan) if np.ma.is_masked(values) else np.asarray(values)
    if array.dtype.kind not in "fiu":
        raise InputError(f"a constraint must give numbers, but gave {quote(values)}")
    total = float(np.abs(array - np.minimum(np.maximum(array, lower), upper)).sum())
    if math.isnan(total):  # From NaN, or from infinity on a side that has no limit.
        return 0.0 if np.all((lower <= array) & (array <= upper)) else math.inf
    return total
