"""Finding a spacing at which finite differences rise above the noise.

Values may be rounded, as in 32 bits, or carry the error of a solver. Close probes then measure only
that, and a smooth function seems rugged. So probes are made along one line at growing distances,
until two in a row agree on the slope.
"""

import math

from pushopt.compiled.jit import inline, outline
from pushopt.compiled.lanes import copy
from pushopt.compiled.memory import Record, row
from pushopt.compiled.random import uniform
from pushopt.interpreter.blocks import state
from pushopt.interpreter.blocks.linear_algebra import fill
from pushopt.interpreter.blocks.proposals import (
    can_begin,
    displace,
    is_integer_axis,
    is_usable,
    keep_in_bounds,
    label_of,
    leader,
    leader_value,
    propose,
    suspend,
)
from pushopt.interpreter.blocks.ruggedness import first_ruggedness
from pushopt.interpreter.history import history_of
from pushopt.interpreter.instructions.registry import instruction
from pushopt.interpreter.machine import start_box

GROWTH = 30.0  # Of the distance, from one probe to the next.
WIDEST = 0.05  # As a share of the box.
AGREEMENT = 0.2  # Two slopes agree if they differ by at most this share.
CURVED = 3.0  # A slope that grows by this factor with the distance shows curvature, and not noise.
MARGIN = 20.0  # The spacing that is chosen, as a multiple of the first that was found to be sound.


@instruction(
    "noise.probe",
    formula="'if the slopes have just misled, widen their probes until they agree'; wait()",
)
def probe(machine: Record, shared: Record) -> None:
    """If the slopes have just misled a line search, or their probes tied, tests in two moves or
    more whether noise or rounding is the cause. If so, the slopes are measured with wider probes,
    from now until the next restart, and ruggedness is forgotten."""
    descent, noise = shared.descent, shared.noise
    if not (descent.doubted and can_begin(machine, shared)):
        return
    descent.doubted, noise.value, noise.level = False, leader_value(machine), 0
    origin, direction = row(shared.rows, state.ORIGIN), row(shared.rows, state.DIRECTION)
    copy(leader(machine), origin, machine.world.dim)
    lower, upper = start_box(machine)
    for axis in range(machine.world.dim):
        inwards = math.copysign(1.0, 0.5 * (lower[axis] + upper[axis]) - origin[axis])
        length = (0.5 + uniform(machine.rng)) / math.sqrt(machine.world.dim)
        direction[axis] = 0.0 if is_integer_axis(machine, axis) else inwards * length
    for level in range(state.NOISE_LEVELS):
        noise.slopes[level] = math.nan
    suspend(machine, shared, state.NOISE)


@inline
def _distance(shared: Record, level: int) -> float:
    return shared.descent.spacing * math.pow(GROWTH, level)


@inline
def _is_within_reach(shared: Record, level: int) -> bool:
    return level < state.NOISE_LEVELS and _distance(shared, level) <= WIDEST


@outline
def next_noise_probe(machine: Record, shared: Record) -> bool:
    """Propose a probe, or act on the result and return False."""
    noise, level = shared.noise, shared.tasks[state.NOISE].issued
    while True:
        if not _is_within_reach(shared, noise.level + 1):
            return False  # The function is rugged at every scale.
        near, far = noise.slopes[noise.level], noise.slopes[noise.level + 1]
        if math.isnan(near) or math.isnan(far):
            break
        if near and (abs(far - near) <= AGREEMENT * abs(far) or abs(far) >= CURVED * abs(near)):
            if noise.level and far < math.inf:
                _widen(machine, shared, MARGIN * _distance(shared, noise.level))
            return False
        noise.level += 1
    point = propose(machine, shared, state.NOISE, level, row(shared.rows, state.ORIGIN))
    distance = _distance(shared, level)
    if not _is_within_reach(shared, level):  # Every probe is out, so this move may as well explore.
        label_of(machine).kind, distance = state.START, 2.0 * uniform(machine.rng) - 1.0
    displace(machine, point, point, row(shared.rows, state.DIRECTION), distance)
    keep_in_bounds(machine, point)
    return True


@inline
def note_noise_probe(shared: Record, label: Record, value: float) -> None:
    slope = (value - shared.noise.value) / _distance(shared, label.index)
    shared.noise.slopes[label.index] = slope if is_usable(value) else math.inf


@inline
def _widen(machine: Record, shared: Record, spacing: float) -> None:
    descent, history = shared.descent, history_of(machine)
    descent.least_spacing, descent.measured, descent.usable = spacing, False, False
    descent.value = descent.spent_value = math.nan
    fill(row(shared.rows, state.BENDS), 0.0, machine.world.dim)
    shared.ruggedness = first_ruggedness(machine)
    history.size = max(history.size, spacing)  # A search along a wrong slope leaves it too small.
