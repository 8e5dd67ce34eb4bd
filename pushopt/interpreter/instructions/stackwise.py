"""Instructions that rearrange a data stack, whatever it holds."""

from pushopt.compiled.jit import inline
from pushopt.compiled.memory import Record, Row
from pushopt.interpreter import stacks
from pushopt.interpreter.instructions.registry import DATA, instruction

SCALARS = ("boolean", "integer", "float")


@inline
def _clamp(stack: Record, place: int) -> int:
    return max(0, min(place, stacks.kept(stack) - 1))


@instruction("T.pop", needs="T", each=DATA)
def pop(stack: Record) -> None:
    """Removes the top item."""
    stack.depth -= 1


@instruction("T.dup", needs="T", each=SCALARS)
def duplicate(stack: Record) -> None:
    """Pushes a copy of the top item."""
    stacks.push(stack, stacks.peek(stack, 0))


@instruction("vector.dup", "(vector) -> vector", whole=True)
def duplicate_vector(vector: Row) -> Row:
    """Pushes a copy of the top vector."""
    return vector


@instruction("T.swap", needs="T T", each=DATA)
def swap(stack: Record) -> None:
    """Exchanges the top two items."""
    items, top, under = stack.items, stacks.slot(stack, 0), stacks.slot(stack, 1)
    items[top], items[under] = items[under], items[top]


@instruction("T.rot", needs="T T T", each=DATA)
def rotate(stack: Record) -> None:
    """Moves the third item to the top."""
    items = stack.items
    a = stacks.slot(stack, 2)
    b = stacks.slot(stack, 1)
    c = stacks.slot(stack, 0)
    items[a], items[b], items[c] = items[b], items[c], items[a]


@instruction("T.flush", each=DATA)
def flush(stack: Record) -> None:
    """Empties the stack."""
    stacks.flush(stack)


@instruction("T.stackdepth", "-> integer", each=DATA)
def depth(stack: Record) -> int:
    """The number of items, counting those forgotten since the last flush."""
    return stack.depth


@instruction("T.yank", "integer ->", needs="T", each=DATA)
def yank(stack: Record, n: int) -> None:
    """Moves item n to the top. The top is item 0, and n is clamped to the items kept."""
    stacks.lift(stack, _clamp(stack, n))


@instruction("T.shove", "integer ->", needs="T", each=DATA)
def shove(stack: Record, n: int) -> None:
    """Moves the top item down to place n, clamped to the items kept."""
    stacks.sink(stack, _clamp(stack, n))


@instruction("T.yankdup", "integer ->", needs="T", each=SCALARS)
def yank_copy(stack: Record, n: int) -> None:
    """Pushes a copy of item n, clamped to the items kept."""
    stacks.push(stack, stacks.peek(stack, _clamp(stack, n)))


@instruction("vector.yankdup", "integer -> vector", needs="vector", whole=True)
def yank_vector_copy(machine: Record, n: int) -> Row:
    """Pushes a copy of vector n, clamped to the vectors kept."""
    return stacks.peek_vector(machine, _clamp(machine.vectors, n))
