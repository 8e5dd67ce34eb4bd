"""Commands that test, compare and combine optimisers."""

from contextlib import ExitStack
from typing import Any

import click

import pushopt
from pushopt.cli.options import command, needs_out
from pushopt.errors import InputError
from pushopt.settings.experiments import EvaluateOptions, HybridOptions
from pushopt.settings.report import CompareOptions
from pushopt.storage.files import claimed_output, read_json, replacing

STYLES = {".md": "markdown", ".tex": "latex", ".csv": "csv"}


@command(EvaluateOptions)
@click.argument("optimisers", nargs=-1, required=True)
def evaluate(optimisers: tuple[str, ...], **settings: Any) -> None:
    """Run optimisers and baselines on benchmark functions.

    Each of OPTIMISERS is a name from `pushopt list`, a run's folder, an optimiser file, a file of
    program text, a search function of your own as file.py:name, or one of OptoPsh's files.
    """
    results = pushopt.evaluate(optimisers, **settings)
    from pushopt.report.layout import terminal
    from pushopt.report.tables import results_table

    click.echo(terminal(results_table(results)), nl=False)


@command(CompareOptions)
@click.argument("results", nargs=-1, required=True)
def compare(results: tuple[str, ...], **settings: Any) -> None:
    """Tabulate results: targets, AOCC, ranks, means, order statistics and tests.

    Each of RESULTS is a file from `evaluate`, a folder of IOHprofiler's logs, or a CSV file with
    the columns optimiser, function, dimension, run, evaluations and value.
    """
    options = CompareOptions.from_user(settings)
    out = options.output.out
    if out and out.suffix.lower() == ".parquet":
        raise click.UsageError(f"{out} is no place for tables; try a .md, .tex or .csv file")
    style = options.format or STYLES.get(out.suffix.lower() if out else "", "terminal")
    tables = options.table or (("means",) if style == "csv" else None)
    uses_tests = not tables or "tests" in tables or options.formatting.significance
    if settings["alpha"] is not None and not uses_tests:
        raise InputError("alpha has no effect here: it needs the table of tests, or significance")
    from pushopt.report.comparisons import check_published_is_shown
    from pushopt.report.inputs import files_read

    with ExitStack() as stack:
        if out:
            inputs = files_read([*results, options.statistics.published])
            stack.enter_context(claimed_output(out, options.output.overwrite, inputs))
        comparison = pushopt.compare(results, **options.statistics.values())
        if options.statistics.published and tables:
            check_published_is_shown(comparison, tables)
        text = pushopt.format_comparison(comparison, style, tables, **options.formatting.values())
        if out:
            stack.enter_context(replacing(out)).write(text.encode())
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
    from pushopt.report.layout import terminal
    from pushopt.report.pools import pools_table

    pools = build_pools(list(sources), settings)
    if pools[0].means:
        table = pools_table(pools, greedy=options.select == "greedy", tuned=options.tuning > 0)
        click.echo(terminal(table))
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
