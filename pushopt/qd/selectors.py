"""Who the parents are (Cully and Demiris, 2018, section III-B).

A selector takes the loop, a generator and a count. It returns that many ids, or None for fresh
random genomes. Add one to SELECTORS, and the command line has it too.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from pushopt.qd.archive import Archive
from pushopt.qd.container import Container, Solutions
from pushopt.qd.pareto import survivors
from pushopt.settings.qd import Spacing
from pushopt.settings.values import choice

if TYPE_CHECKING:
    from pushopt.qd.loop import QualityDiversity

Selector = Callable[["QualityDiversity", np.random.Generator, int], np.ndarray | None]

ADMITTED_SHARE = 0.02  # Of each batch, into NSLC's novelty archive.
THRESHOLD_STEP = 1.05


def roulette(rng: np.random.Generator, scores: np.ndarray, count: int) -> np.ndarray:
    """Places drawn in proportion to the score minus the lowest, or uniformly if all are equal."""
    # Scaled first, so that no difference or sum of finite scores can overflow.
    weights = scores * (0.25 / len(scores))
    totals = np.cumsum(weights - weights.min())
    if totals[-1] == 0:
        return rng.integers(len(scores), size=count)
    return np.searchsorted(totals, (1 - rng.random(count)) * totals[-1])


def _uniform(loop: "QualityDiversity", rng: np.random.Generator, count: int) -> np.ndarray:
    places = (rng.random(count) * len(loop.container)).astype(np.int64)  # `integers` is slower.
    return loop.container.ids.take(places)


def _by_score(
    score: str,
    from_population: bool,
    loop: "QualityDiversity",
    rng: np.random.Generator,
    count: int,
) -> np.ndarray:
    pool = loop.store.solutions(loop.population) if from_population else loop.container.members
    if score == "novelty":
        scores = loop.container.scores(pool).novelty
    else:
        scores = pool.quality if score == "fitness" else loop.store["curiosity"][pool.ids]
    return pool.ids[roulette(rng, scores, count)]


def _shuffled_population(loop: "QualityDiversity", rng: np.random.Generator) -> Solutions:
    """Each solution once. Ties are common in local quality, and must not favour the old."""
    return loop.store.solutions(rng.permutation(np.unique(loop.population)))


def _pareto(loop: "QualityDiversity", rng: np.random.Generator, count: int) -> np.ndarray:
    pool = _shuffled_population(loop, rng)
    return np.resize(pool.ids[survivors(*loop.container.scores(pool), count)], count)


SELECTORS: dict[str, Selector] = {
    "none": lambda loop, rng, count: None,
    "random": _uniform,
    "fitness": partial(_by_score, "fitness", False),
    "novelty": partial(_by_score, "novelty", False),
    "curiosity": partial(_by_score, "curiosity", False),
    "pop-fitness": partial(_by_score, "fitness", True),
    "pop-novelty": partial(_by_score, "novelty", True),
    "pop-curiosity": partial(_by_score, "curiosity", True),
    "pareto": _pareto,
}


class NSLC:
    """Novelty search with local competition (Lehman and Stanley, 2011).

    It is `pareto`, scored among the population and a novelty archive of its own, so the loop's
    container only gathers the results. The archive admits a child whose novelty is above a
    threshold, which starts at `threshold` and adapts to keep admissions steady.
    """

    def __init__(self, dimensions: int, *, threshold: float = 0.01, neighbours: int = 15) -> None:
        self.archive, self.threshold = Archive(dimensions, neighbours=neighbours), threshold

    def __call__(
        self, loop: "QualityDiversity", rng: np.random.Generator, count: int
    ) -> np.ndarray:
        pool, archived = _shuffled_population(loop, rng), self.archive.ids
        # The archive's ids rise, as children are admitted in the order of their birth.
        places = np.searchsorted(archived, pool.ids), np.searchsorted(archived, pool.ids, "right")
        guests = places[0] == places[1]
        self.archive.admit(pool.pick(guests))
        scores = self.archive.scores(pool)
        self.archive.forget(int(guests.sum()))

        novel = np.flatnonzero(np.isin(pool.ids, loop.children) & (scores.novelty > self.threshold))
        self.archive.admit(pool.pick(novel[np.argsort(pool.ids[novel])]))
        self.threshold *= THRESHOLD_STEP ** float(np.sign(len(novel) - ADMITTED_SHARE * count))
        return np.resize(pool.ids[survivors(*scores, count)], count)

    def state(self) -> dict[str, Any]:
        return {
            "novel": [column.tolist() for column in self.archive.members],
            "threshold": self.threshold,
        }

    def restore(self, state: dict[str, Any]) -> None:
        (ids, quality, descriptors), self.threshold = state["novel"], state["threshold"]
        descriptors = np.reshape(descriptors, (-1, self.archive.dimensions))
        self.archive.refill(Solutions.of(ids, quality, descriptors))


def named_selector(name: str, container: Container, spacing: Spacing | None = None) -> Selector:
    """NSLC starts from the distance and neighbours of `spacing`, or else of the container."""
    name = choice(*SELECTORS, "nslc")(name)
    if name != "nslc":
        return SELECTORS[name]
    spacing = spacing or (container.settings if isinstance(container, Archive) else Spacing())
    return NSLC(container.dimensions, threshold=spacing.distance, neighbours=spacing.neighbours)
