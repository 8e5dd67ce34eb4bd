"""The quality-diversity loop (Cully and Demiris, 2018, algorithm 2)."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pushopt.compiled.jit import entry
from pushopt.errors import InputError, error_context
from pushopt.qd.container import Container, Solutions
from pushopt.qd.selectors import NSLC, Selector, named_selector
from pushopt.qd.store import Store
from pushopt.seeds import derive
from pushopt.settings.qd import BATCH_SIZE
from pushopt.settings.training import read_seed

RANDOM_BATCHES = 2
REWARD, PENALTY = 1.0, -0.5  # To a parent's curiosity, when its child enters and when it does not.
ROUNDING = 1e-9  # How far outside [0, 1] a descriptor may be.


class Metrics(NamedTuple):
    size: int
    best_quality: float | None
    total_quality: float
    total_novelty: float | None


class QualityDiversity:
    """Fills a container with good solutions that differ.

    `create(random, count)` makes a batch of genomes: an array with a row for each, or a list of
    anything. `vary(random, parents)` makes a child of each parent, and must not change them. With
    `crossover`, it is `vary(random, parents, mates)`. `random` is a NumPy generator.
    """

    def __init__(
        self,
        container: Container,
        selector: str | Selector = "curiosity",
        *,
        create: Callable[[np.random.Generator, int], Any],
        vary: Callable[..., Any],
        crossover: bool = False,
        batch_size: int = 200,
        seed: int = 1,
    ) -> None:
        self.container, self.create, self.vary = container, create, vary
        self.crossover = crossover
        self.rng = np.random.default_rng(derive("batches", read_seed(seed)))
        if len(container):
            raise InputError("container: it must be empty, as its ids are another loop's")
        with error_context("selector"):
            self.selector = selector if callable(selector) else named_selector(selector, container)
        with error_context("batch_size"):
            self.batch_size: int = BATCH_SIZE(batch_size)
        self.store, self.batches, self._tidy_at = Store(), 0, 0
        # The ids of the last parents, and of those of their children that did not fail.
        self.parents, self.children = np.zeros(0, np.int64), np.zeros(0, np.int64)
        self._asked: tuple[np.ndarray, np.ndarray | None] | None = None

    @property
    def population(self) -> np.ndarray:
        return np.concatenate([self.parents, self.children])

    def ask(self) -> np.ndarray:
        """The next batch of genomes. Until `tell`, it is the same batch."""
        if self._asked is None:
            rng, parents = self.rng, None
            if (
                self.batches >= RANDOM_BATCHES
                and len(self.container)
                and len(self.parents) + len(self.children)
            ):
                parents = self._checked_parents(self.selector(self, rng, self.batch_size))
            if parents is None:
                genomes = self.create(rng, self.batch_size)
            else:
                couples = (parents, rng.permutation(parents)) if self.crossover else (parents,)
                genomes = self.vary(rng, *(self.store["genome"].take(ids, 0) for ids in couples))
            if len(genomes) != self.batch_size:
                raise InputError(f"expected {self.batch_size} genomes, but got {len(genomes)}")
            self._asked = self.store.batch(genomes), parents
        return self._asked[0].copy()

    def tell(self, quality: ArrayLike, descriptors: ArrayLike) -> np.ndarray:
        """Take the batch's results, and return which entered. NaN or infinity marks a failure."""
        if self._asked is None:
            raise InputError("tell needs a batch from ask")
        genomes, parents = self._asked
        quality, descriptors, sound = self._checked(len(genomes), quality, descriptors)
        self._asked = None
        children = self.store.add(genomes[sound], quality, descriptors)
        entered = np.zeros(len(genomes), bool)
        entered[sound] = self.container.offer(Solutions(children, quality, descriptors))
        if parents is not None:
            _credit(self.store["curiosity"], parents, entered)
        # A random batch has no parents, so the one before stands in for them.
        self.parents, self.children = self.children if parents is None else parents, children
        self.batches += 1
        if self.store.size > self._tidy_at:
            self.tidy()
        return entered

    def run(
        self, evaluate: Callable[[np.ndarray], tuple[ArrayLike, ArrayLike]], batches: int
    ) -> None:
        """Do `batches` more. `evaluate(genomes)` gives their quality and their descriptors."""
        for _ in range(batches):
            self.tell(*evaluate(self.ask()))

    def reassess(
        self, count: int, evaluate: Callable[[np.ndarray], tuple[ArrayLike, ArrayLike]]
    ) -> None:
        """Evaluate `count` members again, so that on a noisy task the lucky do not stay.

        Half are the best, and the rest are the least evaluated. Each leaves, and is offered again
        with the mean of all its results. A failure changes nothing. Call it after `tell`.
        """
        members, store = self.container.members, self.store
        if not (count and len(members.ids)):
            return
        best_first = np.argsort(-members.quality, kind="stable")
        best, rest = best_first[: count // 2], best_first[count // 2 :]
        doubtful = rest[np.argsort(store["evaluations"][members.ids[rest]], kind="stable")]
        slots = np.concatenate([best, doubtful])[:count]
        ids = members.ids[slots]
        quality, descriptors, sound = self._checked(len(ids), *evaluate(store["genome"][ids]))

        ids, slots = ids[sound], slots[sound]
        store["evaluations"][ids] += 1
        share = 1 / store["evaluations"][ids]
        store["quality"][ids] += share * (quality - store["quality"][ids])
        store["descriptors"][ids] += share[:, None] * (descriptors - store["descriptors"][ids])
        self.container.refill(members.pick(np.setdiff1d(best_first, slots)))
        self.container.take_back(store.solutions(ids))

    def _checked(
        self, count: int, quality: Any, descriptors: Any
    ) -> tuple[np.ndarray, np.ndarray, Any]:
        """The results that are not failures, and an index of them."""
        quality = np.ascontiguousarray(quality, np.float64)
        descriptors = np.ascontiguousarray(descriptors, np.float64)
        shapes = (count,), (count, self.container.dimensions)
        if (quality.shape, descriptors.shape) != shapes:
            raise InputError(
                f"expected quality and descriptors of the shapes {shapes[0]} and {shapes[1]}, "
                f"but got {quality.shape} and {descriptors.shape}"
            )
        sound = np.empty(count, bool)
        failures, low, high = _inspect(quality, descriptors, sound)
        if low < -ROUNDING or high > 1 + ROUNDING:
            raise InputError(
                f"descriptors must lie in [0, 1], but one is {high if high > 1 else low:g}"
            )
        if failures:
            return quality[sound], descriptors[sound], sound
        return quality, descriptors, slice(None)

    def _checked_parents(self, parents: Any) -> np.ndarray | None:
        """A copy, as it will be renumbered. Compiled code uses these without looking."""
        if parents is None:
            return None
        parents = np.array(parents, np.int64)
        if parents.shape != (self.batch_size,) or parents.view(np.uint64).max() >= self.store.size:
            raise InputError(
                f"a selector must return {self.batch_size} ids of the loop's solutions"
            )
        return parents

    def _holders(self) -> list[np.ndarray]:
        holders = [self.container.ids, self.parents, self.children]
        return [*holders, self.selector.archive.ids] if isinstance(self.selector, NSLC) else holders

    def tidy(self) -> None:
        """Forget the solutions that nothing holds any more. This renumbers the rest."""
        self.store.keep(*self._holders())
        self._tidy_at = 4 * (self.store.size + 2 * self.batch_size)

    def state(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """All that `restore` needs: the store's columns, and the rest as plain lists."""
        self.tidy()
        columns = {name: column[: self.store.size] for name, column in self.store.columns.items()}
        ids = {
            "members": self.container.ids,
            "parents": self.parents,
            "children": self.children,
        }
        notes = {name: held.tolist() for name, held in ids.items()}
        notes |= {"batches": self.batches, "random": self.rng.bit_generator.state}
        if isinstance(self.selector, NSLC):
            notes |= self.selector.state()
        return columns, notes

    def restore(self, columns: dict[str, np.ndarray], notes: dict[str, Any]) -> None:
        self.store.columns = columns
        self.store.size = len(columns["genome"])
        self.batches = notes["batches"]
        members, self.parents, self.children = (
            np.array(notes[name], np.int64) for name in ("members", "parents", "children")
        )
        self.container.refill(self.store.solutions(members))
        self.rng.bit_generator.state = notes["random"]
        if isinstance(self.selector, NSLC):
            self.selector.restore(notes)

    def metrics(self, offset: float = 0.0, *, novelty: bool = True) -> Metrics:
        """The paper's four. `offset` is added to each quality in the total, to make it positive."""
        members, size = self.container.members, len(self.container)
        best = float(members.quality.max()) if size else None
        total_novelty = float(self.container.scores(members).novelty.sum()) if novelty else None
        return Metrics(size, best, float(members.quality.sum()) + offset * size, total_novelty)

    def collection(self) -> dict[str, np.ndarray]:
        """The members, best first: genome, quality, descriptors, novelty, local_quality, curiosity
        and evaluations."""
        if not self.batches:
            raise InputError("there is no collection before the first batch")
        members = self.container.members
        members = members.pick(np.argsort(-members.quality, kind="stable"))
        columns = {name: column[members.ids] for name, column in self.store.columns.items()}
        return columns | self.container.scores(members)._asdict()


@entry
def _inspect(
    quality: np.ndarray, descriptors: np.ndarray, sound: np.ndarray
) -> tuple[int, float, float]:
    """Mark the results that are finite. Returns how many are not, and the range of the others."""
    failures, low, high = 0, 0.0, 1.0
    for row in range(len(quality)):
        finite, own_low, own_high = math.isfinite(quality[row]), low, high
        for axis in range(descriptors.shape[1]):
            finite &= math.isfinite(descriptors[row, axis])
            own_low = min(own_low, descriptors[row, axis])
            own_high = max(own_high, descriptors[row, axis])
        sound[row] = finite
        if finite:
            low, high = own_low, own_high
        else:
            failures += 1
    return failures, low, high


@entry
def _credit(curiosity: np.ndarray, parents: np.ndarray, entered: np.ndarray) -> None:
    for child in range(len(parents)):
        curiosity[parents[child]] += REWARD if entered[child] else PENALTY
