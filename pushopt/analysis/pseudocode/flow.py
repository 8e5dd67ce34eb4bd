"""The formulas that reorder a stack, branch or loop. Each acts on a `paths.Path`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pushopt.analysis.pseudocode.expressions import (
    Expression,
    UnderivableError,
    make,
    number,
    uses,
)
from pushopt.analysis.pseudocode.stacks import Stack
from pushopt.analysis.pseudocode.vocabulary import DRAWS
from pushopt.interpreter.instructions.population import MOST_OTHERS

DEEPEST_PLACE = 16  # An item that lies deeper is shown as one of a list.
DEEPEST_LIST = 100  # Lists are compared by recursion.


@dataclass(frozen=True)
class Atom:
    token: str
    place: int = field(compare=False)  # In the program's tokens.


@dataclass(frozen=True)
class Loop:
    """The passes of a loop that remain."""

    body: "Item"
    first: int
    last: float
    pushes_index: bool


Item = Atom | Loop | tuple["Item", ...]


def items_of(tokens: Sequence[str]) -> tuple[Item, ...]:
    """The items of a program's outer list."""
    lists: list[list[Item]] = [[]]
    for place, token in enumerate(tokens[1:-1], 1):
        if token == "(":
            lists.append([])
        elif token == ")":
            closed = tuple(lists.pop())
            lists[-1].append(closed)
        else:
            lists[-1].append(Atom(token, place))
    return tuple(lists[0])


def atoms_of(item: Item) -> list[Atom]:
    found, waiting = [], [item]
    while waiting:
        if isinstance(each := waiting.pop(), Atom):
            found.append(each)
        else:
            waiting += [each.body] if isinstance(each, Loop) else each[::-1]
    return found


def _stack(path: Any) -> Stack:
    """The one that the instruction's name begins with."""
    stack: Stack = path.stacks[path.token.partition(".")[0]]
    return stack


def _constant(path: Any, value: Expression) -> Any:
    if value.head != "number":
        raise UnderivableError(f"how often {path.token} repeats depends on data")
    return value.value


def rearrange(path: Any, kind: str, formula: str) -> None:
    before, after = (side.split() for side in formula.split("->"))
    items, order = (path.exec, -1) if kind == "exec" else (path.stacks[kind].items, 1)
    named = dict(zip(before[::order], items[-len(before) :], strict=True))
    items[-len(before) :] = [named[each] for each in after[::order]]


def _clear(path: Any) -> None:
    (path.exec if path.token.startswith("exec.") else _stack(path)).clear()


def _place(stack: Stack, wanted: Expression) -> int | None:
    """The index in `items` that is so many places below the top, if that can be told."""
    if wanted.head != "number" or min(wanted.value, stack.depth.high) > DEEPEST_PLACE:
        return None
    count = max(0, min(wanted.value, DEEPEST_PLACE + 1)) + 1
    stack.has(count)
    return int(max(0, len(stack.items) - count))


def _lift(path: Any, wanted: Expression) -> None:
    if (index := _place(stack := _stack(path), wanted)) is None:
        stack.reorder("lifted", wanted)
    else:
        stack.items.append(stack.items.pop(index))


def _sink(path: Any, wanted: Expression) -> None:
    if (index := _place(stack := _stack(path), wanted)) is None:
        stack.reorder("sunk", wanted)
    else:
        stack.items.insert(index, stack.items.pop())


def _copy(path: Any, wanted: Expression) -> None:
    index = _place(stack := _stack(path), wanted)
    path.push(
        stack.kind, make("item", stack.as_list(), wanted) if index is None else stack.items[index]
    )


def _others(path: Any, wanted: Expression) -> None:
    if path.start.swarm > 1 and 0 < _constant(path, wanted) <= min(
        MOST_OTHERS, path.start.swarm - 1
    ):
        for _ in range(wanted.value):
            path.push("integer", path.draw("other_member"))
    else:
        path.push("integer", wanted)


def _same_code(path: Any) -> None:
    first, second = path.exec.pop(), path.exec.pop()
    if max(len(atoms_of(each)) for each in (first, second)) > DEEPEST_LIST:
        raise UnderivableError("exec.= compares long lists")
    path.push("boolean", number(first == second))


def _count(path: Any, first: Expression, last: Expression) -> None:
    ends = int(_constant(path, first)), int(_constant(path, last))
    begin_pass(path, Loop(path.exec.pop(), *ends, pushes_index=True))


def _repeat(path: Any, times: Expression) -> None:
    begin_pass(path, Loop(path.exec.pop(), 0, _constant(path, times) - 1, pushes_index=False))


def begin_pass(path: Any, loop: Loop) -> None:
    if loop.pushes_index:
        path.push("integer", number(loop.first))
    if loop.first != loop.last:
        path.exec.append(replace(loop, first=loop.first + (1 if loop.first < loop.last else -1)))
    path.exec.append(loop.body)


def _each_axis(path: Any, *vectors: Expression) -> None:
    """Arithmetic is by component, so the body's formula holds for whole vectors too."""
    body, token = path.exec.pop(), path.token
    if isinstance(body, Atom) and len(vectors) == 1:  # It is not run.
        path.push("vector", vectors[0])
        return
    failure = UnderivableError(f"the body of {token} does more than compute one component")
    if not isinstance(body, tuple) or any("vector" in each.token for each in atoms_of(body)):
        raise failure

    def state() -> list[object]:
        stacks = [(tuple(each.items), each.rest, each.taken) for each in path.stacks.values()]
        return [*stacks, len(path.events)]

    before, outer = state(), (path.exec, path.steps)
    path.stacks["float"].items += vectors
    given = uses(value for stack in path.stacks.values() for value in stack.items)
    path.exec, path.steps = [body], path.body_steps  # A move's bodies share one limit.
    path.run()
    if path.exec or not path.stacks["float"].items:
        raise failure
    result = path.stacks["float"].items.pop()
    new = uses([result]).keys() - given.keys()
    if state() != before or any(each.head in (*DRAWS, "call", "item") for each in new):
        raise failure
    path.body_steps, (path.exec, path.steps) = path.steps, outer
    varies = not uses([result]).keys().isdisjoint(vectors)
    path.push("vector", result if varies else make("filled", result))


def _needs_dimension(path: Any) -> None:
    raise UnderivableError(f"the number of floats that {path.token} moves depends on D")


def _wait(path: Any) -> None:
    """A block may take moves of its own. Each clears the vectors, and adds to the other stacks."""
    if path.stacks["vector"].items:
        raise UnderivableError(f"a vector is lost if {path.token} takes any moves")
    path.known = {key: value for key, value in path.known.items() if not key.startswith("has_")}
    path.known["has_parent"] = number(False)
    path.begin()


OPERATIONS: dict[str, Callable[..., object]] = {
    "clear": _clear,
    "depth": lambda path: path.push("integer", _stack(path).count()),
    "lift": _lift,  # To the top, from so many places below it.
    "sink": _sink,
    "copy": _copy,
    "put_back": lambda path, value: path.push("integer", value),
    "others": _others,
    "skip": lambda path, place: path.exec.pop(-1 - place.value),
    "same_code": _same_code,
    "count": _count,
    "repeat": _repeat,
    "each_axis": _each_axis,
    "needs_dimension": _needs_dimension,
    "wait": _wait,
}
