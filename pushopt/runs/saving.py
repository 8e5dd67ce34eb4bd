"""How often work in progress is written to disk."""

import time
from collections.abc import Callable

LEAST_SECONDS = 1.0  # Between two saves.
MOST_SHARE = 0.02  # Slow saves are spaced out, so that they take at most this share of the time.


class SaveTimer:
    def __init__(self) -> None:
        self._due = 0.0

    def now_and_then(self, save: Callable[[], None]) -> None:
        """Save at the first call, and after that whenever enough time has passed."""
        if (began := time.monotonic()) >= self._due:
            save()
            self._due = began + max(LEAST_SECONDS, (time.monotonic() - began) / MOST_SHARE)
