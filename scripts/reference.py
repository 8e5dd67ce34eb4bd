"""Write the reference pages from the declarations of instructions and settings."""

import inspect
from pathlib import Path

import click

from pushopt.cli import pushopt
from pushopt.interpreter.instruction_sets import SETS
from pushopt.interpreter.instructions import INSTRUCTIONS

DOCS = Path(__file__).parents[1] / "docs"

INSTRUCTIONS_HEAD = """# Instructions

This page is made by `scripts/reference.py`. [The language](language.md) has the rules that hold for
all instructions.

*Pops* lists the arguments, deepest first: `a` and then `b`, with `f` for a float and `n` for an
integer. `axis` is an integer n that picks component |n| mod D, and `(vector)` is read but not
popped. *Needs* is what else must be there. Vector arithmetic is by component. *Sets* names the
instruction sets, beside `all`, that have the instruction.

| Instruction | Pops | Needs | Pushes | Effect | Sets |
|---|---|---|---|---|---|
"""

COMMANDS_HEAD = """# Commands

This page is made by `scripts/reference.py`. Each flag is also a keyword of the
[Python call](python.md), with `_` for `-`, and for `evolve`, `study` and `qd` a key of a TOML file.
Numbers may be written as `1e4`, names in any letter case, and lists with commas. Bad input gets one
line and the exit status 2; Ctrl-C gives 130.
"""


def instructions():
    lines = []
    for name, declared in sorted(INSTRUCTIONS.items(), key=lambda pair: (pair[1].family, pair[0])):
        sets = [label for label, names in SETS.items() if name in names]
        cells = f"`{name}`", *map(" ".join, (declared.takes, declared.needs)), declared.gives
        lines.append(f"| {' | '.join(cells)} | {declared.description} | {', '.join(sets)} |\n")
    return INSTRUCTIONS_HEAD + "".join(lines)


def commands():
    """A flag that several commands share is described where it first appears."""
    text, described = COMMANDS_HEAD, set()
    for name, command in pushopt.commands.items():
        context = click.Context(command, info_name=f"pushopt {name}")
        usage = " ".join(command.collect_usage_pieces(context))
        text += f"\n## {name}\n\n    pushopt {name} {usage}\n\n{inspect.cleandoc(command.help)}\n"
        flags = [
            flag.get_help_record(context)
            for flag in command.params
            if isinstance(flag, click.Option)
        ]
        if new := [flag for flag in flags if flag not in described]:
            rows = ("| `{}` | {} |\n".format(flag.replace("|", r"\|"), help) for flag, help in new)
            text += "\n| Flag | Meaning |\n|---|---|\n" + "".join(rows)
        if shared := [f"`{flag[0].split()[0].rstrip(',')}`" for flag in flags if flag in described]:
            text += f"\nAs above: {', '.join(shared)}.\n"
        described.update(flags)
    return text


PAGES = {"instructions.md": instructions, "commands.md": commands}

if __name__ == "__main__":
    for page, write in PAGES.items():
        (DOCS / page).write_text(write(), encoding="utf-8")
