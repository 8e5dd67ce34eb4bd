"""Commands that search for optimisers."""

from typing import Any

import click

import pushopt
from pushopt.cli.options import flags
from pushopt.settings.gp import EvolveOptions, StudyOptions


@click.command()
@click.argument("file", required=False)
@flags(EvolveOptions)
def evolve(file: str | None, **settings: Any) -> None:
    """Evolve an optimiser with PushGP.

    FILE holds settings, as TOML or as one of OptoPsh's .pushgp parameter files. Flags win over it.
    """
    _describe(pushopt.evolve(file, **settings))


@click.command()
@click.argument("file", required=False)
@flags(StudyOptions)
def study(file: str | None, **settings: Any) -> None:
    """Evolve a batch for each function at each swarm size.

    FILE holds settings, as TOML. Flags win over it.
    """
    from pushopt.report.sheets import terminal
    from pushopt.report.tables import ranking_sheet

    run = pushopt.study(file, **settings)
    click.echo(terminal(ranking_sheet(run.table("ranking"))))
    click.echo(f"Saved in {run.path}")


def _describe(run: Any) -> None:
    if run.repeats:
        from pushopt.report.sheets import terminal
        from pushopt.report.tables import ranking_sheet

        click.echo(terminal(ranking_sheet(run.table("ranking"))))
    else:
        winner = run.optimiser
        click.echo(winner.routines[0].program)
        click.echo(f"Mean error {run.error:.6g} over {winner.provenance['error_runs']} fresh runs")
    click.echo(f"Saved in {run.path}")


COMMANDS = [evolve, study]
