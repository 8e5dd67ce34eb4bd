"""Instructions that work on the code still to be run."""

from pushopt.compiled.memory import Record
from pushopt.compiled.random import uniform
from pushopt.interpreter import control
from pushopt.interpreter.bodies import open_frame
from pushopt.interpreter.instructions.registry import instruction
from pushopt.interpreter.machine import ENDLESS_LOOP, INDEXED_LOOP, PLAIN_LOOP, SPAN
from pushopt.interpreter.stacks import peek, pop


@instruction("exec.noop")
def nothing() -> None:
    """Does nothing."""


@instruction("exec.pop", needs="exec")
def skip(stack: Record) -> None:
    """Drops the next item."""
    control.drop(stack, 0)


@instruction("exec.dup", needs="exec")
def twice(stack: Record) -> None:
    """Runs the next item twice."""
    control.copy_to_top(stack, control.item_start(stack, stack.depth), stack.depth)


@instruction("exec.swap", needs="exec exec")
def swap(stack: Record) -> None:
    """Exchanges the next two items."""
    control.lift_item(stack, 1)


@instruction("exec.rot", needs="exec exec exec")
def rotate(stack: Record) -> None:
    """Moves the third item to the front."""
    control.lift_item(stack, 2)


@instruction("exec.flush")
def stop(stack: Record) -> None:
    """Drops all items."""
    stack.depth = stack.base


@instruction("exec.k", needs="exec exec")
def drop_second(stack: Record) -> None:
    """Drops the second item."""
    control.drop(stack, 1)


@instruction("exec.y", needs="exec")
def for_ever(machine: Record) -> None:
    """Repeats the next item for ever."""
    control.begin_loop(machine, ENDLESS_LOOP, 0, 0)


@instruction("exec.=", "-> boolean", needs="exec exec")
def same_code(machine: Record) -> bool:
    """Drops the next two items, and pushes whether they are equal in structure."""
    stack = machine.exec
    middle, end = control.item_bounds(stack, 0)
    start = stack.depth = control.item_start(stack, middle)
    if middle - start != end - middle:
        return False
    for index in range(start, middle):
        a, b = control.entry_at(stack, index), control.entry_at(stack, index + middle - start)
        if a.kind != b.kind or a.last - a.first != b.last - b.first:
            return False
        if a.kind != SPAN:
            if a.first != b.first:
                return False
            continue
        for offset in range(a.last - a.first):
            x = control.point(machine, a.first + offset)
            y = control.point(machine, b.first + offset)
            if x.opcode != y.opcode or x.size != y.size or x.literal != y.literal:
                return False
    return True


@instruction("exec.if", "boolean ->", needs="exec exec")
def choose(stack: Record, condition: bool) -> None:
    """Of the next two items, keeps the first if the boolean is true, and otherwise the second."""
    control.drop(stack, int(condition))


@instruction("exec.iflt", "float ->", needs="exec exec")
def by_chance(machine: Record, f: float) -> None:
    """Keeps the next item only if f is below a fresh uniform draw from [0, 1)."""
    if f >= uniform(machine.rng):
        control.drop(machine.exec, 0)


@instruction("exec.do*range", "integer integer ->", needs="exec")
def for_range(machine: Record, a: int, b: int) -> None:
    """Runs the next item for each index from a to b inclusive, up or down, pushing it first."""
    control.begin_loop(machine, INDEXED_LOOP, a + 0, b + 0)


@instruction("exec.do*count", needs="integer exec")
def for_count(machine: Record) -> None:
    """If the top integer n is positive, pops it and runs the next item for each index from 0 to
    n − 1, pushing it first."""
    if peek(machine.integers, 0) > 0:
        control.begin_loop(machine, INDEXED_LOOP, 0, pop(machine.integers) - 1)


@instruction("exec.do*times", needs="integer exec")
def repeat(machine: Record) -> None:
    """If the top integer n is positive, pops it and runs the next item n times."""
    if peek(machine.integers, 0) > 0:
        control.begin_loop(machine, PLAIN_LOOP, 0, pop(machine.integers) - 1)


@instruction("vector.apply", needs="vector vector exec")
def apply(machine: Record) -> None:
    """Pops one vector, and takes the next item as a body. For each component: pushes it as a float,
    runs the body if that is a list, and pops the result's component (0 if there is no float)."""
    open_frame(machine, False)


@instruction("vector.zip", needs="vector vector exec")
def zip_vectors(machine: Record) -> None:
    """As `vector.apply`, but pops two vectors, and pushes the top one's component and then the
    second one's."""
    open_frame(machine, True)
