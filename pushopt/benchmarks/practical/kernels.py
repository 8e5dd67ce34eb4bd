"""From the description of a function to a compiled objective."""

from functools import partial
from typing import Any, ClassVar

import numpy as np
from numba import types

from pushopt.benchmarks.objectives import CompiledObjective
from pushopt.compiled.jit import c_address, inline
from pushopt.compiled.lanes import Lanes, clamped, fused, padded, padded_width
from pushopt.compiled.memory import Record, Row, address_of, call_at, layout, table

MOST_DIMENSIONS = 500
ROOM = padded_width(2 * MOST_DIMENSIONS)  # A sum may have two terms for each axis.
LARGEST_EXPONENT = 36.0
INNER = layout(address=np.int64, data=np.int64)  # An objective that another one calls.


class Description:
    """The constants of a kernel. It has an attribute for each field of `record`.

    An array becomes a table of padded rows, and None an empty table.
    """

    record: ClassVar[np.dtype]
    kernel: ClassVar[Any]

    def compiled(self, dim: int) -> CompiledObjective:
        memory: list[object] = []
        fields = (_stored(getattr(self, name), memory) for name in self.record.names or ())
        whole = np.array([tuple(fields)], self.record)
        address, rebuild = _address(type(self).kernel), partial(self.compiled, dim)
        return CompiledObjective(address, whole.ctypes.data, dim, True, (whole, memory), rebuild)


def _stored(value: object, memory: list[object]) -> object:
    if isinstance(value, np.ndarray):
        memory.append(rows := padded(np.atleast_2d(value)))
        return table(rows)
    if isinstance(value, CompiledObjective):
        memory.append(value)
        return value.address, value.data
    return (0, 0, 0) if value is None else value


def as_matrix(matrix: np.ndarray) -> np.ndarray:
    """With rows of zeros added, since `matrix_product` reads four rows at a time."""
    return np.vstack([matrix, np.zeros((-len(matrix) % 4, matrix.shape[1]))])


def _address(kernel: Any) -> int:
    return c_address(kernel, *[types.int64] * 4)


@inline
def inner_value(inner: Record, x: Row, dim: int, noise: int) -> float:
    return call_at(inner.address, (inner.data, address_of(x), dim, noise))


@inline
def expm1(x: Lanes) -> Lanes:
    """eˣ − 1, to about five digits but smooth to the last. It is constant beyond ±36.

    A short series gives it for x / 64, and e²ʸ − 1 = (eʸ − 1)(eʸ + 1) then doubles y six times.
    """
    y = clamped(x, -LARGEST_EXPONENT, LARGEST_EXPONENT) * (1 / 64)
    tail = fused(fused(fused(1 / 5040, y, 1 / 720), y, 1 / 120), y, 1 / 24)
    result = fused(fused(fused(tail, y, 1 / 6), y, 0.5), y * y, y)
    for _ in range(6):
        result = result * (result + 2.0)
    return result
