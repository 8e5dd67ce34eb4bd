"""The page of instructions."""

from pushopt.interpreter.instruction_sets import SETS
from pushopt.interpreter.instructions import INSTRUCTIONS

HEAD = """# Instructions

This page is made by `python scripts/reference`. [The language](language.md) has the rules that hold
for all instructions.

*Pops* lists the arguments, deepest first: `a` and then `b`, with `f` for a float and `n` for an
integer. `axis` is an integer n that picks component |n| mod D, and `(vector)` is read but not
popped. *Needs* is what else must be there. Vector arithmetic is by component. *Sets* names the
instruction sets, beside `all`, that have the instruction.

| Instruction | Pops | Needs | Pushes | Effect | Sets |
|---|---|---|---|---|---|
"""


def page():
    lines = []
    for name, declared in sorted(INSTRUCTIONS.items(), key=lambda pair: (pair[1].family, pair[0])):
        sets = [label for label, names in SETS.items() if name in names]
        cells = f"`{name}`", *map(" ".join, (declared.takes, declared.needs)), declared.gives
        lines.append(f"| {' | '.join(cells)} | {declared.description} | {', '.join(sets)} |\n")
    return HEAD + "".join(lines)
