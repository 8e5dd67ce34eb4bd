"""Random changes to a point, recombination, and the box. None depends on the units of x."""

from pushopt.compiled.jit import inline
from pushopt.compiled.lanes import Lanes, clamped, load, where
from pushopt.compiled.memory import Record, Row
from pushopt.compiled.random import below, normal, normal_block, uniform, uniform_block
from pushopt.interpreter.instructions.registry import instruction
from pushopt.interpreter.machine import start_box
from pushopt.interpreter.stacks import peek_vector, saturate

REACH = 0.1  # Of a random change when f is 1, as a share of the box.


@inline
def box_width(machine: Record, start: int) -> Lanes:
    lower, upper = start_box(machine)
    return load(upper, start) - load(lower, start)


@instruction("vector.clip", "vector -> vector")
def clip(machine: Record, start: int, a: Lanes) -> Lanes:
    """The nearest point to a within the bounds, if the problem has any."""
    if not machine.world.bounded:
        return a
    lower, upper = start_box(machine)
    return clamped(a, load(lower, start), load(upper, start))


@instruction("vector.jitter", "vector float -> vector")
def jitter(machine: Record, start: int, a: Lanes, f: float) -> Lanes:
    """a, plus normal noise on every axis, with a deviation of f tenths of the box."""
    return a + (f * REACH) * box_width(machine, start) * normal_block(machine.rng)


@instruction("vector.nudge", "float ->", needs="vector")
def nudge(machine: Record, f: float) -> None:
    """Adds Cauchy noise to one random axis of the top vector, scaled to f tenths of the box."""
    (lower, upper), vector = start_box(machine), peek_vector(machine, 0)
    axis = below(machine.rng, machine.world.dim)
    cauchy = normal(machine.rng) / normal(machine.rng)
    change = f * REACH * (upper[axis] - lower[axis]) * cauchy
    vector[axis] = saturate(vector[axis] + change)


@instruction("vector.cross", "vector vector float -> vector")
def cross(machine: Record, a: Lanes, b: Lanes, f: float) -> Lanes:
    """Each component is b's with probability f, and otherwise a's."""
    return where(uniform_block(machine.rng) < f, b, a)


@instruction("vector.either", "vector vector float -> vector", whole=True)
def either(machine: Record, a: Row, b: Row, f: float) -> Row:
    """b with probability f, and otherwise a."""
    return b if uniform(machine.rng) < f else a
