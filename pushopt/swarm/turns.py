"""Passing the turn on, and ending a run."""

import numpy as np

from pushopt.compiled.jit import inline, outline
from pushopt.compiled.lanes import LANES, Lanes, bits_of, blocks, from_bits, load, store
from pushopt.compiled.memory import Record, Row, item, row
from pushopt.compiled.random import GOLDEN
from pushopt.swarm import state
from pushopt.swarm.behaviour import BEHAVIOUR
from pushopt.swarm.state import OUTCOME


@inline
def end_turn(swarm: Record, instance: Record, inside: bool) -> None:
    configuration = swarm.configuration
    configuration.phase = state.BETWEEN_TURNS
    if configuration.patience:
        _end_callers_turn(swarm, inside)
        return
    configuration.used += 1
    if configuration.used == swarm.budget or swarm.best_error <= instance.target:
        _end_run(swarm, instance)
    elif swarm.answer.late:
        swarm.member, swarm.answer.late = swarm.answer.turn, False
    else:
        next_member(swarm)


@outline
def _end_callers_turn(swarm: Record, inside: bool) -> None:
    """The same when the caller keeps the budget, and may give values in any order."""
    configuration, answer = swarm.configuration, swarm.answer
    swarm.out_of_bounds = 0 if inside else swarm.out_of_bounds + 1
    configuration.used += inside and not answer.free
    if swarm.out_of_bounds == configuration.patience:
        configuration.run += 1
    elif answer.late:
        swarm.member = answer.turn
    else:
        next_member(swarm)
    answer.violation = 0.0
    answer.free = answer.foreign = answer.late = False


@inline
def next_member(swarm: Record) -> None:
    swarm.member += 1
    if swarm.member == swarm.machines.length:
        best_values, leader = row(swarm.best_values, 0), 0
        for member in range(1, swarm.machines.length):
            if best_values[member] < best_values[leader]:
                leader = member
        swarm.member, swarm.leader = 0, leader
        swarm.iteration += 1


@outline
def _end_run(swarm: Record, instance: Record) -> None:
    configuration = swarm.configuration
    outcome = item(configuration.outcomes, configuration.run, OUTCOME)
    outcome.error, outcome.used = swarm.best_error, configuration.used
    for lane in range(LANES):
        bits = bits_of(row(swarm.trajectory_hash, 0)[lane])
        outcome.trajectory_hash = _mixed(outcome.trajectory_hash) + bits
    if configuration.behaviour.length:
        behaviour = item(configuration.behaviour, configuration.run, BEHAVIOUR)
        behaviour.moves = max(0, configuration.used - swarm.machines.length)
        behaviour.improvements = swarm.successes
    configuration.used, configuration.running = 0, False
    configuration.run += 1
    if swarm.best_error > instance.target:
        configuration.cutoff -= swarm.best_error
    if configuration.cutoff < 0:
        configuration.run = configuration.instances.length


@inline
def add_to_hash(trajectory_hash: Row, point: Row, width: int) -> None:
    bits = bits_of(load(trajectory_hash, 0))
    for start in blocks(width):
        bits = _mixed(bits) + bits_of(load(point, start))
    store(trajectory_hash, 0, from_bits(bits))


@inline
def _mixed(bits: Lanes) -> Lanes:
    """In a plain sum, order would not count and changes of sign would cancel."""
    return (bits ^ (bits >> np.uint64(32))) * GOLDEN
