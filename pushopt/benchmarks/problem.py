"""A function to minimise, with its box."""

from collections.abc import Callable
from ctypes import CFUNCTYPE, c_double, c_int64
from dataclasses import dataclass, field
from functools import partial
from hashlib import sha256
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pushopt.compiled.jit import entry
from pushopt.compiled.lanes import padded, padded_width
from pushopt.compiled.memory import call_at
from pushopt.compiled.random import STREAM
from pushopt.errors import InputError

if TYPE_CHECKING:
    from pushopt.benchmarks.custom import UserObjective

TARGET = 1e-8  # CEC 2005 stops a run at this error.
SIGNATURE = CFUNCTYPE(c_double, c_int64, c_int64, c_int64, c_int64)


@dataclass(frozen=True)
class Objective:
    """A compiled function and its data. The engine calls it by address, so it compiles only once.

    The function takes four integers: `data`, the address of a padded point, the dimension, and the
    address of a random stream for its noise.
    """

    address: int
    data: int
    repeatable: bool  # Whether a point always has the same value.
    memory: Any  # Keeps alive what the addresses point to.

    def over(self, points: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """The value of each row of `points`."""
        values, row = np.empty(len(points)), np.zeros(padded_width(points.shape[1]))
        _evaluate_rows(self.address, self.data, np.ascontiguousarray(points), row, noise, values)
        return values

    def caller(self, dim: int, seed: int) -> Callable[[np.ndarray], float]:
        """A quick function of one point, for one thread. `seed` fixes its noise."""
        row, noise = padded(np.zeros(dim)), noise_stream(seed)
        function = partial(
            SIGNATURE(self.address), self.data, row.ctypes.data, dim, noise.ctypes.data
        )

        def call(point: np.ndarray, keep: Any = (self, noise)) -> float:
            row[:dim] = point
            return float(function())

        return call


def noise_stream(seed: int) -> np.ndarray:
    return np.array([(seed,)], STREAM).view(np.uint64)  # numba is slow to type records.


@dataclass(frozen=True, eq=False)
class Problem:
    """Call it on a point or on a batch of points. Its objective omits the bias."""

    name: str
    objective: "Objective | UserObjective" = field(repr=False)
    lower: np.ndarray = field(repr=False)  # Of the start box.
    upper: np.ndarray = field(repr=False)
    # A box that holds the optimum, for methods that cannot do without bounds.
    outer_box: tuple[np.ndarray, np.ndarray] = field(repr=False)
    bias: float
    bounded: bool = True  # Whether points must stay in the start box.
    target: float = TARGET  # A run stops at this error. It is NaN if the minimum is not known.
    native: bool = False  # Whether optimisers meet it in its own coordinates, as CEC 2005 asks.
    optimum: Any = field(default=None, repr=False)
    noise: Any = field(default=None, repr=False)  # The stream that direct calls draw from.

    def check_error(self, error: float) -> None:
        """A minimum that is stated too high would end runs early, and pass for a perfect result."""
        if self.target == TARGET and error < -1e-6 * max(1, abs(self.bias)):
            found = f"{error + self.bias:g}, below its stated minimum of {self.bias:g}"
            raise InputError(f"the problem {self.name} has a value of {found}")

    @property
    def dim(self) -> int:
        return len(self.lower)

    def fingerprint(self) -> str:
        """A digest of the box and of the values at a few fixed points, blind to rounding."""
        shares = (np.arange(1, 3 * self.dim + 1) * 0.618034 % 1).reshape(3, -1)
        points = np.clip(self.lower * (1 - shares) + self.upper * shares, self.lower, self.upper)
        values, again = (self.objective.over(points, noise_stream(0)) for _ in range(2))
        numbers = [*self.lower, *self.upper, *values[values == again]]  # Noise says nothing.
        return sha256(" ".join(f"{number:.6g}" for number in numbers).encode()).hexdigest()[:16]

    def __call__(self, x: ArrayLike) -> Any:
        points = np.asarray(x, np.float64)
        if points.ndim not in (1, 2) or points.shape[-1] != self.dim:
            raise InputError(
                f"x: expected the shape ({self.dim},) or (n, {self.dim}), but got {points.shape}"
            )
        values = self.objective.over(points.reshape(-1, self.dim), self.noise)
        return values + self.bias if points.ndim == 2 else values.item() + self.bias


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
