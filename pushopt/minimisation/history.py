"""Every evaluation of one minimisation, in memory and, if asked, in a log on disk."""

import json
import math
import os
from collections import deque
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pushopt.errors import InputError, error_context
from pushopt.settings.training import BUDGET
from pushopt.storage.files import check_stamp, locked, replacing, stamp


class Entry(NamedTuple):
    point: list[float]
    value: float
    budget: int | None  # What the optimiser was told when it chose the point.


class Log:
    """JSON lines: a header, then a point and its value for each evaluation.

    A line is on the disk before the next evaluation begins, so a crash can tear only the last.
    """

    def __init__(self, path: Path) -> None:
        if path.is_dir():
            raise InputError(f"log: {path} is a folder, not a file")
        self.path, self._stack = path, ExitStack()
        self.header: dict[str, Any] | None = None
        self._entries: deque[Entry] = deque()
        self._length = 0  # Of the whole lines.
        self._file: Any = None
        self._stack.enter_context(locked(path))
        try:
            with error_context(path):
                self._read()
        except BaseException:
            self.close()
            raise

    def _read(self) -> None:
        content = self.path.read_bytes() if self.path.exists() else b""
        self._length = content.rfind(b"\n") + 1
        if content and not self._length:
            raise InputError("not a pushopt log file")
        budget = None
        for number, line in enumerate(content[: self._length].splitlines(), 1):
            if not line.strip():
                continue
            try:
                entry = json.loads(line)
                if self.header is None:
                    check_stamp(entry, "log")
                    self.header = entry
                else:
                    budget = BUDGET(entry["budget"]) if "budget" in entry else budget
                    self._entries.append(Entry(entry["x"], float(entry["f"]), budget))
            except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
                if isinstance(error, InputError) and self.header is None:
                    raise
                raise InputError(f"line {number} is not a line of a pushopt log file") from None

    def begin(self, identity: dict[str, Any]) -> deque[Entry]:
        """Check that the log is this search's, or start it. Returns what it holds."""
        if self.header is None:
            with replacing(self.path) as file:
                self._length = file.write(json.dumps(stamp("log") | identity).encode() + b"\n")
        for name, value in identity.items():
            if self.header is not None and self.header.get(name) != value:
                raise InputError(f"{self.path} is the log of a search with another {name}")
        return self._entries

    def add(self, point: np.ndarray, value: float, budget: int) -> None:
        line: dict[str, Any] = {"x": point.tolist(), "f": value}
        if self._file is None:
            line["budget"] = budget  # It holds until another is given.
            self._file = self._stack.enter_context(self.path.open("ab"))
            self._file.truncate(self._length)
        self._file.write(json.dumps(line).encode() + b"\n")
        self._file.flush()
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self._stack.close()


class History:
    def __init__(self, log: Log | None, identity: dict[str, Any], budget: int) -> None:
        self.points: list[np.ndarray] = []
        self.values: list[float] = []
        self.best, self.best_value = 0, math.nan  # NaN ranks worst.
        self.log, self.replays, self.budget = log, 0, budget
        self.logged = log.begin(identity) if log else deque()

    @property
    def next_budget(self) -> int:
        """In a replay, an optimiser must be told the budget that it had, to move as it did."""
        return (self.logged and self.logged[0].budget) or self.budget

    def replayed(self, point: np.ndarray) -> float | None:
        """The value that the log has for the next point, which is then recorded."""
        if not self.logged:
            return None
        entry = self.logged.popleft()
        if entry.point != point.tolist():
            assert self.log
            raise InputError(
                f"{self.log.path}: evaluation {len(self.values) + 1} is at another point than "
                "this search asks for, so the log was edited, or made by another version"
            )
        self.record(point, entry.value, new=False)
        self.replays += 1
        return entry.value

    @property
    def only_replayed(self) -> bool:
        return 0 < self.replays == len(self.values)

    def record(self, point: np.ndarray, value: float, new: bool = True) -> None:
        if self.log and new:
            self.log.add(point, value, self.budget)
        if value < self.best_value or (self.best_value != self.best_value and value == value):
            self.best, self.best_value = len(self.values), value
        self.points.append(point)
        self.values.append(value)

    def extend(self, points: np.ndarray, values: np.ndarray) -> None:
        """Record many at once, when there is no log."""
        if (
            not np.isnan(values).all()
            and not (lowest := float(np.nanmin(values))) >= self.best_value
        ):
            self.best, self.best_value = len(self.values) + int(np.argmax(values == lowest)), lowest
        self.points.extend(points)
        self.values += values.tolist()
