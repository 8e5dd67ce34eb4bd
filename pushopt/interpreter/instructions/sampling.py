"""Random changes to a point, recombination, and the box. None depends on the units of x."""

from pushopt.compiled.jit import inline
from pushopt.compiled.lanes import Lanes, clamped, load, where
from pushopt.compiled.memory import Record, Row
from pushopt.compiled.random import below, normal, normal_block, uniform, uniform_block
from pushopt.interpreter.instructions.registry import instruction
from pushopt.interpreter.machine import bounds, start_box
from pushopt.interpreter.stacks import peek_vector, saturate

REACH = 0.1  # The scale of a random change when f is 1, as a share of the box's width.


@inline
def box_width(machine: Record, start: int) -> Lanes:
    lower, upper = start_box(machine)
    return load(upper, start) - load(lower, start)


@instruction("vector.clip", "vector -> vector", formula="clip(a)")
def clip(machine: Record, start: int, a: Lanes) -> Lanes:
    """The nearest point to a within the bounds: min(max(aᵢ, lowerᵢ), upperᵢ). On a problem without
    bounds, a itself."""
    if not machine.world.bounded:
        return a
    lower, upper = bounds(machine)
    return clamped(a, load(lower, start), load(upper, start))


@instruction(
    "vector.jitter", "vector float -> vector", formula="a + 0.1 * f * width * normal_vector()"
)
def jitter(machine: Record, start: int, a: Lanes, f: float) -> Lanes:
    """Normal noise on every axis: aᵢ + 0.1 × f × widthᵢ × zᵢ, where each zᵢ is a standard normal
    draw."""
    return a + (f * REACH) * box_width(machine, start) * normal_block(machine.rng)


@instruction(
    "vector.nudge",
    "float ->",
    needs="vector",
    overall="vector:a float:f -> vector",
    formula="a + 0.1 * f * cauchy() * width * unit(random_axis())",
)
def nudge(machine: Record, f: float) -> None:
    """Cauchy noise on one random axis i: a, with 0.1 × f × widthᵢ × c added to aᵢ, where c is a
    standard Cauchy draw."""
    (lower, upper), vector = start_box(machine), peek_vector(machine, 0)
    axis = below(machine.rng, machine.world.dim)
    cauchy = normal(machine.rng) / normal(machine.rng)
    change = f * REACH * (upper[axis] - lower[axis]) * cauchy
    vector[axis] = saturate(vector[axis] + change)


@instruction("vector.cross", "vector vector float -> vector", formula="crossover(a, b, f)")
def cross(machine: Record, a: Lanes, b: Lanes, f: float) -> Lanes:
    """Uniform crossover. Component i is bᵢ with probability f, and otherwise aᵢ."""
    return where(uniform_block(machine.rng) < f, b, a)


@instruction(
    "vector.either",
    "vector vector float -> vector",
    whole=True,
    formula="b if uniform(0, 1) < f else a",
)
def either(machine: Record, a: Row, b: Row, f: float) -> Row:
    """The whole of b with probability f, and otherwise the whole of a."""
    return b if uniform(machine.rng) < f else a
