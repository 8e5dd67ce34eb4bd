"""The command that minimises a user's program or function."""

from typing import Any

import click

from pushopt.cli.options import command
from pushopt.settings.minimisation import MinimizeCommandOptions


@command(
    MinimizeCommandOptions,
    usual=["budget", "workers", "log", "timeout", "seed"],
    context_settings={"ignore_unknown_options": True},
)
@click.argument("file")
@click.argument("program", nargs=-1, required=True)
def minimize(file: str, program: tuple[str, ...], **settings: Any) -> None:
    """Minimise the number that a program prints.

    FILE is TOML: any settings, and then a table [variables]. PROGRAM comes after `--`, and has
    {name} wherever a variable's value goes; the last line of its output is the value to minimise.
    Or PROGRAM is file.py:name, a function of a dict.

    \b
        pushopt minimize tune.toml --budget 200 -- ./simulate --rate {rate}
    """
    from pushopt.minimisation.command import describe, minimize_command

    result = minimize_command(file, program, settings)
    if not result.success:
        raise click.ClickException(f"{result.message} All {result.nfev:,} evaluations failed.")
    click.echo(describe(result))


COMMANDS = [minimize]
