"""The redundant arm, the test task of Cully and Demiris (2018, section IV-B).

Eight genes set eight joints. The descriptor is where the tip is, and quality is minus the standard
deviation of the angles.
"""

import math

import numpy as np

from pushopt.compiled.jit import entry
from pushopt.compiled.trigonometry import cosine, sine

LINKS = (0.0875, 0.078, 0.072, 0.072, 0.071, 0.068, 0.068, 0.065)
GENES = len(LINKS)
REACH = 1.1 * sum(LINKS)
MUTATION_RATE = 0.125
QUALITY_OFFSET = math.pi / 2  # No spread of angles within ±π/2 is larger.


def create(random: np.random.Generator, count: int) -> np.ndarray:
    return random.random((count, GENES))


def vary(random: np.random.Generator, parents: np.ndarray) -> np.ndarray:
    """Polynomial mutation with an index of 10."""
    children = random.random(parents.shape)
    _mutate(parents, children)
    return children


def evaluate(genomes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    quality, descriptors = np.empty(len(genomes)), np.empty((len(genomes), 2))
    _evaluate(
        np.ascontiguousarray(genomes, np.float64).reshape(len(genomes), GENES), quality, descriptors
    )
    return quality, descriptors


@entry
def _mutate(parents: np.ndarray, draws: np.ndarray) -> None:
    """Replace each draw by a gene. One below the rate is uniform there, so it serves twice."""
    for row in range(len(parents)):
        for gene in range(parents.shape[1]):
            u, step = draws[row, gene] / MUTATION_RATE, 0.0
            if u < 1:
                step = (2 * u) ** (1 / 11) - 1 if u < 0.5 else 1 - (2 - 2 * u) ** (1 / 11)
            draws[row, gene] = min(1.0, max(0.0, parents[row, gene] + step))


@entry
def _evaluate(genomes: np.ndarray, quality: np.ndarray, descriptors: np.ndarray) -> None:
    for row in range(len(genomes)):
        turned = x = y = squares = 0.0
        for gene in range(GENES):
            turned += (genomes[row, gene] - 0.5) * math.pi
            x += LINKS[gene] * cosine(turned)
            y -= LINKS[gene] * sine(turned)
        for gene in range(GENES):
            squares += ((genomes[row, gene] - 0.5) * math.pi - turned / GENES) ** 2
        quality[row] = -math.sqrt(squares / GENES)
        descriptors[row, 0], descriptors[row, 1] = (
            (x + REACH) / (2 * REACH),
            (y + REACH) / (2 * REACH),
        )
