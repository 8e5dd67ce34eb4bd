"""Commands that test, compare and combine optimisers."""

from pathlib import Path
from typing import Any

import click

import pushopt
from pushopt.cli.options import command, needs_out
from pushopt.settings.experiments import EvaluateOptions, HybridOptions
from pushopt.settings.report import CompareOptions
from pushopt.storage.files import claimed_output, read_json, replacing

STYLES = {".md": "markdown", ".tex": "latex", ".csv": "csv"}


@command(EvaluateOptions)
@click.argument("optimisers", nargs=-1, required=True)
def evaluate(optimisers: tuple[str, ...], **settings: Any) -> None:
    """Run optimisers and baselines on benchmark functions.

    Each of OPTIMISERS is a name from `pushopt list`, a run's folder, an optimiser file, a file of
    program text, or one of OptoPsh's logs, batch folders, pool files or program files.
    """
    results = pushopt.evaluate(optimisers, **settings)
    from pushopt.report.sheets import terminal
    from pushopt.report.tables import results_sheet

    click.echo(terminal(results_sheet(results)), nl=False)


@command(CompareOptions)
@click.argument("results", nargs=-1, required=True)
def compare(results: tuple[str, ...], **settings: Any) -> None:
    """Tabulate results.

    From RESULTS files: mean errors and ranks, order statistics, and significance tests.
    """
    options = CompareOptions.from_user(settings)
    inputs = [Path(path).resolve() for path in (*results, options.statistics.published) if path]
    if options.output.out and (
        options.output.out.suffix.lower() == ".parquet" or options.output.out.resolve() in inputs
    ):
        raise click.UsageError(
            f"{options.output.out} is no place for tables; try a new .md, .tex or .csv file"
        )
    comparison = pushopt.compare(results, **options.statistics.values())
    style = options.format or STYLES.get(
        options.output.out.suffix.lower() if options.output.out else "", "terminal"
    )
    text = pushopt.format_comparison(comparison, style, options.table)
    if options.output.out:
        with (
            claimed_output(options.output.out, options.output.overwrite),
            replacing(options.output.out) as file,
        ):
            file.write(text.encode())
    else:
        click.echo(text, nl=False)


@command(HybridOptions)
@click.argument("sources", nargs=-1, required=True)
def hybrid(sources: tuple[str, ...], **settings: Any) -> None:
    """Pool programs into one optimiser.

    SOURCES are batches, studies, runs, optimiser files or OptoPsh's files. A run gives its winner;
    if it is the only source, it gives its last population too.
    """
    options = HybridOptions.from_user(needs_out(settings))
    from pushopt.experiments.pools import build_pools, pool_paths
    from pushopt.report.pools import pools_sheet
    from pushopt.report.sheets import terminal

    pools = build_pools(list(sources), settings)
    if pools[0].means:
        click.echo(terminal(pools_sheet(pools, greedy=options.select == "greedy")))
    click.echo(f"Saved as {', '.join(map(str, pool_paths(options)))}")


@click.command("list")
def list_names() -> None:
    """List the optimisers that can be given by name."""
    from pushopt.algorithms.baselines import BASELINES
    from pushopt.swarm.shipped import SHIPPED

    formatter = click.get_current_context().make_formatter()
    with formatter.section("Evolved optimisers"):
        notes = (
            (name, read_json(path, "optimiser")["provenance"]["note"])
            for name, path in SHIPPED.items()
        )
        formatter.write_dl(list(notes))
    with formatter.section("Baselines"):
        formatter.write_dl([(name, baseline.description) for name, baseline in BASELINES.items()])
    click.echo(formatter.getvalue(), nl=False)


COMMANDS = [evaluate, compare, hybrid, list_names]
