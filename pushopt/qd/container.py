"""What the containers share. They hold ids, quality and descriptors, but never genomes."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from pushopt.compiled.jit import entry, inline
from pushopt.errors import InputError
from pushopt.qd.guarded import Guarded
from pushopt.qd.solutions import Solutions, read_ids, read_results, read_solutions

# `Solutions` as a plain tuple, which numba passes to compiled code faster.
Columns = tuple[np.ndarray, ...]


class Scores(NamedTuple):
    """How some solutions compare with the members around them."""

    novelty: np.ndarray
    local_quality: np.ndarray  # How many neighbours are strictly worse.


class Container(Guarded, ABC):
    """The base of `Grid`, `CVT` and `Archive`. Every array that it hands out is a copy.

    The members fill the first slots of three arrays, in an order that depends only on what was
    offered. A subclass keeps an index that finds a member's slot from its descriptors.
    """

    def __init__(self, dimensions: int) -> None:
        super().__init__()
        self._dimensions, self._size = dimensions, 0
        self._slots = Solutions.of([], [], np.zeros((0, dimensions)))
        self._index()

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return super().__getstate__() | {"_slots": self.members}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state | {"_slots": Solutions.of(*state["_slots"])})
        self._index()

    def __len__(self) -> int:
        return self._size

    @property
    def dimensions(self) -> int:
        """The number of descriptors."""
        return self._dimensions

    @property
    def ids(self) -> np.ndarray:
        """The members' ids."""
        with self._lock:
            return self._slots.ids[: self._size].copy()

    @property
    def quality(self) -> np.ndarray:
        """The members' quality, in the order of `ids`."""
        with self._lock:
            return self._slots.quality[: self._size].copy()

    @property
    def members(self) -> Solutions:
        """The members' ids, quality and descriptors."""
        with self._lock:
            return Solutions(*(column[: self._size].copy() for column in self._slots))

    def sample(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """The ids of `count` members, drawn uniformly with replacement."""
        draws, ids = rng.random(count), np.empty(count, np.int64)  # `integers` is slower.
        with self._lock:
            if not self._size:
                raise InputError("an empty container has no members to draw")
            _sample(self._slots.ids, self._size, draws, ids)
        return ids

    def offer(self, children: Solutions) -> np.ndarray:
        """Offer solutions one at a time. A loop does this for the container that it was given.

        Parameters
        ----------
        children : Solutions
            One with a NaN, infinite or masked value is a failure, and does not enter.

        Returns
        -------
        ndarray of bool
            Whether each entered.
        """
        ids = read_ids(children[0])
        quality, descriptors, succeeded = read_results(len(ids), self._dimensions, *children[1:])
        entered = np.zeros(len(ids), bool)
        entered[succeeded] = self._offer_checked((ids[succeeded], quality, descriptors))
        return entered

    def scores(self, solutions: Solutions) -> Scores:
        """Compare solutions with the members around them.

        Parameters
        ----------
        solutions : Solutions
            Members or not, but no failures.

        Returns
        -------
        Scores
            The arrays `novelty` and `local_quality`.
        """
        solutions = read_solutions(solutions, self._dimensions)
        scores = Scores(np.zeros(len(solutions.ids)), np.zeros(len(solutions.ids), np.int64))
        with self._lock:
            self._score((*solutions,), scores)
        return scores

    def novelty(self) -> np.ndarray:
        """The members' novelty, in the order of `ids`."""
        with self._lock:
            return self.scores(self.members).novelty

    def refill(self, members: Solutions) -> None:
        """Hold exactly these members, in this order, without applying the entry rule."""
        members = read_solutions(members, self._dimensions)
        self._check_members(members)
        with self._lock:
            try:
                self._slots, self._size = members, len(members.ids)
            finally:
                self._index()

    def _offer_checked(self, children: Columns, returning: bool = False) -> np.ndarray:
        """`offer` for checked results. `returning` ones were members until they were reassessed."""
        entered = np.zeros(len(children[0]), bool)
        with self._lock:
            try:
                self._reserve(len(entered))
                self._size = self._offer(children, entered, returning)
            except BaseException:  # Ctrl-C can come after the index has changed but not the size.
                self._index()
                raise
        return entered

    def _reserve(self, more: int) -> None:
        if self._size + more > len(self._slots.ids):
            capacity = 2 * (self._size + more)
            self._slots = Solutions(
                *(np.resize(old, (capacity, *old.shape[1:])) for old in self._slots)
            )
            self._index()

    def _check_members(self, members: Solutions) -> None:
        """Refuse members that the index could not hold together."""

    @abstractmethod
    def _index(self) -> None:
        """Build the index from the slots."""

    @abstractmethod
    def _offer(self, children: Columns, entered: np.ndarray, returning: bool) -> int:
        """Apply the entry rule, and fill in `entered`. Returns the new size."""

    @abstractmethod
    def _score(self, solutions: Columns, scores: Scores) -> None:
        """Fill in `scores`."""


@entry
def _sample(member_ids: np.ndarray, size: int, draws: np.ndarray, ids: np.ndarray) -> None:
    for index in range(min(len(ids), len(draws))):
        ids[index] = member_ids[max(0, min(int(draws[index] * size), size - 1))]


@inline
def put(slots: Columns, slot: int, children: Columns, child: int) -> None:
    """Copy a child into a slot."""
    slots[0][slot], slots[1][slot] = children[0][child], children[1][child]
    for axis in range(slots[2].shape[1]):
        slots[2][slot, axis] = children[2][child, axis]
