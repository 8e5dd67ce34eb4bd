"""Instructions that work on the code still to be run."""

from pushopt.compiled.memory import Record
from pushopt.compiled.random import uniform
from pushopt.interpreter import control
from pushopt.interpreter.bodies import open_frame
from pushopt.interpreter.instructions.registry import instruction
from pushopt.interpreter.machine import ENDLESS_LOOP, INDEXED_LOOP, PLAIN_LOOP, SPAN
from pushopt.interpreter.stacks import peek, pop


@instruction("exec.noop", formula="None")
def nothing() -> None:
    """Does nothing."""


@instruction("exec.pop", needs="exec", overall="exec ->", formula="a ->")
def skip(stack: Record) -> None:
    """Skips the next item."""
    control.drop(stack, 0)


@instruction("exec.dup", needs="exec", overall="exec -> exec exec", formula="a -> a a")
def twice(stack: Record) -> None:
    """Runs the next item twice."""
    control.copy_to_top(stack, control.item_start(stack, stack.depth), stack.depth)


@instruction("exec.swap", needs="exec exec", formula="a b -> b a")
def swap(stack: Record) -> None:
    """Runs the next two items in the opposite order: a b becomes b a."""
    control.lift_item(stack, 1)


@instruction("exec.rot", needs="exec exec exec", formula="a b c -> c a b")
def rotate(stack: Record) -> None:
    """Runs the third item before the next two: a b c becomes c a b."""
    control.lift_item(stack, 2)


@instruction("exec.flush", overall="all×exec ->", formula="clear()")
def stop(stack: Record) -> None:
    """Skips all the remaining items, which ends the move or the body."""
    stack.depth = stack.base


@instruction("exec.k", needs="exec exec", overall="exec exec -> exec", formula="a b -> a")
def drop_second(stack: Record) -> None:
    """Runs the next item, and skips the one after it."""
    control.drop(stack, 1)


@instruction("exec.y", needs="exec", overall="exec -> ∞×exec", formula="repeat(inf)")
def for_ever(machine: Record) -> None:
    """Repeats the next item for ever."""
    control.begin_loop(machine, ENDLESS_LOOP, 0, 0)


@instruction(
    "exec.=", "-> boolean", needs="exec exec", overall="exec exec -> boolean", formula="same_code()"
)
def same_code(machine: Record) -> bool:
    """Whether the next two items are the same code. Neither is run."""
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


@instruction(
    "exec.if",
    "boolean ->",
    needs="exec exec",
    overall="boolean:c exec exec -> exec",
    formula="skip(1) if c else skip(0)",
)
def choose(stack: Record, condition: bool) -> None:
    """If c is true, runs the next item and skips the one after it. If it is false, skips the next
    item and runs the one after it."""
    control.drop(stack, int(condition))


@instruction(
    "exec.iflt",
    "float ->",
    needs="exec exec",
    overall="float:f (exec) exec -> exec?",
    formula="skip(0) if uniform(0, 1) <= f else None",
)
def by_chance(machine: Record, f: float) -> None:
    """Skips the next item with probability f. It does nothing unless two items follow it."""
    if f >= uniform(machine.rng):
        control.drop(machine.exec, 0)


@instruction(
    "exec.do*range",
    "integer integer ->",
    needs="exec",
    overall="integer:a integer:b exec -> k×integer k×exec",
    formula="count(a, b)",
)
def for_range(machine: Record, a: int, b: int) -> None:
    """For each of the k integers from a to b inclusive, counting up or down: pushes it, and runs
    the next item."""
    control.begin_loop(machine, INDEXED_LOOP, a + 0, b + 0)


@instruction(
    "exec.do*count",
    needs="integer exec",
    overall="integer:n exec -> n×integer n×exec",
    formula="count(0, n - 1) if n > 0 else put_back(n)",
)
def for_count(machine: Record) -> None:
    """For each integer from 0 to n − 1: pushes it, and runs the next item. It does nothing if n ≤
    0."""
    if peek(machine.integers, 0) > 0:
        control.begin_loop(machine, INDEXED_LOOP, 0, pop(machine.integers) - 1)


@instruction(
    "exec.do*times",
    needs="integer exec",
    overall="integer:n exec -> n×exec",
    formula="repeat(n) if n > 0 else put_back(n)",
)
def repeat(machine: Record) -> None:
    """Runs the next item n times. It does nothing if n ≤ 0."""
    if peek(machine.integers, 0) > 0:
        control.begin_loop(machine, PLAIN_LOOP, 0, pop(machine.integers) - 1)


@instruction(
    "vector.apply",
    needs="vector vector exec",
    overall="(vector) vector:a exec -> vector",
    formula="each_axis(a)",
)
def apply(machine: Record) -> None:
    """Runs the next item, the body, once for each axis i: pushes aᵢ as a float, runs the body, and
    pops a float as component i of the result (0 if there is none). As in OptoPsh, a second vector
    must lie under a, and a body that is not a list is dropped without being run."""
    open_frame(machine, False)


@instruction(
    "vector.zip",
    needs="vector vector exec",
    overall="vector:a vector:b exec -> vector",
    formula="each_axis(b, a)",
)
def zip_vectors(machine: Record) -> None:
    """As `vector.apply`, but pushes bᵢ and then aᵢ before the body. Floats that the body leaves
    under its result stay on their stack."""
    open_frame(machine, True)
