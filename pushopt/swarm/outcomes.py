"""What runs give, whichever algorithm made them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Outcome(NamedTuple):
    """Of some runs. The last three are None unless they were asked for."""

    errors: np.ndarray  # The best of each run.
    used: np.ndarray  # Its units of budget.
    improvements: np.ndarray | None = None  # IMPROVEMENT records, in order of run and then of time.
    behaviour: np.ndarray | None = None  # The fields of BEHAVIOUR, as columns.
    hashes: np.ndarray | None = None  # Of the points that each run proposed.

    def curves(self, checkpoints: Sequence[int] | np.ndarray) -> np.ndarray:
        """Each run's best error after each of these numbers of units, or of its row of them."""
        assert self.improvements is not None
        runs = np.arange(len(self.errors))[:, None]
        stride = np.max(checkpoints) + self.used.max() + 1
        # One rising key for all runs lets one search find the last improvement before each place.
        keys = self.improvements["run"] * stride + self.improvements["used"]
        found = np.searchsorted(keys, runs * stride + checkpoints, "right")
        errors = np.concatenate([[math.inf], self.improvements["error"]])[found]
        return np.where(found > np.searchsorted(keys, runs * stride), errors, math.inf)


class Trajectory(NamedTuple):
    """A row for each unit of budget. A swarm's members take turns: row i is member i mod size's."""

    points: np.ndarray  # In the algorithm's coordinates.
    values: np.ndarray  # NaN out of bounds.
