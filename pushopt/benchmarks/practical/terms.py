"""A sum of one-variable terms of a warped, mixed and bent point.

Each step keeps 0 at 0, and every term is least at 0, so the minimum is known whatever the steps.
"""

import math
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from pushopt.benchmarks.practical.kernels import LARGEST_EXPONENT, ROOM, Description, expm1
from pushopt.compiled.jit import entry, inline
from pushopt.compiled.lanes import (
    Lanes,
    absolute,
    blocks,
    broadcast,
    clamped,
    lane_sum,
    load,
    matrix_product,
    round_to_even,
    square_root,
    store,
    trimmed,
    where,
)
from pushopt.compiled.memory import TABLE, Record, Row, layout, local_row, record_at, row, row_at
from pushopt.compiled.trigonometry import cosine_block, sine_squared


class Term(IntEnum):
    """A function of z, with the constants a, b, frequency f and phase p."""

    QUARTIC = 0  # a z² + b z⁴
    SOFT = 1  # √(1 + z²) − 1
    WALL = 2  # eᶻ − 1 − z
    HINGE = 3  # z above 0, and a |z| below it
    SATURATING = 4  # z² / (1 + z²) + a z²
    STAIRS = 5  # round(z)² + a z²
    WAVES = 6  # a z² + sin² πz + b ((cos(fz + p) − cos p)² + 0.3 z² / (1 + z²))
    ROUGH = 7  # z² + (a |z| + b) sin² πfz


SCALE, WEIGHT, A, B, FREQUENCY, PHASE = range(6)  # The rows of `constants`.
DRIVER, CURVATURE, SWING, PACE = range(4)  # The rows of `bends`.
TERMS = layout(
    term=np.int64,
    count=np.int64,
    optimum=TABLE,
    constants=TABLE,
    warps=TABLE,
    matrix=TABLE,
    bends=TABLE,
    slopes=TABLE,
)


@entry
def _evaluate(data: int, point: int, dim: int, noise: int) -> float:
    whole, x, sums = record_at(data, TERMS), row_at(point), broadcast(0.0)
    z = local_row(ROOM)
    for start in blocks(dim):
        gap = load(x, start) - load(row(whole.optimum, 0), start)
        if whole.slopes.length:
            sums += absolute(gap) * load(row(whole.slopes, 0), start)
        if whole.warps.length:
            rate = load(row(whole.warps, 0), start)
            gap = trimmed(expm1(rate * gap) / rate, start, dim)
        store(z, start, gap)
    if whole.matrix.length:
        unmixed, z = z, local_row(ROOM)
        for start in blocks(whole.count):
            store(z, start, matrix_product(unmixed, whole.matrix, start))
    if whole.bends.length:
        _bend(whole.bends, z, whole.count)
    constants = whole.constants
    for start in blocks(whole.count):
        scaled = load(z, start) * load(row(constants, SCALE), start)
        sums += load(row(constants, WEIGHT), start) * _term(whole.term, scaled, constants, start)
    return lane_sum(sums)


@inline
def _bend(bends: Record, z: Row, count: int) -> None:
    """Add curvature × t² + swing × sin(pace × t) to each component, where t is its driver."""
    drivers = local_row(ROOM)
    for index in range(count):
        drivers[index] = z[int(row(bends, DRIVER)[index])]
    for start in blocks(count):
        t = trimmed(load(drivers, start), start, count)
        wave = cosine_block(t * load(row(bends, PACE), start) - math.pi / 2)
        curve = load(row(bends, CURVATURE), start) * t * t + load(row(bends, SWING), start) * wave
        store(z, start, load(z, start) + curve)


@inline
def _term(term: int, z: Lanes, constants: Record, start: int) -> Lanes:
    a, b, square = load(row(constants, A), start), load(row(constants, B), start), z * z
    if term == Term.QUARTIC:
        return square * (a + b * square)
    if term == Term.SOFT:
        return square / (square_root(square + 1.0) + 1.0)
    if term == Term.WALL:  # Where the exponential stops, its tangent carries on.
        near = clamped(z, -LARGEST_EXPONENT, LARGEST_EXPONENT)
        slope = expm1(near)
        return absolute(slope - near + slope * (z - near))
    if term == Term.HINGE:
        return absolute(z) * where(z > 0.0, 1.0, a)
    if term == Term.SATURATING:
        return square / (square + 1.0) + a * square
    if term == Term.STAIRS:
        return round_to_even(z) * round_to_even(z) + a * square
    turns = z * load(row(constants, FREQUENCY), start)
    if term == Term.WAVES:
        phase = load(row(constants, PHASE), start)
        swell = cosine_block(turns + phase) - cosine_block(phase)
        return a * square + sine_squared(z) + b * (swell * swell + 0.3 * square / (square + 1.0))
    return square + (a * absolute(z) + b) * sine_squared(turns)


@dataclass(frozen=True, eq=False)
class Terms(Description):
    """Σ weight × term(scale × z) + Σ slope × |x − optimum|.

    z is x − optimum, with each axis warped to (exp(rate × z) − 1) / rate, then multiplied by
    `matrix`, and then bent. A step whose constants are None is left out.
    """

    term: Term
    optimum: np.ndarray
    constants: np.ndarray  # A column for each term.
    warps: np.ndarray | None = None  # The rate of each axis.
    matrix: np.ndarray | None = None  # A row for each axis, and a column for each term.
    bends: np.ndarray | None = None  # A column for each term.
    slopes: np.ndarray | None = None

    record, kernel = TERMS, _evaluate

    @property
    def count(self) -> int:
        return int(self.constants.shape[1])
