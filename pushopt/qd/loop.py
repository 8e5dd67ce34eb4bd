"""The quality-diversity loop (Cully and Demiris, 2018, algorithm 2)."""

from collections.abc import Callable, Iterable, Mapping
from copy import copy, deepcopy
from threading import RLock
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pushopt.errors import InputError, error_context, quote
from pushopt.qd.container import Container
from pushopt.qd.guarded import Guarded
from pushopt.qd.metrics import Metrics
from pushopt.qd.selectors import named_selector
from pushopt.qd.snapshot import LoopState, PendingBatch, from_plain, to_plain
from pushopt.qd.solutions import Solutions, read_ids, read_results
from pushopt.qd.store import Store
from pushopt.seeds import derive
from pushopt.settings.qd import BATCH_SIZE, Diversity
from pushopt.settings.training import read_seed
from pushopt.settings.values import SWITCH

RANDOM_BATCHES = 2

Create = Callable[[np.random.Generator, int], Iterable[Any]]
Vary = Callable[..., Iterable[Any]]
Evaluate = Callable[[np.ndarray], tuple[ArrayLike, ArrayLike]]


class QualityDiversity(Guarded):
    """Fill a container with good solutions that differ.

    Every genome that the loop takes in or hands out is a copy, so any of them may be changed in
    place. The loop can be copied or pickled between any two calls, and shared between threads.

    Parameters
    ----------
    container : Grid or Archive
        An empty one, which the loop fills.
    selector : str or Selector
        How parents are picked: a name in `SELECTORS`, "nslc", or a callable.
    create : callable
        `create(rng, count)` makes random genomes: an array with a row for each, or a list of any
        objects. `rng` is a NumPy generator.
    vary : callable
        `vary(rng, parents)` returns a child of each parent.
    crossover : bool
        Call `vary(rng, parents, mates)` instead. The mates are the parents, shuffled.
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
        vary: Vary,
        crossover: bool = False,
        batch_size: int = Diversity.batch_size,
        seed: int = 1,
    ) -> None:
        super().__init__()
        # `run` and `reassess` take turns with this. They leave the main lock free while they
        # evaluate, so that another thread can read the loop meanwhile.
        self._turn = RLock()
        if not isinstance(container, Container):
            raise InputError(
                f"container: expected a Grid or an Archive, but got {quote(container)}"
            )
        for name, function in ("create", create), ("vary", vary):
            if not callable(function):
                raise InputError(f"{name}: expected a function, but got {quote(function)}")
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
        rng = np.random.default_rng(derive("batches", read_seed(seed)))
        self._state, self._size_limit = LoopState(Store(container.dimensions), rng), 0
        self._check_container()

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state | {"_turn": RLock()})

    @property
    def container(self) -> Container:
        """The grid or archive that holds the members."""
        return self._container

    @property
    def selector(self) -> Callable[..., ArrayLike | None]:
        """What picks the parents."""
        return self._selector

    @property
    def batch_size(self) -> int:
        """The number of children in a batch."""
        return self._batch_size

    @property
    def batches(self) -> int:
        """How many batches have been told."""
        return self._state.batches

    @property
    def parents(self) -> np.ndarray:
        """The ids of the last batch's parents. For a random batch, the children before it."""
        return self._state.parents.copy()

    @property
    def children(self) -> np.ndarray:
        """The ids of the last batch's children, whether or not they entered. Failures have none."""
        return self._state.children.copy()

    @property
    def population(self) -> np.ndarray:
        """`parents` and then `children`."""
        with self._lock:
            return np.concatenate([self._state.parents, self._state.children])

    def solutions(self, ids: ArrayLike) -> Solutions:
        """The quality and descriptors of the solutions with these ids."""
        with self._lock:
            return self._state.store.solutions(read_ids(ids))

    def curiosity(self, ids: ArrayLike) -> np.ndarray:
        """For each id, 1 for every child of it that entered, minus 0.5 for every other child."""
        with self._lock:
            return self._state.store.curiosity(read_ids(ids))

    def genomes(self, ids: ArrayLike) -> np.ndarray:
        """Copies of the genomes of the solutions with these ids."""
        with self._lock:
            return self._state.store.genomes(self._state.store.rows(read_ids(ids)))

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

    def tell(self, quality: ArrayLike, descriptors: ArrayLike) -> np.ndarray:
        """Give the results of the batch from `ask`. A NaN, infinite or masked value is a failure.

        Parameters
        ----------
        quality : array_like, shape (batch_size,)
            Higher is better.
        descriptors : array_like, shape (batch_size, dimensions)
            Each in [0, 1].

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
                len(genomes), container.dimensions, quality, descriptors
            )
            state.asked = None
            children = store.add(genomes[succeeded], quality, descriptors)
            entered = container._offer_checked((children, quality, descriptors))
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
            `evaluate(genomes)` returns their quality and their descriptors, as `tell` takes them.
        batches : int
            How many batches to do.
        """
        for _ in range(_read_count("batches", batches)):
            with self._turn:
                self.tell(*evaluate(self.ask()))

    def reassess(self, count: int, evaluate: Evaluate) -> None:
        """Evaluate some members again, so that on a noisy task a lucky result does not last.

        Each leaves the container, and is offered again with the mean of all its results. A failure
        changes nothing. Call this after `tell`.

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
            quality, descriptors, succeeded = read_results(
                len(ids), self._container.dimensions, *evaluate(genomes)
            )
            with self._lock:
                ids, members = ids[succeeded], self._container.members
                means = self._state.store.add_results(Solutions(ids, quality, descriptors))
                self._container.refill(members.pick(~np.isin(members.ids, ids)))
                self._container._offer_checked((*means,), returning=True)

    def metrics(self, offset: float = 0.0, *, novelty: bool = True) -> Metrics:
        """Sum up the collection.

        Parameters
        ----------
        offset : float
            Added to each quality in the total. Choose it to make them all positive, so that a new
            member never lowers the total.
        novelty : bool
            Whether to work out the total novelty, which is the slow part.

        Returns
        -------
        Metrics
            The size, best quality, total quality and total novelty.
        """
        with self._lock:
            container, quality = self._container, self._container.quality
            total = float(container.scores(container.members).novelty.sum()) if novelty else None
        best = float(quality.max()) if len(quality) else None
        return Metrics(len(quality), best, float(quality.sum()) + offset * len(quality), total)

    def collection(self) -> dict[str, np.ndarray]:
        """Get the members, best first.

        Returns
        -------
        dict of ndarray
            Copies, with a row for each member: genome, quality, descriptors, curiosity,
            evaluations, novelty and local_quality.
        """
        with self._lock:
            if not self._state.batches:
                raise InputError("there is no collection before the first batch")
            members = self._container.members
            members = members.pick(np.argsort(-members.quality, kind="stable"))
            return self._state.store.take(members.ids) | self._container.scores(members)._asdict()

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
                state, members = from_plain(self._container.dimensions, columns, notes)
                copy(self._container).refill(members)  # So that a refusal changes nothing.
                if restore := self._selector_method("restore"):
                    # Format 1 has NSLC's state among the loop's own notes.
                    restore(deepcopy(notes["selector"] if "ids" in notes else notes))
            except InputError:
                raise
            except (LookupError, TypeError, ValueError, OverflowError) as error:
                raise InputError(f"it is damaged, or another loop's: {quote(error)}") from error
            self._container.refill(members)
            self._state = state
            self._schedule_dropping()

    def _breed(self) -> PendingBatch:
        state, count = self._state, self._batch_size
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
