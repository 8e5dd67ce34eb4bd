"""The page of commands and their flags."""

import inspect

import click

from pushopt.cli import pushopt

HEAD = """# Commands

This page is made by `python scripts/reference`. Each flag is also a keyword of the
[Python call](python.md), with `_` for `-`, and for `evolve`, `study` and `qd` a key of a TOML file.
Numbers may be written as `1e4`, names in any letter case, and lists with commas. Bad input gets one
line and the exit status 2; Ctrl-C gives 130.
"""


def page():
    """A flag that several commands share is described where it first appears."""
    text, described = HEAD, set()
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
