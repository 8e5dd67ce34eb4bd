"""Extra points for problems with constraints or discrete variables.

A program never sees the constraints' values. That makes it slow to settle against one. It is slow
on integers too, and small steps never reach a choice that is far along a list. So some points go
to the optimum of local models of the value and of each constraint, and some to the best point with
one discrete variable changed. The constants were chosen on the tuning problems of
`benchmarks/mixed_problems.py`.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from pushopt.algorithms.protocol import SearchSpace
from pushopt.minimisation.constraints import Margins, violation
from pushopt.minimisation.encoding import Encoding

NEIGHBOUR_SHARE = 0.12  # Of the evaluations.
# The model's share is three times its recent rate of success, within these limits.
LEAST_SHARE, MOST_SHARE = 0.02, 0.6
FORGETTING = 0.06  # The weight of the latest point in that rate.
LEAST_GAIN = 0.01  # A success gains this share of the usual distance of a value from the best.

REMEMBERED = 400  # The latest evaluations. The model is fitted to those nearest to the best.
POINTS_PER_FEATURE, MOST_POINTS = 8, 120
MOST_FEATURES = 50  # With more, a model is too slow to fit and needs too many points.
# How far apart two choices count: as a share of the box, when the nearest points are picked; and in
# units of those points' spread, in the model.
CHOICE_GAP, MODEL_CHOICE_GAP = 0.3, 1.5
ROUNDS, SAMPLES, NARROWING = 5, 60, 0.6  # The model's optimum is found by ever closer sampling.


class Seen(NamedTuple):
    point: np.ndarray  # In search coordinates.
    outputs: tuple[float, ...]  # The value, and then the margin of each constraint.


class Surrogate:
    def __init__(self, encoding: Encoding, space: SearchSpace, rng: np.random.Generator) -> None:
        self._encoding, self._limits, self._widths, self._rng = (
            encoding,
            space.limits,
            space.widths,
            rng,
        )
        free = encoding.free
        self._choices = encoding.unordered[free]
        self._integers = (encoding.discrete & ~encoding.logs)[free]
        self._counts = (encoding.upper[free][self._choices] + 1).astype(int)
        self._features = int((~self._choices).sum() + self._counts.sum())
        self._seen: deque[Seen] = deque(maxlen=REMEMBERED)
        self._best: Seen | None = None
        self._success_rate = 1.0

    def note(self, row: np.ndarray, value: float, margins: Margins, best: bool, own: bool) -> None:
        """`best` is whether it is the best so far, and `own` whether this class proposed it."""
        seen = Seen(self._encoding.encode(row), (value, *margins))
        if self._seen and len(seen.outputs) != len(self._seen[0].outputs):
            if not math.isfinite(value):  # A failed evaluation may come without its constraints.
                return
            self._seen.clear()
            self._best = None
        if own:
            self._success_rate += FORGETTING * (
                (best and self._is_gain(value)) - self._success_rate
            )
        if all(map(math.isfinite, seen.outputs)):
            self._seen.append(seen)
            self._best = seen if best else self._best

    def _is_gain(self, value: float) -> bool:
        """Polishing a local optimum must not keep the algorithm from looking for a better one."""
        if self._best is None or violation(self._best.outputs[1:]):
            return True
        usual = np.median([abs(seen.outputs[0] - value) for seen in self._seen])
        return bool(self._best.outputs[0] - value > LEAST_GAIN * usual)

    def next_row(self, best: np.ndarray) -> np.ndarray | None:
        """A point to evaluate in place of the algorithm's next, if one is due."""
        draw, encoding = self._rng.random() - NEIGHBOUR_SHARE, self._encoding
        if draw < 0:
            return encoding.neighbour(best, self._rng) if len(encoding.steppable) else None
        due = draw < min(max(3 * self._success_rate, LEAST_SHARE), MOST_SHARE)
        can_fit = self._features <= MOST_FEATURES and len(self._seen) > len(encoding.free) + 1
        if not (due and can_fit and self._best):
            return None
        with np.errstate(all="ignore"):  # Values near the largest float only make a poor model.
            return encoding.decode(self._model_optimum(self._best))

    def _model_optimum(self, best: Seen) -> np.ndarray:
        centre, (points, outputs) = best.point, self._nearest(best)
        spreads = np.sqrt((((points - centre) / self._widths) ** 2).mean(axis=0))
        spreads = np.maximum(spreads, 0.2 * np.median(spreads) + 1e-15) * self._widths
        spreads = np.where(self._integers, np.maximum(spreads, 0.5), spreads)

        def features(samples: np.ndarray) -> np.ndarray:
            return self._features_of(samples, centre, spreads, MODEL_CHOICE_GAP)

        model = KernelModel(features(points), _compressed(outputs))
        found, radius = centre, 10 ** self._rng.uniform(-0.7, 0.3)
        for _ in range(ROUNDS):
            samples = self._samples_near(found, radius * spreads)
            predicted = model(features(samples))
            predicted[(samples == centre).all(axis=1), 0] = math.inf  # It is known already.
            violations = np.maximum(-predicted[:, 1:], 0).sum(axis=1)
            found, radius = (
                samples[np.lexsort((predicted[:, 0], violations))[0]],
                radius * NARROWING,
            )
        return found

    def _nearest(self, best: Seen) -> tuple[np.ndarray, np.ndarray]:
        """The points and outputs that the model is fitted to."""
        known = [best, *(seen for seen in self._seen if seen is not best)]
        points = np.array([seen.point for seen in known])
        features = self._features_of(points, best.point, self._widths, CHOICE_GAP)
        order = np.argsort(((features - features[0]) ** 2).sum(axis=1), kind="stable")
        order = order[: min(POINTS_PER_FEATURE * self._features, MOST_POINTS)]
        return points[order], np.array([known[place].outputs for place in order])

    def _samples_near(self, point: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """The point itself, and random ones near it that each change only some of its axes."""
        rng, shape = self._rng, (SAMPLES, len(point))
        changed = rng.random(shape) < rng.uniform(0.2, 1, (SAMPLES, 1))
        samples = point + changed * steps * rng.standard_normal(shape)
        others = rng.integers(self._counts, size=(SAMPLES, len(self._counts)))
        samples[:, self._choices] = np.where(
            rng.random(others.shape) < 0.1, others, point[self._choices]
        )
        samples[0] = point
        return self._encoding.rounded(np.clip(samples, *self._limits))

    def _features_of(
        self, points: np.ndarray, centre: np.ndarray, units: np.ndarray, gap: float
    ) -> np.ndarray:
        """Coordinates for measuring distances. A choice gets an axis for each of its values."""
        choices = zip(points[:, self._choices].T, self._counts, strict=True)
        indicators = [gap * (column[:, None] == np.arange(count)) for column, count in choices]
        return np.hstack([((points - centre) / units)[:, ~self._choices], *indicators])


def _compressed(outputs: np.ndarray) -> np.ndarray:
    """Each column in units of its usual size, with outliers pulled in. Margins keep their signs."""
    outputs[:, 0] -= outputs[:, 0].min()
    units = 5 * np.median(abs(outputs), axis=0)
    return np.arcsinh(outputs / np.where(units > 0, units, 1))


class KernelModel:
    """Interpolates several outputs: a quadratic trend, plus a Matérn 5/2 kernel for the rest."""

    def __init__(self, points: np.ndarray, outputs: np.ndarray) -> None:
        self._points = points
        # The small diagonal keeps the system solvable when points nearly coincide.
        self._weights = np.linalg.solve(self._kernel(points) + 1e-7 * np.eye(len(points)), outputs)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return self._kernel(points) @ self._weights

    def _kernel(self, points: np.ndarray) -> np.ndarray:
        products = points @ self._points.T / points.shape[1]
        squares = (points**2).mean(axis=1)[:, None] + (self._points**2).mean(axis=1) - 2 * products
        distances = 0.5 * np.sqrt(np.maximum(squares, 0))
        return 10 * (1 + products) ** 2 + (1 + distances + distances**2 / 3) * np.exp(-distances)
