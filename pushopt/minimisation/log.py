"""The evaluations of one search on disk, as JSON lines: a header, and then one for each.

A line is on the disk as soon as its evaluation ends, so a crash can tear only the last.
"""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from pushopt.errors import InputError, error_context
from pushopt.minimisation.encoding import Encoding
from pushopt.minimisation.variables import Choice, Variable
from pushopt.runs.saving import SaveTimer
from pushopt.settings.training import BUDGET
from pushopt.storage.files import check_stamp, locked, replacing, stamp

BYTE_ORDER_MARK = b"\xef\xbb\xbf"


class Entry(NamedTuple):
    """One evaluation, with what is needed to bring a search back to the same state."""

    x: Any  # A list of numbers, or a dict by the names of the variables.
    f: float
    violation: float = 0.0
    constraints: tuple[float, ...] = ()  # The values that were told. Functions are called again.
    budget: int | None = None  # What the search was told. It holds until another is given.
    # These are there only if points were not asked and told one at a time.
    n: int | None = None  # How many values were told before this one.
    asked: int | None = None  # How many points had been asked by then.
    foreign: bool = False  # Whether it was never asked.
    rounded: bool = False  # Whether it was told with fewer digits than it was asked with.
    restart: bool = False  # Whether a new search went on here from the evaluations before it.


class Contents(NamedTuple):
    header: dict[str, Any] | None  # None if the file is missing or empty.
    entries: list[Entry]
    length: int  # In bytes, without a torn last line.


def read_log(path: Path) -> Contents:
    header, entries, length = None, [], 0
    with error_context(path):
        for number, line in _lines(path):
            try:
                content = json.loads(line.removeprefix(BYTE_ORDER_MARK)) if line.strip() else {}
                if content != {} and header is None:
                    check_stamp(content, "log")
                    header = content
                elif content != {}:
                    entries.append(_entry(content))
            except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
                if header and not line.endswith(b"\n"):
                    break
                if isinstance(error, InputError) and header is None:
                    raise
                raise InputError(f"line {number} is not a line of a pushopt log file") from None
            length += len(line)
    return Contents(header, entries, length)


def _lines(path: Path) -> Iterator[tuple[int, bytes]]:
    if path.is_dir():
        raise InputError("it is a folder, not a log file")
    if path.exists():
        with path.open("rb") as file:
            yield from enumerate(file, 1)


def _entry(line: dict[str, Any]) -> Entry:
    x, value = line["x"], float(line["f"])
    n, asked = (None if line.get(key) is None else int(line[key]) for key in ("n", "asked"))
    budget = BUDGET(line["budget"]) if "budget" in line else None
    flags = (bool(line.get(name)) for name in ("foreign", "rounded", "restart"))
    constraints = tuple(map(float, line.get("constraints", ())))
    outside = float(line.get("violation", 0))
    return Entry(x, value, outside, constraints, budget, n, asked, *flags)


class Log:
    """A log that is open for adding to, and closed to everyone else."""

    def __init__(self, path: Path) -> None:
        self.path, self._stack = path, ExitStack()
        self._file: IO[bytes] | None = None
        self.closed = False
        with ExitStack() as opening:
            if not path.is_dir():
                opening.enter_context(locked(path))
            self.header, self.entries, self._length = read_log(path)
            self._stack = opening.pop_all()
        self._syncs = SaveTimer()

    def set_header(self, header: dict[str, Any], *, keep_entries: bool = True) -> None:
        header = json.loads(json.dumps(header)) | stamp("log")
        if header == self.header:
            return
        self._close_file()
        with replacing(self.path) as new:
            new.write(json.dumps(stamp("log") | header).encode() + b"\n")
            if self.header and keep_entries:
                os.truncate(self.path, self._length)
                with self.path.open("rb") as old:
                    next(line for line in old if line.removeprefix(BYTE_ORDER_MARK).strip())
                    shutil.copyfileobj(old, new)
            length = new.tell()
        self.header, self._length = header, length

    def add(self, entry: Entry) -> None:
        defaults = Entry._field_defaults
        line = {
            name: value
            for name, value in entry._asdict().items()
            if name not in defaults or value != defaults[name]
        }
        text = json.dumps(line).encode() + b"\n"
        if self.closed:
            raise InputError(f"the search is over, and has let go of {self.path}")
        if self._file is None:
            self._file = self.path.open("r+b")
            self._file.truncate(self._length)
            self._file.seek(self._length - 1)
            if self._file.read(1) != b"\n":  # An editor has saved it without its last line end.
                text = b"\n" + text
        self._file.seek(self._length)
        self._file.write(text)
        self._file.flush()
        # That outlasts a crash. Outlasting a power cut takes milliseconds, so quick evaluations
        # share that wait.
        self._syncs.now_and_then(partial(os.fsync, self._file.fileno()))
        self._length += len(text)

    def _close_file(self) -> None:
        if self._file:
            file, self._file = self._file, None
            with file:
                os.fsync(file.fileno())

    def close(self) -> None:
        self.closed = True
        with self._stack:
            self._close_file()


def logged_encoding(encoding: Encoding) -> Encoding:
    """The same axes, with choices that JSON can hold. Any other is known by its description."""
    if encoding.variables is None:
        return encoding
    return Encoding({name: _labelled(each) for name, each in encoding.variables.items()})


def _labelled(variable: Variable) -> Variable:
    if not isinstance(variable, Choice):
        return variable
    return Choice(_label(place, value) for place, value in enumerate(variable.values, 1))


def _label(place: int, value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str | int | float | None) and value == value:
        return value
    return f"#{place} {re.sub(' at 0x[0-9a-f]+', '', repr(value))[:200]}"
