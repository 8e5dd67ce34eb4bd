"""Vectors, and the points of the swarm. `vector.+ - * /` are declared with the scalars."""

import math

from pushopt.compiled.jit import inline
from pushopt.compiled.lanes import (
    Lanes,
    axes,
    blocks,
    broadcast,
    lane_sum,
    load,
    store,
    trimmed,
    where,
)
from pushopt.compiled.memory import Record, Row, row
from pushopt.compiled.random import normal_block, uniform_block
from pushopt.interpreter.instructions.registry import instruction
from pushopt.interpreter.machine import start_box
from pushopt.interpreter.stacks import kept, new_vector, pop, push


@instruction("vector.scale", "vector float -> vector")
def scale(a: Lanes, f: float) -> Lanes:
    """f × a."""
    return a * f


@instruction("vector.between", "vector vector float -> vector")
def between(a: Lanes, b: Lanes, f: float) -> Lanes:
    """a + f (b − a)."""
    return a + f * (b - a)


@instruction("vector.dprod", "vector vector -> float")
def dot_product(machine: Record, a: Row, b: Row) -> float:
    """The dot product of a and b."""
    sums = broadcast(0.0)
    for start in blocks(machine.world.width):
        sums += load(a, start) * load(b, start)
    return lane_sum(sums)


@instruction("vector.mag", "vector -> float")
def magnitude(machine: Record, a: Row) -> float:
    """The Euclidean length of a."""
    return math.sqrt(dot_product(machine, a, a))


@instruction("vector.dim+", "(vector) float axis -> vector")
def add_to_component(start: int, a: Lanes, f: float, axis: int) -> Lanes:
    """A copy of a, with f added to one component."""
    return where(axes(start) == axis, a + f, a)


@instruction("vector.dim*", "(vector) float axis -> vector")
def multiply_component(start: int, a: Lanes, f: float, axis: int) -> Lanes:
    """A copy of a, with one component multiplied by f."""
    return where(axes(start) == axis, a * f, a)


@instruction("vector.getcomponent", "(vector) axis -> float")
def get_component(a: Row, axis: int) -> float:
    """One component of a."""
    return a[axis]


@instruction("vector.setcomponent", "vector float axis -> vector")
def set_component(start: int, a: Lanes, f: float, axis: int) -> Lanes:
    """a, with one component replaced by f."""
    return where(axes(start) == axis, f, a)


@instruction("vector.tofloats", "vector ->")
def to_floats(machine: Record, a: Row) -> None:
    """Pushes the components of a as floats, the last on top."""
    for axis in range(machine.world.dim):
        push(machine.floats, a[axis])


@instruction("vector.fromfloats")
def from_floats(machine: Record) -> None:
    """Pops D floats and pushes them as a vector. The top one is the last component."""
    dim = machine.world.dim
    if kept(machine.floats) >= dim:
        vector = new_vector(machine)
        for axis in range(dim - 1, -1, -1):
            vector[axis] = pop(machine.floats)


@instruction("vector.wrand")
def random_within(machine: Record) -> None:
    """Pops a float f and pushes a vector uniform in [−f, f] on each axis; with no float, zeros."""
    reach = pop(machine.floats) if kept(machine.floats) else 0.0
    vector = new_vector(machine)
    for start in blocks(machine.world.width):
        block = uniform_block(machine.rng) * (2.0 * reach) - reach
        store(vector, start, trimmed(block, start, machine.world.dim))


@instruction("vector.rand", "-> vector")
def random_vector(machine: Record) -> Lanes:
    """Each component is drawn as `float.rand` is."""
    return machine.routine.float_low + machine.routine.float_width * uniform_block(machine.rng)


@instruction("vector.lrand", "-> vector")
def random_in_box(machine: Record, start: int) -> Lanes:
    """A uniform point of the start box."""
    lower, upper = start_box(machine)
    return between(load(lower, start), load(upper, start), uniform_block(machine.rng))


@instruction("vector.urand")
def random_direction(machine: Record) -> None:
    """Pushes a vector uniform on the unit sphere."""
    vector = new_vector(machine)
    for start in blocks(machine.world.width):
        store(vector, start, trimmed(normal_block(machine.rng), start, machine.world.dim))
    length = max(magnitude(machine, vector), 1e-300)
    for start in blocks(machine.world.width):
        store(vector, start, load(vector, start) / length)


@inline
def _chosen_member(machine: Record) -> int:
    n = pop(machine.integers) if kept(machine.integers) else -1
    if n < 0:
        return machine.member
    return n if n < machine.world.members else n % machine.world.members


@instruction("vector.current", "-> vector", whole=True)
def current_point(machine: Record) -> Row:
    """Pops n and pushes the current point of member n mod the swarm's size, or the member's own if
    n is negative or missing."""
    return row(machine.world.current_points, _chosen_member(machine))


@instruction("vector.best", "-> vector", whole=True)
def best_point(machine: Record) -> Row:
    """As `vector.current`, for the best point that the member has found."""
    return row(machine.world.best_points, _chosen_member(machine))
