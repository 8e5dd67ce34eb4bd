"""The parts of a flat program that belong together.

A *unit* is an instruction with the literals that feed it, such as `0.3 step.fade`. A *modifier* is
a `float.by…` instruction, which scales the literal before its own: `0.3 1.2 float.bydim step.fade`
is one unit, with the smaller unit `1.2 float.bydim` inside it.
"""

from collections.abc import Sequence

from pushopt.interpreter import Program
from pushopt.interpreter.instructions import INSTRUCTIONS
from pushopt.interpreter.program import is_float

MOST_LITERALS = 4  # That feed one instruction.


def flat(atoms: Sequence[str]) -> Program:
    return Program(("(", *atoms, ")"))


def floats_taken(token: str) -> int:
    return INSTRUCTIONS[token].takes.count("float") if token in INSTRUCTIONS else 0


def is_modifier(token: str) -> bool:
    return token.startswith("float.by") and floats_taken(token) == 2


def begins_modifier(atoms: Sequence[str], place: int) -> bool:
    return place + 1 < len(atoms) and is_modifier(atoms[place + 1]) and is_float(atoms[place])


def unit_end(atoms: Sequence[str], start: int) -> int:
    """Where the unit that begins at `start` ends. A literal that feeds nothing is a unit too."""
    if begins_modifier(atoms, start):
        return start + 2
    ends: list[int] = []  # Of each literal, with its modifiers.
    end = start
    while end < len(atoms) and is_float(atoms[end]) and len(ends) < MOST_LITERALS:
        end += 1
        while begins_modifier(atoms, end):
            end += 2
        ends.append(end)
    if not ends or (end < len(atoms) and len(ends) <= floats_taken(atoms[end])):
        return end + 1
    return ends[0]


def unit_starts(atoms: Sequence[str]) -> list[int]:
    """Where each unit begins, those of modifiers included."""
    inner = [place for place in range(len(atoms)) if begins_modifier(atoms, place)]
    return sorted({*boundaries(atoms)[:-1], *inner})


def boundaries(atoms: Sequence[str]) -> list[int]:
    """The places where code can be added without parting an instruction from its literals."""
    places = [0]
    while places[-1] < len(atoms):
        places.append(unit_end(atoms, places[-1]))
    return places


def without_unit(atoms: Sequence[str], start: int) -> list[str]:
    return [*atoms[:start], *atoms[unit_end(atoms, start) :]]
