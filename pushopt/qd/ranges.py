"""Intervals for descriptors and for genes."""

import numpy as np
from numpy.typing import ArrayLike

from pushopt.errors import InputError, quote
from pushopt.qd.solutions import read_floats


class Ranges:
    """A lower and an upper end on each of some axes."""

    def __init__(self, pairs: ArrayLike, count: int | None = None) -> None:
        ends = read_floats(pairs)
        if ends.ndim != 2 or ends.shape[1] != 2 or not len(ends) or count not in (None, len(ends)):
            raise InputError(
                f"expected a pair (low, high) for each {f'of {count} axes' if count else 'axis'}, "
                f"but got {' '.join(quote(pairs).split())}"
            )
        self.low, self.high = ends.T.copy()
        with np.errstate(all="ignore"):
            self.widths = self.high - self.low
        if not (np.isfinite(self.widths) & (self.widths > 0)).all():
            raise InputError("expected finite pairs (low, high), with low below high")

    def __len__(self) -> int:
        return len(self.low)

    def scaled(self, points: np.ndarray) -> np.ndarray:
        """Points as shares of the ranges, from 0 to 1. One that is outside goes to the edge."""
        return (self.clipped(points) - self.low) / self.widths

    def clipped(self, points: np.ndarray) -> np.ndarray:
        return np.minimum(np.maximum(points, self.low), self.high)

    def read_points(self, points: ArrayLike) -> np.ndarray:
        """Genomes as rows of floats, with a gene for each axis."""
        if isinstance(points, np.ndarray) and points.dtype.hasobject:
            points = points.tolist()  # A loop holds genomes that were made as lists in this way.
        rows = read_floats(points)
        if rows.shape[1:] != self.low.shape:
            raise InputError(
                f"expected genomes of the shape (n, {len(self)}), but got {rows.shape}"
            )
        return rows
