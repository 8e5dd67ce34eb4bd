"""The grid: one solution for each cell (Cully and Demiris, 2018, section III-A1)."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from pushopt import limits
from pushopt.compiled.jit import entry, inline
from pushopt.errors import InputError, error_context
from pushopt.qd.container import Container, Scores, Solutions, put
from pushopt.settings.qd import BINS, WINDOW


class Grid(Container):
    """`bins` equal bins on each axis. A child takes an empty cell, or a strictly worse occupant's.

    Novelty is minus the number of filled cells within ±`window` cells on each axis.
    """

    def __init__(self, bins: Sequence[int], *, window: int = 3) -> None:
        with error_context("bins"):
            if not isinstance(bins, Iterable):
                raise InputError(f"expected a number for each axis, such as [{bins}, {bins}]")
            counts = [BINS(count) for count in bins]
            if not counts or math.prod(counts) > limits.CELLS:
                raise InputError(
                    f"a grid needs an axis, and may have at most {limits.CELLS:,} cells"
                )
        with error_context("window"):
            self.window = WINDOW(window)
        super().__init__(len(counts))
        self.bins = np.array(counts)
        self._index()

    def _index(self) -> None:
        # Each cell has its member's slot plus one, so that an untouched page of zeros is empty.
        self._cells = np.zeros(self.bins.prod(), np.int32)
        _index(self._cells, self.bins, self.members.descriptors)

    def _offer(self, children: Solutions, entered: np.ndarray) -> int:
        return int(
            _offer(self._cells, self.bins, (*self._slots,), self.size, (*children,), entered)
        )

    def _score(self, solutions: Solutions, scores: Scores) -> None:
        corners = np.zeros((3, self.dimensions), np.int64)
        _score(
            self._cells,
            self.bins,
            self.window,
            self._slots.quality,
            (*solutions,),
            corners,
            *scores,
        )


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
def _index(cells: np.ndarray, bins: np.ndarray, descriptors: np.ndarray) -> None:
    for slot in range(len(descriptors)):
        cells[_cell(bins, descriptors, slot)] = slot + 1


@entry
def _offer(
    cells: np.ndarray, bins: np.ndarray, slots: Any, size: int, children: Any, entered: np.ndarray
) -> int:
    for child in range(len(entered)):
        cell = _cell(bins, children[2], child)
        if not cells[cell]:
            size = cells[cell] = size + 1
        elif children[1][child] <= slots[1][cells[cell] - 1]:
            continue
        put(slots, cells[cell] - 1, children, child)
        entered[child] = True
    return size


@entry
def _score(
    cells: np.ndarray,
    bins: np.ndarray,
    window: int,
    member_quality: np.ndarray,
    solutions: Any,
    corners: np.ndarray,
    novelty: np.ndarray,
    local_quality: np.ndarray,
) -> None:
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
            axis = last - 1  # The other axes turn like the wheels of an odometer.
            while axis >= 0 and at[axis] == high[axis]:
                at[axis] = low[axis]
                axis -= 1
            if axis >= 0:
                at[axis] += 1
        novelty[row], local_quality[row] = -filled, worse
