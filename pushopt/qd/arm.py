"""The redundant arm, the test task of Cully and Demiris (2018, section IV-B).

Eight genes set eight joints. The descriptor is where the tip is, and quality is minus the standard
deviation of the angles.
"""

import math

import numpy as np

from pushopt.compiled.jit import entry, inline
from pushopt.compiled.lanes import Lanes, axes, broadcast, fused, lane_sum, load, store, where
from pushopt.compiled.memory import row_at
from pushopt.compiled.random import logarithm
from pushopt.compiled.trigonometry import cosine_block

LINKS = np.array([0.0875, 0.078, 0.072, 0.072, 0.071, 0.068, 0.068, 0.065])
GENES = len(LINKS)  # A genome is exactly one block.
REACH = 1.1 * float(LINKS.sum())
MUTATION_RATE = 0.125
QUALITY_OFFSET = math.pi / 2  # No spread of angles within ±π/2 is larger.


def create(rng: np.random.Generator, count: int) -> np.ndarray:
    return rng.random((count, GENES))


def vary(rng: np.random.Generator, parents: np.ndarray) -> np.ndarray:
    """Polynomial mutation with an index of 10."""
    children = rng.random((len(parents), GENES))
    _mutate(_rows(parents), children)
    return children


def evaluate(genomes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    quality, descriptors = np.empty(len(genomes)), np.empty((len(genomes), 2))
    _evaluate(_rows(genomes), quality, descriptors)
    return quality, descriptors


def _rows(genomes: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(genomes, np.float64).reshape(len(genomes), GENES)


@entry
def _mutate(parents: np.ndarray, draws: np.ndarray) -> None:
    """Replace each draw by a gene. One below the rate is uniform there, so it serves twice."""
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
    """exp(ln x / 11), for x up to 1, as a series for a sixteenth of that exponent."""
    y = logarithm(x + 1e-16) * (1 / (11 * 16))
    root = fused(fused(fused(fused(fused(y, 1 / 120, 1 / 24), y, 1 / 6), y, 0.5), y, 1.0), y, 1.0)
    for _ in range(4):
        root = root * root
    return root


@entry
def _evaluate(genomes: np.ndarray, quality: np.ndarray, descriptors: np.ndarray) -> None:
    links = load(row_at(LINKS.ctypes.data), 0)
    for index in range(len(genomes)):
        angles = (load(row_at(genomes[index].ctypes.data), 0) - 0.5) * math.pi
        turned = broadcast(0.0)
        for gene in range(GENES):
            turned += where(axes(0) < gene, 0.0, (genomes[index, gene] - 0.5) * math.pi)
        deviations = angles - lane_sum(angles) / GENES
        quality[index] = -math.sqrt(lane_sum(deviations * deviations) / GENES)
        descriptors[index, 0] = 0.5 + lane_sum(links * cosine_block(turned)) / (2 * REACH)
        descriptors[index, 1] = 0.5 + lane_sum(links * cosine_block(turned + math.pi / 2)) / (
            2 * REACH
        )
