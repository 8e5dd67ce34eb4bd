"""Commands that search for optimisers."""

from dataclasses import replace
from textwrap import fill
from typing import Any

import click

import pushopt
from pushopt.cli.options import command
from pushopt.settings.gp import EvolveOptions, StudyOptions
from pushopt.settings.qd import IlluminateOptions

USUAL = ["functions", "dims", "problem", "budget", "preset", "start_from", "seed", "out", "resume"]


@command(EvolveOptions, usual=[*USUAL, "generations", "population", "time"])
@click.argument("file", required=False)
def evolve(file: str | None, **settings: Any) -> None:
    """Evolve an optimiser with PushGP.

    FILE holds settings, as TOML or as one of OptoPsh's .pushgp parameter files. Flags win over it.
    """
    _describe(pushopt.evolve(file, **settings))


@command(StudyOptions, usual=[*USUAL, "swarms", "repeats"])
@click.argument("file", required=False)
def study(file: str | None, **settings: Any) -> None:
    """Evolve a batch for each function at each swarm size.

    FILE holds settings, as TOML. Flags win over it.
    """
    _describe(pushopt.study(file, **settings))


@command(IlluminateOptions, usual=[*USUAL, "task", "container", "selector", "batches"])
@click.argument("file", required=False)
def qd(file: str | None, **settings: Any) -> None:
    """Collect optimisers that differ in behaviour.

    This is quality-diversity search. FILE holds settings, as TOML. Flags win over it.
    """
    _describe(pushopt.illuminate(file, **settings))


def _describe(run: "pushopt.Run") -> None:
    from pushopt.report.layout import terminal
    from pushopt.report.tables import ranking_table, summary_table, verdict_table

    for table, make_table in ("ranking", ranking_table), ("summary", summary_table):
        if run.has(table):
            shown = make_table(run.table(table))
            columns = [run.measure if name == "error" else name for name in shown.columns]
            click.echo(terminal(replace(shown, columns=columns)))
    if run.has_optimiser:
        click.echo(run.optimiser.routines[0].program)
    if run.has("verdict"):
        click.echo(terminal(verdict_table(run.table("verdict"))))
        click.echo(fill(run.optimiser.provenance["verdict"], 100))
    elif run.has_optimiser:
        click.echo(f"Mean {run.measure} {run.error:.6g} over {run.error_runs} fresh runs")
    if type(run) is pushopt.Run:  # A settings file may say `out = false`.
        click.echo(f"Saved in {run.path}")


COMMANDS = [evolve, study, qd]
