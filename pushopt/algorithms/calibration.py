"""Making a method that does arithmetic on values blind to their units, and safe from penalties.

Each run of such a method begins with some points that it needs anyway, such as those of its first
gradient. Their values are evaluated together, and how much they differ becomes the run's unit.
Nothing is subtracted, since that would round away the small differences near a minimum of 0.
"""

import math
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np

from pushopt.algorithms.scaling import CubeObjective

CLIFF = 1e8  # Of two values whose magnitudes differ by this factor, the larger may be a penalty.
HEADROOM = 100  # Values more than this many spreads above the first ones grow only logarithmically.
ROUNDING = 32  # Values within this many units in the last place count as equal.
LARGEST_LOG = 1500.0  # Above the logarithm of any ratio of two floats. Infinity is given this.


class StaleUnit(Exception):
    """The values have changed in magnitude so much that their unit must be measured again."""


def are_level(values: Iterable[float]) -> bool:
    """Whether some values differ by no more than rounding."""
    ordered = sorted(map(float, values))
    low, high = ordered[0], ordered[-1]
    return low == high or (math.isfinite(low) and high - low <= ROUNDING * math.ulp(low))


class Remembering:
    """An objective that can evaluate a batch before a library asks for its points one by one."""

    def __init__(self, fun: CubeObjective) -> None:
        self.fun = fun
        self._known: dict[bytes, float] = {}

    def prefetch(self, points: np.ndarray) -> list[float]:
        values = self.values(points)
        self._known.update(zip((point.tobytes() for point in points), values, strict=True))
        return values

    def value(self, point: np.ndarray) -> float:
        known = self._known.get(point.tobytes())
        return float(self.fun(point)) if known is None else known

    def values(self, points: np.ndarray) -> list[float]:
        keys = [point.tobytes() for point in points]
        new = [row for row, key in enumerate(keys) if key not in self._known]
        found = iter(self.fun(points[new]).tolist())
        return [self._known[key] if key in self._known else next(found) for key in keys]


class Calibrated:
    """An objective for one run of a method. Once calibrated, it gives moderate, finite values.

    They keep their order. It raises `StaleUnit` on leaving a penalty that it was calibrated on.
    """

    def __init__(self, fun: CubeObjective) -> None:
        self.fun, self.raw = fun, Remembering(fun)
        self.best, self.best_point, self.stale = math.inf, np.zeros(0), False

    def calibrate(self, points: np.ndarray, size: float, stretch: float = 1.0) -> float:
        """Evaluate `points`, and return their spread: the range of the values, less any penalties.

        From now on, a difference of `stretch` times that spread is reported as `size`.
        """
        values = self.raw.prefetch(points)
        self.first = self.best = min(values)
        self.best_point = points[values.index(self.best)].copy()
        rises = [value - self.best for value in values if 0 < value - self.best < math.inf]
        magnitude = abs(self.best) or min(rises, default=0.0)
        spread = max((rise for rise in rises if rise <= CLIFF * magnitude), default=0.0)
        self.span = min(max(spread * stretch or magnitude, sys.float_info.min), sys.float_info.max)
        self.size, self.ceiling = size, self.best + HEADROOM * self.span
        return spread

    def __call__(self, point: np.ndarray) -> float:
        return self.report(point, self.raw.value(point))

    def each(self, points: np.ndarray) -> list[float]:
        """The values of a batch."""
        return list(map(self.report, points, self.raw.values(points)))

    def report(self, point: np.ndarray, value: float) -> float:
        """A raw value in this run's unit."""
        if value < self.best:
            fell_off_a_penalty = abs(value) < abs(self.best) / CLIFF
            self.best, self.best_point = value, point.copy()
            if fell_off_a_penalty or value < self.first - CLIFF * self.span:
                self.stale = True
                raise StaleUnit
        if not math.isfinite(self.first):  # There is no unit yet.
            return 0.0
        if value <= self.ceiling and value < math.inf:
            return value / self.span * self.size if value > -math.inf else 0.0
        # This is log(1 + excess / span), in a form that cannot overflow.
        excess = math.log(value - self.ceiling + self.span) - math.log(self.span)
        excess = excess if excess < LARGEST_LOG else LARGEST_LOG
        return (self.first / self.span + HEADROOM + excess) * self.size


Run = Callable[[Calibrated, np.ndarray], None]


def run_from(start: np.ndarray, run: Run, fun: CubeObjective) -> Calibrated:
    """Make one run, which must calibrate its objective. If its unit went stale, go on afresh."""
    while True:
        objective = Calibrated(fun)
        with suppress(StaleUnit):
            run(objective, start)
        if not len(objective.best_point):
            return objective
        # A run can also slide down a steep penalty by degrees, and then stop too early.
        if not (objective.stale or abs(objective.best) < abs(objective.first) / CLIFF):
            return objective
        start = objective.best_point


def restart(run: Run, fun: CubeObjective, starts: Iterable[np.ndarray]) -> None:
    for start in starts:
        run_from(start, run, fun)
