"""Line variation (Vassiliades and Mouret, 2018)."""

import numpy as np
from numpy.typing import ArrayLike

from pushopt.errors import error_context
from pushopt.qd.ranges import Ranges
from pushopt.settings.qd import LineSteps
from pushopt.settings.values import SWITCH


class LineVariation:
    """A `vary` for real genes, which moves each parent along the line to another parent.

    child = parent + `line_step` × n × (mate − parent) + `noise_step` × widths × z, where n is one
    standard normal draw and z has one for each gene. Good solutions often share much of their
    genome, so the line between two of them tends to pass through others.

    Parameters
    ----------
    bounds : array_like, shape (genes, 2)
        The lowest and highest value of each gene. Their differences are the widths.
    bounded : bool
        Whether children are clipped to the bounds.
    line_step : float
        The deviation along the line, as a share of the distance to the mate.
    noise_step : float
        The deviation of each gene, as a share of its width.

    Examples
    --------
    >>> from pushopt.qd import LineVariation
    >>> vary = LineVariation([(0, 1)] * 2, noise_step=0)
    >>> children = vary(np.random.default_rng(1), [[0.2, 0.2], [0.4, 0.4], [0.8, 0.8]])
    >>> bool((children[:, 0] == children[:, 1]).all())
    True
    """

    def __init__(
        self,
        bounds: ArrayLike,
        *,
        bounded: bool = True,
        line_step: float = LineSteps.line_step,
        noise_step: float = LineSteps.noise_step,
    ) -> None:
        with error_context("bounds"):
            self._box = Ranges(bounds)
        with error_context("bounded"):
            self._bounded = SWITCH(bounded)
        self._steps = LineSteps(line_step=line_step, noise_step=noise_step)

    def __call__(
        self, rng: np.random.Generator, parents: ArrayLike, mates: ArrayLike | None = None
    ) -> np.ndarray:
        """Without `mates`, they are the parents, shuffled."""
        parents = self._box.read_points(parents)
        if mates is None:
            mates = parents[rng.permutation(len(parents))]
        children = self._box.read_points(mates) - parents
        children *= rng.normal(0, self._steps.line_step, (len(parents), 1))
        children += parents
        noise = rng.standard_normal(parents.shape)
        noise *= self._steps.noise_step * self._box.widths
        children += noise
        return self._box.clipped(children) if self._bounded else children
