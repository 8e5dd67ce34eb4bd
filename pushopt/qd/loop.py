"""The quality-diversity loop (Cully and Demiris, 2018, algorithm 2)."""

from collections.abc import Callable, Iterable, Mapping
from copy import copy, deepcopy
from threading import RLock
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pushopt.errors import InputError, error_context, quote
from pushopt.qd.container import Container
from pushopt.qd.contents import LoopContents
from pushopt.qd.ranges import Ranges
from pushopt.qd.selectors import named_selector
from pushopt.qd.snapshot import LoopState, PendingBatch, from_plain, to_plain
from pushopt.qd.solutions import Solutions, read_ids, read_results
from pushopt.qd.store import Store
from pushopt.seeds import derive
from pushopt.settings.qd import BATCH_SIZE, Diversity
from pushopt.settings.training import read_seed
from pushopt.settings.values import SWITCH

if TYPE_CHECKING:
    from pushopt.qd.emitter import Emitter

RANDOM_BATCHES = 2

Create = Callable[[np.random.Generator, int], Iterable[Any]]
Vary = Callable[..., Iterable[Any]]
Evaluate = Callable[[np.ndarray], tuple[Any, ...]]


class QualityDiversity(LoopContents):
    """Fill a container with good solutions that differ.

    Every genome that the loop takes in or hands out is a copy, so any of them may be changed in
    place. The loop can be copied or pickled between any two calls, and shared between threads.

    Parameters
    ----------
    container : Grid, CVT or Archive
        An empty one, which the loop fills.
    selector : str or Selector
        How parents are picked: a name in `SELECTORS`, "nslc", or a callable.
    create : callable
        `create(rng, count)` makes random genomes: an array with a row for each, or a list of any
        objects. `rng` is a NumPy generator.
    vary : callable
        `vary(rng, parents)` returns a child of each parent. It is not needed if an emitter makes
        the whole of each batch.
    crossover : bool
        Call `vary(rng, parents, mates)` instead. The mates are the parents, shuffled.
    emitter : Emitter, optional
        Lets an optimiser make a share of each batch. The loop works on its own copy.
    ranges : array_like, shape (dimensions, 2), optional
        The lowest and highest value of each descriptor, in place of [0, 1]. The container and the
        selector see descriptors scaled into [0, 1], with one that is out of range at the edge.
    batch_size : int
        The number of children in a batch.
    seed : int
        Seeds `rng`.

    Examples
    --------
    >>> from pushopt.qd import Grid, QualityDiversity
    >>> loop = QualityDiversity(
    ...     Grid([5, 5]),
    ...     create=lambda rng, count: rng.random((count, 4)),
    ...     vary=lambda rng, parents: np.clip(rng.normal(parents, 0.1), 0, 1),
    ... )
    >>> loop.run(lambda genomes: (-genomes.std(axis=1), genomes[:, :2]), batches=10)
    >>> loop.collection()["genome"].shape
    (25, 4)
    """

    _unsaved = ("_turn",)

    def __init__(
        self,
        container: Container,
        selector: str
        | Callable[["QualityDiversity", np.random.Generator, int], ArrayLike | None] = (
            str(Diversity.selector)
        ),
        *,
        create: Create,
        vary: Vary | None = None,
        crossover: bool = False,
        emitter: "Emitter | None" = None,
        ranges: ArrayLike | None = None,
        batch_size: int = Diversity.batch_size,
        seed: int = 1,
    ) -> None:
        super().__init__()
        # `run` and `reassess` take turns with this. They leave the main lock free while they
        # evaluate, so that another thread can read the loop meanwhile.
        self._turn = RLock()
        if not isinstance(container, Container):
            raise InputError(
                f"container: expected a Grid or an Archive or a CVT, but got {quote(container)}"
            )
        self._container, self.create, self.vary = container, create, vary
        with error_context("selector"):
            self._selector = selector if callable(selector) else named_selector(selector, container)
            if (self._selector_method("state") is None) != (
                self._selector_method("restore") is None
            ):
                raise InputError("it must have both the methods state and restore, or neither")
        with error_context("crossover"):
            self._crossover: bool = SWITCH(crossover)
        with error_context("batch_size"):
            self._batch_size: int = BATCH_SIZE(batch_size)
        with error_context("emitter"):
            if not (emitter is None or hasattr(emitter, "_begin")):
                raise InputError(f"expected an Emitter, but got {quote(emitter)}")
            self._emitter = emitter._begin(container) if emitter else None
        self._emitted = emitter._part_of(self._batch_size) if emitter else 0
        for name, function in ("create", create), ("vary", vary):
            if not (callable(function) or (name == "vary" and self._emitted == self._batch_size)):
                raise InputError(f"{name}: expected a function, but got {quote(function)}")
        with error_context("ranges"):
            dimensions = container.dimensions
            store = Store(dimensions, None if ranges is None else Ranges(ranges, dimensions))
        rng = np.random.default_rng(derive("batches", read_seed(seed)))
        self._state, self._size_limit = LoopState(store, rng), 0
        self._check_container()

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state | {"_turn": RLock()})

    @property
    def selector(self) -> Callable[..., ArrayLike | None]:
        """What picks the parents."""
        return self._selector

    @property
    def batch_size(self) -> int:
        """The number of children in a batch."""
        return self._batch_size

    def ask(self) -> np.ndarray:
        """Get the next batch to evaluate. Until `tell`, it is the same batch.

        Returns
        -------
        ndarray
            A row for each genome. If `create` makes lists, it is an array of their items.
        """
        with self._lock:
            state = self._state
            if state.asked is None:
                state.asked = self._breed()
            return state.store.lend(state.asked.genomes)

    def tell(
        self, quality: ArrayLike, descriptors: ArrayLike, data: Mapping[str, Any] | None = None
    ) -> np.ndarray:
        """Give the results of the batch from `ask`. A NaN, infinite or masked value is a failure.

        Parameters
        ----------
        quality : array_like, shape (batch_size,)
            Higher is better.
        descriptors : array_like, shape (batch_size, dimensions)
            Each in [0, 1], unless the loop has `ranges`.
        data : dict, optional
            Whatever else is to be kept with each solution. Each value has a number, a text or an
            array for each child. Every batch must give the same names.

        Returns
        -------
        ndarray of bool
            Whether each child entered the container. A failure never does.
        """
        with self._lock:
            state, container = self._state, self._container
            if state.asked is None:
                raise InputError("tell needs a batch from ask")
            asked, store = state.asked, state.store
            if not store.size:  # Another loop may have begun to fill the container.
                self._check_container()
            genomes, parents = asked.genomes, asked.parents
            quality, descriptors, succeeded = read_results(
                len(genomes), container.dimensions, quality, descriptors, store.ranges is None
            )
            if data := store.read_data(len(genomes), data):
                data = {name: column[succeeded] for name, column in data.items()}
            state.asked, scaled = None, store.scaled(descriptors)
            children = store.add(genomes[succeeded], quality, descriptors, data)
            if self._emitter:
                self._emitter.tell(container, len(genomes), succeeded, quality, scaled)
            entered = container._offer_checked((children, quality, scaled))
            if len(children) < len(genomes):
                entered, of_children = np.zeros(len(genomes), bool), entered
                entered[succeeded] = of_children
            if asked.parent_rows is not None:
                store.credit(asked.parent_rows, entered)
            # A random batch has no parents, so the batch before it stands in for them.
            state.parents, state.children = state.children if parents is None else parents, children
            state.batches += 1
            if store.size > self._size_limit:
                store.keep(self._needed_ids())
                self._schedule_dropping()
            return entered

    def run(self, evaluate: Evaluate, batches: int) -> None:
        """Ask, evaluate and tell, for some more batches.

        Parameters
        ----------
        evaluate : callable
            `evaluate(genomes)` returns their quality, their descriptors and perhaps data, as `tell`
            takes them.
        batches : int
            How many batches to do.
        """
        for _ in range(_read_count("batches", batches)):
            with self._turn:
                self.tell(*evaluate(self.ask()))

    def reassess(self, count: int, evaluate: Evaluate) -> None:
        """Evaluate some members again, so that on a noisy task a lucky result does not last.

        Each leaves the container, and is offered again with the mean of all its results. A failure
        changes nothing, and a member keeps its first data. Call this after `tell`.

        Parameters
        ----------
        count : int
            How many members. Half are the best, and the rest are the least evaluated.
        evaluate : callable
            As for `run`.
        """
        with self._turn:
            with self._lock:
                ids = self._members_to_reassess(_read_count("count", count))
                genomes = self.genomes(ids)
            if not len(ids):
                return
            quality, descriptors, *_ = evaluate(genomes)
            dimensions, scaled = self._container.dimensions, self._state.store.ranges is None
            quality, descriptors, succeeded = read_results(
                len(ids), dimensions, quality, descriptors, scaled
            )
            with self._lock:
                ids, members = ids[succeeded], self._container.members
                means = self._state.store.add_results(Solutions(ids, quality, descriptors))
                self._container.refill(members.pick(~np.isin(members.ids, ids)))
                self._container._offer_checked((*means,), returning=True)

    def state(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """Get all that `restore` needs, in a form that can be stored without a pickle.

        Returns
        -------
        columns : dict of ndarray
            A table with a row for each solution that is still needed.
        notes : dict
            The rest, as JSON can hold it.
        """
        with self._lock:
            columns, notes = to_plain(self._state, self._container.ids, self._needed_ids())
            if selector_state := self._selector_method("state"):
                notes["selector"] = deepcopy(selector_state())
            if self._emitter:
                notes["emitter"] = self._emitter.state()
            return columns, notes

    def restore(self, columns: Mapping[str, np.ndarray], notes: Mapping[str, Any]) -> None:
        """Go on from a saved state. The loop must have the settings of the one that saved it.

        Parameters
        ----------
        columns, notes : dict
            What `state` returned.
        """
        with self._lock, error_context("the saved state"):
            try:
                state, members = from_plain(self._state.store, columns, notes)
                copy(self._container).refill(members)  # So that a refusal changes nothing.
                if ("emitter" in notes) != bool(self._emitter):
                    raise InputError("only one of it and this loop has an emitter")
                emitter = self._emitter.restored(notes["emitter"]) if self._emitter else None
                if restore := self._selector_method("restore"):
                    # Format 1 has NSLC's state among the loop's own notes.
                    restore(deepcopy(notes["selector"] if "ids" in notes else notes))
            except InputError:
                raise
            except (LookupError, TypeError, ValueError, OverflowError) as error:
                raise InputError(f"it is damaged, or another loop's: {quote(error)}") from error
            self._container.refill(members)
            self._state, self._emitter = state, emitter
            self._schedule_dropping()

    def _breed(self) -> PendingBatch:
        state, count = self._state, self._batch_size - self._emitted
        if not self._emitter or state.batches < RANDOM_BATCHES or not len(self._container):
            return self._children(self._batch_size)
        none = np.zeros(0, np.int64)
        batch = self._children(count) if count else PendingBatch(self.genomes(none), none, none)
        with error_context("emitter"):
            points = self._emitter.ask(self, state.rng, self._emitted)
        genomes = np.concatenate([batch.genomes, state.store.own_copy(points, len(points))])
        return PendingBatch(genomes, batch.parents, batch.parent_rows, len(points))

    def _children(self, count: int) -> PendingBatch:
        state = self._state
        store, rng, chosen = state.store, state.rng, None
        population = len(state.parents) + len(state.children)
        if state.batches >= RANDOM_BATCHES and population and len(self._container):
            chosen = self._selector(self, rng, count)
        if chosen is None:
            return PendingBatch(store.own_copy(self.create(rng, count), count), None, None)
        try:  # `error_context` would add a twentieth to the time of a quick batch.
            parents = read_ids(chosen)
            if len(parents) != count:
                raise InputError(f"expected {count} ids, but got {len(parents)}")
            rows = store.rows(parents)
        except InputError as error:
            raise InputError(f"selector: {error}") from None
        assert self.vary
        if self._crossover:
            children = self.vary(rng, store.genomes(rows), store.genomes(rng.permutation(rows)))
        else:
            children = self.vary(rng, store.genomes(rows))
        return PendingBatch(store.own_copy(children, count), parents, rows)

    def _schedule_dropping(self) -> None:
        """Unneeded solutions are dropped in bulk, once the store has grown about fourfold."""
        self._size_limit = 4 * (self._state.store.size + 2 * self._batch_size)

    def _members_to_reassess(self, count: int) -> np.ndarray:
        ids = self._container.ids[np.argsort(-self._container.quality, kind="stable")]
        best, rest = ids[: count // 2], ids[count // 2 :]
        evaluations = self._state.store.evaluations(rest)
        return np.concatenate([best, rest[np.argsort(evaluations, kind="stable")]])[:count]

    def _needed_ids(self) -> np.ndarray:
        needed = [self._container.ids, self.population]
        if kept_ids := self._selector_method("kept_ids"):
            with error_context("selector: kept_ids"):
                needed.append(read_ids(list(kept_ids())))
        return np.concatenate(needed)

    def _selector_method(self, name: str) -> Callable[..., Any] | None:
        method = getattr(self._selector, name, None)
        return method if callable(method) else None

    def _check_container(self) -> None:
        if len(self._container):
            raise InputError("container: it must be empty, as its ids are another loop's")


def _read_count(name: str, count: int) -> int:
    if not isinstance(count, (int, np.integer)) or count < 0:
        raise InputError(f"{name}: expected a whole number from 0, but got {quote(count)}")
    return count
