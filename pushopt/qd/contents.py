"""Reading what a loop holds."""

import numpy as np
from numpy.typing import ArrayLike

from pushopt.errors import InputError
from pushopt.qd.container import Container
from pushopt.qd.guarded import Guarded
from pushopt.qd.metrics import Metrics
from pushopt.qd.snapshot import LoopState
from pushopt.qd.solutions import Solutions, read_ids


class LoopContents(Guarded):
    """The half of `QualityDiversity` that changes nothing."""

    _container: Container
    _state: LoopState

    @property
    def container(self) -> Container:
        """What holds the members."""
        return self._container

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
        """The quality and descriptors, scaled into [0, 1], of the solutions with these ids."""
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
            evaluations, novelty, local_quality, id, and `data.NAME` for each name in `tell`'s data.
            Descriptors are as they were told.
        """
        with self._lock:
            if not self._state.batches:
                raise InputError("there is no collection before the first batch")
            members = self._container.members
            members = members.pick(np.argsort(-members.quality, kind="stable"))
            scores = self._container.scores(members)._asdict()
            return self._state.store.take(members.ids) | scores | {"id": members.ids}
