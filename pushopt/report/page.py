"""One self-contained page for a run, a batch, a study, a collection, results or an optimiser."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Unpack

import pyarrow as pa

from pushopt import __version__
from pushopt.algorithms.sources import Source, read_optimiser
from pushopt.analysis.explaining import explain
from pushopt.experiments.results import read_results
from pushopt.experiments.statistics import compare
from pushopt.qd.search import descriptor_columns
from pushopt.report import markup, tables
from pushopt.report.commands import evaluation_commands, search_command
from pushopt.report.explanation import explanation_sheets, sentences
from pushopt.report.figures import plot
from pushopt.report.markup import element
from pushopt.report.programs import facts, program_texts
from pushopt.runs.folder import Run
from pushopt.runs.progress import Progress
from pushopt.settings.keywords import ReportKeywords
from pushopt.settings.report import ReportOptions
from pushopt.settings.signatures import takes
from pushopt.storage.files import claimed_output, replacing


@takes(ReportOptions)
def html_report(source: Source, /, **settings: Unpack[ReportKeywords]) -> str:
    """The page's HTML, which is saved if `out` is given. Takes the flags of `pushopt report`."""
    options = ReportOptions.from_user(settings)
    path = Path(source if isinstance(source, str | os.PathLike) else type(source).__name__.lower())
    with Progress(options.execution.progress), ExitStack() as stack:
        if options.output.out:
            stack.enter_context(claimed_output(options.output.out, options.output.overwrite))
        if path.name == "collection.parquet":
            path = path.parent
        if isinstance(source, pa.Table):
            parts = _results(source)
        elif path.suffix.lower() in (".parquet", ".csv"):
            parts = _results(read_results(path))
        else:
            parts = _run(Run(path), options) if Run(path).started else _optimiser(source, options)
        html = markup.page(
            path.resolve().name, [*parts, element("p", f"Made by pushopt {__version__}.")]
        )
        if options.output.out:
            with replacing(options.output.out) as file:
                file.write(html.encode(errors="replace"))
    return html


def _figure(kind: str, sources: Any, **settings: Any) -> str:
    return markup.image(plot(kind, sources, **settings), f"A plot of {kind}")


def _reproduction(commands: list[str]) -> Iterator[str]:
    yield element("h2", "To reproduce it")
    yield element("pre", "\n".join(commands))


def _results(results: pa.Table) -> Iterator[str]:
    comparison = compare(results)
    yield from _reproduction(
        evaluation_commands(results.drop_columns(["checkpoints", "convergence"]).to_pylist())
    )
    yield element("h2", "Mean errors and ranks")
    if any(comparison.ranks["functions"].to_pylist()):
        yield _figure("ranks", results)
    yield from map(markup.table, tables.mean_sheets(comparison))
    if len(comparison.tests):
        yield element("h2", "Significance")
        yield from map(markup.table, tables.test_sheets(comparison))
    yield element("h2", "Convergence")
    yield _figure("convergence", results)
    yield element("h2", "Order statistics")
    yield from map(markup.table, tables.order_sheets(comparison))


def _run(run: Run, options: ReportOptions) -> Iterator[str]:
    record, batches = run.record, run.batches()
    first = batches[0].members()[0]
    yield from _reproduction([search_command(record) or ""])
    if run.has("ranking"):
        yield element("h2", "The runs")
        yield markup.table(tables.ranking_sheet(run.table("ranking"), 100))
        if batches[0].has_optimiser:
            yield _figure("winners", run)
        if run.has_optimiser:
            yield _figure("profiles", run, runs=10, problem=options.measurement.problem)
    if first.has("generations"):
        yield element("h2", "Progress")
        yield _figure("progress", run)
    if first.has("collection"):
        yield element("h2", "The collection" + " of the first run" * (first != run))
        yield markup.table(tables.summary_sheet(first.table("summary")))
        yield markup.collection_map(
            first, descriptor_columns(first.table("collection").column_names)
        )
        yield _figure("metrics", run)
    if run.has_optimiser:
        yield from _optimiser(run, options)
    elif run.has("ranking") and batches[0].has_optimiser:
        for row in run.table("ranking").to_pylist():
            if row["rank"] == 1:
                yield from _optimiser(
                    Run(run.path / row["batch"]), options, f"The best for {row['function']}"
                )


def _optimiser(
    source: Source, options: ReportOptions, heading: str = "The optimiser"
) -> Iterator[str]:
    optimiser = read_optimiser(source, options.reading)
    yield element("h2", heading)
    for title, text in program_texts(optimiser):
        yield element("p", title) + element("pre", text)
    yield markup.definitions(facts(optimiser))
    yield element("h3", "What it does")
    found = explain(
        optimiser, **options.measurement.values(), workers=options.execution.workers, progress=False
    )
    yield "<ul>" + "".join(element("li", sentence) for sentence in sentences(found)) + "</ul>"
    yield from map(markup.table, explanation_sheets(found))
    yield _figure("trajectories", optimiser, budget=max(300, 10 * optimiser.swarm))
