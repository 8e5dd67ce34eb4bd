"""The model's step, how far to trust it, and what the random step can learn from it."""

import math

from pushopt.compiled.jit import inline, outline
from pushopt.compiled.lanes import copy
from pushopt.compiled.memory import Record, Row, row
from pushopt.interpreter.blocks import state
from pushopt.interpreter.blocks.linear_algebra import (
    combine,
    dot,
    factorise,
    fill,
    mix,
    multiply,
    solve,
)
from pushopt.interpreter.blocks.proposals import (
    difference,
    displace,
    keep_in_bounds,
    label_of,
    leader,
    mark_free_axes,
    propose,
)
from pushopt.interpreter.history import history_of
from pushopt.interpreter.instructions.adaptation import SMALLEST, give_shape, within
from pushopt.interpreter.instructions.registry import instruction
from pushopt.interpreter.machine import SCALES

BISECTIONS = 7  # Of the logarithm of the damping. They find it to within about 15%.
DAMPING_RANGE = 1e-7
FORGETTING = 0.1  # The weight of the latest step in the trust.


@instruction(
    "vector.model",
    "float ->",
    overall="float:f -> vector?",
    formula="model_minimum(leader, f * size) if has_model else None",
)
def model_minimum(machine: Record, history: Record, shared: Record, f: float) -> None:
    """The lowest point of the model within the bounds, and within f times the length of a random
    step from the leader. It pushes nothing unless `model.fit` has made a fit in this move."""
    model, dim, step = shared.model, machine.world.dim, row(shared.rows, state.MORE_WORK)
    if not model.fitted:
        return
    mark_free_axes(machine, shared, row(shared.rows, state.MODEL_GRADIENT))
    if not _step_within(machine, shared, step, f * history.size):
        model.rest = dim
        return
    target = row(shared.rows, state.YET_MORE_WORK)
    displace(machine, target, leader(machine), step, -1.0)
    keep_in_bounds(machine, target)
    difference(machine, step, target, leader(machine))
    length = _length(machine, shared, step)
    if length > 0.0:
        propose(machine, shared, state.MODEL, 0, target)
        label_of(machine).a = length


@outline
def _length(machine: Record, shared: Record, step: Row) -> float:
    """The size of random step that is typically as long as `step`."""
    dual, dim = row(shared.rows, state.WORK), machine.world.dim
    combine(dual, step, shared.model.metric, dim, dim, 0)
    return math.sqrt(dot(step, dual, dim) / dim)


@outline
def _damped_step(machine: Record, shared: Record, step: Row, damping: float) -> float:
    """step ← (hessian + damping × metric)⁻¹ gradient on the free axes. Returns its length."""
    model, dim, free = shared.model, machine.world.dim, row(shared.rows, state.FREE)
    for axis in range(dim):
        line = row(shared.square, axis)
        copy(row(model.hessian, axis), line, dim)
        mix(line, free[axis], row(model.metric, axis), damping * free[axis], dim)
        multiply(line, free, dim)
        line[axis] += 1.0 - free[axis]
    if not factorise(shared.square, dim):
        return math.inf
    copy(row(shared.rows, state.MODEL_GRADIENT), step, dim)
    multiply(step, free, dim)
    solve(shared.square, step, dim)
    return _length(machine, shared, step)


@inline
def _step_within(machine: Record, shared: Record, step: Row, radius: float) -> bool:
    """Find the least damping that keeps the step within the radius (Levenberg, 1944)."""
    if _damped_step(machine, shared, step, 0.0) <= radius:
        return True
    model, dim = shared.model, machine.world.dim
    gradient = row(shared.rows, state.MODEL_GRADIENT)
    high = 0.0
    for axis in range(dim):
        scale = row(model.metric, axis)[axis]
        high += (
            abs(row(model.hessian, axis)[axis]) + abs(gradient[axis]) * math.sqrt(scale) / radius
        ) / scale
    low = DAMPING_RANGE * high
    for _ in range(BISECTIONS):
        if _damped_step(machine, shared, step, high) <= radius:
            break
        low, high = high, 30.0 * high
    for _ in range(BISECTIONS):
        middle = math.sqrt(low) * math.sqrt(high)
        if _damped_step(machine, shared, step, middle) <= radius:
            high = middle
        else:
            low = middle
    return _damped_step(machine, shared, step, high) <= radius


@outline
def note_model_step(shared: Record, label: Record, leads: bool) -> None:
    model = shared.model
    model.answered, model.length = True, label.a
    model.failures = 0 if leads else model.failures + 1
    model.rest = 0 if leads else 1
    shared.trust += FORGETTING * (leads - shared.trust)


@instruction(
    "model.rest",
    "float ->",
    formula="'if the model has just failed, rest it for {1 + f * (failures - 1)} moves'",
)
def rest(shared: Record, f: float) -> None:
    """If the latest point was the model's, and the k-th in a row that gave no new leader, rests
    the model for 1 + f × (k − 1) moves. Without this, it rests for one."""
    model = shared.model
    if model.answered and model.failures:
        model.rest = 1 + int(within(f * (model.failures - 1), 0.0, 1e9))


@instruction("float.bytrust", "float float -> float", formula="a * f ** trust")
def by_trust(shared: Record, a: float, f: float) -> float:
    """a × f^trust."""
    return a * math.pow(f, shared.trust)


@instruction(
    "step.follow",
    "float ->",
    formula="size = size * (model_step / size) ** (f / 4) if model_succeeded else size",
)
def follow_model(history: Record, shared: Record, f: float) -> None:
    """If the latest point was the model's and is the new leader, brings the size towards the length
    of that step: size ← size × (length / size)^(f / 4), by a factor of 10 at most."""
    model = shared.model
    if model.answered and not model.failures:
        factor = within(math.pow(model.length / history.size, 0.25 * f), 0.1, 10.0)
        history.size = within(history.size * factor, SMALLEST, history.largest_size)


@instruction(
    "step.curvature",
    "float ->",
    formula="shape = flattened(shape, 0.1 * f) if model_succeeded else shape",
)
def shape_by_model(machine: Record, shared: Record, f: float) -> None:
    """If the latest point was the model's and is the new leader, lengthens the random step where
    the model is flat and shortens it where it is steep: shape ← (I − 0.1f × H) × shape. H is the
    model's curvature as the step meets it, scaled to a norm of 1 and then less its mean."""
    history, model, dim = history_of(machine), shared.model, machine.world.dim
    if not (model.answered and model.curved) or model.failures:
        return
    give_shape(machine)
    scales, curved = row(history.rows, SCALES), row(shared.rows, state.WORK)
    step, seen, squares, mean = row(shared.rows, state.MORE_WORK), shared.square, 0.0, 0.0
    for axis in range(dim):
        copy(row(history.shape, axis), row(shared.other_square, axis), dim)
        copy(row(history.shape, axis), step, dim)
        multiply(step, scales, dim)
        combine(curved, step, model.hessian, dim, dim, 0)
        multiply(curved, scales, dim)
        fill(row(seen, axis), 0.0, dim)
        for other in range(dim):
            row(seen, axis)[other] = dot(curved, row(history.shape, other), dim)
        squares += dot(row(seen, axis), row(seen, axis), dim)
        mean += row(seen, axis)[axis] / dim
    if 0.0 < squares < math.inf:
        rate = within(0.1 * f, 0.0, 0.5) / math.sqrt(squares)
        for axis in range(dim):
            combine(step, row(seen, axis), shared.other_square, dim, dim, 0)
            mix(row(history.shape, axis), 1.0 + rate * mean, step, -rate, dim)
