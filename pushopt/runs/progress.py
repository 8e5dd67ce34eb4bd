"""Progress on standard error: one live line on a terminal, and plain lines in a pipe."""

import logging
import sys
import time
from datetime import timedelta
from typing import Any, Self

PLAIN_SECONDS = 1.0  # Between the lines in a pipe, at first. They thin out as the work goes on.

package_log = logging.getLogger("pushopt")


class Progress(logging.Handler):
    """Also shows what the package logs while it is open."""

    def __init__(self, shown: bool) -> None:
        super().__init__()
        self.shown = shown
        self._bar: Any = None
        self.begin("", 0)

    def __enter__(self) -> Self:
        self._level = package_log.level
        if self.shown:
            package_log.addHandler(self)
            package_log.setLevel(logging.INFO)
        return self

    def __exit__(self, *exception: object) -> None:
        package_log.removeHandler(self)
        package_log.setLevel(self._level)
        if self._bar:
            self._bar.stop()

    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr, flush=True)

    def begin(self, unit: str, total: int, done: int = 0) -> None:
        """Start the clock on work of which `done` units were finished earlier."""
        self._unit, self._total, self._first = unit, total, done
        self._started, self._due = time.monotonic(), 0.0

    def update(self, done: int, note: str = "") -> None:
        if not self.shown:
            return
        elapsed = time.monotonic() - self._started
        pace = elapsed / max(1, done - self._first)
        left = timedelta(seconds=round(pace * (self._total - done)))
        parts = f"{self._unit} {done:,}/{self._total:,}", note, f"{left} left"
        text = "  ".join(filter(None, parts))
        if sys.stderr.isatty():
            self._draw(done, text)
        elif done == self._total or elapsed >= self._due:
            self._due = elapsed + max(PLAIN_SECONDS, elapsed / 50)
            print(text, file=sys.stderr, flush=True)

    def _draw(self, done: int, text: str) -> None:
        if self._bar is None:
            from rich import console, progress  # Slow to import, and a pipe never needs it.

            columns = (
                progress.BarColumn(20),
                progress.TextColumn("{task.description}", markup=False),
            )
            screen = console.Console(stderr=True)
            self._bar = progress.Progress(
                *columns, console=screen, transient=True, refresh_per_second=4
            )
            self._task = self._bar.add_task(text)
            self._bar.start()
        self._bar.update(self._task, completed=done, total=self._total, description=text)
