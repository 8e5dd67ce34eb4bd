"""The redundant arm, the test task of Cully and Demiris (2018, section IV-B).

Eight genes set eight joints. The descriptor is where the tip is, and quality is minus the standard
deviation of the angles.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from pushopt.compiled.jit import entry, inline
from pushopt.compiled.lanes import Lanes, axes, broadcast, fused, lane_sum, load, store, where
from pushopt.compiled.memory import row_at
from pushopt.compiled.random import logarithm
from pushopt.compiled.trigonometry import cosine_block
from pushopt.qd.ranges import Ranges
from pushopt.qd.task import Task

LINKS = (0.0875, 0.078, 0.072, 0.072, 0.071, 0.068, 0.068, 0.065)
GENES = len(LINKS)
# The kernels read a genome as one block of eight lanes, so they rely on no name that is public.
_LINKS, _GENES = np.array(LINKS), GENES
REACH = 1.1 * float(_LINKS.sum())
_BOUNDS = Ranges([(0, 1)] * GENES)
MUTATION_RATE = 0.125
QUALITY_OFFSET = math.pi / 2  # No spread of angles within ±π/2 is larger.


def create(rng: np.random.Generator, count: int) -> np.ndarray:
    """Make `count` random genomes, as an array of the shape (count, 8) in [0, 1]."""
    return rng.random((count, _GENES))


def vary(rng: np.random.Generator, parents: ArrayLike) -> np.ndarray:
    """Give each parent a child, by polynomial mutation with an index of 10.

    Parameters
    ----------
    rng : numpy.random.Generator
        Each gene mutates with probability 1/8.
    parents : array_like, shape (n, 8)
        They are not changed.

    Returns
    -------
    ndarray, shape (n, 8)
        The children.
    """
    genomes = _BOUNDS.read_points(parents)
    children = np.empty(genomes.shape)
    rng.random(out=children)
    _mutate(genomes, children)
    return children


def evaluate(genomes: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Work out each arm's quality and the position of its tip.

    Parameters
    ----------
    genomes : array_like, shape (n, 8)
        A gene g in [0, 1] turns its joint by (g − ½)π.

    Returns
    -------
    quality : ndarray, shape (n,)
        Minus the standard deviation of the angles. It is NaN if a gene is NaN or masked.
    descriptors : ndarray, shape (n, 2)
        The tip's x and y, scaled into [0, 1].

    Examples
    --------
    >>> from pushopt.qd import arm
    >>> arm.evaluate([[0.5] * 8])[1].round(3).tolist()
    [[0.955, 0.5]]
    """
    genomes = _BOUNDS.read_points(genomes)
    quality, descriptors = np.empty(len(genomes)), np.empty((len(genomes), 2))
    _evaluate(genomes, quality, descriptors)
    return quality, descriptors


TASK = Task(
    evaluate=evaluate,
    descriptors=["x", "y"],
    bounds=[(0, 1)] * GENES,
    create=create,
    vary=vary,
    least_quality=-QUALITY_OFFSET,
    settings={"batches": 50_000, "bins": 100, "window": 3},
)


@entry
def _mutate(parents: np.ndarray, draws: np.ndarray) -> None:
    """Replace each random draw by the child's gene.

    A gene mutates if its draw is below the rate. That draw, divided by the rate, is uniform in
    [0, 1) again, so it also gives the size of the step.
    """
    for index in range(len(parents)):
        genes, child = row_at(parents[index].ctypes.data), row_at(draws[index].ctypes.data)
        u = load(child, 0) * (1 / MUTATION_RATE)
        base = where(u < 0.5, 2.0 * u, where(u < 1.0, 2.0 - 2.0 * u, 1.0))
        reach = 1.0 - _eleventh_root(base)
        gene = load(genes, 0) + where(u < 0.5, 0.0 - reach, reach)
        store(
            child,
            0,
            where(u < 1.0, where(gene < 0.0, 0.0, where(gene > 1.0, 1.0, gene)), load(genes, 0)),
        )


@inline
def _eleventh_root(x: Lanes) -> Lanes:
    """x^(1/11) for x up to 1: the series of exp(ln x / 176), squared four times."""
    y = logarithm(x + 1e-16) * (1 / (11 * 16))
    root = fused(fused(fused(fused(fused(y, 1 / 120, 1 / 24), y, 1 / 6), y, 0.5), y, 1.0), y, 1.0)
    for _ in range(4):
        root = root * root
    return root


@entry
def _evaluate(genomes: np.ndarray, quality: np.ndarray, descriptors: np.ndarray) -> None:
    links = load(row_at(_LINKS.ctypes.data), 0)
    for index in range(len(genomes)):
        angles = (load(row_at(genomes[index].ctypes.data), 0) - 0.5) * math.pi
        turned = broadcast(0.0)
        for gene in range(_GENES):
            turned += where(axes(0) < gene, 0.0, (genomes[index, gene] - 0.5) * math.pi)
        deviations = angles - lane_sum(angles) / _GENES
        quality[index] = -math.sqrt(lane_sum(deviations * deviations) / _GENES)
        descriptors[index, 0] = 0.5 + lane_sum(links * cosine_block(turned)) / (2 * REACH)
        descriptors[index, 1] = 0.5 + lane_sum(links * cosine_block(turned + math.pi / 2)) / (
            2 * REACH
        )
