"""The quasi-Newton step, by limited-memory BFGS (Nocedal, 1980).

Each pair of a step and the change of slopes along it shows the curvature in one direction. In the
directions that no pair covers, the curvature is guessed from the shape of the random step.
"""

import math

from pushopt.compiled.jit import outline
from pushopt.compiled.lanes import blocks, broadcast, copy, fused, lane_sum, load
from pushopt.compiled.memory import Record, Row, row
from pushopt.interpreter.blocks import state
from pushopt.interpreter.blocks.linear_algebra import dot, factorise, fill, mix, multiply
from pushopt.interpreter.blocks.proposals import (
    difference,
    displace,
    leader_value,
    mark_free_axes,
)
from pushopt.interpreter.history import history_of
from pushopt.interpreter.instructions.adaptation import shape_draw
from pushopt.interpreter.instructions.registry import instruction
from pushopt.interpreter.machine import SCALES, SCRATCH
from pushopt.interpreter.stacks import new_vector


@outline
def add_pair(machine: Record, shared: Record) -> None:
    """Learn from the slopes that have just been measured, and those before them."""
    descent, rows, dim = shared.descent, shared.rows, machine.world.dim
    base, quotients = row(rows, state.BASE), row(rows, state.QUOTIENTS)
    step, change = row(rows, state.WORK), row(rows, state.PREVIOUS_QUOTIENTS)
    if descent.measured:
        difference(machine, step, base, row(rows, state.PREVIOUS_BASE))
        mix(change, -1.0, quotients, 1.0, dim)
        if dot(step, change, dim) > 0.0:  # Otherwise it would make a step lead uphill.
            copy(step, row(descent.steps, descent.pairs % state.MOST_PAIRS), dim)
            copy(change, row(descent.changes, descent.pairs % state.MOST_PAIRS), dim)
            descent.pairs += 1
    copy(base, row(rows, state.PREVIOUS_BASE), dim)
    copy(quotients, change, dim)
    descent.measured = True


@outline
def apply_covariance(machine: Record, vector: Row) -> None:
    """Multiply a vector by the covariance of a random step of size 1."""
    history, dim = history_of(machine), machine.world.dim
    scales, draw = row(history.rows, SCALES), row(history.rows, SCRATCH)
    multiply(vector, scales, dim)
    if history.shaped:
        fill(draw, 0.0, dim)
        for axis in range(dim):
            draw[axis] = dot(row(history.shape, axis), vector, dim)
        shape_draw(machine, draw, vector)
    multiply(vector, scales, dim)


@outline
def _shaped_square(machine: Record, shared: Record, slot: int) -> float:
    """A pair's squared change of slopes, in the metric of a prior, which may be far from round."""
    change, dim = row(shared.descent.changes, slot), machine.world.dim
    free, shaped = row(shared.rows, state.FREE), row(shared.rows, state.MORE_WORK)
    copy(change, shaped, dim)
    multiply(shaped, free, dim)
    apply_covariance(machine, shaped)
    multiply(shaped, free, dim)
    return dot(shaped, change, dim)


@outline
def _weigh_pairs(machine: Record, shared: Record) -> float:
    """Find each pair's curvature on the free axes. Returns the scale of the first guess, or 0."""
    descent, dim = shared.descent, machine.world.dim
    free, scale = row(shared.rows, state.FREE), 0.0
    for pair in range(max(descent.pairs - state.MOST_PAIRS, 0), descent.pairs):
        slot = pair % state.MOST_PAIRS
        sums = squares = broadcast(0.0)
        for start in blocks(dim):
            change = load(row(descent.changes, slot), start) * load(free, start)
            sums = fused(change, load(row(descent.steps, slot), start), sums)
            squares = fused(change, change, squares)
        curvature = lane_sum(sums)
        descent.inverses[slot] = 1.0 / curvature if curvature > 1e-290 else 0.0
        if descent.inverses[slot] and history_of(machine).prior.length:
            scale = max(scale, curvature / _shaped_square(machine, shared, slot))
        elif descent.inverses[slot]:
            # BFGS soon corrects a guess that is too bold, but is slow to correct a timid one.
            scale = max(scale, curvature / lane_sum(squares))
    return scale


@outline
def _apply_inverse_hessian(machine: Record, shared: Record, vector: Row, scale: float) -> None:
    """The two-loop recursion, on the free axes."""
    descent, dim, free = shared.descent, machine.world.dim, row(shared.rows, state.FREE)
    oldest = max(descent.pairs - state.MOST_PAIRS, 0)
    for pair in range(descent.pairs - 1, oldest - 1, -1):
        slot = pair % state.MOST_PAIRS
        multiply(vector, free, dim)
        descent.weights[slot] = descent.inverses[slot] * dot(row(descent.steps, slot), vector, dim)
        mix(vector, 1.0, row(descent.changes, slot), -descent.weights[slot], dim)
    multiply(vector, free, dim)
    apply_covariance(machine, vector)
    mix(vector, scale, vector, 0.0, dim)
    for pair in range(oldest, descent.pairs):
        slot = pair % state.MOST_PAIRS
        multiply(vector, free, dim)
        back = descent.inverses[slot] * dot(row(descent.changes, slot), vector, dim)
        mix(vector, 1.0, row(descent.steps, slot), descent.weights[slot] - back, dim)
    multiply(vector, free, dim)


@instruction(
    "vector.newton",
    "float ->",
    overall="float:f -> vector?",
    formula="newton(leader, 100 ** f) if has_slopes else None",
)
def newton_point(machine: Record, history: Record, shared: Record, f: float) -> None:
    """The point where the slopes and the curvature seen so far put the minimum. In directions not
    yet explored it goes 100^f times as far as the usual guess would. Before any curvature is known,
    it is a step of the current size straight downhill. It needs the slopes at the leader."""
    descent, dim = shared.descent, machine.world.dim
    if not (descent.usable and descent.value == leader_value(machine)):
        return
    gradient, step = row(shared.rows, state.GRADIENT), row(shared.rows, state.WORK)
    mark_free_axes(machine, shared, gradient)
    scale = _weigh_pairs(machine, shared)
    copy(gradient, step, dim)
    _apply_inverse_hessian(machine, shared, step, 100.0**f * scale if scale else 1.0)
    factor = 1.0 if scale else history.size * math.sqrt(dim / dot(step, gradient, dim))
    if 0.0 < factor * dot(step, gradient, dim) < math.inf:
        displace(machine, new_vector(machine), row(shared.rows, state.BASE), step, -factor)


@instruction(
    "step.newton",
    "float ->",
    formula="'on entry, fit {shape} to the curvature of the latest descent, with a floor of {10"
    " ** (-4 * f)}'",
)
def shape_by_descent(machine: Record, history: Record, shared: Record, f: float) -> None:
    """When the stage begins, shapes the random step by the curvature that the latest descent saw,
    so that it is long where the function is flat. No direction gets less than about 10^(−4f) of
    the mean length. It does nothing above 128-D."""
    dim, matrix = machine.world.dim, shared.square
    if not (shared.stage.beginning and matrix.length):
        return
    fill(row(shared.rows, state.FREE), 1.0, dim)
    scale, mean = _weigh_pairs(machine, shared), 0.0
    if not scale:
        return
    for axis in range(dim):
        fill(row(matrix, axis), 0.0, dim)
        row(matrix, axis)[axis] = 1.0
        _apply_inverse_hessian(machine, shared, row(matrix, axis), scale)
        mean += row(matrix, axis)[axis] / dim
    for axis in range(dim):
        mix(row(matrix, axis), 1.0 / mean, row(matrix, axis), 0.0, dim)
        row(matrix, axis)[axis] += 10.0 ** (-8.0 * f)
    if factorise(matrix, dim):
        history.shaped = True
        fill(row(history.rows, SCALES), 1.0, dim)
        for axis in range(dim):
            copy(row(matrix, axis), row(history.shape, axis), dim)
