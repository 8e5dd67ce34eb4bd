"""Commands that show what an optimiser does."""

from typing import Any

import click

import pushopt
from pushopt.cli.options import flags, needs_out
from pushopt.settings import insight
from pushopt.settings.evaluation import Reading


@click.command()
@click.argument("optimiser")
@flags(Reading)
def show(optimiser: str, **settings: Any) -> None:
    """Print an optimiser's programs, settings and origin."""
    click.echo(pushopt.show(optimiser, **settings))


@click.command()
@click.argument("optimiser")
@flags(insight.SimplifyOptions)
def simplify(optimiser: str, **settings: Any) -> None:
    """Find a shorter optimiser that is no worse."""
    simpler = pushopt.simplify(optimiser, **settings)
    facts = simpler.provenance["simplified"]
    for program, _ in simpler.routines:
        click.echo(program)
    click.echo(
        "{} points, {} without what provably does nothing, and {} now".format(*facts["sizes"])
    )
    click.echo(
        "Mean {} {:.6g} before and {:.6g} now, over {} fresh runs".format(
            facts["measure"], *facts["errors"], facts["runs"]
        )
    )


@click.command()
@click.argument("optimiser")
@flags(insight.TraceOptions)
def trace(optimiser: str, **settings: Any) -> None:
    """Print the stacks after every step of some moves."""
    rows = pushopt.trace(optimiser, **settings)
    from pushopt.report.programs import trace_sheets
    from pushopt.report.sheets import render

    click.echo(render(trace_sheets(rows)), nl=False)


@click.command()
@click.argument("optimiser")
@flags(insight.ExplainOptions)
def explain(optimiser: str, **settings: Any) -> None:
    """Say what an optimiser does, measured from real runs."""
    click.echo(pushopt.format_explanation(pushopt.explain(optimiser, **settings)), nl=False)


@click.command(
    epilog="\b\nKinds, and their sources:\n"
    + "\n".join(f"  {kind:14}{text}" for kind, text in insight.PLOTS.items())
)
@click.argument("kind")
@click.argument("sources", nargs=-1, required=True)
@flags(insight.PlotOptions)
def plot(kind: str, sources: tuple[str, ...], **settings: Any) -> None:
    """Draw a figure of some KIND from SOURCES."""
    pushopt.plot(kind, sources, **needs_out(settings))
    click.echo(f"Saved as {settings['out']}")


@click.command()
@click.argument("source")
@flags(insight.ReportOptions)
def report(source: str, **settings: Any) -> None:
    """Write one self-contained HTML page.

    SOURCE is a run, a batch, a study, a quality-diversity run, a results file or an optimiser.
    """
    pushopt.html_report(source, **needs_out(settings))
    click.echo(f"Saved as {settings['out']}")


COMMANDS = [show, simplify, trace, explain, plot, report]
