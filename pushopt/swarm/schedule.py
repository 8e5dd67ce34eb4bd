"""The schedule of an adaptive pool.

Each member runs one program for a stretch of moves. The program's credit is then updated, and the
member draws its next program by the credits. So programs are compared over the same part of a run,
and several can be at work at once.

Progress is the fall in the swarm's best value. It enters only as a ratio to that of other
stretches, so nothing here depends on the scale or the offset of f.
"""

import math

from pushopt.compiled.jit import inline, outline
from pushopt.compiled.memory import Record, item
from pushopt.compiled.random import below, uniform
from pushopt.interpreter.history import history_of
from pushopt.swarm.state import MEMBER, PROGRAM, RECENT_STRETCHES

TRIAL_SHARE = (
    0.25  # One stretch of every member with every program fits in this much of the budget.
)
BLOCK_MOVES = 2  # For each dimension: enough to measure the slopes, and then to use them.
MOST_PROGRESS = 1e300  # In one move. The first finite value would otherwise be infinite progress.


@outline
def begin_schedule(swarm: Record) -> None:
    schedule, programs = swarm.schedule, swarm.configuration.programs
    schedule.stretches, schedule.dealt = 0, 0
    schedule.best_value, schedule.best_member = math.inf, 0
    for number in range(programs.length):
        program = item(programs, number, PROGRAM)
        program.stretches, program.credit, program.weight = 0, 1.0, 1.0


@outline
def begin_stretch(swarm: Record, machine: Record) -> None:
    """Choose the program of a member's next stretch, and its length."""
    configuration, member = swarm.configuration, item(swarm.members, machine.member, MEMBER)
    member.chosen, member.results, member.progress = _choose(swarm), 0, 0.0
    programs, dim = configuration.programs, machine.world.dim
    longest = TRIAL_SHARE * history_of(machine).budget / programs.length
    moves = min(configuration.stretch * dim, longest)
    if item(programs, member.chosen, PROGRAM).blocks:
        moves = max(moves, BLOCK_MOVES * dim)
    member.length = max(1, int(moves / swarm.machines.length))


@outline
def note_result(swarm: Record, machine: Record, value: float) -> None:
    """Count a value towards its member's stretch, and end the stretch if that completes it."""
    schedule, member, progress = swarm.schedule, item(swarm.members, machine.member, MEMBER), 0.0
    if value < schedule.best_value:
        progress = min(schedule.best_value - value, MOST_PROGRESS)
        schedule.best_value = value
        # The leader changes at once, or the next programs would build on a point that is beaten.
        swarm.leader = schedule.best_member = machine.member
    if swarm.proposer != member.chosen:  # A starting point, or a late one from another stretch.
        return
    member.results += 1
    member.progress += progress
    if member.results == member.length:
        _update_credit(swarm, member)
        begin_stretch(swarm, machine)


@inline
def _update_credit(swarm: Record, member: Record) -> None:
    """The reward is the stretch's progress per move, over the mean of that in recent stretches."""
    configuration, schedule = swarm.configuration, swarm.schedule
    rate = member.progress / member.results
    schedule.rates[schedule.stretches % RECENT_STRETCHES] = rate
    schedule.stretches += 1
    count, total = min(schedule.stretches, RECENT_STRETCHES), 0.0
    for place in range(count):
        total += schedule.rates[place]
    reward = count * (rate / total) if rate else 0.0
    program = item(configuration.programs, member.chosen, PROGRAM)
    program.stretches += 1
    # At first this is a plain mean, in which the first credit counts as one reward.
    program.credit += (reward - program.credit) / min(program.stretches + 1, configuration.memory)
    program.weight = program.credit**configuration.greed


@inline
def _choose(swarm: Record) -> int:
    """Every program is dealt out once. After that, one is drawn in proportion to its weight."""
    schedule, programs = swarm.schedule, swarm.configuration.programs
    if schedule.dealt < max(programs.length, swarm.machines.length):
        schedule.dealt += 1
        return (schedule.dealt - 1) % programs.length
    if uniform(swarm.rng) >= swarm.configuration.exploration:
        total = 0.0
        for number in range(programs.length):
            total += item(programs, number, PROGRAM).weight
        place = total * uniform(swarm.rng)
        for number in range(programs.length):
            place -= item(programs, number, PROGRAM).weight
            if place < 0.0:
                return number
    return below(swarm.rng, programs.length)  # Also if no program has any credit left.
