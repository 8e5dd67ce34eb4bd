"""Many smooth wells, whose places say nothing of their depths."""

import math
from dataclasses import dataclass

import numpy as np

from pushopt.benchmarks.practical.kernels import ROOM, Description
from pushopt.compiled.jit import entry
from pushopt.compiled.lanes import blocks, broadcast, lane_sum, load, matrix_product, store
from pushopt.compiled.memory import TABLE, layout, local_row, record_at, row, row_at

WELLS = layout(optimum=TABLE, matrix=TABLE, centres=TABLE, steepness=TABLE, floors=TABLE)


@entry
def _evaluate(data: int, point: int, dim: int, noise: int) -> float:
    whole, x = record_at(data, WELLS), row_at(point)
    gaps, z = local_row(ROOM), local_row(ROOM)
    for start in blocks(dim):
        store(gaps, start, load(x, start) - load(row(whole.optimum, 0), start))
    for start in blocks(dim):
        store(z, start, matrix_product(gaps, whole.matrix, start))
    pull = 0.0
    for well in range(whole.centres.length):
        squares = broadcast(0.0)
        for start in blocks(dim):
            gap = load(z, start) - load(row(whole.centres, well), start)
            squares += gap * gap * load(row(whole.steepness, well), start)
        pull += 1.0 / (row(whole.floors, 0)[well] + lane_sum(squares)) ** 8
    return 1.0 / math.sqrt(math.sqrt(math.sqrt(pull)))


@dataclass(frozen=True, eq=False)
class Wells(Description):
    """(Σ q⁻⁸)^(−1/8), a smooth minimum of the bowls q = floor + Σ steepness × (z − centre)².

    z is (x − optimum) @ matrix. The first well has a centre and a floor of 0.
    """

    optimum: np.ndarray
    matrix: np.ndarray
    centres: np.ndarray  # A row for each well.
    steepness: np.ndarray  # The same.
    floors: np.ndarray

    record, kernel = WELLS, _evaluate
