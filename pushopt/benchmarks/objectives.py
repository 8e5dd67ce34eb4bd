"""The two kinds of function behind a problem: one that pushopt has compiled, and a user's own."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from ctypes import CFUNCTYPE, c_double, c_int64
from dataclasses import dataclass
from functools import partial
from numbers import Number
from typing import Any

import numpy as np
from numba import types
from numba.extending import is_jitted, overload

from pushopt.compiled.jit import entry
from pushopt.compiled.lanes import padded, padded_width
from pushopt.compiled.memory import call_at
from pushopt.compiled.random import STREAM
from pushopt.errors import InputError, quote
from pushopt.usercode.failures import users_code

SIGNATURE = CFUNCTYPE(c_double, c_int64, c_int64, c_int64, c_int64)


def noise_stream(seed: int) -> np.ndarray:
    return np.array([(seed,)], STREAM).view(np.uint64)  # numba is slow to type records.


@dataclass(frozen=True, eq=False)
class CompiledObjective:
    """A compiled function and its data. The engine calls it by address, so it compiles only once.

    The function takes four integers: `data`, the address of a padded point, the dimension, and the
    address of a random stream for its noise.
    """

    address: int
    data: int
    dim: int
    repeatable: bool  # Whether a point always has the same value.
    memory: object  # Keeps alive what the addresses point to.
    rebuild: Callable[[], "CompiledObjective"]

    frees_gil, vectorized = True, False

    def __reduce__(self) -> tuple[Any, ...]:
        """An address is valid only in this process, so a copy is built afresh."""
        return self.rebuild, ()

    def explained(self) -> AbstractContextManager[None]:
        return nullcontext()

    def over(self, points: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """The value of each row of `points`."""
        rows = np.ascontiguousarray(points, np.float64).reshape(len(points), self.dim)
        values, row = np.empty(len(rows)), np.zeros(padded_width(self.dim))
        _evaluate_rows(self.address, self.data, rows, row, noise, values)
        return values

    def caller(self, seed: int) -> Callable[[np.ndarray], float]:
        """A quick function of one point, for one thread. `seed` fixes its noise."""
        dim, row, noise = self.dim, padded(np.zeros(self.dim)), noise_stream(seed)
        function = partial(
            SIGNATURE(self.address), self.data, row.ctypes.data, dim, noise.ctypes.data
        )

        def call(point: np.ndarray, keep_alive: object = (self, noise)) -> float:
            row[:dim] = point
            return float(function())

        return call


@entry
def _evaluate_rows(
    address: int,
    data: int,
    points: np.ndarray,
    row: np.ndarray,
    noise: np.ndarray,
    values: np.ndarray,
) -> None:
    dim = points.shape[1]
    for index in range(len(values)):
        for axis in range(dim):
            row[axis] = points[index, axis]
        values[index] = call_at(
            address, (data, np.int64(row.ctypes.data), dim, np.int64(noise.ctypes.data))
        )


class UserObjective:
    """A user's function, less its minimum."""

    vectorized = False

    def __init__(self, function: Callable[..., Any], args: Any, minimum: float, name: str) -> None:
        if not callable(function):
            raise InputError(f"the objective must be a function, but is {quote(function)}")
        self.function, self.minimum, self.name = function, minimum, name
        self.args = args if isinstance(args, tuple) else (args,)
        self.compiled: bool = is_jitted(function)

    @property
    def frees_gil(self) -> bool:
        """Whether runs can share threads, each with `own_args`."""
        return self.compiled and all(
            leaf is None
            or isinstance(leaf, np.ndarray | Number | np.bool_ | str)
            or is_jitted(leaf)
            for leaf in _leaves(self.args)
        )

    def own_args(self) -> tuple[Any, ...]:
        """The arguments for one run. It may write to an array among them, so it gets a copy."""
        return tuple(map(_own, self.args))

    def __call__(self, point: np.ndarray) -> float:
        # The function may keep its argument, or change it.
        return as_number(self.function(point.copy(), *self.args)) - self.minimum

    def explained(self) -> AbstractContextManager[None]:
        """Turns what the function raises into one line."""
        return users_code(f"the problem {self.name}")

    def over(self, points: np.ndarray, noise: object) -> np.ndarray:
        with self.explained():
            return np.array([self(point) for point in points])

    def caller(self, seed: int) -> Callable[[np.ndarray], float]:
        return self


Objective = CompiledObjective | UserObjective


def _leaves(values: tuple[Any, ...]) -> Iterator[Any]:
    for value in values:
        yield from _leaves(value) if isinstance(value, tuple) else [value]


def _own(value: Any) -> Any:
    if isinstance(value, tuple):
        return getattr(type(value), "_make", tuple)(map(_own, value))
    return value.copy("K") if isinstance(value, np.ndarray) and value.flags.writeable else value


def as_number(value: Any) -> float:
    """What an objective returned, as a float. As in SciPy, an array of one number will do."""
    if isinstance(value, float):
        return float(value)
    array = np.asanyarray(value)
    if array.size != 1:
        raise InputError(
            f"the objective must return one number, but returned an array of shape {array.shape}"
        )
    if np.ma.is_masked(array) or (isinstance(value, list | tuple) and value[0] is np.ma.masked):
        return math.nan
    if isinstance(number := array.item(), str | bytes) or not hasattr(number, "__float__"):
        raise InputError(f"the objective must return a real number, but returned {quote(value)}")
    try:
        return float(number)
    except OverflowError:  # Python's integers have no limit.
        return math.inf if number > 0 else -math.inf


def as_numbers(values: Any, count: int) -> np.ndarray:
    """What a vectorised objective returned for `count` points, as floats."""
    array = np.asanyarray(values)
    if array.size != count:
        raise InputError(
            f"a vectorized objective must return a value for each of its {count} points, "
            f"but returned the shape {array.shape}"
        )
    if type(array) is np.ndarray and array.dtype.kind in "fiub":
        return array.astype(np.float64).ravel()
    return np.array([as_number(value) for value in array.ravel()])


@overload(as_number, strict=False)
def _compiled_as_number(value: Any) -> Callable[[Any], float]:
    if not isinstance(value, types.Array):
        return lambda value: value * 1.0  # Unlike `float`, this takes numba's optional type too.

    def only_item(value: np.ndarray) -> float:
        if value.size != 1:
            raise ValueError("the objective must return one number, but returned an array")
        return float(value.item())

    return only_item
