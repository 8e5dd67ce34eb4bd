"""Penalties, integer axes and changes of the value, around another objective."""

import math
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from pushopt.benchmarks.objectives import CompiledObjective
from pushopt.benchmarks.practical.kernels import INNER, ROOM, Description, inner_value
from pushopt.compiled.jit import entry, inline
from pushopt.compiled.lanes import (
    blocks,
    broadcast,
    clamped,
    lane_sum,
    load,
    round_to_even,
    store,
    where,
)
from pushopt.compiled.memory import TABLE, Record, layout, local_row, record_at, row, row_at

PENALISED = layout(
    inner=INNER,
    optimum=TABLE,
    normals=TABLE,
    curvatures=TABLE,
    multipliers=TABLE,
    steepness=np.float64,
    squared=np.bool_,
)


@entry
def _penalised(data: int, point: int, dim: int, noise: int) -> float:
    whole, x = record_at(data, PENALISED), row_at(point)
    value = inner_value(whole.inner, x, dim, noise)
    for index in range(whole.normals.length):
        sums, curvature = broadcast(0.0), row(whole.curvatures, 0)[index]
        for start in blocks(dim):
            gap = load(x, start) - load(row(whole.optimum, 0), start)
            sums += gap * (load(row(whole.normals, index), start) + curvature * gap)
        value += _penalty(whole, lane_sum(sums), row(whole.multipliers, 0)[index])
    return value


@inline
def _penalty(whole: Record, excess: float, multiplier: float) -> float:
    """What one constraint adds, with the cost's slope towards it."""
    if not whole.squared:
        return max(whole.steepness * excess, -multiplier * excess)
    edge = -0.5 * multiplier / whole.steepness
    if excess > edge:
        return whole.steepness * excess * excess
    return multiplier * (0.5 * edge - excess)


@dataclass(frozen=True, eq=False)
class Penalised(Description):
    """A cost that falls towards some constraints, plus a steep penalty for breaking them.

    With d = x − optimum, a constraint's excess is normal · d + curvature × |d|². The cost is
    `inner` less multiplier × excess, so every constraint is active at the optimum. A squared
    penalty begins a little before it, since such a penalty's minimum always breaks its constraint.
    """

    inner: CompiledObjective
    optimum: np.ndarray
    normals: np.ndarray  # A row for each constraint.
    curvatures: np.ndarray
    multipliers: np.ndarray  # An infinite one makes a squared penalty that of an equation.
    steepness: float
    squared: bool

    record, kernel = PENALISED, _penalised


GRIDDED = layout(inner=INNER, cells=TABLE, first=TABLE, last=TABLE)


@entry
def _gridded(data: int, point: int, dim: int, noise: int) -> float:
    whole, x, rounded = record_at(data, GRIDDED), row_at(point), local_row(ROOM)
    for start in blocks(dim):
        given, cell = load(x, start), load(row(whole.cells, 0), start)
        first, last = load(row(whole.first, 0), start), load(row(whole.last, 0), start)
        nearest = first + cell * round_to_even((clamped(given, first, last) - first) / cell)
        store(rounded, start, where(cell > 0.0, nearest, given))
    return inner_value(whole.inner, rounded, dim, noise)


@dataclass(frozen=True, eq=False)
class Gridded(Description):
    """On each axis with a cell above 0, x is rounded to one of first, first + cell, ..., last."""

    inner: CompiledObjective
    cells: np.ndarray
    first: np.ndarray
    last: np.ndarray

    record, kernel = GRIDDED, _gridded


class Rise(IntEnum):
    """A function of v that rises, at least on the whole, with the constant p."""

    POWER = 0  # vᵖ
    LOGARITHM = 1  # ln(1 + v)
    RATIO = 2  # v / (1 + v)
    CEILING = 3  # 1 − exp(−v), which is exactly flat from v = 37 on
    DIGITS = 4  # v, with 1 + v rounded to a multiple of p times its leading power of two
    JITTER = 5  # v + p × (1 + v) × u, where u is from 0 to 1 and changes erratically with v


RESHAPED = layout(
    inner=INNER, rise=np.int64, knee=np.float64, height=np.float64, constant=np.float64
)


@entry
def _reshaped(data: int, point: int, dim: int, noise: int) -> float:
    whole = record_at(data, RESHAPED)
    value = inner_value(whole.inner, row_at(point), dim, noise) / whole.knee
    if whole.rise == Rise.POWER:
        value = value**whole.constant
    elif whole.rise == Rise.LOGARITHM:
        value = math.log1p(value)
    elif whole.rise == Rise.RATIO:
        value = value / (1.0 + value)
    elif whole.rise == Rise.CEILING:
        value = -math.expm1(-value)
    elif whole.rise == Rise.JITTER:
        value += whole.constant * (1.0 + value) * (1e13 * math.log1p(value) % 1.0)
    else:
        unit = math.ldexp(whole.constant, math.frexp(1.0 + value)[1] - 1)
        value = unit * round_to_even(value / unit)
    return whole.height * value


@dataclass(frozen=True, eq=False)
class Reshaped(Description):
    """height × rise(inner / knee)."""

    inner: CompiledObjective
    rise: Rise
    knee: float
    height: float
    constant: float = 1.0

    record, kernel = RESHAPED, _reshaped
