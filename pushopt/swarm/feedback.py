"""Telling a member, and the swarm's history, how a point turned out."""

import math

from pushopt import limits
from pushopt.compiled.jit import inline, outline
from pushopt.compiled.lanes import copy
from pushopt.compiled.memory import Record, Row, row
from pushopt.interpreter.history import (
    allow_for_delay,
    history_of,
    is_infeasible,
    misses_guess,
    rank,
    remember,
    remember_foreign,
    remember_infeasible,
)
from pushopt.interpreter.machine import RESULT, call_blocks
from pushopt.interpreter.stacks import push, push_float, push_vector

# Infeasible points rank as values from 1e101 to 1e299, above any that a real function has.
INFEASIBLE, MOST_VIOLATION = 1e200, 1e99


@inline
def penalised(value: float, violation: float) -> float:
    """One number that ranks points by Deb's rules (2000).

    A feasible point beats an infeasible one, and of two infeasible ones the nearer wins. The
    violation is multiplied, since adding it to a huge constant would round it away.
    """
    if violation == 0.0:
        return value
    return INFEASIBLE * min(max(violation, 1.0 / MOST_VIOLATION), MOST_VIOLATION)


@inline
def feed_back(swarm: Record, machine: Record, point: Row, value: float, asked: bool) -> None:
    """`asked` is whether the value is a user's. NaN stands for a point out of bounds too."""
    best_values, best = row(swarm.best_values, 0), row(machine.world.best_points, machine.member)
    swarm.value = value
    improved = value <= best_values[machine.member]  # Never for NaN.
    feedback = value
    if swarm.configuration.ranks or swarm.configuration.recalls:
        standing = _standing(swarm, machine, point, value, asked)
        feedback = standing if swarm.configuration.ranks else value
    push_float(machine, limits.FLOAT if math.isnan(value) else feedback)
    push(machine.booleans, improved)
    if improved:
        swarm.successes += value < best_values[machine.member] < math.inf
        best_values[machine.member] = value
        copy(point, best, machine.world.width)
    else:
        push_vector(machine, best)


@inline
def _standing(swarm: Record, machine: Record, point: Row, value: float, asked: bool) -> float:
    """Give a value to the history. Returns its rank, from 0 for the best to 1 for the worst."""
    history, configuration = history_of(machine), swarm.configuration
    history.used = min(configuration.used + 1, history.budget)
    if not configuration.recalls:
        return rank(history, value)
    if configuration.blocks:
        history.value = value
        if call_blocks(machine, RESULT):  # It was a block's own point, and no random step.
            return 0.5
    if asked and swarm.answer.foreign:
        remember_foreign(machine, point, value)
        return 0.5
    if history.misses >= 0 and misses_guess(machine, value):
        return 1.0
    if asked and is_infeasible(history, value):
        remember_infeasible(machine, point, value)
        return 1.0
    standing = rank(history, value)
    remember(machine, point, value)
    if swarm.answer.late and history.tried:
        allow_for_delay(machine, swarm.answer.delay)
    return standing


@outline
def feed_back_nothing(swarm: Record, machine: Record) -> None:
    """Let a member move again before its last result is in, with its stacks as after a failure."""
    machine.waiting = False
    own_best = row(swarm.best_values, 0)[machine.member]
    push_float(machine, 0.5 if swarm.configuration.ranks else own_best)
    push(machine.booleans, False)
    push_vector(machine, row(machine.world.best_points, machine.member))
