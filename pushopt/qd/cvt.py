"""Cells of a centroidal Voronoi tessellation (Vassiliades, Chatzilygeroudis and Mouret, 2018)."""

from functools import lru_cache
from typing import Any

import numpy as np

from pushopt import limits
from pushopt.compiled.jit import entry
from pushopt.errors import InputError, error_context
from pushopt.qd.cells import CellContainer, contest
from pushopt.qd.container import Columns, Scores
from pushopt.seeds import derive
from pushopt.settings.qd import CENTROIDS, Diversity, Spacing
from pushopt.settings.values import integer_in

ROUNDS, SAMPLES_PER_CELL = 8, 16  # Of Lloyd's algorithm.
MOST_COORDINATES = 2_000_000  # Of all centroids together.


class CVT(CellContainer):
    """A container with a chosen number of cells, however many descriptors there are.

    A cell is the part of the unit cube that is nearest to one centroid. The centroids are spread
    evenly, and depend only on `dimensions` and `cells`. A child enters as it does in a grid.

    Parameters
    ----------
    dimensions : int
        The number of descriptors.
    cells : int
        The number of cells.
    neighbours : int
        A solution's neighbours are the members in its own cell and in this many nearest others.
        Its novelty is minus their number.

    Examples
    --------
    >>> from pushopt.qd import CVT, Solutions
    >>> cvt = CVT(1, cells=2)
    >>> cvt.offer(Solutions.of([0, 1, 2], [5, 4, 1], [[0.1], [0.2], [0.9]])).tolist()
    [True, False, True]
    """

    def __init__(
        self, dimensions: int, *, cells: int = Diversity.cells, neighbours: int = Spacing.neighbours
    ) -> None:
        with error_context("dimensions"):
            dimensions = integer_in(1, limits.DIMENSIONS)(dimensions)
        with error_context("cells"):
            self._count: int = CENTROIDS(cells)
            if self._count * dimensions > MOST_COORDINATES:
                raise InputError(f"cells × descriptors may be at most {MOST_COORDINATES:,}")
        self._neighbours = min(Spacing(neighbours=neighbours).neighbours + 1, self._count)
        super().__init__(dimensions)

    def __repr__(self) -> str:
        return f"<CVT of {self._count:,} cells with {len(self):,} members>"

    @property
    def cells(self) -> int:
        """The number of cells."""
        return self._count

    @property
    def centroids(self) -> np.ndarray:
        """A row for each cell."""
        return np.array(_centroid_tree(self._dimensions, self._count).data)

    def _locate(self, descriptors: np.ndarray) -> np.ndarray:
        tree = _centroid_tree(self._dimensions, self._count)
        return np.asarray(tree.query(descriptors)[1], np.int64)

    def _offer(self, children: Columns, entered: np.ndarray, returning: bool) -> int:
        found = self._locate(children[2])
        return int(_offer(self._cells, found, (*self._slots,), self._size, children, entered))

    def _score(self, solutions: Columns, scores: Scores) -> None:
        nearby = _nearby_cells(self._dimensions, self._count, self._neighbours)
        held = self._cells[nearby[self._locate(solutions[2])]]
        quality = np.append(np.inf, self._slots.quality[: self._size])  # Empty is never worse.
        scores.novelty[:] = -np.count_nonzero(held, axis=1)
        scores.local_quality[:] = np.count_nonzero(quality[held] < solutions[1][:, None], axis=1)


@lru_cache(4)
def _centroid_tree(dimensions: int, cells: int) -> Any:
    """Lloyd's algorithm, with fresh samples in each round.

    SciPy's k-means compares each sample with every centroid, and by BLAS, whose rounding depends
    on the number of threads.
    """
    from scipy.spatial import KDTree

    rng = np.random.default_rng(derive("centroids", dimensions, cells))
    centroids, count = rng.random((cells, dimensions)), max(SAMPLES_PER_CELL * cells, 2000)
    for _ in range(ROUNDS):
        samples = rng.random((count, dimensions))
        # A sample's centroid need only be nearly the nearest, which is much quicker to find.
        owners = KDTree(centroids).query(samples, eps=1)[1]
        np.add.at(centroids, owners, samples)  # The old one counts too, so no cell has no sample.
        centroids /= np.bincount(owners, minlength=cells)[:, None] + 1
    return KDTree(centroids)


@lru_cache(4)
def _nearby_cells(dimensions: int, cells: int, count: int) -> np.ndarray:
    tree = _centroid_tree(dimensions, cells)
    return np.reshape(tree.query(tree.data, count)[1], (cells, count))


@entry
def _offer(
    cells: np.ndarray,
    found: np.ndarray,
    slots: Columns,
    size: int,
    children: Columns,
    entered: np.ndarray,
) -> int:
    for child in range(len(entered)):
        size, entered[child] = contest(cells, found[child], slots, size, children, child)
    return size
