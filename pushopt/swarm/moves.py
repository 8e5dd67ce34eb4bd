"""The swarm loop (Lones, 2021, algorithm 1).

All its state is in the SWARM record, so `advance` can return after a bounded amount of work and be
called again: Python gets its turn to notice Ctrl-C, and no result depends on where it paused.
"""

import math

import numpy as np

from pushopt import limits
from pushopt.compiled.jit import entry, inline
from pushopt.compiled.lanes import blocks, copy, everywhere, load, store
from pushopt.compiled.memory import Record, Row, address_of, call_at, item, record_at, row
from pushopt.compiled.random import below, start_stream, uniform_block
from pushopt.interpreter.machine import MACHINE, ROUTINE, start_box
from pushopt.interpreter.stacks import kept, peek_vector, push, push_float, push_vector
from pushopt.interpreter.steps import reset, run_routine
from pushopt.swarm.state import (
    INSTANCE,
    LOWER,
    OFFSET,
    OUTCOME,
    RECENT,
    SCALE,
    SWARM,
    TARGET,
    UPPER,
)
from pushopt.swarm.watching import BEHAVIOUR, STRIDE, watch_move

# Work is counted in steps × dimensions. At worst, the quota takes about a tenth of a second.
QUOTA = 5_000_000
EVALUATION_STEPS = 10


@entry
def advance(address: int) -> bool:
    """Carry on with the runs that were ordered. Returns whether they are over."""
    swarm = record_at(address, SWARM)
    orders = swarm.orders
    work = 0
    while orders.run < orders.instances.length:
        if work > QUOTA:
            return False
        instance = item(orders.instances, orders.run, INSTANCE)
        if orders.used == 0:
            _begin_run(swarm, instance)
        machine = item(swarm.machines, swarm.member, MACHINE)
        point = row(machine.world.current_points, swarm.member)

        if swarm.iteration < 0:
            _place(swarm, instance, machine, point)
            steps = 0
        else:
            steps = _move(swarm, machine, point)
        work += (steps + EVALUATION_STEPS) * machine.world.width

        value = _evaluate(swarm, instance, machine, point)
        _feed_back(swarm, machine, point, value)
        _next_turn(swarm)
    return True


@inline
def _begin_run(swarm: Record, instance: Record) -> None:
    swarm.member, swarm.iteration, swarm.best_error = 0, -1, math.inf
    swarm.told = swarm.mark = swarm.improvements = 0
    for axis in range(len(swarm.visits)):
        swarm.visits[axis] = 0
    start_stream(swarm.random, instance.seed, 0)
    start_stream(swarm.noise, instance.seed, 1)
    machine = item(swarm.machines, 0, MACHINE)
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
    lower, upper = start_box(machine)
    for start in blocks(world.width):
        low, high = load(lower, start), load(upper, start)
        store(point, start, low + (high - low) * uniform_block(swarm.random))
    copy(point, row(world.best_points, machine.member), world.width)
    row(swarm.best_values, 0)[machine.member] = math.inf
    push_vector(machine, point)


@inline
def _move(swarm: Record, machine: Record, point: Row) -> int:
    """Let a member's program choose its next point. Returns the steps that it took."""
    orders, routines = swarm.orders, swarm.orders.routines
    if orders.draws:
        machine.routine = item(routines, below(swarm.random, routines.length), ROUTINE)
    push(machine.integers, swarm.iteration)
    push(machine.integers, machine.member)
    push(machine.integers, swarm.leader)
    steps = run_routine(machine)
    new = peek_vector(machine, 0) if kept(machine.vectors) else point
    if orders.behaviour.length and orders.used % STRIDE == 0:
        watch_move(item(orders.behaviour, orders.run, BEHAVIOUR), swarm.visits, machine, new)
    copy(new, point, machine.world.width)
    return steps


@inline
def _evaluate(swarm: Record, instance: Record, machine: Record, point: Row) -> float:
    """The value of a point, or NaN if it is out of bounds."""
    world, rows, mapped = machine.world, instance.rows, row(swarm.mapped, 0)
    best = row(world.best_points, machine.member)
    inside = unmoved = True
    for start in blocks(world.width):
        x = load(point, start)
        inside &= everywhere(
            (load(row(rows, LOWER), start) <= x) & (x <= load(row(rows, UPPER), start))
        )
        unmoved &= everywhere(x == load(best, start))
        store(mapped, start, x * load(row(rows, SCALE), start) + load(row(rows, OFFSET), start))
    if instance.bounded and not inside:
        return math.nan
    known = row(swarm.best_values, 0)[machine.member]
    if unmoved and instance.repeatable and known < math.inf:
        return known
    arguments = instance.data, address_of(mapped), world.dim, address_of(swarm.noise)
    error = call_at(instance.objective, arguments)
    if error < swarm.best_error:
        swarm.best_error = error
    return instance.gain * error + instance.bias


@inline
def _feed_back(swarm: Record, machine: Record, point: Row, value: float) -> None:
    best_values, best = row(swarm.best_values, 0), row(machine.world.best_points, machine.member)
    improved = value <= best_values[machine.member]  # Never for NaN.
    if math.isnan(value):
        push(machine.floats, limits.FLOAT)
    else:
        push_float(machine, _rank(swarm, value) if swarm.orders.ranks else value)
    push(machine.booleans, improved)
    if improved:
        swarm.improvements += value < best_values[machine.member] < math.inf
        best_values[machine.member] = value
        copy(point, best, machine.world.width)
    else:
        push_vector(machine, best)


@inline
def _rank(swarm: Record, value: float) -> float:
    """The share of the swarm's recent values below this one, which then joins them."""
    count, lower = min(swarm.told, RECENT), 0
    for index in range(count):
        lower += swarm.recent[np.uint64(index)] < value
    swarm.recent[swarm.told % RECENT] = value
    swarm.told += 1
    return lower / max(count, 1)


@inline
def _next_turn(swarm: Record) -> None:
    orders = swarm.orders
    orders.used += 1
    swarm.member += 1
    if orders.used == row(orders.marks, 0)[swarm.mark]:
        row(orders.curves, orders.run)[swarm.mark] = swarm.best_error
        swarm.mark += 1
    if orders.used == orders.budget or swarm.best_error <= TARGET:
        _end_run(swarm)
    elif swarm.member == swarm.machines.length:
        best_values, leader = row(swarm.best_values, 0), 0
        for member in range(1, swarm.machines.length):
            if best_values[member] < best_values[leader]:
                leader = member
        swarm.member, swarm.leader = 0, leader
        swarm.iteration += 1


@inline
def _end_run(swarm: Record) -> None:
    orders = swarm.orders
    outcome = item(orders.outcomes, orders.run, OUTCOME)
    outcome.error, outcome.used = swarm.best_error, orders.used
    if orders.behaviour.length:
        behaviour = item(orders.behaviour, orders.run, BEHAVIOUR)
        behaviour.moves = max(0, orders.used - swarm.machines.length)
        behaviour.improvements = swarm.improvements
    orders.used = 0
    orders.run += 1
    if swarm.best_error > TARGET:
        orders.allowance -= swarm.best_error
    if orders.allowance < 0:
        orders.run = orders.instances.length
