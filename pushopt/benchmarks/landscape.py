"""One compiled objective for all the benchmark functions, driven by a table of parts.

A part is a basic function, or shape, of a shifted and rotated point. A landscape is one part, or a
blend of several in which each dominates near its own centre: a composition function (Suganthan et
al., 2005, section 2.4).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numba import types

from pushopt.benchmarks.objectives import CompiledObjective
from pushopt.benchmarks.shapes import Shape, height, round_to_halves
from pushopt.compiled.jit import c_address, entry, inline, outline
from pushopt.compiled.lanes import (
    LANES,
    blocks,
    broadcast,
    copy,
    lane_sum,
    load,
    matrix_product,
    padded,
    padded_width,
    store,
)
from pushopt.compiled.memory import (
    TABLE,
    Record,
    Row,
    item,
    layout,
    local_row,
    record_at,
    row,
    row_at,
    table,
)
from pushopt.compiled.random import STREAM, normal
from pushopt.compiled.trigonometry import cosine_block

MOST_DIMENSIONS = 100
MOST_PARTS = 10
ROOM = padded_width(MOST_DIMENSIONS) + LANES
PEAK = 2000.0  # A blended part is scaled to have this value at its centre + (5, 5, ...).
PART_STEP = 100.0  # Each blended part's optimum lies this much above the one before.


@dataclass(frozen=True)
class Part:
    """shape(z), where z = scale × (x − centre) + offset, or (x − centre) @ matrix + offset."""

    shape: Shape
    centre: np.ndarray
    matrix: np.ndarray | None = None
    scale: float = 1.0
    offset: float = 0.0
    # With this, z = (cos x − cos centre) @ matrix + (sin x − sin centre) @ sine_matrix.
    sine_matrix: np.ndarray | None = None
    rounded: bool = False
    noise: float = 0.0
    reach: float = 1.0  # The σ of its weight in a blend.


PART = layout(
    shape=np.int64,
    rounded=np.bool_,
    scale=np.float64,
    offset=np.float64,
    noise=np.float64,
    falloff=np.float64,
    gain=np.float64,
    rows=TABLE,
    matrix=TABLE,
    sine_matrix=TABLE,
)
CENTRE, COSINES, SINES, ORIGIN = range(4)
LANDSCAPE = layout(parts=TABLE, rounded=np.bool_, noise=np.float64)


def landscape(
    parts: Sequence[Part], *, rounded: bool = False, noise: float = 0.0
) -> CompiledObjective:
    """The objective made of `parts`. Its value is 0 at the first one's centre."""
    records = np.zeros(len(parts), PART)
    arrays = [records]
    for record, part in zip(records, parts, strict=True):
        dim, centre = len(part.centre), part.centre
        for name in ("shape", "rounded", "scale", "offset", "noise"):
            record[name] = getattr(part, name)
        record["falloff"] = -1 / (2 * dim * part.reach**2)
        record["gain"] = PEAK / _typical_height(part) if len(parts) > 1 else 1
        arrays.append(padded(np.array([centre, np.cos(centre), np.sin(centre), 0 * centre])))
        record["rows"] = table(arrays[-1])
        for name, matrix in (("matrix", part.matrix), ("sine_matrix", part.sine_matrix)):
            if matrix is not None:  # The matrix product reads four rows at a time.
                arrays.append(padded(np.pad(matrix, ((0, -dim % 4), (0, 0)))))
                record[name] = table(arrays[-1])
    whole = np.array([(table(records), rounded, noise)], LANDSCAPE)
    repeatable = not noise and not records["noise"].any()
    rebuild = partial(landscape, tuple(parts), rounded=rounded, noise=noise)
    memory = *arrays, whole
    return CompiledObjective(_address(), whole.ctypes.data, dim, repeatable, memory, rebuild)


def _typical_height(part: Part) -> float:
    dim = len(part.centre)
    alone = landscape([replace(part, centre=np.zeros(dim), noise=0)])
    return abs(alone.caller(0)(np.full(dim, 5.0)))


def _address() -> int:
    return c_address(_evaluate, *[types.int64] * 4)


@entry
def _evaluate(data: int, point: int, dim: int, noise: int) -> float:
    whole, x, stream = record_at(data, LANDSCAPE), row_at(point), record_at(noise, STREAM)
    if whole.rounded:
        original, x = x, local_row(ROOM)
        copy(original, x, dim)
        round_to_halves(x, row(item(whole.parts, 0, PART).rows, CENTRE), dim)
    if whole.parts.length == 1:
        value = _part_height(item(whole.parts, 0, PART), x, dim)
    else:
        value = _blend(whole, x, dim, stream)
    return _noisy(value, whole.noise, stream)


@inline
def _blend(whole: Record, x: Row, dim: int, stream: Record) -> float:
    weights, value = local_row(MOST_PARTS), 0.0
    _weigh(whole, x, dim, weights)
    for index in range(whole.parts.length):
        if weights[index] != 0.0:
            part = item(whole.parts, index, PART)
            level = _noisy(_part_height(part, x, dim), part.noise, stream)
            value += weights[index] * (part.gain * level + PART_STEP * index)
    return value


@inline
def _noisy(value: float, noise: float, stream: Record) -> float:
    return value * (1.0 + noise * abs(normal(stream))) if noise else value


@inline
def _weigh(whole: Record, x: Row, dim: int, weights: Row) -> None:
    count, heaviest = whole.parts.length, 0.0
    for index in range(count):
        part, squares = item(whole.parts, index, PART), broadcast(0.0)
        for start in blocks(dim):
            gap = load(x, start) - load(row(part.rows, CENTRE), start)
            squares += gap * gap
        weights[index] = math.exp(lane_sum(squares) * part.falloff)
        heaviest = max(heaviest, weights[index])
    damping, weight_sum = 1.0 - heaviest**10, 0.0
    for index in range(count):
        if weights[index] != heaviest:
            weights[index] *= damping
        weight_sum += weights[index]
    for index in range(count):
        # Far outside the box every weight underflows to 0, and the parts then count equally.
        weights[index] = weights[index] / weight_sum if weight_sum else 1.0 / count


@outline  # Inlined, every shape's constants would be loaded ahead of the loop over the parts.
def _part_height(part: Record, x: Row, dim: int) -> float:
    z, gaps, centre = local_row(ROOM), local_row(ROOM), row(part.rows, CENTRE)
    if part.sine_matrix.length:
        sines = local_row(ROOM)
        for start in blocks(dim):
            angles = load(x, start)
            store(gaps, start, cosine_block(angles) - load(row(part.rows, COSINES), start))
            shifted = cosine_block(angles - math.pi / 2)
            store(sines, start, shifted - load(row(part.rows, SINES), start))
        for start in blocks(dim):
            store(
                z,
                start,
                matrix_product(gaps, part.matrix, start)
                + matrix_product(sines, part.sine_matrix, start),
            )
    elif part.matrix.length:
        for start in blocks(dim):
            store(gaps, start, load(x, start) - load(centre, start))
        for start in blocks(dim):
            store(z, start, matrix_product(gaps, part.matrix, start) + part.offset)
    else:
        for start in blocks(dim):
            store(z, start, (load(x, start) - load(centre, start)) * part.scale + part.offset)
    store(z, (dim + LANES - 1) & -LANES, broadcast(0.0))
    if part.rounded:
        round_to_halves(z, row(part.rows, ORIGIN), dim)
    return height(part.shape, z, dim)
