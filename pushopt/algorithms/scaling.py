"""Making a baseline blind to the units of x and f. `evaluate` and `minimize` both use this."""

import math
from collections.abc import Sequence

import numpy as np

from pushopt import limits
from pushopt.algorithms.objective import BudgetedObjective, Search
from pushopt.algorithms.protocol import SearchSpace

EDGE = 5.0  # A baseline sees the start box as [−5, 5] on every axis.


def normalised(search: Search) -> Search:
    """`search`, with a cube for its start box, and with finite values."""

    def wrapped(
        fun: BudgetedObjective, bounds: np.ndarray, budget: int, rng: np.random.Generator
    ) -> None:
        low, high = fun.start_box[0] / 2, fun.start_box[1] / 2  # Halved, so that no sum overflows.
        scale, middle = (high - low) / EDGE, low + high
        unit, edge = np.where(scale, scale, 1), np.full(len(scale), EDGE)

        def widened(lower: np.ndarray, upper: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return -edge - (2 * low - lower) / unit, edge + (upper - 2 * high) / unit

        lowest, highest = widened(*fun.limits)
        x0 = None if fun.x0 is None else np.clip((fun.x0 - middle) / unit, lowest, highest)

        first_value = 0.0

        def evaluate(points: np.ndarray) -> Sequence[float]:
            nonlocal first_value
            mapped = points * scale + middle
            # Rounding must not push a point out of bounds, nor clipping bring one back.
            inside = (lowest <= points) & (points <= highest)
            mapped = np.where(inside, np.clip(mapped, *fun.limits), math.inf)
            if fun.x0 is not None:
                mapped = np.where(points == x0, fun.x0, mapped)
            values = fun(mapped)
            first_value = first_value or abs(np.nan_to_num(values[0], posinf=0))
            return np.minimum(values / (first_value or 1), limits.FLOAT).tolist()

        sigma0 = None if fun.sigma0 is None else fun.sigma0 / unit
        space = SearchSpace((-edge, edge), (lowest, highest), x0, sigma0)
        search(BudgetedObjective(evaluate, space), np.column_stack(widened(*bounds.T)), budget, rng)

    return wrapped
