"""Statistics of how an optimiser moves, gathered inside the compiled run.

Lengths are shares of the box's diagonal. To keep it cheap, only some moves are measured.
"""

import math

import numpy as np

from pushopt.compiled.jit import inline, outline
from pushopt.compiled.lanes import LANES, blocks, broadcast, lane_sum, load, trimmed, where
from pushopt.compiled.memory import Record, Row, layout, row
from pushopt.interpreter.machine import start_box

STRIDE = 11  # Prime, so that it goes through all the members of most swarms.
DECADES = 6  # Lengths are counted in decades above a millionth.
SLICES = 16

# Sums over one run, all floats.
BEHAVIOUR = layout(
    **dict.fromkeys(
        (
            "moves",
            "improvements",
            "samples",  # The moves that were measured.
            "steps",  # Those of them that went to a new point.
            "step_decades",
            "axes",
            "spread_decades",
            "coverage",  # Over the first LANES axes.
        ),
        np.float64,
    )
)
# The slices of each of those axes that a run has been in, a bit for each.
VISITS = (np.int64, LANES)


@inline
def _separation(machine: Record, a: Row, b: Row) -> tuple[float, float]:
    """The squared distance between two points, and the share of axes on which they differ."""
    (lower, upper), dim = start_box(machine), machine.world.dim
    squares = differing = broadcast(0.0)
    for start in blocks(dim):
        gap = load(a, start) - load(b, start)
        share = trimmed(gap / (load(upper, start) - load(lower, start)), start, dim)
        squares += share * share
        differing += where(gap == 0.0, 0.0, 1.0)
    return lane_sum(squares) / dim, lane_sum(differing) / dim


@inline
def _decades(square: float) -> float:
    return min(max(DECADES + 0.5 * math.log10(square), 0.0), DECADES) if square > 0 else 0.0


@outline
def measure_move(behaviour: Record, visits: np.ndarray, machine: Record, new: Row) -> None:
    """Measure a move to `new`. Its step is from the nearer of the current point and the best."""
    world, member = machine.world, machine.member
    square, axes = _separation(machine, new, row(world.best_points, member))
    other_square, other_axes = _separation(machine, new, row(world.current_points, member))
    behaviour.samples += 1
    if min(axes, other_axes) > 0:
        behaviour.steps += 1
        behaviour.step_decades += _decades(min(square, other_square))
        behaviour.axes += min(axes, other_axes)
    if world.members > 1:
        neighbour = row(world.current_points, member - 1 if member else world.members - 1)
        behaviour.spread_decades += _decades(_separation(machine, new, neighbour)[0])

    (lower, upper), counted = start_box(machine), min(world.dim, LANES)
    for axis in range(counted):
        place = (new[axis] - lower[axis]) / (upper[axis] - lower[axis])
        if 0 <= place < 1 and not visits[axis] >> int(place * SLICES) & 1:
            visits[axis] |= 1 << int(place * SLICES)
            behaviour.coverage += 1 / (counted * SLICES)
