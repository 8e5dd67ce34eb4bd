"""The swarm loop of Lones (2021).

All its state is in the SWARM record, so `advance` can return at any stage and be called again: to
let Python notice Ctrl-C, to ask for a value, or to be looked at. No result depends on the pauses.
"""

import math

from pushopt.compiled.jit import entry, inline, outline
from pushopt.compiled.lanes import blocks, broadcast, clamped, copy, everywhere, load, store
from pushopt.compiled.memory import Record, Row, address_of, call_at, item, record_at, row
from pushopt.compiled.random import below, start_stream, uniform_block
from pushopt.interpreter.history import forget, history_of
from pushopt.interpreter.machine import (
    BEGIN_MOVE,
    BEGIN_RUN,
    END_OF_CODE,
    LEAST_STEP,
    MACHINE,
    PRIOR_START,
    ROUTINE,
    SCALES,
    bounds,
    call_blocks,
    call_step_loop,
    start_box,
)
from pushopt.interpreter.stacks import kept, peek_vector, push, push_vector
from pushopt.interpreter.steps import begin_routine, reset, steps_taken
from pushopt.swarm import state
from pushopt.swarm.behaviour import BEHAVIOUR, STRIDE, measure_move
from pushopt.swarm.feedback import feed_back, feed_back_nothing, penalised
from pushopt.swarm.outstanding import joins_batch
from pushopt.swarm.pooling import assign, assign_first, uses_blocks
from pushopt.swarm.schedule import begin_schedule, note_result
from pushopt.swarm.state import IMPROVEMENT, INSTANCE, SWARM
from pushopt.swarm.turns import add_to_hash, end_turn

EVALUATION_STEPS = 10  # The work that an evaluation counts as.


@entry
def advance(address: int, answered: bool, answer: float) -> int:
    """Carry on with the configured runs. After ASKING, `answer` is the error of `mapped`."""
    swarm = record_at(address, SWARM)
    configuration = swarm.configuration
    work = 0
    while configuration.run < configuration.instances.length:
        if work > configuration.quota:
            return state.PAUSED
        instance = item(configuration.instances, configuration.run, INSTANCE)
        if not configuration.running:
            _begin_run(swarm, instance)
        machine = item(swarm.machines, swarm.member, MACHINE)
        point, world = row(machine.world.current_points, swarm.member), machine.world
        work += EVALUATION_STEPS * world.width
        if configuration.phase == state.AWAITING_VALUE:
            if not answered:
                return state.ASKING
            answered, inside = False, True
            value = _seen(swarm, instance, penalised(answer, swarm.answer.violation))
        else:
            is_new = configuration.phase != state.TAKEN_UP
            if is_new:
                if swarm.iteration < 0:
                    _place(swarm, instance, machine, point)
                elif _move(swarm, machine, point):
                    work += steps_taken(machine) * world.width
                else:
                    return state.PAUSED
                if configuration.hashes:
                    add_to_hash(row(swarm.trajectory_hash, 0), point, world.width)
            inside, unmoved = _map(swarm, instance, machine, point)
            if instance.batch > 1 and is_new and joins_batch(swarm, instance, inside):
                continue
            value = row(swarm.best_values, 0)[machine.member]
            if not inside:
                value = math.nan
            elif not instance.objective:
                _clip(swarm, instance, world.width)
                configuration.phase = state.AWAITING_VALUE
                return state.ASKING
            elif not (unmoved and instance.repeatable and value < math.inf):
                given = instance.data, swarm.mapped.address, world.dim, address_of(swarm.noise)
                value = _seen(swarm, instance, call_at(instance.objective, given))
        feed_back(swarm, machine, point, value, inside and not instance.objective)
        if configuration.adapts:
            note_result(swarm, machine, value)
        end_turn(swarm, instance, inside)
        # The next run may have another of the user's functions, so the caller must hear of it.
        new_function = not (configuration.running or instance.objective)
        if new_function or 0 < configuration.noted == configuration.improvements.length:
            work = configuration.quota + 1
    return state.OVER


@outline
def _begin_run(swarm: Record, instance: Record) -> None:
    swarm.configuration.running = True
    swarm.member, swarm.iteration, swarm.best_error = 0, -1, math.inf
    swarm.successes = swarm.out_of_bounds = 0
    swarm.batch.first = swarm.batch.saved = swarm.batch.due = 0
    swarm.answer.late = False
    for axis in range(len(swarm.visits)):
        swarm.visits[axis] = 0
    store(row(swarm.trajectory_hash, 0), 0, broadcast(0.0))
    start_stream(swarm.rng, instance.seed, 0)
    start_stream(swarm.noise, instance.seed, 1)
    machine = item(swarm.machines, 0, MACHINE)
    budget = int(swarm.configuration.budget * instance.budget_factor)
    history_of(machine).budget = swarm.budget = max(swarm.machines.length, budget)
    history_of(machine).prior = swarm.configuration.prior
    (lower, upper), (lowest, highest) = start_box(machine), bounds(machine)
    copy(row(instance.rows, state.LOWER), lower, machine.world.width)
    copy(row(instance.rows, state.UPPER), upper, machine.world.width)
    copy(lower, lowest, machine.world.width)
    copy(upper, highest, machine.world.width)
    inputs = row(machine.world.inputs, 0)
    inputs[0], inputs[1] = lower[0], upper[0]
    if swarm.configuration.adapts:
        begin_schedule(swarm)


@outline
def _place(swarm: Record, instance: Record, machine: Record, point: Row) -> None:
    """Start a member afresh: the first at x0 or a prior's start if any, the others at random."""
    world, prior = machine.world, swarm.configuration.prior
    reset(machine)
    start_stream(machine.rng, instance.seed, 2 + machine.member)
    assign_first(swarm, machine)
    machine.waiting = machine.suspended = False
    world.bounded = instance.bounded
    if instance.has_start and not machine.member:
        copy(row(instance.rows, state.START), point, world.width)
    elif prior.length and not machine.member:
        lower, upper = start_box(machine)
        for start in blocks(world.width):
            low, high = load(lower, start), load(upper, start)
            share = load(row(prior, PRIOR_START), start)
            store(point, start, clamped(low + (high - low) * share, low, high))
    else:
        lower, upper = start_box(machine)
        for start in blocks(world.width):
            low, high = load(lower, start), load(upper, start)
            store(point, start, low + (high - low) * uniform_block(swarm.rng))
    if not machine.member:
        _begin_history(instance, machine, point)
        if swarm.configuration.blocks:
            call_blocks(machine, BEGIN_RUN)
    copy(point, row(world.best_points, machine.member), world.width)
    row(swarm.best_values, 0)[machine.member] = math.inf
    push_vector(machine, point)


@inline
def _begin_history(instance: Record, machine: Record, point: Row) -> None:
    """Give the history its first centre and step."""
    history, dim, (lower, upper) = history_of(machine), machine.world.dim, start_box(machine)
    forget(machine, point)
    history.largest_size, history.discrete = 1.0, instance.has_least_step
    history.used, history.began, history.share = 0, 0, 1.0
    history.guessed = instance.has_start or history.prior.length > 0
    copy(row(instance.rows, state.LEAST), row(history.rows, LEAST_STEP), machine.world.width)
    if instance.has_first_step:
        step, scales = row(instance.rows, state.FIRST_STEP), row(history.rows, SCALES)
        history.size = 0.0
        for axis in range(dim):
            scales[axis] = step[axis] / (upper[axis] - lower[axis])
            history.size = max(history.size, scales[axis])
        for axis in range(dim):
            scales[axis] /= history.size
    elif instance.has_start:
        history.misses = 0  # How good the guess is must be found out.


@inline
def _move(swarm: Record, machine: Record, point: Row) -> bool:
    """Let a member's program choose its next point. False if it is not done for lack of fuel."""
    configuration, routines = swarm.configuration, swarm.configuration.routines
    if configuration.phase == state.BETWEEN_TURNS:
        if machine.waiting:
            feed_back_nothing(swarm, machine)
        if configuration.mixed:
            assign(swarm, machine)
        elif configuration.draws:
            machine.routine = item(routines, below(swarm.rng, routines.length), ROUTINE)
        push(machine.integers, swarm.iteration)
        push(machine.integers, machine.member)
        push(machine.integers, swarm.leader)
        if uses_blocks(swarm):
            call_blocks(machine, BEGIN_MOVE)
        else:
            begin_routine(machine)
    while True:
        if not call_step_loop(machine, configuration.fuel):
            configuration.phase = state.IN_MID_MOVE
            return False
        # A stage that has proposed no point is followed by another, in the same move.
        if not (uses_blocks(swarm) and call_blocks(machine, END_OF_CODE)):
            break
    new = peek_vector(machine, 0) if kept(machine.vectors) else point
    if configuration.behaviour.length and configuration.used % STRIDE == 0:
        behaviour = item(configuration.behaviour, configuration.run, BEHAVIOUR)
        measure_move(behaviour, swarm.visits, machine, new)
    copy(new, point, machine.world.width)
    return True


@inline
def _map(swarm: Record, instance: Record, machine: Record, point: Row) -> tuple[bool, bool]:
    """Fill in `mapped`. Returns whether the point is in bounds, and is the member's best."""
    rows, best = instance.rows, row(machine.world.best_points, machine.member)
    inside = unmoved = True
    for start in blocks(machine.world.width):
        x = load(point, start)
        low, high = load(row(rows, state.LOWEST), start), load(row(rows, state.HIGHEST), start)
        inside &= everywhere((low <= x) & (x <= high))
        unmoved &= everywhere(x == load(best, start))
        scale, offset = load(row(rows, state.SCALE), start), load(row(rows, state.OFFSET), start)
        store(row(swarm.mapped, 0), start, x * scale + offset)
    return inside or not instance.bounded, unmoved


@inline
def _clip(swarm: Record, instance: Record, width: int) -> None:
    """Rounding must never take a user's function outside its bounds."""
    mapped = row(swarm.mapped, 0)
    floor, ceiling = row(instance.rows, state.FLOOR), row(instance.rows, state.CEILING)
    for start in blocks(width):
        x, low, high = load(mapped, start), load(floor, start), load(ceiling, start)
        store(mapped, start, clamped(x, low, high))


@inline
def _seen(swarm: Record, instance: Record, error: float) -> float:
    """Note an error, and return the value that the optimiser sees."""
    if error < swarm.best_error:
        swarm.best_error = error
        if instance.has_limits:
            _widen(instance, item(swarm.machines, swarm.member, MACHINE))
        configuration = swarm.configuration
        if configuration.improvements.length:
            noted = item(configuration.improvements, configuration.noted, IMPROVEMENT)
            noted.run, noted.used, noted.error = configuration.run, configuration.used + 1, error
            configuration.noted += 1
    return instance.gain * error + instance.bias


@outline
def _widen(instance: Record, machine: Record) -> None:
    """Let programs range twice as far from the start box's middle as their new best point is.

    They are not simply given bounds that are wider than the start box. Programs that were trained
    in a box rely on `vector.clip`, and without it their steps can grow without end.
    """
    history, point = history_of(machine), row(machine.world.current_points, machine.member)
    (lower, upper), (lowest, highest) = start_box(machine), bounds(machine)
    floor, ceiling = row(instance.rows, state.LOWEST), row(instance.rows, state.HIGHEST)
    for axis in range(machine.world.dim):
        middle, width = 0.5 * (lower[axis] + upper[axis]), upper[axis] - lower[axis]
        reach = 2.0 * abs(point[axis] - middle) + 0.5 * width
        lowest[axis] = max(min(lowest[axis], middle - reach), floor[axis])
        highest[axis] = min(max(highest[axis], middle + reach), ceiling[axis])
        history.largest_size = max(history.largest_size, (highest[axis] - lowest[axis]) / width)
