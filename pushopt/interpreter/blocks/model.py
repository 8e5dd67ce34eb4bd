"""Fitting a quadratic to the latest points.

There are usually too few points to fix one. So the fit is the quadratic whose curvature differs
least from that of the previous fit (Powell, 2004), with distances measured in units of the random
step. It is computed as a kernel regression, which also copes with too many points: each may miss
its value by an amount that grows with its distance from the leader and with its height.
"""

import math

from pushopt.compiled.jit import inline, outline
from pushopt.compiled.lanes import LANES, copy, load, store
from pushopt.compiled.memory import Record, Row, row
from pushopt.interpreter.blocks import state
from pushopt.interpreter.blocks.curvature import apply_covariance
from pushopt.interpreter.blocks.linear_algebra import combine, dot, factorise, fill, mix, solve
from pushopt.interpreter.blocks.proposals import (
    difference,
    is_usable,
    leader,
    leader_value,
    outstanding,
)
from pushopt.interpreter.instructions.adaptation import within
from pushopt.interpreter.instructions.registry import instruction

RISES, EXPECTED, WEIGHTS, SPARE = range(4)  # The model's columns, with an item for each point.
# These variances are relative to that of a change of curvature, at the points' typical distance.
LINEAR_WEIGHT = 2000.0  # Of the constant and the slopes, which are therefore all but free.
MISFIT = 1e-6  # Of a point's value about the model.
ROUNDING = 1e-13  # Keeps the kernel positive definite when points coincide.
MOST_KEPT = 1.3  # The largest factor of the previous curvature.


@outline
def note_point(model: Record, point: Row, value: float, dim: int) -> None:
    if model.points.length and is_usable(value):
        copy(point, row(model.points, model.stored % state.MOST_FITTED), dim)
        model.values[model.stored % state.MOST_FITTED] = value
        model.stored += 1


@instruction(
    "model.fit",
    "float ->",
    formula="'fit a quadratic model to the last {f * (D + 1) * sqrt(D + 2)} points, unless it "
    "is resting'",
)
def fit(machine: Record, shared: Record, f: float) -> None:
    """Fits a quadratic to the last f × (D + 1) × √(D + 2) points, or at most 160. It does nothing
    with fewer than D + 2, above 32-D, or while the model is resting."""
    model, dim = shared.model, machine.world.dim
    count = int(within(f * (dim + 1) * math.sqrt(dim + 2), dim + 2, state.MOST_FITTED))
    count = min(count, model.stored)
    is_due = not (model.rest > 0 or model.fitted or outstanding(shared, state.MODEL))
    if is_due and count >= dim + 2 and is_usable(leader_value(machine)):
        model.fitted = _find_metric(machine, shared) and _fit(machine, shared, count)
        if not model.fitted:
            model.rest, model.curved = dim, False


@outline
def _find_metric(machine: Record, shared: Record) -> bool:
    dim, metric = machine.world.dim, shared.model.metric
    for axis in range(dim):
        fill(row(metric, axis), 0.0, dim)
        row(metric, axis)[axis] = 1.0
        copy(row(metric, axis), row(shared.square, axis), dim)
        apply_covariance(machine, row(shared.square, axis))
    if not factorise(shared.square, dim):
        return False
    for axis in range(dim):
        solve(shared.square, row(metric, axis), dim)
    return True


@inline
def _gather(machine: Record, shared: Record, count: int) -> tuple[float, float]:
    """Lay out the points about the leader. Returns their typical squared distance and rise."""
    model, dim, curved = shared.model, machine.world.dim, row(shared.rows, state.WORK)
    rises, expected = row(model.columns, RISES), row(model.columns, EXPECTED)
    fill(rises, 0.0, count)
    fill(expected, 0.0, count)
    log_squares = log_rises = others = 0.0
    for index in range(count):
        slot = (model.stored - 1 - index) % state.MOST_FITTED
        gap, dual = row(model.gaps, index), row(model.duals, index)
        difference(machine, gap, row(model.points, slot), leader(machine))
        combine(dual, gap, model.metric, dim, dim, 0)
        for axis in range(dim):
            row(model.transposed, axis)[index] = dual[axis]
        rises[index], square = model.values[slot] - leader_value(machine), dot(gap, dual, dim)
        if model.curved:
            combine(curved, gap, model.hessian, dim, dim, 0)
            expected[index] = 0.5 * dot(gap, curved, dim)
        if square > 0.0 and rises[index] > 0.0:
            log_squares += math.log(square)
            log_rises += math.log(rises[index])
            others += 1.0
    return math.exp(log_squares / others), math.exp(log_rises / others)


@outline
def _fit(machine: Record, shared: Record, count: int) -> bool:
    model, dim, columns = shared.model, machine.world.dim, shared.model.columns
    rises, expected = row(columns, RISES), row(columns, EXPECTED)
    square, rise = _gather(machine, shared, count)
    for index in range(count):
        line = row(model.kernel, index)
        combine(line, row(model.gaps, index), model.transposed, dim, count, index)
        distance, height = line[index] / square, rises[index] / rise
        for start in range(index & -LANES, count, LANES):
            product = load(line, start) * (1.0 / square)
            store(line, start, LINEAR_WEIGHT * (1.0 + product) + product * product)
        misfit = MISFIT * (0.1 + distance) ** 3 * (1.0 + height * height)
        line[index] += misfit + ROUNDING * line[index]
    if not factorise(model.kernel, count):
        return False

    # Only as much of the previous curvature is kept as the points bear out.
    weights, spare = row(columns, WEIGHTS), row(columns, SPARE)
    copy(rises, weights, count)
    solve(model.kernel, weights, count)
    copy(expected, spare, count)
    solve(model.kernel, spare, count)
    kept = within(dot(expected, weights, count) / dot(expected, spare, count), 0.0, MOST_KEPT)
    mix(weights, 1.0 / square, spare, -kept / square, count)

    gradient, change = row(shared.rows, state.MODEL_GRADIENT), row(shared.rows, state.WORK)
    combine(gradient, weights, model.duals, count, dim, 0)
    mix(gradient, LINEAR_WEIGHT, gradient, 0.0, dim)
    for axis in range(dim):
        for index in range(count):
            spare[index] = weights[index] * row(model.transposed, axis)[index]
        combine(change, spare, model.duals, count, dim, 0)
        if not model.curved:
            fill(row(model.hessian, axis), 0.0, dim)
        mix(row(model.hessian, axis), kept, change, 2.0 / square, dim)
    model.curved = True
    return dot(gradient, gradient, dim) < math.inf
