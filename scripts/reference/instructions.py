"""The page of instructions."""

from itertools import groupby

from pushopt.interpreter.instruction_sets import SETS
from pushopt.interpreter.instructions import BUILT_IN

HEAD = """# Instructions

This page is made by `python scripts/reference`. [The language](language.md) has the rules that hold
for all instructions, and explains the swarm. [The history](adaptation.md#the-history) defines the
words in the formulas of the set `extended`: centre, latest, merit, path, scales, shape, size and z.

*Pops* lists what an instruction takes, with the deepest item of each stack first. So `float.-` pops
"float a, float b" and pushes a − b, where b was on top. If an item is missing, the instruction does
nothing. *Sets* names the instruction sets that have the instruction; `all` has every one.

| Notation | Meaning |
|---|---|
| (vector a) | It must be there, but it stays on its stack |
| float f if any | It is popped if it is there, and the instruction runs either way |
| D × float | D floats. D is the dimension, and I is the number of inputs |
| exec | An atom or a list that follows the instruction. One that is pushed runs next |
| aᵢ | Component i of a, counting from 0. Arithmetic on vectors is by component |
| widthᵢ | The width of the start box on axis i |
| the elite | The 16 best points that the swarm has found |
| LIMIT | 3.4e38, the largest number that a stack holds |
"""
TABLE = "\n## {}\n\n| Instruction | Pops | Pushes | Result | Sets |\n|---|---|---|---|---|\n"


def spelled(item, optional):
    """An item of a stack effect, in the page's notation."""
    kind, _, name = item.partition(":")
    text = f"{kind.strip('()?').replace('all×', 'every ').replace('×', ' × ')} {name}".strip()
    return f"({text})" if "(" in kind else optional.format(text) if "?" in kind else text


def row(declared):
    pops, pushes = declared.stack_effect
    cells = (
        f"`{declared.name}`",
        ", ".join(spelled(item, "{} if any") for item in pops),
        ", ".join(spelled(item, "{} or nothing") for item in pushes),
        declared.description.replace("|", r"\|"),
        ", ".join(label for label, names in SETS.items() if declared.name in names),
    )
    return f"| {' | '.join(cells)} |\n"


def page():
    ordered = sorted(BUILT_IN.values(), key=lambda declared: (declared.family, declared.name))
    families = groupby(ordered, key=lambda declared: declared.family)
    return HEAD + "".join(TABLE.format(name) + "".join(map(row, rows)) for name, rows in families)
