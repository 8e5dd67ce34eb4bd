"""Fits of curves by least squares, to data that the true parameters match exactly.

A curve is a sum of a few parts of one kind, so its parts can be exchanged. More parameters make
more curves, and not longer ones, which keeps the cost in proportion to the dimension.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from pushopt.benchmarks.practical.kernels import ROOM, Description, expm1
from pushopt.compiled.jit import entry, inline
from pushopt.compiled.lanes import LANES, Lanes, blocks, broadcast, lane_sum, load, padded, store
from pushopt.compiled.memory import TABLE, Row, layout, local_row, record_at, row, row_at
from pushopt.compiled.trigonometry import cosine_block

SAMPLES = 3 * LANES  # Of each curve.


class Curve(IntEnum):
    """A part of a curve over the time t, with the parameters a, b and perhaps c."""

    DECAY = 0  # a exp(−bt)
    UPTAKE = 1  # a t / (b + t)
    PEAK = 2  # a exp(−((t − b) / c)²)
    RISE = 3  # a / (1 + exp((b − t) / c))
    WAVE = 4  # a cos(bt + c)


FIT = layout(
    curve=np.int64, parts=np.int64, per_curve=np.int64, axes=TABLE, times=TABLE, truth=TABLE
)


@inline
def parameters_of(curve: int) -> int:
    """How many each part has."""
    return 2 if curve in (Curve.DECAY, Curve.UPTAKE) else 3


@inline
def _part(curve: int, parameters: Row, part: int, t: Lanes) -> Lanes:
    first = part * parameters_of(curve)
    a, b = parameters[first], parameters[first + 1]
    if curve == Curve.DECAY:
        return a * (expm1(-b * t) + 1.0)
    if curve == Curve.UPTAKE:
        return a * t / (b + t)
    c = parameters[first + 2]
    if curve == Curve.WAVE:
        return a * cosine_block(b * t + c)
    distance = (b - t) * (1.0 / c)
    if curve == Curve.PEAK:
        return a * (expm1(0.0 - distance * distance) + 1.0)
    return a / (expm1(distance) + 2.0)


@entry
def _tabulate(curve: int, parts: int, per_curve: int, given: int, times: int, out: int) -> None:
    for part in range(parts):
        values = row_at(out + part // per_curve * SAMPLES * 8)
        for start in blocks(SAMPLES):
            height = _part(curve, row_at(given), part, load(row_at(times), start))
            store(values, start, load(values, start) + height)


@entry
def _evaluate(data: int, point: int, dim: int, noise: int) -> float:
    whole, x, parameters = record_at(data, FIT), row_at(point), local_row(ROOM)
    middles, spans = row(whole.axes, 0), row(whole.axes, 1)
    for index in range(whole.parts * parameters_of(whole.curve)):
        parameters[index] = middles[index] + (spans[index] * x[index] if index < dim else 0.0)
    squares = broadcast(0.0)
    for number in range(whole.truth.length):
        first = number * whole.per_curve
        for start in blocks(SAMPLES):
            t, model = load(row(whole.times, 0), start), broadcast(0.0)
            for part in range(first, min(first + whole.per_curve, whole.parts)):
                model += _part(whole.curve, parameters, part, t)
            residual = model - load(row(whole.truth, number), start)
            squares += residual * residual
    return lane_sum(squares)


@dataclass(frozen=True, eq=False)
class Fit(Description):
    """The sum of squared residuals, where parameter i is middle + span × x[i].

    Parameters beyond the last axis stay at their middles.
    """

    curve: Curve
    per_curve: int  # Parts.
    axes: np.ndarray  # A row of middles and a row of spans.
    times: np.ndarray
    optimum: np.ndarray

    record, kernel = FIT, _evaluate

    @property
    def parts(self) -> int:
        return int(self.axes.shape[1] // parameters_of(self.curve))

    @property
    def truth(self) -> np.ndarray:
        """The data, with a row for each curve."""
        parameters, dim = self.axes[0].copy(), len(self.optimum)
        parameters[:dim] += self.axes[1, :dim] * self.optimum
        times, values = padded(self.times), np.zeros((-(-self.parts // self.per_curve), SAMPLES))
        addresses = (each.ctypes.data for each in (parameters, times, values))
        _tabulate(int(self.curve), self.parts, self.per_curve, *addresses)
        return values
