"""The parts of differential evolution (Storn and Price, 1997) and of particle swarm optimisation
(Kennedy and Eberhart, 1995). `examples/` has both as programs."""

from pushopt.compiled.jit import outline
from pushopt.compiled.lanes import Lanes, axes, blocks, load, store, where
from pushopt.compiled.memory import Record, Row, row
from pushopt.compiled.random import below, uniform_block
from pushopt.interpreter.instructions.registry import instruction
from pushopt.interpreter.stacks import new_vector, peek, pop, push

MOST_OTHERS = 16  # It bounds the work of one step.


@instruction(
    "integer.others", needs="integer", overall="integer:n -> n×integer", formula="others(n)"
)
def other_members(machine: Record) -> None:
    """The numbers of n different members, drawn uniformly from all but the one that is moving. It
    does nothing unless n is from 1 to 16 and the swarm has more than n members."""
    if 0 < peek(machine.integers, 0) <= min(MOST_OTHERS, machine.world.members - 1):
        _push_others(machine, pop(machine.integers))


@outline
def _push_others(machine: Record, count: int) -> None:
    pushed = 0
    while pushed < count:
        member = below(machine.rng, machine.world.members)
        is_new = member != machine.member
        for place in range(pushed):
            is_new &= member != peek(machine.integers, place)
        if is_new:
            push(machine.integers, member)
            pushed += 1


@instruction(
    "vector.binomial",
    "vector vector float ->",
    overall="vector:a vector:b float:f -> vector",
    formula="binomial(a, b, f)",
)
def binomial_crossover(machine: Record, a: Row, b: Row, f: float) -> None:
    """Binomial crossover. Component i is bᵢ on one random axis; on each of the others it is bᵢ with
    probability f, and otherwise aᵢ."""
    forced, child = below(machine.rng, machine.world.dim), new_vector(machine)
    for start in blocks(machine.world.width):
        mixed = where(uniform_block(machine.rng) < f, load(b, start), load(a, start))
        store(child, start, where(axes(start) == forced, load(b, start), mixed))


@instruction(
    "vector.pull", "vector float -> vector", formula="f * uniform_vector(0, 1) * (a - current)"
)
def pull(machine: Record, start: int, a: Lanes, f: float) -> Lanes:
    """A random pull towards a. Component i is f × uᵢ × (aᵢ − xᵢ), where x is the member's current
    point and each uᵢ is uniform in [0, 1)."""
    current = load(row(machine.world.current_points, machine.member), start)
    return f * uniform_block(machine.rng) * (a - current)
