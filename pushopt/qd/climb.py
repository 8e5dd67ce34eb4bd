"""One run of an emitter's optimiser, from one member, by ask and tell.

An algorithm under way holds addresses or a coroutine, and so cannot be saved or copied. But it
depends only on its start, its seed and the values that it was told. Those are kept, and the
algorithm is brought back by telling them again.
"""

import threading
import weakref
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from pushopt.algorithms.protocol import Algorithm, Proposer, SearchSpace
from pushopt.errors import InputError
from pushopt.qd.packing import packed, unpacked


class Recipe(NamedTuple):
    """What all the runs of an emitter share."""

    algorithm: Algorithm
    space: SearchSpace
    budget: int


class Climb:
    """`awaited` is the number of its points in the batch that is being evaluated."""

    def __init__(self, recipe: Recipe, start: np.ndarray, seed: int) -> None:
        self._recipe, self._start, self._seed = recipe, start, seed
        self._told: list[np.ndarray] = []  # The values of each batch.
        self._used = self.awaited = 0
        self._proposer: Proposer | None = None
        self._tickets: Any = None
        self._thread = 0

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_proposer": None, "_tickets": None}

    def ask(self, most: int) -> np.ndarray:
        """Up to `most` points. There are none if the run is over."""
        if self.awaited:  # The batch that they were for was never finished.
            self._proposer, self.awaited = None, 0
        proposer, self._proposer = self._running(), None  # An interrupted one is not used again.
        points, self._tickets = proposer.ask_many(min(most, self._recipe.budget - self._used))
        self._proposer, self.awaited = proposer, len(points)
        return points

    def tell(self, values: np.ndarray) -> None:
        """The values of the points that are awaited. Lower is better, and NaN is a failure."""
        proposer, self._proposer = self._running(), None
        self._told.append(values)
        self._used, self.awaited = self._used + len(values), 0
        proposer.tell_many(values[: len(self._tickets)], self._tickets)
        self._proposer = proposer

    def _running(self) -> Proposer:
        algorithm, space, budget = self._recipe
        thread = threading.get_ident() if algorithm.needs_one_thread else 0
        if self._proposer and thread == self._thread:
            return self._proposer
        proposer = algorithm.start(space._replace(x0=self._start), budget, self._seed)
        if thread:  # A coroutine that is left suspended would never be collected.
            weakref.finalize(self, _close, proposer, thread).atexit = False
        for values in self._told:
            _, tickets = proposer.ask_many(len(values))
            proposer.tell_many(values[: len(tickets)], tickets)
        if self.awaited:
            _, self._tickets = proposer.ask_many(self.awaited)
        self._thread = thread
        return proposer

    def state(self) -> dict[str, Any]:
        return {
            "start": self._start.tolist(),
            "seed": self._seed,
            "counts": [len(values) for values in self._told],
            "values": packed(np.concatenate([np.zeros(0), *self._told])),
            "awaited": self.awaited,
        }

    @classmethod
    def restored(cls, recipe: Recipe, state: Mapping[str, Any]) -> "Climb":
        climb = cls(recipe, np.array(state["start"], float), int(state["seed"]))
        values, counts = unpacked(state["values"]), [int(count) for count in state["counts"]]
        climb._told = np.split(values, np.cumsum(counts, dtype=int))[:-1]
        climb._used, climb.awaited = len(values), int(state["awaited"])
        if (
            climb._start.shape != recipe.space.limits[0].shape
            or sum(counts) != len(values)
            or not 0 <= climb.awaited <= recipe.budget - len(values)
        ):
            raise InputError("it is damaged, or another emitter's")
        return climb


def _close(proposer: Proposer, thread: int) -> None:
    if threading.get_ident() == thread:
        proposer.close()
