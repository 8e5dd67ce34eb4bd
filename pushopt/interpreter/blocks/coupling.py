"""Coupling: whether changes to different axes add up, as they must for `vector.axis` to work."""

import math

from pushopt.compiled.jit import outline
from pushopt.compiled.lanes import blocks, copy, store
from pushopt.compiled.memory import Record, row
from pushopt.compiled.random import below
from pushopt.interpreter.blocks import state
from pushopt.interpreter.blocks.proposals import (
    can_begin,
    label_of,
    leader,
    leader_value,
    propose,
    suspend,
)
from pushopt.interpreter.instructions.registry import instruction
from pushopt.interpreter.instructions.vectors import random_in_box


@instruction("axis.probe", formula="'measure the coupling, once in a run'; wait()")
def probe(machine: Record, shared: Record) -> None:
    """Measures the coupling, in three moves, unless that has been done in this run."""
    if not (math.isnan(shared.coupling) and can_begin(machine, shared)):
        return
    dim, rows = machine.world.dim, shared.rows
    far, chosen = row(rows, state.DIRECTION), row(rows, state.FREE)
    copy(leader(machine), row(rows, state.ORIGIN), dim)
    for start in blocks(dim):
        store(far, start, random_in_box(machine, start))
    for axis in range(dim):  # A shuffle, which gives half of the axes to each of two changes.
        other = below(machine.rng, axis + 1)
        chosen[axis], chosen[other] = chosen[other], 1 + axis % 2
    shared.corners[0] = leader_value(machine)
    suspend(machine, shared, state.COUPLING)


@outline
def next_corner(machine: Record, shared: Record) -> bool:
    """Propose the leader with either change or both, or work out the coupling and return False."""
    task, rows, values = shared.tasks[state.COUPLING], shared.rows, shared.corners
    if task.answered >= 3:
        first, second, both = values[1] - values[0], values[2] - values[0], values[3] - values[0]
        coupling = abs(both - first - second) / (abs(first) + abs(second))
        shared.coupling = coupling if coupling < 1.0 else 1.0
        return False
    corner = task.issued + 1
    point = propose(machine, shared, state.COUPLING, corner, row(rows, state.ORIGIN))
    for axis in range(machine.world.dim):
        if corner & int(row(rows, state.FREE)[axis]):
            point[axis] = row(rows, state.DIRECTION)[axis]
    if corner > 3:  # All three are out, so this move may as well explore.
        label_of(machine).kind = state.START
        for start in blocks(machine.world.dim):
            store(point, start, random_in_box(machine, start))
    return True
