"""The swarm loop of Lones (2021).

All its state is in the SWARM record, so `advance` can return at any stage and be called again: to
let Python notice Ctrl-C, to ask for a value, or to be looked at. No result depends on the pauses.
"""

import math

import numpy as np

from pushopt import limits
from pushopt.compiled.jit import entry, inline
from pushopt.compiled.lanes import (
    LANES,
    Lanes,
    bits_of,
    blocks,
    broadcast,
    clamped,
    copy,
    everywhere,
    from_bits,
    load,
    store,
)
from pushopt.compiled.memory import Record, Row, address_of, call_at, item, record_at, row
from pushopt.compiled.random import GOLDEN, below, start_stream, uniform_block
from pushopt.interpreter.history import (
    forget,
    history_of,
    is_infeasible,
    rank,
    remember,
    remember_infeasible,
)
from pushopt.interpreter.machine import MACHINE, ROUTINE, start_box
from pushopt.interpreter.stacks import kept, peek_vector, push, push_float, push_vector
from pushopt.interpreter.steps import begin_routine, reset, run_steps, steps_taken
from pushopt.swarm import state
from pushopt.swarm.behaviour import BEHAVIOUR, STRIDE, watch_move
from pushopt.swarm.state import INSTANCE, LOWER, OUTCOME, SWARM, UPPER

EVALUATION_STEPS = 10  # The work that an evaluation counts as.


@entry
def advance(address: int, answered: bool, answer: float) -> int:
    """Carry on with the runs that were ordered. After ASKING, `answer` is the error of `mapped`."""
    swarm = record_at(address, SWARM)
    configuration = swarm.configuration
    work = 0
    while configuration.run < configuration.instances.length:
        if work > configuration.quota:
            return state.PAUSED
        instance = item(configuration.instances, configuration.run, INSTANCE)
        if configuration.used == 0 and configuration.phase == state.BETWEEN_TURNS:
            _begin_run(swarm, instance)
        machine = item(swarm.machines, swarm.member, MACHINE)
        point = row(machine.world.current_points, swarm.member)
        work += EVALUATION_STEPS * machine.world.width

        if configuration.phase == state.AWAITING_VALUE:
            if not answered:
                return state.ASKING
            answered, inside, value = False, True, _seen(swarm, instance, answer)
        else:
            if swarm.iteration < 0:
                _place(swarm, instance, machine, point)
            elif _move(swarm, machine, point):
                work += steps_taken(machine) * machine.world.width
            else:
                return state.PAUSED
            if configuration.hashes:
                _add_to_hash(row(swarm.trajectory_hash, 0), point, machine.world.width)
            inside, unmoved = _map(swarm, instance, machine, point)
            value = row(swarm.best_values, 0)[machine.member]
            if not inside:
                value = math.nan
            elif not instance.objective:
                _clip(swarm, instance, machine.world.width)
                configuration.phase = state.AWAITING_VALUE
                return state.ASKING
            elif not (unmoved and instance.repeatable and value < math.inf):
                given = (
                    instance.data,
                    swarm.mapped.address,
                    machine.world.dim,
                    address_of(swarm.noise),
                )
                value = _seen(swarm, instance, call_at(instance.objective, given))

        _feed_back(swarm, machine, point, value, inside and not instance.objective)
        _next_turn(swarm, instance, inside)
        if configuration.used == 0 and not instance.objective:
            work = configuration.quota + 1  # The next run may have another function.
    return state.OVER


@inline
def _begin_run(swarm: Record, instance: Record) -> None:
    swarm.member, swarm.iteration, swarm.best_error = 0, -1, math.inf
    swarm.checkpoint = swarm.improvements = swarm.out_of_bounds = 0
    for axis in range(len(swarm.visits)):
        swarm.visits[axis] = 0
    store(row(swarm.trajectory_hash, 0), 0, broadcast(0.0))
    start_stream(swarm.rng, instance.seed, 0)
    start_stream(swarm.noise, instance.seed, 1)
    machine = item(swarm.machines, 0, MACHINE)
    swarm.budget = max(
        swarm.machines.length, int(swarm.configuration.budget * instance.budget_factor)
    )
    history_of(machine).budget = swarm.budget
    lower, upper = start_box(machine)
    copy(row(instance.rows, LOWER), lower, machine.world.width)
    copy(row(instance.rows, UPPER), upper, machine.world.width)
    inputs = row(machine.world.inputs, 0)
    inputs[0], inputs[1] = lower[0], upper[0]


@inline
def _place(swarm: Record, instance: Record, machine: Record, point: Row) -> None:
    """Start a member afresh, at a uniform point of the start box."""
    routines, world = swarm.configuration.routines, machine.world
    reset(machine)
    start_stream(machine.rng, instance.seed, 2 + machine.member)
    machine.routine = item(routines, machine.member % routines.length, ROUTINE)
    if machine.member or not swarm.configuration.keeps_start:
        lower, upper = start_box(machine)
        for start in blocks(world.width):
            low, high = load(lower, start), load(upper, start)
            store(point, start, low + (high - low) * uniform_block(swarm.rng))
    world.bounded = instance.bounded
    if not machine.member:
        forget(machine, point)
    copy(point, row(world.best_points, machine.member), world.width)
    row(swarm.best_values, 0)[machine.member] = math.inf
    push_vector(machine, point)


@inline
def _move(swarm: Record, machine: Record, point: Row) -> bool:
    """Let a member's program choose its next point. False if it is not done for lack of fuel."""
    configuration, routines = swarm.configuration, swarm.configuration.routines
    if configuration.phase == state.BETWEEN_TURNS:
        if configuration.draws:
            machine.routine = item(routines, below(swarm.rng, routines.length), ROUTINE)
        push(machine.integers, swarm.iteration)
        push(machine.integers, machine.member)
        push(machine.integers, swarm.leader)
        begin_routine(machine)
    if not run_steps(machine, configuration.fuel):
        configuration.phase = state.IN_MID_MOVE
        return False
    new = peek_vector(machine, 0) if kept(machine.vectors) else point
    if configuration.behaviour.length and configuration.used % STRIDE == 0:
        watch_move(
            item(configuration.behaviour, configuration.run, BEHAVIOUR), swarm.visits, machine, new
        )
    copy(new, point, machine.world.width)
    return True


@inline
def _map(swarm: Record, instance: Record, machine: Record, point: Row) -> tuple[bool, bool]:
    """Fill in `mapped`. Returns whether the point is in bounds, and is the member's best."""
    rows, best = instance.rows, row(machine.world.best_points, machine.member)
    inside = unmoved = True
    for start in blocks(machine.world.width):
        x = load(point, start)
        low, high = load(row(rows, LOWER), start), load(row(rows, UPPER), start)
        inside &= everywhere((low <= x) & (x <= high))
        unmoved &= everywhere(x == load(best, start))
        scale, offset = load(row(rows, state.SCALE), start), load(row(rows, state.OFFSET), start)
        store(row(swarm.mapped, 0), start, x * scale + offset)
    return inside or not instance.bounded, unmoved


@inline
def _add_to_hash(trajectory_hash: Row, point: Row, width: int) -> None:
    bits = bits_of(load(trajectory_hash, 0))
    for start in blocks(width):
        bits = _stirred(bits) + bits_of(load(point, start))
    store(trajectory_hash, 0, from_bits(bits))


@inline
def _stirred(bits: Lanes) -> Lanes:
    """In a plain sum, order would not count and changes of sign would cancel."""
    return (bits ^ (bits >> np.uint64(32))) * GOLDEN


@inline
def _clip(swarm: Record, instance: Record, width: int) -> None:
    """Rounding must never take a user's function outside its bounds."""
    mapped = row(swarm.mapped, 0)
    floor = row(instance.rows, state.FLOOR)
    ceiling = row(instance.rows, state.CEILING)
    for start in blocks(width):
        x, low, high = load(mapped, start), load(floor, start), load(ceiling, start)
        store(mapped, start, clamped(x, low, high))


@inline
def _seen(swarm: Record, instance: Record, error: float) -> float:
    """Note an error, and return the value that the optimiser sees."""
    if error < swarm.best_error:
        swarm.best_error = error
    return instance.gain * error + instance.bias


@inline
def _feed_back(swarm: Record, machine: Record, point: Row, value: float, asked: bool) -> None:
    """`asked` is whether the value is a user's. NaN stands for a point out of bounds too."""
    best_values, best = row(swarm.best_values, 0), row(machine.world.best_points, machine.member)
    swarm.value = value
    improved = value <= best_values[machine.member]  # Never for NaN.
    configuration, history, feedback = swarm.configuration, history_of(machine), value
    if configuration.ranks or configuration.recalls:
        history.used = configuration.used + 1
        if configuration.recalls and asked and is_infeasible(history, value):
            standing = 1.0
            remember_infeasible(machine, point, value)
        else:
            standing = rank(history, value)
            if configuration.recalls:
                remember(machine, point, value)
        feedback = standing if configuration.ranks else value
    push_float(machine, limits.FLOAT if math.isnan(value) else feedback)
    push(machine.booleans, improved)
    if improved:
        swarm.improvements += value < best_values[machine.member] < math.inf
        best_values[machine.member] = value
        copy(point, best, machine.world.width)
    else:
        push_vector(machine, best)


@inline
def _next_turn(swarm: Record, instance: Record, inside: bool) -> None:
    configuration = swarm.configuration
    configuration.phase = state.BETWEEN_TURNS
    swarm.member += 1
    if configuration.patience and not inside:
        swarm.out_of_bounds += 1
        over = swarm.out_of_bounds == configuration.patience
    else:
        swarm.out_of_bounds = 0
        configuration.used += 1
        if configuration.used == row(configuration.checkpoints, 0)[swarm.checkpoint]:
            row(configuration.curves, configuration.run)[swarm.checkpoint] = swarm.best_error
            swarm.checkpoint += 1
        over = configuration.used == swarm.budget or swarm.best_error <= instance.target
    if over:
        _end_run(swarm, instance)
    elif swarm.member == swarm.machines.length:
        best_values, leader = row(swarm.best_values, 0), 0
        for member in range(1, swarm.machines.length):
            if best_values[member] < best_values[leader]:
                leader = member
        swarm.member, swarm.leader = 0, leader
        swarm.iteration += 1


@inline
def _end_run(swarm: Record, instance: Record) -> None:
    configuration = swarm.configuration
    outcome = item(configuration.outcomes, configuration.run, OUTCOME)
    outcome.error, outcome.used = swarm.best_error, configuration.used
    for lane in range(LANES):
        outcome.trajectory_hash = _stirred(outcome.trajectory_hash) + bits_of(
            row(swarm.trajectory_hash, 0)[lane]
        )
    if configuration.behaviour.length:
        behaviour = item(configuration.behaviour, configuration.run, BEHAVIOUR)
        behaviour.moves = max(0, configuration.used - swarm.machines.length)
        behaviour.improvements = swarm.improvements
    configuration.used = 0
    configuration.run += 1
    if swarm.best_error > instance.target:
        configuration.cutoff -= swarm.best_error
    if configuration.cutoff < 0:
        configuration.run = configuration.instances.length
