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
    clamped,
    copy,
    everywhere,
    from_bits,
    load,
    spread,
    store,
)
from pushopt.compiled.memory import Record, Row, address_of, call_at, item, record_at, row
from pushopt.compiled.random import GOLDEN, below, start_stream, uniform_block
from pushopt.interpreter.history import (
    forget,
    history_of,
    is_refusal,
    rank,
    remember,
    remember_refusal,
)
from pushopt.interpreter.machine import MACHINE, ROUTINE, start_box
from pushopt.interpreter.stacks import kept, peek_vector, push, push_float, push_vector
from pushopt.interpreter.steps import begin_routine, reset, run_steps, steps_taken
from pushopt.swarm import state
from pushopt.swarm.state import INSTANCE, LOWER, OUTCOME, SWARM, UPPER
from pushopt.swarm.watching import BEHAVIOUR, STRIDE, watch_move

EVALUATION_STEPS = 10  # The work that an evaluation counts as.


@entry
def advance(address: int, answered: bool, answer: float) -> int:
    """Carry on with the runs that were ordered. After ASKING, `answer` is the error of `mapped`."""
    swarm = record_at(address, SWARM)
    orders = swarm.orders
    work = 0
    while orders.run < orders.instances.length:
        if work > orders.quota:
            return state.PAUSED
        instance = item(orders.instances, orders.run, INSTANCE)
        if orders.used == 0 and orders.phase == state.BETWEEN_TURNS:
            _begin_run(swarm, instance)
        machine = item(swarm.machines, swarm.member, MACHINE)
        point = row(machine.world.current_points, swarm.member)
        work += EVALUATION_STEPS * machine.world.width

        if orders.phase == state.AWAITING_VALUE:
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
            if orders.trails:
                _add_to_trail(row(swarm.trail, 0), point, machine.world.width)
            inside, unmoved = _map(swarm, instance, machine, point)
            value = row(swarm.best_values, 0)[machine.member]
            if not inside:
                value = math.nan
            elif not instance.objective:
                _clip(swarm, instance, machine.world.width)
                orders.phase = state.AWAITING_VALUE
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
        if orders.used == 0 and not instance.objective:
            work = orders.quota + 1  # The next run may have another function.
    return state.OVER


@inline
def _begin_run(swarm: Record, instance: Record) -> None:
    swarm.member, swarm.iteration, swarm.best_error = 0, -1, math.inf
    swarm.mark = swarm.improvements = swarm.strays = 0
    for axis in range(len(swarm.visits)):
        swarm.visits[axis] = 0
    store(row(swarm.trail, 0), 0, spread(0.0))
    start_stream(swarm.random, instance.seed, 0)
    start_stream(swarm.noise, instance.seed, 1)
    machine = item(swarm.machines, 0, MACHINE)
    swarm.budget = max(swarm.machines.length, int(swarm.orders.budget * instance.allotment))
    history_of(machine).budget = swarm.budget
    lower, upper = start_box(machine)
    copy(row(instance.rows, LOWER), lower, machine.world.width)
    copy(row(instance.rows, UPPER), upper, machine.world.width)
    inputs = row(machine.world.inputs, 0)
    inputs[0], inputs[1] = lower[0], upper[0]


@inline
def _place(swarm: Record, instance: Record, machine: Record, point: Row) -> None:
    """Start a member afresh, at a uniform point of the start box."""
    routines, world = swarm.orders.routines, machine.world
    reset(machine)
    start_stream(machine.random, instance.seed, 2 + machine.member)
    machine.routine = item(routines, machine.member % routines.length, ROUTINE)
    if machine.member or not swarm.orders.keeps_start:
        lower, upper = start_box(machine)
        for start in blocks(world.width):
            low, high = load(lower, start), load(upper, start)
            store(point, start, low + (high - low) * uniform_block(swarm.random))
    world.bounded = instance.bounded
    if not machine.member:
        forget(machine, point)
    copy(point, row(world.best_points, machine.member), world.width)
    row(swarm.best_values, 0)[machine.member] = math.inf
    push_vector(machine, point)


@inline
def _move(swarm: Record, machine: Record, point: Row) -> bool:
    """Let a member's program choose its next point. False if it is not done for lack of fuel."""
    orders, routines = swarm.orders, swarm.orders.routines
    if orders.phase == state.BETWEEN_TURNS:
        if orders.draws:
            machine.routine = item(routines, below(swarm.random, routines.length), ROUTINE)
        push(machine.integers, swarm.iteration)
        push(machine.integers, machine.member)
        push(machine.integers, swarm.leader)
        begin_routine(machine)
    if not run_steps(machine, orders.fuel):
        orders.phase = state.IN_MID_MOVE
        return False
    new = peek_vector(machine, 0) if kept(machine.vectors) else point
    if orders.behaviour.length and orders.used % STRIDE == 0:
        watch_move(item(orders.behaviour, orders.run, BEHAVIOUR), swarm.visits, machine, new)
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
def _add_to_trail(trail: Row, point: Row, width: int) -> None:
    bits = bits_of(load(trail, 0))
    for start in blocks(width):
        bits = _stirred(bits) + bits_of(load(point, start))
    store(trail, 0, from_bits(bits))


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
    orders, history, feedback = swarm.orders, history_of(machine), value
    if orders.ranks or orders.recalls:
        history.used = orders.used + 1
        if orders.recalls and asked and is_refusal(history, value):
            standing = 1.0
            remember_refusal(machine, point, value)
        else:
            standing = rank(history, value)
            if orders.recalls:
                remember(machine, point, value)
        feedback = standing if orders.ranks else value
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
    orders = swarm.orders
    orders.phase = state.BETWEEN_TURNS
    swarm.member += 1
    if orders.patience and not inside:
        swarm.strays += 1
        over = swarm.strays == orders.patience
    else:
        swarm.strays = 0
        orders.used += 1
        if orders.used == row(orders.marks, 0)[swarm.mark]:
            row(orders.curves, orders.run)[swarm.mark] = swarm.best_error
            swarm.mark += 1
        over = orders.used == swarm.budget or swarm.best_error <= instance.target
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
    orders = swarm.orders
    outcome = item(orders.outcomes, orders.run, OUTCOME)
    outcome.error, outcome.used = swarm.best_error, orders.used
    for lane in range(LANES):
        outcome.trail = _stirred(outcome.trail) + bits_of(row(swarm.trail, 0)[lane])
    if orders.behaviour.length:
        behaviour = item(orders.behaviour, orders.run, BEHAVIOUR)
        behaviour.moves = max(0, orders.used - swarm.machines.length)
        behaviour.improvements = swarm.improvements
    orders.used = 0
    orders.run += 1
    if swarm.best_error > instance.target:
        orders.allowance -= swarm.best_error
    if orders.allowance < 0:
        orders.run = orders.instances.length
