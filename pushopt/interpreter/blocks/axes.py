"""A global search along one axis at a time.

The search follows Brent-STEP (Baudiš and Pošík, 2015). If the function is a sum of one term for
each axis, what was learnt along one axis stays true when the others change. So the axes take turns,
and each keeps a table of the places tried and their heights.
"""

import math

from pushopt.compiled.jit import inline, outline
from pushopt.compiled.memory import Record, Row, row
from pushopt.compiled.random import uniform
from pushopt.interpreter.blocks import state
from pushopt.interpreter.blocks.line import parabola
from pushopt.interpreter.blocks.proposals import (
    can_begin,
    is_usable,
    label_of,
    leader,
    leader_value,
    outstanding,
    propose,
    width_of,
    withdraw,
)
from pushopt.interpreter.instructions.registry import instruction
from pushopt.interpreter.machine import bounds

CLOSEST = 1e-11  # Places nearer than this share of the box count as one.
AIM = 1e-3  # How far below the best a gap should reach, as a share of the typical height.


@instruction(
    "vector.axis",
    "float ->",
    overall="float:f -> vector?",
    formula="has_parent = False; axis_search(leader, f) if has_room else None",
)
def along_axis(machine: Record, shared: Record, f: float) -> None:
    """The leader, moved along the next axis in turn. With probability f, it goes to the bottom of
    a dip that promises a new best. Otherwise, it goes to the gap that could most easily hide one.
    It pushes nothing once 160 places have been tried on the axis."""
    if not can_begin(machine, shared):
        return
    withdraw(machine, shared)
    axes, point, (lower, upper) = shared.axes, leader(machine), bounds(machine)
    axis = shared.tasks[state.AXES].issued % machine.world.dim
    places, heights, counts = row(axes.places, axis), row(axes.heights, axis), row(axes.counts, 0)
    here = _index_of(places, int(counts[axis]), point[axis])
    if here == counts[axis] or places[here] != point[axis]:  # Something else moved the leader.
        here, counts[axis], places[0], heights[0] = 0, 1, point[axis], 0.0
    count, lowest = int(counts[axis]), here
    if count == state.MOST_ON_AXIS:
        return
    for index in range(count):
        if heights[index] < heights[lowest]:
            lowest = index

    place, closest = math.nan, CLOSEST * width_of(machine, axis)
    if outstanding(shared, state.AXES) >= machine.world.dim:  # This axis has a point out already.
        place = lower[axis] + uniform(machine.rng) * (upper[axis] - lower[axis])
    elif lowest != here:  # It was found while another axis improved.
        place = places[lowest]
    elif places[0] > lower[axis] or places[count - 1] < upper[axis]:
        place = lower[axis] if places[0] > lower[axis] else upper[axis]
    elif uniform(machine.rng) < f:
        rounding = 2e-16 * abs(leader_value(machine))
        place = _deepest_dip(places, heights, count, heights[here] - rounding, closest)
    if math.isnan(place):
        place = _easiest_gap(places, heights, count, heights[here])
    propose(machine, shared, state.AXES, axis, point)[axis] = place
    label = label_of(machine)
    label.a, label.b = place, leader_value(machine) - heights[here]


@outline
def _index_of(places: Row, count: int, place: float) -> int:
    """The first index whose place is not below `place`."""
    index = 0
    while index < count and places[index] < place:
        index += 1
    return index


@inline
def _deepest_dip(places: Row, heights: Row, count: int, level: float, closest: float) -> float:
    """The lowest bottom of a parabola through a dip, or NaN if none is below `level`."""
    found = math.nan
    for index in range(1, count - 1):
        left, middle, right = places[index - 1], places[index], places[index + 1]
        if heights[index - 1] > heights[index] <= heights[index + 1]:
            place, depth = parabola(
                left, heights[index - 1], middle, heights[index], right, heights[index + 1]
            )
            if heights[index] - depth < level and closest < abs(place - middle) < math.inf:
                found, level = place, heights[index] - depth
    return found


@inline
def _easiest_gap(places: Row, heights: Row, count: int, best: float) -> float:
    """The middle of the gap where the flattest parabola would reach a little below the best."""
    total, finite = 0.0, 0
    for index in range(count):
        if heights[index] < math.inf:
            total, finite = total + math.sqrt(heights[index] - best), finite + 1
    typical = (total / finite) ** 2 or 1.0
    found, least, before = places[0], math.inf, 0.0
    for index in range(count):
        rise = heights[index] - best if heights[index] < math.inf else 4.0 * typical
        root = math.sqrt(rise + AIM * typical)
        if index and before + root < least * (places[index] - places[index - 1]):
            least = (before + root) / (places[index] - places[index - 1])
            found = 0.5 * (places[index] + places[index - 1])
        before = root
    return found


@outline
def note_on_axis(axes: Record, label: Record, value: float) -> None:
    places, heights = row(axes.places, label.index), row(axes.heights, label.index)
    count = int(row(axes.counts, 0)[label.index])
    index = _index_of(places, count, label.a)
    if index == count or places[index] != label.a:
        if count == state.MOST_ON_AXIS:
            return
        for later in range(count, index, -1):
            places[later], heights[later] = places[later - 1], heights[later - 1]
        row(axes.counts, 0)[label.index] += 1
    places[index], heights[index] = label.a, value - label.b if is_usable(value) else math.inf
