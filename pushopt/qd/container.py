"""What the containers share. They hold ids, never genomes."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from pushopt.compiled.jit import inline


class Solutions(NamedTuple):
    """A row of each array for each solution."""

    ids: np.ndarray
    quality: np.ndarray
    descriptors: np.ndarray

    @classmethod
    def of(cls, ids: Any, quality: Any, descriptors: Any) -> "Solutions":
        """In the types that compiled code takes."""
        floats = (np.ascontiguousarray(values, np.float64) for values in (quality, descriptors))
        return cls(np.ascontiguousarray(ids, np.int64), *floats)

    def pick(self, index: Any) -> "Solutions":
        return Solutions(self.ids[index], self.quality[index], self.descriptors[index])


class Scores(NamedTuple):
    novelty: np.ndarray
    local_quality: np.ndarray  # How many neighbours are strictly worse.


class Container(ABC):
    """Members lie in slots, in an order that depends only on what was offered."""

    def __init__(self, dimensions: int) -> None:
        self.dimensions, self.size = dimensions, 0
        self._slots = Solutions.of([], [], np.zeros((0, dimensions)))

    def __len__(self) -> int:
        return self.size

    @property
    def ids(self) -> np.ndarray:
        return self._slots.ids[: self.size]

    @property
    def members(self) -> Solutions:
        return self._slots.pick(slice(self.size))

    def offer(self, children: Solutions) -> np.ndarray:
        """Offer solutions one at a time, and return which entered. None may be a failure."""
        self._reserve(len(children.ids))
        entered = np.zeros(len(children.ids), bool)
        self.size = self._offer(children, entered)
        return entered

    def take_back(self, solutions: Solutions) -> None:
        """Offer solutions that were members until they were evaluated again."""
        self.offer(solutions)

    def scores(self, solutions: Solutions) -> Scores:
        """Novelty and local quality among the members, for members or for outsiders."""
        scores = Scores(np.zeros(len(solutions.ids)), np.zeros(len(solutions.ids), np.int64))
        self._score(solutions, scores)
        return scores

    def refill(self, members: Solutions) -> None:
        """Hold exactly these, which must have been able to be members together."""
        self.size = 0
        self._append(members)
        self._index()

    def _append(self, solutions: Solutions) -> None:
        self._reserve(len(solutions.ids))
        for slots, values in zip(self._slots, solutions, strict=True):
            slots[self.size : self.size + len(values)] = values
        self.size += len(solutions.ids)

    def _reserve(self, more: int) -> None:
        if self.size + more > len(self._slots.ids):
            capacity = 2 * (self.size + more)
            self._slots = Solutions(
                *(np.resize(old, (capacity, *old.shape[1:])) for old in self._slots)
            )
            self._index()

    @abstractmethod
    def _index(self) -> None:
        """Rebuild whatever finds a member from its descriptors."""

    @abstractmethod
    def _offer(self, children: Solutions, entered: np.ndarray) -> int:
        """Returns the new size."""

    @abstractmethod
    def _score(self, solutions: Solutions, scores: Scores) -> None: ...


@inline
def put(slots: Any, slot: int, children: Any, child: int) -> None:
    """Copy a row from one tuple of ids, quality and descriptors to another."""
    slots[0][slot], slots[1][slot] = children[0][child], children[1][child]
    for axis in range(slots[2].shape[1]):
        slots[2][slot, axis] = children[2][child, axis]
