"""The sphere with a linear projection (Fontaine et al., 2020), as pyribs defines it.

Quality is a sphere about 2.048 in 100 dimensions. The descriptors are the sums of the first and of
the second half of the genes. Random steps in many genes cancel in a sum, so the edges of the map
are hard to reach. Genes have no bounds, but one beyond ±5.12 adds only 5.12 / x to its sum.
"""

import numpy as np

from pushopt.qd.task import Task

GENES, LIMIT, OPTIMUM = 100, 5.12, 2.048
WORST = GENES * (LIMIT + OPTIMUM) ** 2  # The squared distance to the farthest corner.


def create(rng: np.random.Generator, count: int) -> np.ndarray:
    """Genomes about the origin, as pyribs's first are."""
    return rng.normal(0, 0.5, (count, GENES))


def evaluate(genomes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Quality, which is 100 at the optimum and 0 at the farthest corner, and the two sums."""
    offsets = genomes - OPTIMUM
    quality = 100 * (1 - np.einsum("ij,ij->i", offsets, offsets) / WORST)
    terms = np.divide(LIMIT, genomes, out=genomes.copy(), where=np.abs(genomes) > LIMIT)
    return quality, terms.reshape(len(genomes), 2, -1).sum(axis=2)


TASK = Task(
    evaluate=evaluate,
    descriptors=dict.fromkeys(("first_half", "second_half"), (-256, 256)),
    bounds=[(-LIMIT, LIMIT)] * GENES,
    bounded=False,
    create=create,
    least_quality=0,
    settings={
        # The run's size is pyribs's.
        "batches": 10_000,
        "batch_size": 540,
        "bins": 100,
        # The method was tuned on this task.
        "emitter": "tracking-es",
        "emitter_share": 0.3,
        "line_step": 0.5,
        "noise_step": 0,
    },
)
