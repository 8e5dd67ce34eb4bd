"""Commands that search for optimisers."""

from typing import Any

import click

import pushopt
from pushopt.cli.options import command
from pushopt.settings.gp import EvolveOptions, StudyOptions
from pushopt.settings.qd import IlluminateOptions

USUAL = ["functions", "dims", "problem", "budget", "preset", "seed", "out", "resume"]


@command(EvolveOptions, usual=[*USUAL, "generations", "population"])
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


def _describe(run: Any) -> None:
    from pushopt.report.sheets import terminal
    from pushopt.report.tables import ranking_sheet, summary_sheet
    from pushopt.training.tasks import measure_of

    for table, sheet in ("ranking", ranking_sheet), ("summary", summary_sheet):
        if run.has(table):
            click.echo(terminal(sheet(run.table(table))))
    if run.has_optimiser:
        winner = run.optimiser
        click.echo(winner.routines[0].program)
        runs = winner.provenance["error_runs"]
        click.echo(f"Mean {measure_of(winner)} {run.error:.6g} over {runs} fresh runs")
    click.echo(f"Saved in {run.path}")


COMMANDS = [evolve, study, qd]
