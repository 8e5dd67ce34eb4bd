"""Flags, made from the declarations of settings, and a `--help` that lists them by section."""

from collections.abc import Callable, Sequence
from typing import Any

import click

from pushopt.settings.declaration import Setting, Settings, shown, spelled
from pushopt.settings.values import SWITCH
from pushopt.usercode.loading import load_plugin

USUAL = "Usual options"


class Flag(click.Option):
    def __init__(self, *arguments: Any, section: str, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.section = section


class Command(click.Command):
    def invoke(self, context: click.Context) -> Any:
        for home in context.params.pop("plugin"):
            load_plugin(home)
        return super().invoke(context)

    def sections(self, context: click.Context) -> dict[str, list[tuple[str, str]]]:
        """The spelling and help of each flag, by section."""
        found: dict[str, list[tuple[str, str]]] = {USUAL: []}
        for flag in self.get_params(context):
            if isinstance(flag, click.Option) and (record := flag.get_help_record(context)):
                found.setdefault(getattr(flag, "section", "Other options"), []).append(record)
        return {section: records for section, records in found.items() if records}

    def format_options(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        for section, records in self.sections(context).items():
            with formatter.section(section):
                formatter.write_dl(records)


def command(
    options: type[Settings], *, usual: Sequence[str] = (), **details: Any
) -> Callable[[Any], click.Command]:
    """Make a command with a flag for each setting. A flag that is not given arrives as None."""

    def make(function: Any) -> click.Command:
        function = _plugin_flag(function)
        for name, declared in reversed(options.declared().items()):
            function = _flag(name, declared, USUAL if name in usual else declared.section)(function)
        return click.command(cls=Command, **details)(function)

    return make


# It is no setting: in Python, running the declarations does the same.
_plugin_flag = click.option(
    "--plugin",
    metavar="FILE.py",
    multiple=True,
    help="First run this file, which declares instructions of your own. May be repeated.",
)


def _flag(name: str, declared: Setting, section: str) -> Callable[[Any], Any]:
    reader, help, default = declared.reader, declared.help, declared.default
    spellings = [f"--{spelled(each)}" for each in (name, declared.alias) if each]
    if reader is SWITCH:
        both = f"{spellings[0]}/--no-{spelled(name)}"
        help += "  [default: on]" * bool(default)
        return click.option(both, cls=Flag, section=section, default=None, help=help)
    if default is not None:
        help += f"  [default: {shown(default)}]"
    return click.option(
        *spellings,
        name,
        cls=Flag,
        section=section,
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
