"""Giving a name to each value that is long or is used twice."""

from collections import Counter
from collections.abc import Mapping, Sequence

from pushopt.analysis.pseudocode.expressions import Expression, combine, make, name, uses
from pushopt.analysis.pseudocode.statements import (
    Assign,
    Block,
    Do,
    If,
    Keep,
    Statement,
    operands,
)
from pushopt.analysis.pseudocode.vocabulary import CONDITIONS

LETTERS = {"vector": "y", "float": "s", "integer": "k", "boolean": "b", "list": "L", "": "u"}
LONGEST = 14  # A value with more parts than this gets a line of its own.
POINT = name("x")

Scope = dict[Expression, Expression]


class Namer:
    """`variables` has the expressions that stand for what the previous move left."""

    def __init__(self, kinds: Mapping[Expression, str], variables: Scope) -> None:
        self.kinds, self.variables = kinds, variables
        self.names: Scope = {}
        self.letters: Counter[str] = Counter()
        self.shared: set[Expression] = set()

    def named(self, block: Block) -> Block:
        self._find_shared(block, [])
        return self._block(block, dict(self.variables))

    def _find_shared(self, block: Block, earlier: Sequence[Expression]) -> None:
        """What is used twice on any one path."""
        roots = [*earlier, *(each for statement in block for each in operands(statement))]
        if block and isinstance(branch := block[-1], If):
            self._find_shared(branch.yes, roots)
            self._find_shared(branch.no, roots)
        else:
            self.shared |= {part for part, count in uses(roots).items() if count > 1}

    def _block(self, block: Block, scope: Scope) -> Block:
        lines: list[Statement] = []
        for statement in block:
            match statement:
                case Keep(value):
                    if value not in scope:
                        spelled = self._used(value.operands[0], scope, lines, whole=True)
                        if spelled.head == "local":
                            scope[value] = spelled
                        else:
                            self._define(value, spelled, scope, lines)
                case Do(words):
                    lines.append(Do(self._spelled(words, scope, lines)))
                case Assign(targets, values) if targets == (POINT,):
                    point = scope.get(values[0]) or self._spelled(values[0], scope, lines)
                    lines.append(Assign(targets, (point,)))
                    scope[values[0]] = POINT
                case Assign(targets, (value,)) if _is_conditional(targets[0], value):
                    condition, new, _ = value.operands
                    change = self._block((Assign(targets, (new,)),), dict(scope))
                    last = lines[-1] if lines else None
                    test = self._used(condition, scope, lines, whole=True)
                    if isinstance(last, If) and last.condition is test:
                        change = (*last.yes, *change)
                        lines.pop()
                    lines.append(If(test, change, ()))
                case Assign(targets, values):
                    shown = tuple(self._used(each, scope, lines, whole=True) for each in values)
                    lines.append(Assign(targets, shown))
                case If(condition, yes, no):
                    test = self._used(condition, scope, lines, whole=True)
                    lines += _joined(test, *(self._block(side, dict(scope)) for side in (yes, no)))
        return tuple(lines)

    def _spelled(self, value: Expression, scope: Scope, lines: list[Statement]) -> Expression:
        """The value in terms of its operands, whose own lines are added first."""
        parts = (self._used(each, scope, lines) for each in value.operands)
        return make(value.head, *parts, value=value.value, tag=value.tag)

    def _used(
        self, value: Expression, scope: Scope, lines: list[Statement], *, whole: bool = False
    ) -> Expression:
        if value in scope:
            return scope[value]
        spelled = self._spelled(value, scope, lines)
        # A part of one instruction's formula, such as D + 4, is clearer where it stands.
        deserves = value.is_random or (value.operands and self._kind(value))
        is_long = not whole and uses([spelled]).total() > LONGEST
        if (deserves and value in self.shared) or (self._kind(value) and is_long):
            return self._define(value, spelled, scope, lines)
        return spelled

    def _kind(self, value: Expression) -> str:
        return "list" if value.head in ("list", "lifted", "sunk") else self.kinds.get(value, "")

    def _define(
        self, value: Expression, spelled: Expression, scope: Scope, lines: list[Statement]
    ) -> Expression:
        if value not in self.names:
            letter = LETTERS[self._kind(value)]
            self.letters[letter] += 1
            self.names[value] = make("local", value=(letter, self.letters[letter]))
        scope[value] = self.names[value]
        lines.append(Assign((scope[value],), (spelled,)))
        return scope[value]


def _joined(condition: Expression, yes: Block, no: Block) -> list[Statement]:
    """A branch. Definitions that begin both sides go before it, and a shared end after it."""
    before: list[Statement] = []
    after: list[Statement] = []
    while yes and no and yes[-1] == no[-1]:
        after, yes, no = [yes[-1], *after], yes[:-1], no[:-1]
    while yes and no and yes[0] == no[0] and _is_definition(yes[0]):
        before, yes, no = [*before, yes[0]], yes[1:], no[1:]
    if no and not yes:
        condition, yes, no = combine("not", condition), no, ()
    return [*before, *([If(condition, yes, no)] if yes else []), *after]


def _is_conditional(target: Expression, value: Expression) -> bool:
    """Whether it has the form of "size ← a if the model has succeeded, else size"."""
    if value.head != "if" or value.is_random or value.operands[0].value not in CONDITIONS:
        return False
    return target.head == "name" and value.operands[2].value == target.value


def _is_definition(statement: Statement) -> bool:
    target = statement.targets[0] if isinstance(statement, Assign) else POINT
    return target.head == "local" and target.value[0] in LETTERS.values()
