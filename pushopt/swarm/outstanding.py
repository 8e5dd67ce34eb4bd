"""Several points outstanding at once.

The loop knows of one point at a time: the one that it is asking about. `set_aside` saves that point
with the draw that made it, so that the loop can go on to propose another. When its value comes in,
`take_up` puts it back, and the optimiser learns from that draw. A caller may do both.
For an instance with batches, the loop does them itself, in `joins_batch`.
"""

import numpy as np

from pushopt.compiled.jit import entry, inline, outline
from pushopt.compiled.lanes import LANES, copy
from pushopt.compiled.memory import Record, Row, address_of, item, record_at, row, row_at
from pushopt.interpreter.history import history_of, learn_nothing
from pushopt.interpreter.machine import (
    CENTRE,
    DRAW,
    FORMER_CENTRE,
    LABEL,
    MACHINE,
    SHAPED_DRAW,
    WITHDRAWAL,
    call_blocks,
)
from pushopt.interpreter.stacks import push_vector
from pushopt.swarm import state
from pushopt.swarm.state import SWARM
from pushopt.swarm.turns import next_member

# The rows of a saved proposal. The last begins with the member, whether it drew a step, the
# units of budget that had been used, and the program that proposed it.
POINT, SAVED_DRAW, SAVED_SHAPED_DRAW, SAVED_CENTRE, SAVED_LABEL, ORIGIN = range(ROWS := 6)
PROPOSER = 3  # The place of the program in that row.


@entry
def set_aside(address: int, saved: np.ndarray) -> None:
    _set_aside(record_at(address, SWARM), np.int64(saved.ctypes.data).item())


@entry
def take_up(address: int, saved: np.ndarray) -> None:
    _take_up(record_at(address, SWARM), np.int64(saved.ctypes.data).item())


@outline
def joins_batch(swarm: Record, instance: Record, inside: bool) -> bool:
    """Deal with a new point of a run with batches. False if it is to be fed back at once instead.

    The points are those that `minimize` gets from `algorithms.evolved.SwarmProposer`, which
    explains what becomes of a point that is proposed while a batch's values are coming in.
    """
    configuration, batch = swarm.configuration, swarm.batch
    left = swarm.budget - configuration.used
    size = min(instance.batch, left)
    # A point out of bounds uses a unit too, but never one that a saved point is waiting for.
    if not inside and left > (batch.due or batch.saved):
        return False
    configuration.phase = state.AWAITING_VALUE
    if not batch.due and batch.saved < size:
        _enqueue(swarm)
        if batch.saved < size:
            return True
    batch.due = batch.due or size
    has_room = batch.saved - batch.due < swarm.machines.length
    unasked = inside and configuration.phase == state.AWAITING_VALUE
    if unasked and (swarm.iteration < 0 or (has_room and not configuration.recalls)):
        _enqueue(swarm)
    _take_up(swarm, address_of(row(configuration.queue, batch.first)))
    batch.first = (batch.first + 1) % configuration.queue.length
    batch.saved -= 1
    batch.due -= 1
    configuration.phase = state.TAKEN_UP
    return True


@inline
def _enqueue(swarm: Record) -> None:
    queue, batch = swarm.configuration.queue, swarm.batch
    _set_aside(swarm, address_of(row(queue, (batch.first + batch.saved) % queue.length)))
    batch.saved += 1


@inline
def _row(swarm: Record, saved: int, number: int) -> Row:
    """One row of the proposal that is saved at an address. Its rows are as wide as `mapped`."""
    return row_at(saved + number * swarm.mapped.stride)


@outline
def _set_aside(swarm: Record, saved: int) -> None:
    """Save the point that is being asked about, and pass the turn on."""
    machine = item(swarm.machines, swarm.member, MACHINE)
    history, width = history_of(machine), machine.world.width
    copy(row(machine.world.current_points, swarm.member), _row(swarm, saved, POINT), width)
    copy(row(history.rows, DRAW), _row(swarm, saved, SAVED_DRAW), width)
    copy(row(history.rows, SHAPED_DRAW), _row(swarm, saved, SAVED_SHAPED_DRAW), width)
    copy(row(history.rows, CENTRE), _row(swarm, saved, SAVED_CENTRE), width)
    copy(row(history.rows, LABEL), _row(swarm, saved, SAVED_LABEL), LANES)
    origin = _row(swarm, saved, ORIGIN)
    origin[0], origin[1] = swarm.member, history.drawn
    origin[2], origin[PROPOSER] = swarm.configuration.used, swarm.proposer
    learn_nothing(machine)
    machine.waiting = True
    swarm.configuration.phase = state.BETWEEN_TURNS
    next_member(swarm)


@outline
def _take_up(swarm: Record, saved: int) -> None:
    """Ask about a saved point again. One that was being asked about is dropped."""
    if swarm.configuration.phase == state.AWAITING_VALUE:
        dropped = item(swarm.machines, swarm.member, MACHINE)
        dropped.waiting = True
        if swarm.configuration.blocks:
            call_blocks(dropped, WITHDRAWAL)
    swarm.answer.late, swarm.answer.turn = True, swarm.member
    origin = _row(swarm, saved, ORIGIN)
    swarm.member, swarm.proposer = int(origin[0]), int(origin[PROPOSER])
    swarm.configuration.phase = state.AWAITING_VALUE
    machine = item(swarm.machines, swarm.member, MACHINE)
    history, width = history_of(machine), machine.world.width
    point = row(machine.world.current_points, swarm.member)
    copy(_row(swarm, saved, POINT), point, width)
    copy(_row(swarm, saved, SAVED_DRAW), row(history.rows, DRAW), width)
    copy(_row(swarm, saved, SAVED_SHAPED_DRAW), row(history.rows, SHAPED_DRAW), width)
    copy(_row(swarm, saved, SAVED_CENTRE), row(history.rows, FORMER_CENTRE), width)
    copy(_row(swarm, saved, SAVED_LABEL), row(history.rows, LABEL), LANES)
    swarm.answer.delay = swarm.configuration.used - int(origin[2])
    history.drawn = origin[1] != 0.0
    # If its draw was to be mirrored, that was done when it was set aside.
    history.mirrors, history.mirrored = False, True
    machine.waiting = False
    push_vector(machine, point)
