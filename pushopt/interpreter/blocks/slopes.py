"""Measuring the slopes at the leader by finite differences.

One probe on each axis gives a slope that is off by the spacing times half the curvature. That
matters only near the end of a descent. So a second probe is made only once a line search has found
the slopes wrong, and the curvature that it shows then corrects the single probes that follow.
"""

import math

from pushopt.compiled.jit import inline, outline
from pushopt.compiled.lanes import copy
from pushopt.compiled.memory import Record, row
from pushopt.compiled.random import uniform
from pushopt.interpreter.blocks import state
from pushopt.interpreter.blocks.curvature import add_pair
from pushopt.interpreter.blocks.linear_algebra import dot, fill
from pushopt.interpreter.blocks.proposals import (
    can_begin,
    is_integer_axis,
    is_usable,
    keep_in_bounds,
    label_of,
    leader,
    leader_value,
    propose,
    suspend,
    width_of,
)
from pushopt.interpreter.blocks.ruggedness import USELESS_SLOPES, note_ruggedness
from pushopt.interpreter.instructions.adaptation import within
from pushopt.interpreter.instructions.registry import instruction
from pushopt.interpreter.machine import bounds

REFINEMENT, MOST_REFINEMENTS = 0.03, 2  # A factor of the spacing, and how often it is applied.


@instruction(
    "slope.measure",
    "float ->",
    formula="'measure the slopes at {leader}, with probes {10 ** (-8 * f)} of the box away'; "
    "wait()",
)
def measure(machine: Record, history: Record, shared: Record, f: float) -> None:
    """Measures the slopes at the leader in D moves, with probes 10^(−8f) of the box away. If a line
    search has failed with them, it makes a second probe on each axis, and if that fails too, it
    twice tries closer probes. It takes no moves after that, or if the slopes are known, or if the
    budget would run out first."""
    if not can_begin(machine, shared):
        return
    descent, dim, value = shared.descent, machine.world.dim, leader_value(machine)
    if descent.visit != shared.stage.visit:
        descent.visit, descent.value, descent.measured = shared.stage.visit, math.nan, False
        descent.pairs, descent.usable = 0, False
        descent.refinements *= value == descent.spent_value
        fill(row(shared.rows, state.BENDS), 0.0, dim)
    if value == descent.value and descent.usable:
        return
    if value == descent.spent_value:
        if descent.refinements == MOST_REFINEMENTS or descent.least_spacing:
            return
        descent.refinements += 1
        descent.value = descent.spent_value = math.nan
        descent.measured = False  # Quotients at different spacings have different errors.

    descent.axes = 0
    for axis in range(dim):
        if not is_integer_axis(machine, axis):
            row(shared.rows, state.PROBED_AXES)[descent.axes] = axis
            descent.axes += 1
    if history.used + descent.axes >= history.budget:  # No move would be left to use the slopes.
        return
    suspend(machine, shared, state.SLOPES)
    descent.second, descent.usable, descent.missing = value == descent.value, False, descent.axes
    if descent.second:  # The first probes have been made here already.
        task = shared.tasks[state.SLOPES]
        task.issued = task.answered = descent.axes
    else:
        spacing = 10.0 ** (-8.0 * f) * math.pow(REFINEMENT, descent.refinements)
        descent.spacing = within(spacing, max(descent.least_spacing, 1e-14), 0.2)
        _move_base(machine, shared)


@inline
def _move_base(machine: Record, shared: Record) -> None:
    copy(leader(machine), row(shared.rows, state.BASE), machine.world.width)
    shared.descent.value = leader_value(machine)
    fill(row(shared.rows, state.QUOTIENTS), 0.0, machine.world.dim)
    fill(row(shared.rows, state.SECOND_QUOTIENTS), math.nan, machine.world.dim)


@outline
def _offset(machine: Record, shared: Record, axis: int, second: bool) -> float:
    """Where a probe lies, in shares of the box. They go either side of the base if they can."""
    (lower, upper), spacing = bounds(machine), shared.descent.spacing
    place, room = row(shared.rows, state.BASE)[axis], spacing * width_of(machine, axis)
    if machine.world.bounded and place + room > upper[axis]:
        return -2.0 * spacing if second else -spacing
    if machine.world.bounded and place - room < lower[axis]:
        return 2.0 * spacing if second else spacing
    return -spacing if second else spacing


@outline
def next_probe(machine: Record, shared: Record) -> bool:
    """Propose a probe, or work out the slopes and return False if no more are needed."""
    descent, number = shared.descent, shared.tasks[state.SLOPES].issued
    if not descent.missing:
        _work_out_slopes(machine, shared)
        return False
    if not number and leader_value(machine) < descent.value:  # A late value has come in.
        _move_base(machine, shared)
    axis = int(row(shared.rows, state.PROBED_AXES)[number % descent.axes])
    offset = _offset(machine, shared, axis, number >= descent.axes)
    if number >= 2 * descent.axes:  # Every probe is out, so look for a better place on an axis.
        offset = uniform(machine.rng) - 0.5
    base = row(shared.rows, state.BASE)
    probe = propose(machine, shared, state.SLOPES, number, base)
    probe[axis] += offset * width_of(machine, axis)
    keep_in_bounds(machine, probe)
    label_of(machine).a = (probe[axis] - base[axis]) / width_of(machine, axis)  # As rounded.
    if number >= 2 * descent.axes:
        label_of(machine).kind = state.START
    return True


@outline
def note_probe(shared: Record, label: Record, value: float) -> None:
    descent = shared.descent
    axis = int(row(shared.rows, state.PROBED_AXES)[label.index % descent.axes])
    is_second = label.index >= descent.axes
    quotient = (value - descent.value) / label.a if is_usable(value) and label.a else math.nan
    row(shared.rows, state.SECOND_QUOTIENTS if is_second else state.QUOTIENTS)[axis] = quotient
    descent.doubted |= quotient == 0.0 and not descent.measured
    descent.missing -= descent.second or not is_second


@inline
def _work_out_slopes(machine: Record, shared: Record) -> None:
    descent, rows = shared.descent, shared.rows
    quotients, bends = row(rows, state.QUOTIENTS), row(rows, state.BENDS)
    for axis in range(machine.world.dim):
        first, second = quotients[axis], row(rows, state.SECOND_QUOTIENTS)[axis]
        offset = _offset(machine, shared, axis, False)
        if math.isnan(first):  # The probe was infeasible.
            quotients[axis], bends[axis] = 0.0 if math.isnan(second) else second, 0.0
        elif not math.isnan(second):
            bends[axis] = (first - second) / (offset - _offset(machine, shared, axis, True))
        row(rows, state.GRADIENT)[axis] = quotients[axis] - bends[axis] * offset
    if descent.axes and not (descent.measured or dot(quotients, quotients, machine.world.dim)):
        note_ruggedness(shared, USELESS_SLOPES)  # No probe changed the value, as on a staircase.
    add_pair(machine, shared)
    descent.usable = True
