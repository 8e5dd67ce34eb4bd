"""Instructions that rearrange a data stack, whatever it holds."""

from pushopt.compiled.jit import inline
from pushopt.compiled.memory import Record, Row
from pushopt.interpreter import stacks
from pushopt.interpreter.instructions.registry import DATA, instruction

SCALARS = ("boolean", "integer", "float")


@inline
def _clamp(stack: Record, place: int) -> int:
    return max(0, min(place, stacks.kept(stack) - 1))


@instruction("T.pop", needs="T", each=DATA, overall="T ->", formula="a ->")
def pop(stack: Record) -> None:
    """Removes the top item."""
    stack.depth -= 1


@instruction("T.dup", needs="T", each=SCALARS, overall="(T) -> T", formula="a -> a a")
def duplicate(stack: Record) -> None:
    """A copy of the top item."""
    stacks.push(stack, stacks.peek(stack, 0))


@instruction("vector.dup", "(vector) -> vector", whole=True, formula="a")
def duplicate_vector(a: Row) -> Row:
    """A copy of a."""
    return a


@instruction("T.swap", needs="T T", each=DATA, formula="a b -> b a")
def swap(stack: Record) -> None:
    """Exchanges the top two items: a b becomes b a."""
    items, top, under = stack.items, stacks.slot(stack, 0), stacks.slot(stack, 1)
    items[top], items[under] = items[under], items[top]


@instruction("T.rot", needs="T T T", each=DATA, formula="a b c -> b c a")
def rotate(stack: Record) -> None:
    """Moves the third item to the top: a b c becomes b c a."""
    items = stack.items
    a = stacks.slot(stack, 2)
    b = stacks.slot(stack, 1)
    c = stacks.slot(stack, 0)
    items[a], items[b], items[c] = items[b], items[c], items[a]


@instruction("T.flush", each=DATA, overall="all×T ->", formula="clear()")
def flush(stack: Record) -> None:
    """Empties the stack."""
    stacks.flush(stack)


@instruction("T.stackdepth", "-> integer", each=DATA, formula="depth()")
def depth(stack: Record) -> int:
    """The number of items on the stack, counting any that it has forgotten since its last flush."""
    return stack.depth


@instruction(
    "T.yank", "integer ->", needs="T", each=DATA, overall="(T) integer:n ->", formula="lift(n)"
)
def yank(stack: Record, n: int) -> None:
    """Moves the item n places below the top to the top. An n that is out of range means the top or
    the bottom item."""
    stacks.lift(stack, _clamp(stack, n))


@instruction(
    "T.shove", "integer ->", needs="T", each=DATA, overall="(T) integer:n ->", formula="sink(n)"
)
def shove(stack: Record, n: int) -> None:
    """Moves the top item down by n places. An n that is out of range means the top or the bottom
    place."""
    stacks.sink(stack, _clamp(stack, n))


@instruction(
    "T.yankdup",
    "integer ->",
    needs="T",
    each=SCALARS,
    overall="(T) integer:n -> T",
    formula="copy(n)",
)
def yank_copy(stack: Record, n: int) -> None:
    """A copy of the item n places below the top. An n that is out of range means the top or the
    bottom item."""
    stacks.push(stack, stacks.peek(stack, _clamp(stack, n)))


@instruction(
    "vector.yankdup",
    "integer -> vector",
    needs="vector",
    whole=True,
    overall="(vector) integer:n -> vector",
    formula="copy(n)",
)
def yank_vector_copy(machine: Record, n: int) -> Row:
    """A copy of the item n places below the top. An n that is out of range means the top or the
    bottom item."""
    return stacks.peek_vector(machine, _clamp(machine.vectors, n))
