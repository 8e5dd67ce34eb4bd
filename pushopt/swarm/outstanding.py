"""Several points outstanding at once.

The loop knows of one point at a time: the one that it is asking about. `set_aside` saves that point
with the draw that made it, so that the loop can go on to propose another. When its value comes in,
`take_up` puts it back, and the optimiser learns from that draw.
"""

import numpy as np

from pushopt.compiled.jit import entry
from pushopt.compiled.lanes import LANES, copy
from pushopt.compiled.memory import item, record_at, row, row_at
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
from pushopt.swarm.moves import next_member
from pushopt.swarm.state import SWARM

# The rows of a saved proposal. The last begins with the member, whether it drew a step, and the
# units of budget that had been used.
POINT, SAVED_DRAW, SAVED_SHAPED_DRAW, SAVED_CENTRE, SAVED_LABEL, ORIGIN = range(ROWS := 6)


@entry
def set_aside(address: int, saved: np.ndarray) -> None:
    """Save the point that is being asked about, and pass the turn on."""
    swarm = record_at(address, SWARM)
    machine = item(swarm.machines, swarm.member, MACHINE)
    history, width = history_of(machine), machine.world.width
    copy(row(machine.world.current_points, swarm.member), row_at(saved[POINT].ctypes.data), width)
    copy(row(history.rows, DRAW), row_at(saved[SAVED_DRAW].ctypes.data), width)
    copy(row(history.rows, SHAPED_DRAW), row_at(saved[SAVED_SHAPED_DRAW].ctypes.data), width)
    copy(row(history.rows, CENTRE), row_at(saved[SAVED_CENTRE].ctypes.data), width)
    copy(row(history.rows, LABEL), row_at(saved[SAVED_LABEL].ctypes.data), LANES)
    saved[ORIGIN, 0], saved[ORIGIN, 1] = swarm.member, history.drawn
    saved[ORIGIN, 2] = swarm.configuration.used
    learn_nothing(machine)
    machine.waiting = True
    swarm.configuration.phase = state.BETWEEN_TURNS
    next_member(swarm)


@entry
def take_up(address: int, saved: np.ndarray) -> None:
    """Ask about a saved point again. One that was being asked about is dropped."""
    swarm = record_at(address, SWARM)
    if swarm.configuration.phase == state.AWAITING_VALUE:
        dropped = item(swarm.machines, swarm.member, MACHINE)
        dropped.waiting = True
        if swarm.configuration.blocks:
            call_blocks(dropped, WITHDRAWAL)
    swarm.answer.late, swarm.answer.turn = True, swarm.member
    swarm.member = int(saved[ORIGIN, 0])
    swarm.configuration.phase = state.AWAITING_VALUE
    machine = item(swarm.machines, swarm.member, MACHINE)
    history, width = history_of(machine), machine.world.width
    point = row(machine.world.current_points, swarm.member)
    copy(row_at(saved[POINT].ctypes.data), point, width)
    copy(row_at(saved[SAVED_DRAW].ctypes.data), row(history.rows, DRAW), width)
    copy(row_at(saved[SAVED_SHAPED_DRAW].ctypes.data), row(history.rows, SHAPED_DRAW), width)
    copy(row_at(saved[SAVED_CENTRE].ctypes.data), row(history.rows, FORMER_CENTRE), width)
    copy(row_at(saved[SAVED_LABEL].ctypes.data), row(history.rows, LABEL), LANES)
    swarm.answer.delay = swarm.configuration.used - int(saved[ORIGIN, 2])
    history.drawn = saved[ORIGIN, 1] != 0.0
    # If its draw was to be mirrored, that was done when it was set aside.
    history.mirrors, history.mirrored = False, True
    machine.waiting = False
    push_vector(machine, point)
