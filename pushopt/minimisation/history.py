"""The evaluations so far, in bounded memory, and a quick way to find a point among them.

The kernels are shared by Python and by the compiled loop that serves a compiled objective.
"""

import math
import weakref
from collections.abc import Sequence
from tempfile import TemporaryFile
from typing import IO, NamedTuple

import numpy as np

from pushopt.compiled.jit import entry, inline
from pushopt.compiled.lanes import bits_of, from_bits
from pushopt.compiled.random import GOLDEN

MOST_BYTES = 2**25  # Beyond this, evaluations move to a temporary file.
MOST_SLOTS = 2**20  # Of the index. Once it is crowded, new points push old ones out.
PROBES = 32
KEY, VALUE, VIOLATION = range(3)  # The index's columns. A key is a hash, and 0 in an empty slot.


class Evaluation(NamedTuple):
    row: np.ndarray
    value: float
    violation: float = 0.0

    @property
    def standing(self) -> tuple[bool, float, float]:
        """Lower is better. Failed evaluations come last, and infeasible ones before those."""
        return math.isnan(self.value), self.violation, self.value


class History:
    """Each evaluation is a line of a table: its row, its value and its violation."""

    def __init__(self, dim: int, budget: int, known: Sequence[Evaluation] = ()) -> None:
        """The `known` evaluations are from before. They can be found, but are not counted."""
        self.dim, self.count = dim, 0
        self.best: Evaluation | None = None
        self.index = np.zeros((min(MOST_SLOTS, 1 << (4 * (budget + len(known))).bit_length()), 3))
        self.buffer = np.empty((max(1, min(budget, MOST_BYTES // (8 * dim + 16))), dim + 2))
        self.filled = 0  # Lines of the buffer. They are the latest.
        self._file: IO[bytes] | None = None
        self._written = 0
        for evaluation in known:
            add_from_python(self.index, self.buffer, 0, *evaluation)
            self._offer(*evaluation)

    def find(self, row: np.ndarray) -> tuple[float, float] | None:
        """The value and violation of a point that is known."""
        slot = find_from_python(self.index, row)
        return (
            None if slot < 0 else (self.index.item(slot, VALUE), self.index.item(slot, VIOLATION))
        )

    def add(self, row: np.ndarray, value: float, violation: float) -> None:
        if self.filled == len(self.buffer):
            self.make_room()
        add_from_python(self.index, self.buffer, self.filled, row, value, violation)
        self.filled += 1
        self.count += 1
        best = self.best
        if best is None or not (value >= best.value and violation >= best.violation):
            self._offer(row, value, violation)

    def count_up_to(self, filled: int) -> None:
        """Take in the feasible lines that compiled code has added to the buffer."""
        lines = self.buffer[self.filled : filled]
        self.filled, self.count = filled, self.count + len(lines)
        if len(lines):
            best = lines[np.argsort(lines[:, -2], kind="stable")[0]]
            self._offer(best[:-2].copy(), float(best[-2]), 0.0)

    def _offer(self, row: np.ndarray, value: float, violation: float) -> None:
        evaluation = Evaluation(row, value, violation)
        if self.best is None or evaluation.standing < self.best.standing:
            self.best = evaluation

    def make_room(self) -> None:
        """Move a full buffer to the file."""
        if self.filled == len(self.buffer):
            self._write()
            # A new one, since a result may still be a view of the old.
            self.buffer, self.filled = np.empty_like(self.buffer), 0

    def _write(self) -> IO[bytes]:
        if self._file is None:
            self._file = TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        self._file.seek(0, 2)
        self._file.write(self.buffer[self.filled - (self.count - self._written) : self.filled].data)
        self._file.flush()
        self._written = self.count
        return self._file

    def table(self, *, writeable: bool = False) -> np.ndarray:
        """A view of all the lines. It takes no time or memory, however many there are."""
        lines = self.buffer[: self.filled]
        if self._file:
            lines = np.asarray(np.memmap(self._write(), float, "c", 0, (self.count, self.dim + 2)))
        lines.flags.writeable = writeable
        return lines


@inline
def _slot(index: np.ndarray, row: np.ndarray) -> tuple[int, np.uint64]:
    """Where a point is in the index or else belongs, and its key."""
    key = GOLDEN
    for axis in range(len(row)):
        key = (key ^ bits_of(row[axis] + 0.0)) * GOLDEN
        key ^= key >> np.uint64(32)
    # Integers and other round numbers differ only in their top bits. Without one more
    # multiplication, those would not reach the bits that choose the slot.
    first, key = int(np.int64((key * GOLDEN) >> np.uint64(32))), key | np.uint64(1)
    for probe in range(PROBES):
        slot = (first + probe) & (len(index) - 1)
        if bits_of(index[slot, KEY]) == key or not bits_of(index[slot, KEY]):
            break
    return slot, key


@inline
def find(index: np.ndarray, row: np.ndarray) -> int:
    """The slot of a point, or −1."""
    slot, key = _slot(index, row)
    return slot if bits_of(index[slot, KEY]) == key else -1


@inline
def add(
    index: np.ndarray, lines: np.ndarray, line: int, row: np.ndarray, value: float, violation: float
) -> None:
    slot, key = _slot(index, row)
    index[slot, KEY], index[slot, VALUE], index[slot, VIOLATION] = from_bits(key), value, violation
    for axis in range(len(row)):
        lines[line, axis] = row[axis]
    lines[line, len(row)], lines[line, len(row) + 1] = value, violation


@entry
def find_from_python(index: np.ndarray, row: np.ndarray) -> int:
    return find(index, row)


@entry
def add_from_python(
    index: np.ndarray, lines: np.ndarray, line: int, row: np.ndarray, value: float, violation: float
) -> None:
    add(index, lines, line, row, value, violation)
