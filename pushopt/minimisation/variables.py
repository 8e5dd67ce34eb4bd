"""The kinds of variable that a dict of bounds may hold."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real as RealNumber
from typing import Any

import numpy as np

from pushopt.errors import InputError, quote

LARGEST_INTEGER = 2**52  # Floats can tell any smaller integer from its halves.


def _check_range(variable: "Real | Integer") -> None:
    low, high, kind = variable.low, variable.high, type(variable).__name__
    if not all(isinstance(end, RealNumber) and not isinstance(end, bool) for end in (low, high)):
        raise InputError(f"{kind}: expected two numbers, but got {quote(low)} and {quote(high)}")
    if not (low <= high and low < math.inf and high > -math.inf):
        raise InputError(f"{kind}: there is no number from {low} up to {high}")
    if variable.log not in (True, False):
        raise InputError(f"{kind}: log must be true or false, but is {quote(variable.log)}")
    if variable.log and low <= 0:
        raise InputError(f"{kind}: a log scale needs a lower end above 0, but it is {low}")


@dataclass(frozen=True)
class Real:
    """A variable that takes any number in a range.

    Parameters
    ----------
    low, high : float
        Its bounds, which are included. With `x0`, they may be infinite.
    log : bool
        Whether to search its logarithm, so that 0.001 to 0.01 counts as much as 0.1 to 1.

    Examples
    --------
    >>> pushopt.Real(1e-6, 1, log=True)
    Real(low=1e-06, high=1, log=True)
    """

    low: float
    high: float
    log: bool = False

    def __post_init__(self) -> None:
        _check_range(self)


@dataclass(frozen=True)
class Integer:
    """A variable that takes the integers in a range.

    Parameters
    ----------
    low, high : int
        Its bounds, which are included.
    log : bool
        Whether to search its logarithm.

    Examples
    --------
    >>> pushopt.Integer(1, 8)
    Integer(low=1, high=8, log=False)
    """

    low: int
    high: int
    log: bool = False

    def __post_init__(self) -> None:
        _check_range(self)
        for end in (self.low, self.high):
            if abs(end) > LARGEST_INTEGER or end != int(end):
                raise InputError(f"Integer: expected integers within ±2**52, but got {end}")


@dataclass(frozen=True, init=False)
class Choice:
    """A variable that takes one of some values, which have no order.

    Parameters
    ----------
    values : iterable
        Objects of any kind.

    Examples
    --------
    >>> pushopt.Choice(["steel", "brass"])
    Choice(values=('steel', 'brass'))
    """

    values: tuple[Any, ...]

    def __init__(self, values: Iterable[Any]) -> None:
        # A set's order differs between processes, so one seed would not fix the result.
        if isinstance(values, str | bytes | set | frozenset) or not isinstance(values, Iterable):
            raise InputError(f"Choice: expected a list of values, but got {quote(values)}")
        object.__setattr__(self, "values", tuple(values))
        if not self.values:
            raise InputError("Choice: expected at least one value")

    def index(self, value: Any) -> int:
        """The place of a value. One of the same type is preferred, since True equals 1."""
        places = [place for place, each in enumerate(self.values) if each is value]
        places = places or [
            place for place, each in enumerate(self.values) if np.array_equal(each, value)
        ]
        if not places:
            raise InputError(f"{quote(value)} is not one of {quote(self.values)}")
        return min(places, key=lambda place: type(self.values[place]) is not type(value))


Variable = Real | Integer | Choice


def value_of(variable: Variable, number: float) -> Any:
    """What a number of a row stands for."""
    if isinstance(variable, Choice):
        return variable.values[int(number)]
    return int(number) if isinstance(variable, Integer) else number
