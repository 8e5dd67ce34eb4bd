"""Every evaluation of one minimisation, in memory and, if asked, in a log on disk."""

import json
import math
import os
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from pushopt.errors import InputError, blame
from pushopt.files import check_stamp, locked, replacing, stamp


class Log:
    """JSON lines: a header, then a point and its value for each evaluation.

    A line is on the disk before the next evaluation begins, so a crash can tear only the last.
    """

    def __init__(self, path: Path) -> None:
        self.path, self._stack = path, ExitStack()
        self.header: dict[str, Any] | None = None
        self._entries: list[tuple[list[float], float]] = []
        self._length = 0  # Of the whole lines.
        self._file: Any = None
        self._stack.enter_context(locked(path.with_name(f".{path.name}.lock"), path))
        try:
            with blame(path):
                self._read()
        except BaseException:
            self.close()
            raise

    def _read(self) -> None:
        content = self.path.read_bytes() if self.path.exists() else b""
        self._length = content.rfind(b"\n") + 1
        if content and not self._length:
            raise InputError("not a pushopt log file")
        for number, line in enumerate(content[: self._length].splitlines(), 1):
            if not line.strip():
                continue
            try:
                entry = json.loads(line)
                if self.header is None:
                    check_stamp(entry, "log")
                    self.header = entry
                else:
                    self._entries.append((entry["x"], float(entry["f"])))
            except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError, RecursionError):
                raise InputError(f"line {number} is not a line of a pushopt log file") from None

    def begin(self, identity: dict[str, Any]) -> Iterator[tuple[list[float], float]]:
        """Check that the log is this search's, or start it. Returns what it holds."""
        if self.header is None:
            with replacing(self.path) as file:
                self._length = file.write(json.dumps(stamp("log") | identity).encode() + b"\n")
        for name, value in identity.items():
            if self.header is not None and self.header.get(name) != value:
                raise InputError(f"{self.path} is the log of a search with another {name}")
        return iter(self._entries)

    def add(self, point: np.ndarray, value: float) -> None:
        if self._file is None:
            self._file = self._stack.enter_context(self.path.open("ab"))
            self._file.truncate(self._length)
        self._file.write(json.dumps({"x": point.tolist(), "f": value}).encode() + b"\n")
        self._file.flush()
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self._stack.close()


class Ledger:
    def __init__(self, log: Log | None, identity: dict[str, Any]) -> None:
        self.points: list[np.ndarray] = []
        self.values: list[float] = []
        self.best, self.best_value = 0, math.nan  # NaN ranks worst.
        self.log, self.replays = log, 0
        self.logged = log.begin(identity) if log else None

    def replayed(self, point: np.ndarray) -> float | None:
        """The value that the log has for the next point, which is then recorded."""
        entry = next(self.logged, None) if self.logged else None
        if entry is None:
            self.logged = None
            return None
        if entry[0] != point.tolist():
            assert self.log
            raise InputError(
                f"{self.log.path}: evaluation {len(self.values) + 1} is at another point than "
                "this search asks for, so the log was edited, or made by another version"
            )
        self.record(point, entry[1], new=False)
        self.replays += 1
        return entry[1]

    @property
    def only_replayed(self) -> bool:
        return 0 < self.replays == len(self.values)

    def record(self, point: np.ndarray, value: float, new: bool = True) -> None:
        if self.log and new:
            self.log.add(point, value)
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
