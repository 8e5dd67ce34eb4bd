"""The grid: one solution for each cell (Cully and Demiris, 2018, section III-A1)."""

import math
from collections.abc import Sequence

import numpy as np

from pushopt import limits
from pushopt.compiled.jit import entry, inline
from pushopt.errors import InputError, error_context, quote
from pushopt.qd.cells import CellContainer, contest
from pushopt.qd.container import Columns, Scores
from pushopt.settings.qd import BINS, WINDOW


class Grid(CellContainer):
    """A container with one solution for each cell.

    A child enters if its cell is empty, or if the cell's member has a strictly lower quality.

    Parameters
    ----------
    bins : sequence of int
        For each descriptor, the number of equal bins that [0, 1] is cut into.
    window : int
        A solution's neighbours are the members within this many cells of it on every axis, its own
        cell included. Its novelty is minus their number.

    Examples
    --------
    >>> from pushopt.qd import Grid, Solutions
    >>> grid = Grid([2])
    >>> grid.offer(Solutions.of([0, 1, 2], [5, 4, 1], [[0.1], [0.2], [0.9]])).tolist()
    [True, False, True]
    """

    def __init__(self, bins: Sequence[int], *, window: int = 3) -> None:
        with error_context("bins"):
            if isinstance(bins, str | bytes) or not np.iterable(bins):
                raise InputError(
                    f"expected a number for each axis, such as [20, 20], but got {quote(bins)}"
                )
            counts = [BINS(count) for count in bins]
            if not counts or math.prod(counts) > limits.CELLS:
                raise InputError(
                    f"a grid needs an axis, and may have at most {limits.CELLS:,} cells"
                )
        with error_context("window"):
            self._window: int = WINDOW(window)
        self._bins = np.array(counts, np.int64)
        super().__init__(len(counts))

    def __repr__(self) -> str:
        return f"<Grid of {self.bins} bins with {len(self):,} members>"

    @property
    def bins(self) -> tuple[int, ...]:
        """The number of bins on each axis."""
        return tuple(self._bins.tolist())

    @property
    def window(self) -> int:
        """How many cells away, on each axis, a neighbour may be."""
        return self._window

    @property
    def cells(self) -> int:
        """The number of cells."""
        return math.prod(self.bins)

    def _locate(self, descriptors: np.ndarray) -> np.ndarray:
        found = np.empty(len(descriptors), np.int64)
        _locate(self._bins, descriptors, found)
        return found

    def _offer(self, children: Columns, entered: np.ndarray, returning: bool) -> int:
        return int(_offer(self._cells, self._bins, (*self._slots,), self._size, children, entered))

    def _score(self, solutions: Columns, scores: Scores) -> None:
        corners, quality = np.zeros((3, self._dimensions), np.int64), self._slots.quality
        _score(self._cells, self._bins, self._window, quality, solutions, corners, *scores)


@inline
def _bin(descriptor: float, bins: int) -> int:
    return max(0, min(int(descriptor * bins), bins - 1))


@inline
def _cell(bins: np.ndarray, descriptors: np.ndarray, row: int) -> int:
    cell = 0
    for axis in range(len(bins)):
        cell = cell * bins[axis] + _bin(descriptors[row, axis], bins[axis])
    return cell


@entry
def _locate(bins: np.ndarray, descriptors: np.ndarray, found: np.ndarray) -> None:
    for row in range(len(found)):
        found[row] = _cell(bins, descriptors, row)


@entry
def _offer(
    cells: np.ndarray,
    bins: np.ndarray,
    slots: Columns,
    size: int,
    children: Columns,
    entered: np.ndarray,
) -> int:
    for child in range(len(entered)):
        cell = _cell(bins, children[2], child)
        size, entered[child] = contest(cells, cell, slots, size, children, child)
    return size


@entry
def _score(
    cells: np.ndarray,
    bins: np.ndarray,
    window: int,
    member_quality: np.ndarray,
    solutions: Columns,
    corners: np.ndarray,
    novelty: np.ndarray,
    local_quality: np.ndarray,
) -> None:
    """Visit the cells of each solution's window, a run along the last axis at a time."""
    (_, quality, descriptors), last = solutions, len(bins) - 1
    low, high, at = corners[0], corners[1], corners[2]
    for row in range(len(quality)):
        for axis in range(len(bins)):
            own = _bin(descriptors[row, axis], bins[axis])
            at[axis] = low[axis] = max(0, own - window)
            high[axis] = min(bins[axis] - 1, own + window)
        filled = worse = axis = 0
        while axis >= 0:
            start = 0
            for axis in range(last):
                start = (start + at[axis]) * bins[axis + 1]
            for cell in range(start + low[last], start + high[last] + 1):
                if cells[cell]:
                    filled += 1
                    worse += member_quality[cells[cell] - 1] < quality[row]
            axis = last - 1  # Step to the next run: add one, and carry to the axis before.
            while axis >= 0 and at[axis] == high[axis]:
                at[axis] = low[axis]
                axis -= 1
            if axis >= 0:
                at[axis] += 1
        novelty[row], local_quality[row] = -filled, worse
