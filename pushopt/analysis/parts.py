"""The parts of an optimiser that `explain` takes away or changes, one at a time.

A *statement* is an instruction with the code that makes its operands, such as `0.5 vector.scale`.
Removing all of it, and popping in its place whatever it took from earlier moves, leaves the other
instructions with the operands that they had.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

from pushopt.analysis.pseudocode.deriving import derive, stages_of
from pushopt.analysis.pseudocode.flow import Atom, Item, atoms_of
from pushopt.analysis.pseudocode.paths import signature
from pushopt.interpreter import Program
from pushopt.interpreter.instructions import INSTRUCTIONS, Instruction
from pushopt.interpreter.program import Tokens, float_token, is_float, read_atom
from pushopt.swarm import Optimiser


class Variant(NamedTuple):
    """An optimiser that differs in one part."""

    part: str  # "program", "stage", "statement" or "constant".
    place: int  # Of the program or stage, or else of the part's first atom, counting from 1.
    stage: int | None
    text: str  # For a constant, that of its statement.
    optimiser: Optimiser
    change: tuple[str, str] | None = None  # A constant, before and after.


@dataclass
class Statement:
    # For the place of each of its tokens, what is put there when it is removed.
    edits: dict[int, Tokens]
    # For one that changes a vector, the code that made the vector, if that is in this program.
    base: "Statement | None" = None
    changes_vector: bool = False
    copies_vector: bool = False  # Whether it pushes a changed copy of the top vector.
    is_operand: bool = False
    result: str = ""  # The stack that it pushes to.

    @property
    def removal(self) -> dict[int, Tokens]:
        """A statement that works on an earlier move's number leaves that number in its place."""
        edits, last, pop = dict(self.edits), max(self.edits), f"{self.result}.pop"
        edits[last] += ("vector.dup",) * self.copies_vector
        taken = [place for place in sorted(edits) if pop in edits[place]]
        if taken and self.result != "vector":
            at = edits[taken[-1]].index(pop)
            edits[taken[-1]] = edits[taken[-1]][:at] + edits[taken[-1]][at + 1 :]
        return edits


def variants(optimiser: Optimiser) -> Iterator[Variant]:
    """A pool's programs; or one program's stages, statements and constants."""
    routines = optimiser.routines
    if len(routines) > 1:
        for place, (program, _) in enumerate(routines):
            others = [other for other in range(len(routines)) if other != place]
            yield Variant("program", place + 1, None, str(program), optimiser.with_only(others))
        return
    tokens, stages = routines[0].program.tokens, stages_of(routines[0].program)
    atoms = [place for place, token in enumerate(tokens) if token not in "()"]
    numbers = {place: number for number, place in enumerate(atoms, 1)}

    def edited(edits: dict[int, Tokens]) -> Optimiser:
        new = (each for place, token in enumerate(tokens) for each in edits.get(place, (token,)))
        return optimiser.with_program(0, Program(tuple(new)))

    def text(places: Sequence[int]) -> str:
        gaps = (at > 0 and numbers[p] > numbers[places[at - 1]] + 1 for at, p in enumerate(places))
        return " ".join("… " * gap + tokens[p] for gap, p in zip(gaps, places, strict=True))

    for number, (stage, listing) in enumerate(zip(stages, derive(optimiser), strict=True), 1):
        label = number if len(stages) > 1 else None
        places = [atom.place for atom in atoms_of(stage)]
        if label and places:  # A stage with no code ends at once.
            yield Variant("stage", number, label, text(places), edited(dict.fromkeys(places, ())))
        owners: dict[int, str] = {}
        for statement in _statements(stage, listing.idle):
            own = sorted(statement.edits)
            owners = dict.fromkeys(own, text(own)) | owners
            if any(tokens[place] in INSTRUCTIONS for place in own):
                yield Variant(
                    "statement", numbers[own[0]], label, text(own), edited(statement.removal)
                )
        for place in (each for each in places if tokens[each] not in INSTRUCTIONS):
            for new in _neighbours(tokens[place]):
                changed, change = edited({place: (new,)}), (tokens[place], new)
                yield Variant("constant", numbers[place], label, owners[place], changed, change)


def _neighbours(token: str) -> tuple[str, str]:
    """A float is halved and doubled. An integer, or 0.0, is made 1 lower and 1 higher."""
    if not is_float(token):
        return read_atom(str(int(token) - 1)), read_atom(str(int(token) + 1))
    value = float(token)
    low, high = (value / 2, value * 2) if value else (-1, 1)
    return float_token(low), float_token(high)


def _statements(code: Sequence[Item], idle: Set[int]) -> list[Statement]:
    """In the order in which they end. Those in `idle` lack operands, and so stand alone."""
    found: list[Statement] = []
    stacks: defaultdict[str, list[Statement]] = defaultdict(list)  # What made each item.
    waiting = list(code[::-1])
    while waiting:
        if not isinstance(item := waiting.pop(), Atom):
            waiting += item[::-1] if isinstance(item, tuple) else ()
            continue
        found.append(statement := Statement({item.place: ()}))
        declared = INSTRUCTIONS.get(item.token)
        if item.place in idle:
            continue
        if declared is None:
            stacks["float" if is_float(item.token) else "integer"].append(statement)
            continue
        _take_operands(statement, item.place, declared, stacks)
        _, needs, result = signature(declared)
        if items := dict(needs).get("exec"):  # A branch or a loop goes with the code that it runs.
            for atom in atoms_of(tuple(waiting[-items:])):
                statement.edits[atom.place] = ()
            del waiting[-items:]
        if items or "wait()" in declared.formula:
            stacks.clear()
        elif _has_plain_result(declared):
            statement.result = result
            stacks[result].append(statement)
        else:  # It may have changed the order of its stack.
            stacks[result or declared.family].clear()
    return [each for each in found if each.changes_vector or not each.is_operand]


def _has_plain_result(declared: Instruction) -> bool:
    """Whether it pushes one new item, and moves no others."""
    pushes = declared.stack_effect[1] if declared.formula else [declared.gives]
    is_other = "->" in declared.formula or declared.formula.endswith("; None")
    return len(pushes) == 1 and "×" not in pushes[0] and not is_other


def _take_operands(
    statement: Statement, place: int, declared: Instruction, stacks: dict[str, list[Statement]]
) -> None:
    """Add to a statement the code that made its operands, but for a vector that it only changes."""
    operands, _, result = signature(declared)
    named = [each for each in operands if each.name]
    changed = next((each for each in named if each.stack == result == "vector"), None)
    for operand in reversed(named):
        stack = stacks[operand.stack]
        if operand.stays:
            statement.copies_vector |= operand is changed
            continue
        maker = stack.pop() if stack else None
        if operand is changed:
            statement.changes_vector, statement.base = True, maker
            continue
        while maker:
            maker.is_operand = True
            statement.edits |= maker.edits
            if not maker.changes_vector:
                break
            maker = maker.base
        else:  # It came from an earlier move, or from code that cannot be followed.
            statement.edits[place] += (f"{operand.stack}.pop",)
