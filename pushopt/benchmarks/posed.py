"""A training problem that says as much as a user of `minimize` might."""

from dataclasses import dataclass, field
from statistics import NormalDist

import numpy as np

from pushopt.benchmarks.problem import Problem

INTEGER_CHANGES = 0.3  # How many integer axes even the smallest step changes, on average.
MOST_CHANGE = 0.1  # But each changes with at most this probability.


@dataclass(frozen=True, eq=False)
class PosedProblem(Problem):
    """An evolved optimiser meets it as it would in `minimize`: see the same fields of `Instance`.

    Its x0 is a good guess, so a run is scored by how far it improves on that.
    """

    limits: tuple[np.ndarray, np.ndarray] | None = field(default=None, repr=False)
    first_step: np.ndarray | None = field(default=None, repr=False)
    least_step: np.ndarray | None = field(default=None, repr=False)


def least_step(integers: np.ndarray) -> np.ndarray:
    """The deviation at which a normal step from the middle of a cell leaves it often enough.

    `integers` is a mask of the axes, whose cells have a width of 1.
    """
    chance = min(MOST_CHANGE, INTEGER_CHANGES / integers.sum())
    return np.asarray(integers * (0.5 / NormalDist().inv_cdf(1 - chance / 2)))
