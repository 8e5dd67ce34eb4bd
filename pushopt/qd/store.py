"""What is known of each solution, by id."""

from typing import Any

import numpy as np

from pushopt.qd.container import Solutions


def as_batch(genomes: Any) -> np.ndarray:
    """An array stays as it is. Any other sequence becomes an array of its items."""
    return genomes if isinstance(genomes, np.ndarray) else np.fromiter(genomes, object)


class Store:
    """An id is a row of each column. Rows are only added, until `keep` renumbers them."""

    def __init__(self) -> None:
        self.size = 0
        self.columns: dict[str, np.ndarray] = {}

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name]

    def batch(self, genomes: Any) -> np.ndarray:
        """New genomes, in the form of the earlier ones."""
        if "genome" in self.columns and self["genome"].dtype != object:
            return np.asarray(genomes)
        return as_batch(
            list(genomes) if "genome" in self.columns and self["genome"].ndim == 1 else genomes
        )

    def solutions(self, ids: np.ndarray) -> Solutions:
        return Solutions(ids, self["quality"][ids], self["descriptors"][ids])

    def add(self, genomes: np.ndarray, quality: np.ndarray, descriptors: np.ndarray) -> np.ndarray:
        """Record new solutions, and return their ids."""
        start, end, columns = self.size, self.size + len(genomes), self.columns
        if not columns:
            empty = {"curiosity": np.zeros(0), "evaluations": np.zeros(0, int)}
            columns |= {
                "genome": genomes[:0],
                "quality": quality[:0],
                "descriptors": descriptors[:0],
                **empty,
            }
        if genomes.dtype != columns["genome"].dtype:
            # Floats after integers, or longer texts after short ones, must not be cut to fit.
            columns["genome"] = columns["genome"].astype(np.result_type(columns["genome"], genomes))
        if end > len(columns["genome"]):
            columns |= {
                name: np.resize(old, (2 * end, *old.shape[1:])) for name, old in columns.items()
            }
        new = slice(start, end)
        columns["genome"][new] = genomes
        columns["quality"][new] = quality
        columns["descriptors"][new] = descriptors
        columns["curiosity"][new], columns["evaluations"][new] = 0, 1
        self.size = end
        return np.arange(start, end)

    def keep(self, *holders: np.ndarray) -> None:
        """Drop the solutions that none of these arrays of ids has, and renumber the arrays."""
        held = np.zeros(self.size, bool)
        for ids in holders:
            held[ids] = True
        numbers, rows = np.cumsum(held) - 1, np.flatnonzero(held)
        for ids in holders:
            ids[:] = numbers[ids]
        for column in self.columns.values():
            column[: len(rows)] = column.take(rows, 0)
        self.size = len(rows)
