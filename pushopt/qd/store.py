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
        start, end = self.size, self.size + len(genomes)
        values = {"genome": genomes, "quality": quality, "descriptors": descriptors}
        values |= {"curiosity": np.zeros(len(genomes)), "evaluations": np.ones(len(genomes), int)}
        for name, new in values.items():
            column = self.columns.get(name, new[:0])
            # Floats after integers, or longer texts after short ones, must not be cut to fit.
            kind = column.dtype if column.dtype == new.dtype else np.result_type(column, new)
            if end > len(column) or kind != column.dtype or name not in self.columns:
                self.columns[name] = np.zeros((2 * end, *new.shape[1:]), kind)
                self.columns[name][:start] = column[:start]
            self.columns[name][start:end] = new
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
            column[: len(rows)] = column[rows]
        self.size = len(rows)
