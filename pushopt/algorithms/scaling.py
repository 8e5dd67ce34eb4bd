"""Making a baseline blind to the units of x. `evaluate` and `minimize` both use this.

A baseline that uses only the order of the values is already blind to the units of f. The others
measure them, as `calibration` explains.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from pushopt.algorithms.objective import BudgetedObjective, Search

EDGE = 5.0  # A baseline sees the start box as [−5, 5] on every axis, as on BBOB.
FIRST_STEP = 2.0  # A fifth of that width, which is the usual choice there.


class CubeObjective:
    """A `fun` in coordinates that make its start box a cube, with the same attributes.

    A point beyond a limit is moved onto it. Baselines overstep only by rounding.
    """

    def __init__(self, fun: BudgetedObjective, bounds: np.ndarray, budget: int) -> None:
        low, high = fun.start_box[0] / 2, fun.start_box[1] / 2  # Halved, so that no sum overflows.
        self._fun, self._scale, self._middle = fun, (high - low) / EDGE, low + high
        unit, edge = np.where(self._scale, self._scale, 1), np.full(len(low), EDGE)

        def widened(lower: np.ndarray, upper: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return -edge - (2 * low - lower) / unit, edge + (upper - 2 * high) / unit

        self.dim, self.budget, self.used = len(edge), budget, 0
        self.start_box, self.limits = (-edge, edge), widened(*fun.limits)
        self.bounds = np.column_stack(widened(*bounds.T))
        self.x0 = None if fun.x0 is None else np.clip((fun.x0 - self._middle) / unit, *self.limits)
        self.sigma0 = None if fun.sigma0 is None else fun.sigma0 / unit

    def __call__(self, x: Any) -> Any:
        fun = self._fun
        mapped = x * self._scale
        mapped += self._middle
        mapped = np.minimum(np.maximum(mapped, fun.limits[0]), fun.limits[1])
        if fun.x0 is not None:  # The user's guess must not be rounded on its way there and back.
            mapped = np.where(x == self.x0, fun.x0, mapped)
        self.used += mapped.size // self.dim
        return fun(mapped)

    def starts(self, rng: Generator, *, middle: bool = True) -> Iterator[np.ndarray]:
        """The user's guess or else the `middle`, and then endless uniform points of the cube."""
        if self.x0 is not None:
            yield self.x0
        elif middle:
            yield np.zeros(self.dim)
        while True:
            yield rng.uniform(*self.start_box)

    def first_steps(self, start: np.ndarray, usual: float = FIRST_STEP) -> np.ndarray:
        """On each axis. The user's `sigma0` holds only until the first restart."""
        is_first = start is self.x0 or not self.used
        return self.sigma0 if is_first and self.sigma0 is not None else np.full(self.dim, usual)


Method = Callable[[CubeObjective, Generator], None]


def normalised(method: Method) -> Search:
    """A search that runs `method` on a cube."""
    return partial(_on_a_cube, method)


def _on_a_cube(
    method: Method, fun: BudgetedObjective, bounds: np.ndarray, budget: int, rng: Generator
) -> None:
    method(CubeObjective(fun, bounds, budget), rng)
