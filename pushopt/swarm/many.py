"""Asking for many points, and telling their values, in one call each.

These reach the loop by its address, so that it is not compiled into them again.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from pushopt.compiled.jit import entry
from pushopt.compiled.memory import record_at, row
from pushopt.swarm.outstanding import set_aside, take_up
from pushopt.swarm.state import ASKING, PAUSED, SWARM


@intrinsic
def _advance_at(typing: Any, engine: Any, address: Any, answered: Any, answer: Any) -> Any:
    """Call `moves.advance`, whose C form is at the address `engine`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.IntType(64), [value.type for value in arguments[1:]])
        return builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), arguments[1:])

    return types.int64(types.int64, types.int64, types.int8, types.float64), generate


@entry
def ask_many(engine: int, address: int, points: np.ndarray, saved: np.ndarray) -> int:
    """Fill in the points, and set each aside. Returns how many there were before the run ended."""
    mapped = row(record_at(address, SWARM).mapped, 0)
    for number in range(len(points)):
        status = PAUSED
        while status == PAUSED:
            status = _advance_at(engine, address, 0, 0.0)
        if status != ASKING:
            return number
        for axis in range(points.shape[1]):
            points[number, axis] = mapped[axis]
        set_aside(address, saved[number])
    return len(points)


@entry
def tell_many(engine: int, address: int, values: np.ndarray, saved: np.ndarray) -> int:
    """Take each saved point up, and tell its value. Returns the loop's status."""
    status = PAUSED
    for number in range(len(values)):
        take_up(address, saved[number])
        status = _advance_at(engine, address, 1, values[number])
    return status


@entry
def advance_each(
    engine: int, addresses: np.ndarray, values: np.ndarray, points: np.ndarray, statuses: np.ndarray
) -> bool:
    """Tell each of several swarms its value, if there are any yet, and fill in its next point.

    Returns whether some have paused or ended instead.
    """
    stopped = False
    for number in range(len(addresses)):
        answered, value = (1, values[number]) if len(values) else (0, 0.0)
        statuses[number] = _advance_at(engine, addresses[number], answered, value)
        stopped |= statuses[number] != ASKING
        mapped = row(record_at(addresses[number], SWARM).mapped, 0)
        for axis in range(points.shape[1]):
            points[number, axis] = mapped[axis]
    return stopped
