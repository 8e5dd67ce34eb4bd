"""`vector.apply` and `vector.zip`, which run a body once for each component.

Each opens a frame, and the step loop comes back to the newest frame whenever a body ends. The body
waits on exec just below `base`, where the running copy cannot reach it.
"""

from pushopt.compiled.jit import inline, outline
from pushopt.compiled.lanes import copy
from pushopt.compiled.memory import Record, Row, row
from pushopt.interpreter.control import LIST, copy_to_top, entry_at, item_start, point
from pushopt.interpreter.machine import BODY_NESTING, SPAN
from pushopt.interpreter.stacks import kept, pop, pop_vector, push, push_vector


@outline
def open_frame(machine: Record, zipped: bool) -> None:
    """Take the top vector, the second too if `zipped`, and the top exec item as the body."""
    level, world = machine.level, machine.world
    if level == BODY_NESTING:
        return
    copy(pop_vector(machine), row(world.held, 2 * level), world.width)
    if zipped:
        copy(pop_vector(machine), row(world.held, 2 * level + 1), world.width)
    frame = machine.frames[level]
    frame.axis, frame.zipped = -1, zipped
    frame.outer_base, frame.outer_steps = machine.exec.base, machine.steps
    machine.exec.base = machine.exec.depth
    machine.level = level + 1


@inline
def _collect(floats: Record, results: Row, axis: int) -> None:
    results[axis] = pop(floats) if kept(floats) else 0.0


@inline
def _feed(floats: Record, frame: Record, first: Row, second: Row, axis: int) -> None:
    push(floats, first[axis])
    if frame.zipped:
        push(floats, second[axis])
    frame.axis = axis


@inline
def is_whole_body(machine: Record, first: int, last: int) -> bool:
    """Whether these points are the newest frame's body, and are all that it has left to run."""
    stack = machine.exec
    if not (machine.level and stack.depth == stack.base + 1):
        return False
    body = entry_at(stack, stack.base - 1)
    return bool(body.kind == SPAN and body.first == first and body.last == last)


@inline
def repeat_body(machine: Record, steps: int) -> bool:
    """After such a body has run straight through, go on to the next component, leaving exec alone.

    That is much quicker than `resume_frame`. False if this was the last component, or if the
    next might run out of steps.
    """
    level, world = machine.level - 1, machine.world
    frame, first = machine.frames[level], row(world.held, 2 * level)
    if frame.axis + 1 == world.dim or machine.body_steps < 2 * steps:
        return False
    machine.body_steps -= steps
    machine.steps = machine.routine.step_limit
    _collect(machine.floats, first, frame.axis)
    _feed(machine.floats, frame, first, row(world.held, 2 * level + 1), frame.axis + 1)
    return True


@inline
def resume_frame(machine: Record) -> None:
    """Collect the result of a body, then start the next component's or close the frame."""
    level, world, stack, floats = machine.level - 1, machine.world, machine.exec, machine.floats
    frame = machine.frames[level]
    # Each result takes the place of the component that it came from.
    first, second = row(world.held, 2 * level), row(world.held, 2 * level + 1)
    stack.depth = stack.base
    axis = frame.axis + 1
    if axis > 0:
        _collect(floats, first, axis - 1)

    body = entry_at(stack, stack.base - 1)
    is_list = body.kind != SPAN or point(machine, body.first).opcode == LIST
    if axis < world.dim and is_list and machine.body_steps > 0:
        _feed(floats, frame, first, second, axis)
        copy_to_top(stack, item_start(stack, stack.base), stack.base)
        machine.steps = machine.routine.step_limit
        return

    # With no body to run, each result is the component that was pushed last.
    if axis < world.dim:
        machine.body_steps -= world.dim - axis
        if frame.zipped:
            for rest in range(axis, world.dim):
                push(floats, first[rest])
                first[rest] = second[rest]
        push(floats, 0.0)  # As if the component were pushed: a full stack forgets an item.
        pop(floats)
    push_vector(machine, first)
    stack.depth = item_start(stack, stack.base)
    stack.base, machine.steps, machine.level = frame.outer_base, frame.outer_steps, level
