"""Any optimiser as an emitter. With CMA-ES, this is CMA-MAE (Fontaine and Nikolaidis, 2023)."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pushopt.algorithms.loading import AlgorithmSource, load_algorithm
from pushopt.algorithms.protocol import Algorithm, SearchSpace
from pushopt.errors import InputError, error_context
from pushopt.qd.cells import CellContainer
from pushopt.qd.climb import Climb, Recipe
from pushopt.qd.container import Container
from pushopt.qd.ranges import Ranges
from pushopt.qd.selectors import LoopView
from pushopt.qd.thresholds import Thresholds
from pushopt.settings.qd import OWN_EMITTER, Emission
from pushopt.settings.swarm import Reading
from pushopt.settings.values import SWITCH, float_in
from pushopt.swarm import Optimiser
from pushopt.usercode.failures import users_code

# An evolution strategy for a function that changes as it is climbed. It learns from a value's rank
# among the last 16, and never reads the best points so far, whose values are out of date.
TRACKING_ES = "(4.0 step.length 1.0 step.pace 0.7 vector.centre 1.0 vector.step vector.clip)"


def emitting_algorithm(source: AlgorithmSource) -> Algorithm:
    """The algorithm that a user names as an emitter."""
    if isinstance(source, str) and source == OWN_EMITTER:
        source = Optimiser.from_text(TRACKING_ES, feedback="rank")
    return load_algorithm(source, Reading())


class Emitter:
    """Lets an optimiser make children, and learn from how much they improve the collection.

    Several runs of the optimiser go on at once, each from a member. The value that they
    climb is a child's quality minus its cell's threshold. A threshold rises gradually whenever it
    is beaten, so a run first refines the cells where it is, and then moves on to fresh ones.

    Parameters
    ----------
    bounds : array_like, shape (genes, 2)
        The lowest and highest value of each gene.
    optimiser : str, path, Optimiser or callable
        "tracking-es", or whatever `minimize` takes.
    bounded : bool
        Whether genes must stay within the bounds. If not, those only give their scale.
    share : float
        Of each batch. The selector and `vary` make the rest.
    points : int
        The most that one run adds to a batch. As many runs go on as it takes to fill the share.
    budget : int
        The evaluations after which a run ends.
    step : float
        The deviation of a run's first steps, as a share of each gene's range.
    tournament : int
        A run starts from the best of this many random members: the one that is farthest above its
        threshold. That is usually at the edge of the collection.
    threshold_rate : float
        The share of the way that a threshold rises towards a quality that beats it. At 0 the runs
        climb quality alone, and at 1 they never stay to refine a cell.
    floor : float, optional
        The threshold of an untouched cell. It should be below any quality that is worth having.
        By default, it is the lowest quality of the first batch.

    Examples
    --------
    >>> from pushopt.qd import Emitter, Grid, QualityDiversity, arm
    >>> emitter = Emitter([(0, 1)] * 8, "cma-es")
    >>> loop = QualityDiversity(Grid([20, 20]), create=arm.create, emitter=emitter, batch_size=50)
    >>> loop.run(arm.evaluate, batches=10)
    >>> loop.batches
    10
    """

    def __init__(
        self,
        bounds: ArrayLike,
        optimiser: AlgorithmSource = OWN_EMITTER,
        *,
        bounded: bool = True,
        share: float = Emission.emitter_share,
        points: int = Emission.emitter_points,
        budget: int = Emission.emitter_budget,
        step: float = Emission.emitter_step,
        tournament: int = Emission.emitter_tournament,
        threshold_rate: float = Emission.threshold_rate,
        floor: float | None = None,
    ) -> None:
        self._settings = settings = Emission(
            emitter_share=share,
            emitter_points=points,
            emitter_budget=budget,
            emitter_step=step,
            emitter_tournament=tournament,
            threshold_rate=threshold_rate,
        )
        with error_context("bounds"):
            self._box = box = Ranges(bounds)
        with error_context("bounded"):
            margin = 0.0 if SWITCH(bounded) else math.inf
        with error_context("floor"):
            self._floor = None if floor is None else float_in(-1e300, 1e300)(floor)
        with error_context("emitter"):
            algorithm = emitting_algorithm(optimiser)
            algorithm.check(settings.emitter_budget, [len(box)], 1)
        limits, steps = (box.low - margin, box.high + margin), settings.emitter_step * box.widths
        space = SearchSpace((box.low, box.high), limits, sigma0=steps)
        self._recipe = Recipe(algorithm, space, settings.emitter_budget)

    def _part_of(self, batch_size: int) -> int:
        return max(1, round(self._settings.emitter_share * batch_size))

    def _begin(self, container: Container) -> "Climbs":
        if not isinstance(container, CellContainer):
            raise InputError("thresholds belong to cells, so it needs a grid or a CVT")
        return Climbs(self, Thresholds(container.cells, self._settings.threshold_rate, self._floor))


class Climbs:
    """An emitter at work in one loop: the thresholds, and the runs that are under way."""

    def __init__(self, emitter: Emitter, thresholds: Thresholds) -> None:
        self._emitter, self._thresholds = emitter, thresholds
        self._climbs: list[Climb] = []

    def ask(self, loop: LoopView, rng: np.random.Generator, count: int) -> np.ndarray:
        """Older runs go first, and new ones fill what is left. A run that adds nothing ends."""
        waiting, climbs, batch = iter(self._climbs), [], []
        with self._calling():
            while count:
                old = next(waiting, None)
                climb = old or self._new_climb(loop, rng)
                points = climb.ask(min(count, self._emitter._settings.emitter_points))
                if len(points):
                    climbs.append(climb)
                    batch.append(points)
                    count -= len(points)
                elif not old:
                    raise InputError("it proposed no point within the bounds")
        self._climbs = climbs
        return np.concatenate(batch)

    def _new_climb(self, loop: LoopView, rng: np.random.Generator) -> Climb:
        container: Any = loop.container
        recipe, count = self._emitter._recipe, self._emitter._settings.emitter_tournament
        ids, quality, descriptors = loop.solutions(container.sample(rng, count))
        winner = ids[self._thresholds.gaps(container._locate(descriptors), quality).argmax()]
        [start] = self._emitter._box.read_points(loop.genomes([winner]))
        return Climb(recipe, np.clip(start, *recipe.space.limits), int(rng.integers(2**53)))

    def tell(
        self,
        container: Any,
        count: int,
        succeeded: np.ndarray | slice,
        quality: np.ndarray,
        descriptors: np.ndarray,
    ) -> None:
        """Raise the thresholds, and tell each run the values of its points.

        The batch had `count` children, with the runs' points last. `quality` and `descriptors`
        have rows only for those that `succeeded`.
        """
        values = np.full(count, math.nan)
        values[succeeded] = -self._thresholds.improvements(container._locate(descriptors), quality)
        start = count - sum(climb.awaited for climb in self._climbs)
        with self._calling():
            for climb in self._climbs:
                own = values[start : start + climb.awaited].copy()
                start += climb.awaited
                climb.tell(own)

    @contextmanager
    def _calling(self) -> Iterator[None]:
        algorithm = self._emitter._recipe.algorithm
        if algorithm.compiled:
            yield
            return
        # How BLAS rounds depends on its number of threads.
        with _thread_pools().limit(limits=1), users_code(f"the algorithm {algorithm.name}"):
            yield

    def state(self) -> dict[str, Any]:
        return {
            "thresholds": self._thresholds.state(),
            "runs": [climb.state() for climb in self._climbs],
        }

    def restored(self, state: Mapping[str, Any]) -> "Climbs":
        twin = Climbs(self._emitter, self._thresholds.restored(state["thresholds"]))
        twin._climbs = [Climb.restored(self._emitter._recipe, each) for each in state["runs"]]
        return twin


@cache
def _thread_pools() -> Any:
    """Finding the libraries is slow, so it is done once."""
    import scipy.linalg  # noqa: F401  Its threads can be limited only once it is loaded.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
