"""From paths to assignments, without dead code."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace

from pushopt.analysis.pseudocode.expressions import Expression, uses
from pushopt.analysis.pseudocode.vocabulary import CHANGING, FROM_DRAW


@dataclass(frozen=True)
class Assign:
    """All the values are worked out before any target is changed."""

    targets: tuple[Expression, ...]
    values: tuple[Expression, ...]


@dataclass(frozen=True)
class Do:
    """An action in words."""

    words: Expression


@dataclass(frozen=True)
class Keep:
    """A value that must be worked out here, since something in it is about to change."""

    value: Expression


@dataclass(frozen=True)
class Decision:
    condition: Expression
    outcome: bool


@dataclass(frozen=True)
class If:
    condition: Expression
    yes: "Block"
    no: "Block"


Event = Assign | Do | Keep | Decision
Statement = Assign | Do | Keep | If
Block = tuple[Statement, ...]


def merged(paths: Sequence[Sequence[Event]]) -> Block:
    """The events of all the paths, which agree until they part at a branch. A branch comes last."""
    shared: list[Statement] = []
    for place, event in enumerate(paths[0]):
        if isinstance(event, Decision):
            sides = [
                [path[place + 1 :] for path in paths if path[place] == replace(event, outcome=way)]
                for way in (True, False)
            ]
            return *shared, If(event.condition, *map(merged, sides))
        shared.append(event)
    return tuple(shared)


def operands(statement: Statement) -> tuple[Expression, ...]:
    """The expressions that a statement itself works out."""
    match statement:
        case Assign(_, values):
            return values
        case Do(single) | Keep(single) | If(single):
            return (single,)


def flattened(block: Block) -> Iterator[Statement]:
    for statement in block:
        yield statement
        if isinstance(statement, If):
            yield from flattened(statement.yes + statement.no)


def parts_of(block: Block) -> Set[Expression]:
    """Every expression in a block, and every part of one."""
    return uses(each for statement in flattened(block) for each in operands(statement)).keys()


def quantities_read(block: Block) -> set[str]:
    """Those that the block's actions, branches and points depend on, in this or a later move."""
    needs: dict[str | None, set[str]] = {None: set()}
    for statement in flattened(block):
        if not isinstance(statement, Keep):
            reads = (each.reads for each in operands(statement))
            needs.setdefault(_history_target(statement), set()).update(*reads)
    needs |= {quantity: {"draw"} for quantity in FROM_DRAW}
    read = needs[None]
    while more := set().union(*(needs.get(each, ()) for each in read)) - read:
        read |= more
    return read


def _history_target(statement: Statement) -> str | None:
    if isinstance(statement, Assign) and statement.targets[0].head == "name":
        target: str = statement.targets[0].value
        return target if target in CHANGING else None
    return None


def without_dead_code(block: Block, unread: Set[str]) -> Block:
    """Without changes that nothing sees, values that nothing uses, and branches that do not differ.

    `unread` has the quantities that never matter.
    """
    kept: list[Statement] = []
    used: set[Expression] = set()
    overwritten: set[str] = set()
    for statement in reversed(block):
        if isinstance(statement, If):
            yes, no = (without_dead_code(side, unread) for side in (statement.yes, statement.no))
            rest = yes if yes == no else (If(statement.condition, yes, no),)
            kept += rest[::-1]
            used |= parts_of(rest)
        elif isinstance(statement, Keep):
            if statement.value in used:
                kept.append(statement)
        elif (target := _history_target(statement)) not in {*unread, *overwritten}:
            kept.append(statement)
            used |= parts_of((statement,))
            overwritten |= {target} if target else set()
            # An action in words may look at anything.
            seen = (each.reads for each in operands(statement))
            overwritten = set() if isinstance(statement, Do) else overwritten.difference(*seen)
        # A value that was kept for later reads its quantities at this place.
        if isinstance(statement, Keep) and statement.value in used:
            overwritten -= statement.value.reads
    return tuple(kept[::-1])
