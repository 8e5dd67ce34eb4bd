"""Giving a member one of the pool's programs.

A pool is *mixed* if it is adaptive, or if its programs differ in their feedback or in whether they
use building blocks. Then the loop keeps track of which program each member has. Any other pool
needs no more than a random draw.
"""

from pushopt.compiled.jit import inline, outline
from pushopt.compiled.lanes import broadcast, copy, store
from pushopt.compiled.memory import Record, item, row
from pushopt.compiled.random import below, uniform
from pushopt.interpreter.history import history_of
from pushopt.interpreter.machine import LABEL, ROUTINE
from pushopt.interpreter.stacks import pop, push_float, push_vector
from pushopt.swarm.schedule import begin_stretch
from pushopt.swarm.state import MEMBER, NO_PROGRAM, PROGRAM


@inline
def assign_first(swarm: Record, machine: Record) -> None:
    """Deal the programs out in turn."""
    routines = swarm.configuration.routines
    number = machine.member % routines.length
    machine.routine = item(routines, number, ROUTINE)
    item(swarm.members, machine.member, MEMBER).program = number
    swarm.proposer = NO_PROGRAM
    if swarm.configuration.adapts:
        begin_stretch(swarm, machine)


@inline
def uses_blocks(swarm: Record) -> bool:
    """Whether the program that is moving is run in stages, by the kernel of the building blocks."""
    configuration = swarm.configuration
    if configuration.blocks and configuration.mixed:
        return bool(item(configuration.programs, swarm.proposer, PROGRAM).blocks)
    return bool(configuration.blocks)


@outline
def assign(swarm: Record, machine: Record) -> None:
    """Get a member of a mixed pool ready to move."""
    configuration, member = swarm.configuration, item(swarm.members, machine.member, MEMBER)
    number = member.program
    if configuration.adapts:
        number = member.chosen
        _share(swarm, machine)
    elif configuration.draws:
        number = below(swarm.rng, configuration.routines.length)
    swarm.proposer, program = number, item(configuration.programs, number, PROGRAM)
    if configuration.blocks and not program.blocks:
        store(row(history_of(machine).rows, LABEL), 0, broadcast(0.0))  # No block makes this point.
    if number == member.program:
        return
    member.program, machine.routine = number, item(configuration.routines, number, ROUTINE)
    if machine.suspended:
        # The rest of the old program is dropped. The block that it waited for keeps its own state.
        machine.suspended, machine.exec.depth = False, 0
    # The latest feedback is replaced with the kind that the new program takes.
    pop(machine.floats)
    push_float(machine, member.rank if program.ranks else member.raw)


@inline
def _share(swarm: Record, machine: Record) -> None:
    """Perhaps give a member the swarm's best point. That is rare early on, to keep them apart."""
    schedule, world, best_values = swarm.schedule, machine.world, row(swarm.best_values, 0)
    elapsed = swarm.configuration.used / history_of(machine).budget
    chance = swarm.configuration.sharing * elapsed**2
    if schedule.best_value < best_values[machine.member] and uniform(swarm.rng) < chance:
        best = row(world.best_points, schedule.best_member)
        copy(best, row(world.best_points, machine.member), world.width)
        best_values[machine.member] = schedule.best_value
        push_vector(machine, best)
