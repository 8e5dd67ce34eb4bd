"""A search along a line from the leader, by parabolas. The line bends where it meets a bound.

A *place* is a distance along the line: 0 at the leader, and 1 at the point that the program gave.
"""

import math

from pushopt.compiled.jit import inline, outline
from pushopt.compiled.lanes import copy
from pushopt.compiled.memory import Record, Row, row
from pushopt.interpreter.blocks import state
from pushopt.interpreter.blocks.linear_algebra import dot
from pushopt.interpreter.blocks.proposals import (
    can_begin,
    difference,
    displace,
    is_blocked,
    is_usable,
    keep_in_bounds,
    label_of,
    leader,
    leader_value,
    outstanding,
    propose,
    suspend,
    width_of,
)
from pushopt.interpreter.blocks.ruggedness import USELESS_SLOPES, note_long_search, note_ruggedness
from pushopt.interpreter.history import history_of
from pushopt.interpreter.instructions.adaptation import SMALLEST, within
from pushopt.interpreter.instructions.registry import instruction
from pushopt.interpreter.machine import bounds

MOST_FAILURES = 6  # Trials, if none of them beats the leader.
MOST_SERIAL_TRIALS = 12
FIRST_REACH = 3.0  # The first trial is at most this many times the size from the leader.
MOST_SHRINK = 0.03  # After a failure, the next place is at least this share of the last.
# Past the best place, the next is at most this many times as far: with a parabola, and without one.
MOST_GROWTH, BLIND_GROWTH = 20.0, 4.0
NEAR = 4.0  # A trial within this factor of the best place says more about it than the slope does.
SAFEGUARD = 0.6  # A trial goes at most this share of the way from the best place to its neighbour.
DOUBTFUL = 0.3  # With more ruggedness than this, the slopes may have been noise.
LONG_STEP = 0.05  # A shorter step, as a share of the box, says nothing about ruggedness.


@instruction(
    "line.search",
    "vector float ->",
    formula="'search the line from {leader} through {a}, to a tolerance of {f / D}'; wait()",
)
def search(machine: Record, history: Record, shared: Record, a: Row, f: float) -> None:
    """Searches the line from the leader through a, until another trial promises less than f / D of
    the gain so far. It uses the slopes if they are known, and sets the size to the step it took."""
    if not can_begin(machine, shared):
        return
    line, descent, dim = shared.line, shared.descent, machine.world.dim
    origin, direction = row(shared.rows, state.ORIGIN), row(shared.rows, state.DIRECTION)
    copy(leader(machine), origin, dim)
    difference(machine, direction, a, origin)
    (lower, upper), line.farthest = bounds(machine), 0.0 if machine.world.bounded else math.inf
    for axis in range(dim):
        if is_blocked(machine, origin, axis, direction[axis]):
            direction[axis] = 0.0
        elif direction[axis]:
            room = (upper[axis] if direction[axis] > 0.0 else lower[axis]) - origin[axis]
            line.farthest = max(line.farthest, room / (direction[axis] * width_of(machine, axis)))
    line.length = math.sqrt(dot(direction, direction, dim) / dim)
    if not line.length > 0.0:
        return
    line.count, line.places[0], line.values[0] = 1, 0.0, leader_value(machine)
    line.slope, line.tolerance = math.nan, f / dim
    if descent.usable and descent.value == line.values[0]:
        line.slope = dot(direction, row(shared.rows, state.GRADIENT), dim)
    reach = min(FIRST_REACH * history.size, 0.5 * history.largest_size)
    line.first = min(1.0, line.farthest, reach / line.length)
    suspend(machine, shared, state.LINE)


@outline
def parabola(
    a: float, at_a: float, b: float, at_b: float, c: float, at_c: float
) -> tuple[float, float]:
    """The lowest point of the parabola through three points: its place, and how far below b it is.

    Both are infinite if the parabola has no lowest point.
    """
    return _vertex(a, (at_b - at_a) / (b - a), b, c, (at_c - at_b) / (c - b))


@outline
def _vertex(a: float, from_a: float, b: float, c: float, to_c: float) -> tuple[float, float]:
    """The same, given the mean slopes from a to b and from b to c. So a may equal b."""
    bend = (to_c - from_a) / (c - a)
    if not 0.0 < bend < math.inf:
        return math.inf, math.inf
    shift = -0.5 * (from_a + bend * (b - a)) / bend
    return b + shift, bend * shift * shift


@inline
def _lowest(line: Record) -> int:
    best = 0
    for index in range(line.count):
        if line.values[index] < line.values[best]:
            best = index
    return best


@outline
def _next_place(line: Record) -> float:
    """The most promising place to try, or 0 if none is worth a trial."""
    places, values, best = line.places, line.values, _lowest(line)
    place, value = places[best], values[best]
    if line.count == 1:
        return line.first
    if not best:
        shrink = 0.5 ** (line.count - 1)  # Each failure makes the slope less credible.
        guess, _ = _vertex(0.0, line.slope, 0.0, places[1], (values[1] - value) / places[1])
        guess = within(guess / places[1], MOST_SHRINK, shrink) * places[1]
        if line.count > MOST_FAILURES or guess * line.length < SMALLEST:
            return 0.0
        return 0.0 if value + line.slope * guess == value else guess

    left, at_left, gain = places[best - 1], values[best - 1], values[0] - value
    is_last = best == line.count - 1
    right = math.inf if is_last else places[best + 1]
    is_near = not is_last and values[best + 1] < math.inf and right < NEAR * place
    if best == 1 and line.slope < 0.0 and not is_near:
        guess, _ = _vertex(0.0, line.slope, 0.0, place, -gain / place)
        promise = -0.5 * line.slope * guess - gain
    elif not is_last:
        guess, promise = parabola(left, at_left, place, value, right, values[best + 1])
    elif best > 1:
        guess, promise = parabola(places[best - 2], values[best - 2], place, value, left, at_left)
    else:
        guess = promise = math.inf
    if promise < line.tolerance * gain or line.count > MOST_SERIAL_TRIALS:
        return 0.0
    most = BLIND_GROWTH if guess == math.inf else MOST_GROWTH
    guess = min(guess, most * place, line.farthest, place + SAFEGUARD * (right - place))
    guess = max(guess, place - SAFEGUARD * (place - left))
    return 0.0 if guess == place else guess


@outline
def next_trial(machine: Record, shared: Record) -> bool:
    """Propose a place on the line, or end the search and return False."""
    line, rows = shared.line, shared.rows
    place, waiting = _next_place(line), outstanding(shared, state.LINE)
    if not place > 0.0:
        _finish(machine, shared)
        return False
    # While values are awaited, the next trials go ever further below and above that place.
    steps = -(waiting + 1) / 2 if waiting % 2 else waiting / 4
    place *= 2.0 ** (steps if line.count == 1 else 0.25 * steps)
    trial = propose(machine, shared, state.LINE, 0, row(rows, state.ORIGIN))
    displace(machine, trial, trial, row(rows, state.DIRECTION), place)
    keep_in_bounds(machine, trial)
    label_of(machine).a = place
    return True


@outline
def note_trial(line: Record, place: float, value: float) -> None:
    """Keep the trials in the order of their places."""
    if line.count < state.MOST_TRIALS:
        index = line.count
        while line.places[index - 1] > place:
            line.places[index], line.values[index] = line.places[index - 1], line.values[index - 1]
            index -= 1
        line.places[index], line.values[index] = place, value if is_usable(value) else math.inf
        line.count += 1


@inline
def _finish(machine: Record, shared: Record) -> None:
    line, descent, history = shared.line, shared.descent, history_of(machine)
    best = _lowest(line)
    if best:
        history.size = within(line.places[best] * line.length, SMALLEST, history.largest_size)
    if math.isnan(line.slope):
        return
    if not best:
        descent.usable, descent.doubted = False, True
        if descent.second:
            descent.spent_value = descent.value
    if not descent.pairs and line.first * line.length > LONG_STEP:
        note_long_search(shared)
        descent.doubted |= shared.ruggedness > DOUBTFUL
    if best + 1 < line.count and line.values[best + 1] == math.inf:  # It was stopped by a wall.
        note_ruggedness(shared, USELESS_SLOPES)
