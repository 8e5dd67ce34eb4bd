"""Flags, made from the declarations of settings."""

from collections.abc import Callable
from dataclasses import Field, fields
from typing import Any

import click

from pushopt.settings.declaration import Settings, names, shown, spelled
from pushopt.settings.values import SWITCH


def flags(group: type[Settings]) -> Callable[[Any], Any]:
    """Give a command a flag for each setting. One that is not used arrives as None."""

    def add(command: Any) -> Any:
        for declared in reversed(fields(group)):
            command = _flag(declared)(command)
        return command

    return add


def _flag(declared: Field[Any]) -> Callable[[Any], Any]:
    reader, help, default = declared.metadata["reader"], declared.metadata["help"], declared.default
    spellings = [f"--{spelled(name)}" for name in names(declared)]
    if reader is SWITCH:
        both = f"{spellings[0]}/--no-{spelled(declared.name)}"
        return click.option(both, default=None, help=help + "  [default: on]" * bool(default))
    if default is not None:
        help += f"  [default: {shown(default)}]"
    return click.option(
        *spellings,
        declared.name,
        metavar=reader.shape,
        multiple=reader.repeats,
        callback=lambda context, flag, value: value or None if reader.repeats else value,
        help=help,
    )


def needs_out(settings: dict[str, Any]) -> dict[str, Any]:
    """For a command whose whole result is a file."""
    if settings["out"] is None:
        raise click.UsageError("give a file for the result, with --out")
    return settings
