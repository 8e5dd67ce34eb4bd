"""How a block proposes a point, and makes the program wait for it.

Values may come in late and in any order, so a block cannot assume that the next value is for its
latest point. It labels each point, and is given the label back with the value.
"""

import math

from pushopt.compiled.jit import inline, outline
from pushopt.compiled.lanes import blocks, copy, load, store, trimmed
from pushopt.compiled.memory import Record, Row, address_of, record_at, row
from pushopt.compiled.random import normal_block
from pushopt.interpreter.blocks import state
from pushopt.interpreter.history import elite, history_of
from pushopt.interpreter.instructions.sampling import box_width, clip
from pushopt.interpreter.machine import CENTRE, LABEL, LEAST_STEP, SCALES, bounds, start_box
from pushopt.interpreter.stacks import new_vector, saturate

FEASIBLE = 1e100  # Any value above this stands for a point outside a user's constraints.


@inline
def label_of(machine: Record) -> Record:
    """The label of the point that is being proposed, or whose value has come in."""
    return record_at(address_of(row(history_of(machine).rows, LABEL)), state.POINT_LABEL)


@inline
def is_usable(value: float) -> bool:
    """Whether slopes and models can be made from a value."""
    return -FEASIBLE < value < FEASIBLE


@inline
def leader_value(machine: Record) -> float:
    history = history_of(machine)
    return history.elite_values[0] if history.elites else math.inf


@inline
def leader(machine: Record) -> Row:
    """The best point since the latest restart."""
    return elite(history_of(machine), 0)


@inline
def width_of(machine: Record, axis: int) -> float:
    lower, upper = start_box(machine)
    return upper[axis] - lower[axis]


@inline
def is_integer_axis(machine: Record, axis: int) -> bool:
    history = history_of(machine)
    return history.discrete and row(history.rows, LEAST_STEP)[axis] > 0.0


@outline
def is_blocked(machine: Record, point: Row, axis: int, change: float) -> bool:
    """Whether a bound keeps a point from moving in the direction of `change`."""
    lower, upper = bounds(machine)
    at_bound = point[axis] <= lower[axis] if change < 0.0 else point[axis] >= upper[axis]
    return machine.world.bounded and at_bound


@outline
def mark_free_axes(machine: Record, shared: Record, gradient: Row) -> None:
    """Fill in the row FREE: no step changes an integer axis, or one that presses on a bound."""
    for axis in range(machine.world.dim):
        blocked = is_blocked(machine, leader(machine), axis, -gradient[axis])
        row(shared.rows, state.FREE)[axis] = not (blocked or is_integer_axis(machine, axis))


@outline
def difference(machine: Record, target: Row, end: Row, origin: Row) -> None:
    """target ← end − origin, in shares of the box."""
    for start in blocks(machine.world.dim):
        gap = (load(end, start) - load(origin, start)) / box_width(machine, start)
        store(target, start, trimmed(gap, start, machine.world.dim))


@outline
def displace(machine: Record, target: Row, origin: Row, step: Row, factor: float) -> None:
    """target ← origin + factor × step, for a step in shares of the box. It is not clipped."""
    for start in blocks(machine.world.dim):
        moved = load(origin, start) + factor * load(step, start) * box_width(machine, start)
        store(target, start, saturate(moved))


@outline
def keep_in_bounds(machine: Record, point: Row) -> None:
    for start in blocks(machine.world.dim):
        store(point, start, clip(machine, start, load(point, start)))


@inline
def begin_task(shared: Record, kind: int) -> None:
    task = shared.tasks[kind]
    task.serial += 1
    task.issued = task.answered = 0


@inline
def outstanding(shared: Record, kind: int) -> int:
    """How many points of a block's current task are waiting for their values."""
    return shared.tasks[kind].issued - shared.tasks[kind].answered


@outline
def withdraw(machine: Record, shared: Record) -> None:
    """Take back the point that is being proposed, which will never be evaluated."""
    label = label_of(machine)
    if label.kind != state.UNLABELLED and label.serial == shared.tasks[label.kind].serial:
        shared.tasks[label.kind].issued -= 1
    label.kind = state.UNLABELLED


@outline
def propose(machine: Record, shared: Record, kind: int, index: int, point: Row) -> Row:
    """Label this move, and push a copy of `point` for the caller to change."""
    withdraw(machine, shared)
    label, task, pushed = label_of(machine), shared.tasks[kind], new_vector(machine)
    label.kind, label.serial, label.index = kind, task.serial, index
    task.issued += 1
    copy(point, pushed, machine.world.width)
    return pushed


@inline
def skip_rest(machine: Record) -> None:
    machine.exec.depth = machine.exec.base


@inline
def suspend(machine: Record, shared: Record, kind: int) -> None:
    """Give the coming moves to a block. When it is done, the program goes on from here."""
    begin_task(shared, kind)
    shared.holder, machine.suspended, machine.steps = kind, True, 0


@outline
def can_begin(machine: Record, shared: Record) -> bool:
    """Whether there is a leader for a block to work from.

    After a restart there is none, so this move goes to the centre. While that value is awaited,
    further moves go to random points about it.
    """
    history, dim = history_of(machine), machine.world.dim
    if machine.level:  # A move cannot end inside the body of `vector.apply`.
        return False
    if not history.elites:
        size = history.size if shared.tasks[state.START].issued else 0.0
        point = propose(machine, shared, state.START, 0, row(history.rows, CENTRE))
        step = row(shared.rows, state.WORK)
        for start in blocks(dim):
            store(step, start, normal_block(machine.rng) * load(row(history.rows, SCALES), start))
        displace(machine, point, point, step, size)
        keep_in_bounds(machine, point)
        skip_rest(machine)
    return is_usable(leader_value(machine))
