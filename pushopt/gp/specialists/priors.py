"""First priors, from the optima of solved instances. All lengths are shares of the box.

Two things suggest a shape for the steps. The covariance of the optima says where a long step is
likely to be needed. The curvature at them says in which directions a long step does no harm.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pushopt.benchmarks import Problem
from pushopt.gp.specialists.solving import point_of
from pushopt.interpreter.machine import MOST_SHAPED
from pushopt.swarm.prior import Prior

MOST_CURVED = 20  # Dimensions. Measuring the curvature takes D² + D + 1 evaluations.
SPACING = 1e-3  # Of the probes that measure it.
LEAST_SPREAD = 0.01  # Even if all optima lie on one bound, the next instance's may not.
FLATTEST = 1e-6  # A direction counts as at least this share as curved as the steepest.
LEAST_VARIANCE = 1e-9  # In any direction, of correlations. It keeps them positive definite.
FIRST_STEP = 0.5  # As a share of the optima's spread.
CURVATURE_WEIGHTS = (0.0, 0.5, 1.0)


class Optima(NamedTuple):
    """Each field has an item for each solved instance."""

    points: np.ndarray
    moves: np.ndarray  # From the instance's x0, or else from the median of the points.
    curvatures: Sequence[np.ndarray]  # Only those that could be measured.

    @property
    def median(self) -> np.ndarray:
        return np.asarray(np.median(self.points, axis=0))

    @property
    def spread(self) -> np.ndarray:
        return np.asarray(np.sqrt((self.moves**2).mean(axis=0) + LEAST_SPREAD**2))


def curvature_at(problem: Problem, shares: np.ndarray) -> tuple[np.ndarray | None, int]:
    """The Hessian by central differences, unless it is of no use; and the evaluations it took."""
    dim = problem.dim
    if dim > MOST_CURVED:
        return None, 0
    rows, columns = np.triu_indices(dim, 1)
    steps = SPACING * np.vstack([np.eye(dim), np.eye(dim)[rows] + np.eye(dim)[columns]])
    centre = np.clip(shares, SPACING, 1 - SPACING)
    values = problem(point_of(problem, centre + np.vstack([np.zeros(dim), steps, -steps])))
    if not (abs(values) < 1e100).all():
        return None, len(values)
    bends = (values[1:] - values[0]).reshape(2, -1).sum(axis=0)
    hessian = np.diag(bends[:dim])
    mixed = (bends[dim:] - bends[rows] - bends[columns]) / 2
    hessian[rows, columns] = hessian[columns, rows] = mixed
    return hessian if hessian.any() else None, len(values)


def first_priors(optima: Optima) -> list[Prior]:
    """One from the covariance alone, and others that give the curvature more and more weight."""
    (count, dim), spread = optima.moves.shape, FIRST_STEP * optima.spread
    if dim > MOST_SHAPED:
        return [Prior(start=tuple(optima.median), scales=tuple(np.minimum(spread, 1)))]
    # Correlations count for less, the fewer optima there are to show them.
    covariance = FIRST_STEP**2 * optima.moves.T @ optima.moves / (count + dim)
    np.fill_diagonal(covariance, spread**2)
    root = np.linalg.cholesky(covariance)
    if not optima.curvatures:
        return [prior_of(optima.median, root)]
    # Instances differ in scale, so each curvature is divided by its trace.
    seen = [spectral(root.T @ each @ root, abs) for each in optima.curvatures]
    mean = np.mean([each / np.trace(each) for each in seen], axis=0)
    values, vectors = np.linalg.eigh(mean)
    priors = []
    for weight in CURVATURE_WEIGHTS:
        variances = np.maximum(values / values.max(), FLATTEST) ** -weight
        lengths = np.sqrt(variances / variances.mean())
        priors.append(prior_of(optima.median, root @ vectors * lengths))
    return priors


def spectral(matrix: np.ndarray, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """A symmetric matrix, with a function applied to its eigenvalues."""
    values, vectors = np.linalg.eigh(matrix)
    return np.asarray(vectors * function(values) @ vectors.T)


def prior_of(start: np.ndarray, root: np.ndarray) -> Prior:
    """The prior whose first steps are `root @ z`, for a standard normal z."""
    scales = np.linalg.norm(root, axis=1)
    unit = root / scales[:, None]
    correlations = (1 - LEAST_VARIANCE) * (unit @ unit.T)
    correlations = (correlations + correlations.T) / 2
    np.fill_diagonal(correlations, 1)
    return Prior(
        start=tuple(np.clip(start, 0, 1)),
        scales=tuple(np.clip(scales, 1e-9, 1)),
        correlations=tuple(correlations),
    )
