"""One way through a program: its actions, its branches, and what it leaves on the stacks."""

import ast
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from pushopt.analysis.pseudocode import flow
from pushopt.analysis.pseudocode.expressions import (
    ZEROS,
    Expression,
    UnderivableError,
    combine,
    make,
    name,
    number,
)
from pushopt.analysis.pseudocode.stacks import IMPROVED, Constants, Depth, Stack
from pushopt.analysis.pseudocode.statements import Assign, Decision, Do, Event, Keep
from pushopt.analysis.pseudocode.vocabulary import CHANGING, DRAWS
from pushopt.interpreter.instructions import INSTRUCTIONS, Instruction
from pushopt.interpreter.instructions.registry import DATA
from pushopt.interpreter.machine import CAPACITY
from pushopt.interpreter.program import is_float

MOST_PATHS = 32
MOST_STEPS = 2_000
MISSING = {"float": 0.0, "integer": -1}  # What instructions use for an optional item that is not.
KEEP_INTEGERS = ("+", "-", "*", "neg", "abs", "min", "max", "rem", "quotient", "trunc")
OPERATORS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Pow: "**",
    ast.MatMult: "@",
    ast.USub: "neg",
    ast.Not: "not",
    ast.And: "and",
    ast.Or: "or",
    ast.Eq: "==",
    ast.Lt: "<",
    ast.NotEq: "!=",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}


@dataclass(frozen=True)
class Start:
    """All that is known when a move, or a stage, begins."""

    code: Sequence[flow.Item]
    step_limit: int
    swarm: int
    known: Mapping[str, Expression]  # Quantities that the settings fix, and "feedback".
    depths: Mapping[str, Depth] | None = None  # None for a stage, which may begin in mid-move.
    constants: Constants = field(default_factory=dict)
    improved: bool | None = None


class Operand(NamedTuple):
    stack: str
    name: str  # Empty if the formula reaches it through its stack.
    stays: bool
    optional: bool


class Path:
    """It takes the branches in `choices`, and after those the first branch of each."""

    def __init__(self, start: Start, choices: Sequence[bool]) -> None:
        self.start, self.choices = start, choices
        self.events: list[Event] = []
        self.outcomes: list[bool] = []
        self.decided = {} if start.improved is None else {IMPROVED: start.improved}
        self.known = {"has_parent": number(False), **start.known}
        self.versions: Counter[str] = Counter()
        self.kinds: dict[Expression, str] = {}  # The stack that each value was first pushed on.
        self.fired: Counter[int] = Counter()  # How often the token at each place has done anything.
        self.exec, self.steps, self.body_steps = list(start.code[::-1]), 0, 0
        self.token, self.place, self.draws, self.lacked_code = "", 0, 0, False
        self.stacks: dict[str, Stack] = {}
        self.begin()
        self.run()
        vectors = self.stacks["vector"]
        self.point = vectors.items[-1] if vectors.has(1) else None
        vectors.uncover()

    def begin(self) -> None:
        """Put on the stacks what the swarm gives to a move. A stage begins with no vectors.

        What it finds on the other stacks is unknown, and is taken to be enough.
        """
        depths = self.start.depths or dict.fromkeys(DATA, Depth(CAPACITY, math.inf))
        for kind in DATA:
            self.stacks[kind] = Stack(kind, depths[kind], self.decide, self.start.constants)
        if not self.start.depths:
            self.stacks["vector"].clear()
            return
        self.stacks["vector"].feed_back_point()
        self.push("boolean", IMPROVED)
        self.push("float", self.known["feedback"])
        for each in ("iteration", "member", "leading"):
            self.push("integer", self.quantity(each))

    def run(self) -> None:
        while self.exec and self.steps < self.start.step_limit:
            self.steps += 1
            if self.steps > MOST_STEPS:
                raise UnderivableError(f"a move takes over {MOST_STEPS:,} steps")
            item = self.exec.pop()
            if isinstance(item, flow.Loop):
                flow.begin_pass(self, item)
            elif isinstance(item, flow.Atom):
                self.place, self.token = item.place, item.token
                self._perform()
            else:
                self.exec += item[::-1]

    def decide(self, condition: Expression) -> bool:
        if condition.head == "number":
            return bool(condition.value)
        if condition.head == "not":
            return not self.decide(condition.operands[0])
        if condition not in self.decided:
            made = len(self.outcomes)
            self.outcomes.append(self.choices[made] if made < len(self.choices) else True)
            self.decided[condition] = self.outcomes[-1]
            self.events.append(Decision(condition, self.outcomes[-1]))
        return self.decided[condition]

    def push(self, kind: str, value: Expression) -> None:
        if kind == "integer" and value.head == "number":
            value = number(int(combine("trunc", value).value))
        self.kinds.setdefault(value, kind)
        self.stacks[kind].items.append(value)

    def quantity(self, text: str) -> Expression:
        if text in self.known:
            return self.known[text]
        changes = text in CHANGING or text.startswith("has_")
        return name(text, self.versions[text] + self.versions["all"] * changes)

    def draw(self, function: str, *operands: Expression, value: Any = None) -> Expression:
        """The same draw has the same tag on every path, so that equal branches can be merged."""
        self.draws += 1
        tag = self.place, self.fired[self.place], self.draws
        return make(function, *operands, value=value, tag=tag)

    def _has(self, kind: str, count: int) -> bool:
        if kind != "exec":
            return self.stacks[kind].has(count)
        self.lacked_code |= len(self.exec) < count
        return len(self.exec) >= count

    def _perform(self) -> None:
        declared, self.draws = INSTRUCTIONS.get(self.token), 0
        if declared is None:
            self.fired[self.place] += 1
            kind, read = ("float", float) if is_float(self.token) else ("integer", int)
            self.push(kind, number(read(self.token)))
            return
        operands, needs, result = signature(declared)
        if not all(self._has(kind, count) for kind, count in needs):
            return
        self.fired[self.place] += 1
        given = {}
        for kind, label, stays, optional in reversed(operands):
            if optional and not self._has(kind, 1):
                given[label] = number(MISSING[kind])
            elif label:
                items = self.stacks[kind].items
                given[label] = items[-1] if stays else items.pop()
        if not declared.formula:
            self.push(result, self.draw("call", *reversed(given.values()), value=declared.name))
        elif "->" in declared.formula:
            flow.rearrange(self, declared.family, declared.formula)
        else:
            for part in _parsed(declared.formula):
                self._follow(part, given, result)

    def _follow(self, part: Any, given: dict[str, Expression], result: str) -> None:
        """One part of a formula. `result` is the stack for its value."""
        match part:
            case ast.Expr(inner):
                self._follow(inner, given, result)
            case ast.Assign([ast.Name(target)], value) if target.startswith("has_"):
                self.known[target] = self._expression(value, given)
            case ast.Assign([ast.Name(target)], value):
                self._act(Assign((name(target),), (self._expression(value, given),)), target)
            case ast.Constant(str(sentence)):
                fields = (_parsed(each)[0].value for each in re.findall(r"{(.*?)}", sentence))
                operands = (self._expression(each, given) for each in fields)
                self._act(
                    Do(make("words", *operands, value=re.sub("{.*?}", "{}", sentence))), "all"
                )
            case ast.Constant(None):
                pass
            case ast.IfExp(test, yes, no) if _changes_flow(yes) or _changes_flow(no):
                self._follow(
                    yes if self.decide(self._expression(test, given)) else no, given, result
                )
            case ast.Call(ast.Name(function), arguments) if function in flow.OPERATIONS:
                flow.OPERATIONS[function](self, *(self._expression(a, given) for a in arguments))
            case ast.Tuple(values):
                for each in values:
                    self._follow(each, given, result)
            case _:
                pushed = self._expression(part, given)
                whole = pushed.head in (*KEEP_INTEGERS, "if", "random_integer")
                self.push(
                    result, pushed if whole or result != "integer" else combine("trunc", pushed)
                )

    def _act(self, action: Assign | Do, changed: str) -> None:
        """Values that depend on what is about to change must be worked out first."""

        def kept(value: Expression, kind: str) -> Expression:
            if value.head == "kept" or not (
                value.reads if changed == "all" else changed in value.reads
            ):
                return value
            self.events.append(Keep(value := make("kept", value)))
            self.kinds[value] = kind
            return value

        for stack in self.stacks.values():
            stack.rest = kept(stack.rest, "list")
            stack.items = [kept(each, stack.kind) for each in stack.items]
        self.events.append(action)
        self.versions[changed] += 1

    def _expression(self, node: Any, given: dict[str, Expression]) -> Expression:
        def of(*nodes: Any) -> list[Expression]:
            return [self._expression(each, given) for each in nodes]

        match node:
            case ast.Constant(int(value) | float(value)):
                return number(value)
            case ast.Name("inf"):
                return number(math.inf)
            case ast.Name(text):
                return given.get(text) or self.quantity(text)
            case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
                return combine(OPERATORS[type(operator)], *of(left, right))
            case ast.UnaryOp(operator, operand):
                return combine(OPERATORS[type(operator)], *of(operand))
            case ast.BoolOp(operator, operands):
                return combine(OPERATORS[type(operator)], *of(*operands))
            case ast.Subscript(vector, index):
                return make("component", *of(vector, index))
            case ast.IfExp(test, yes, no):
                [condition] = of(test)
                if condition in self.decided:
                    condition = number(self.decided[condition])
                return combine("if", condition, *of(yes, no))
            case ast.Call(ast.Name(function), arguments):
                return self._call(function, *of(*arguments))
        raise AssertionError(f"the formula of {self.token} cannot have {ast.unparse(node)}")

    def _call(self, function: str, *operands: Expression) -> Expression:
        last = operands[-1].value if operands and operands[-1].head == "number" else math.nan
        if function == "uniform_vector" and operands[0].value == last == 0:
            return ZEROS
        if function == "crossover" and (last <= 0 or last >= 1):
            return operands[last >= 1]
        if function in DRAWS:
            return self.draw(function, *operands)
        if function in ("best_of", "current_of"):
            [chosen] = operands
            is_negative = chosen.head == "number" and chosen.value < 0
            if is_negative or self.start.swarm == 1 or chosen is name("member"):
                return name(function.removesuffix("_of"))
        return combine(function, *operands)


def all_paths(start: Start) -> list[Path]:
    """Every way through the code. Of two that part at a branch, the one that takes it is first."""
    paths: list[Path] = []
    waiting: list[list[bool]] = [[]]
    while waiting:
        if len(paths) == MOST_PATHS:
            raise UnderivableError(f"a move can go in over {MOST_PATHS} ways, depending on data")
        paths.append(path := Path(start, choices := waiting.pop()))
        taken = path.outcomes
        waiting += [[*taken[:made], False] for made in range(len(choices), len(taken))]
    return paths


@cache
def signature(declared: Instruction) -> tuple[list[Operand], list[tuple[str, int]], str]:
    """Its operands, deepest first; how many it needs on each stack; and the stack of its result."""
    if declared.formula:
        pops, pushes = declared.stack_effect
    else:
        pops = [f"{kind}:{place}" for place, kind in enumerate(declared.takes)]
        pushes = [declared.gives]
    operands = [
        Operand(kind.strip("()?"), label, "(" in kind, "?" in kind)
        for kind, _, label in (each.partition(":") for each in pops if "×" not in each)
    ]
    needs = Counter(each.stack for each in operands if not each.optional)
    result = pushes[0].rpartition("×")[2].strip("?") if pushes else ""
    return operands, list(needs.items()), result


@cache
def _parsed(formula: str) -> list[Any]:
    return ast.parse(formula).body


def _changes_flow(node: Any) -> bool:
    match node:
        case ast.Call(ast.Name(function)):
            return function in flow.OPERATIONS
    return isinstance(node, ast.Constant) and node.value is None
