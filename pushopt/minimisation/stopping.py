"""When to stop before the budget is used."""

import math
import time

import numpy as np

from pushopt.algorithms.protocol import SearchSpace
from pushopt.minimisation.encoding import Encoding
from pushopt.minimisation.history import History
from pushopt.settings.minimisation import Stopping


class StoppingRules:
    def __init__(self, settings: Stopping, encoding: Encoding, space: SearchSpace) -> None:
        self.settings, self._encoding = settings, encoding
        self._deadline = time.monotonic() + (settings.max_time or math.inf)
        self._widths = space.widths
        # Long enough for several generations of an evolution strategy, or several gradients.
        self._window = 10 * len(self._widths) + 20

    def reason(self, history: History, best_value: float) -> str:
        """Why the search should stop now, if it should. `best_value` is that of its answer."""
        target, tol = self.settings.target, self.settings.tol
        if target is not None and best_value <= target:
            return "The target is reached."
        if time.monotonic() > self._deadline:
            return "The time is up."
        due = history.count >= self._window and history.count % (self._window // 10) == 0
        if tol is not None and due and self._has_converged(history.table()[-self._window :], tol):
            return "The search has converged."
        return ""

    def _has_converged(self, lines: np.ndarray, tol: float) -> bool:
        """Whether the better half of the latest points agree, in value and in place.

        Values alone would stop it on a plateau, and places alone while it creeps down a valley.
        """
        better = lines[np.lexsort((lines[:, -2], lines[:, -1]))[: len(lines) // 2]]
        values = better[:, -2]
        if better[:, -1].any() or not np.isfinite(values).all():
            return False
        close = (
            np.ptp(self._encoding.encode(better[:, :-2]), axis=0) <= math.sqrt(tol) * self._widths
        )
        close |= self._encoding.discrete[self._encoding.free]  # Those never stop moving.
        return bool(np.ptp(values) <= tol and close.all())
