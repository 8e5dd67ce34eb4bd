"""One self-contained page for results, a log, a run, a batch, a study or an optimiser."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Unpack

import pyarrow as pa

from pushopt import __version__
from pushopt.algorithms.sources import Source, listed, read_optimiser
from pushopt.analysis.explaining import explain
from pushopt.errors import InputError
from pushopt.experiments.imported import ioh_indexes
from pushopt.experiments.merging import Results
from pushopt.report import markup, tables
from pushopt.report.collections import collection_sections
from pushopt.report.commands import search_command
from pushopt.report.explanation import explanation_tables, sentences
from pushopt.report.figures import plot
from pushopt.report.inputs import files_read
from pushopt.report.logs import LoggedSearch, is_log
from pushopt.report.markup import element
from pushopt.report.programs import facts, program_texts
from pushopt.report.pseudocode import pseudocode
from pushopt.report.sections import log_sections, reproduction, results_sections
from pushopt.runs.folder import Run
from pushopt.runs.progress import Progress
from pushopt.settings.declaration import Values
from pushopt.settings.keywords import ReportKeywords
from pushopt.settings.report import CHOOSING, MEASURING, READING, ReportOptions, refuse_idle
from pushopt.settings.signatures import takes
from pushopt.storage.files import claimed_output, replacing


@takes(ReportOptions)
def html_report(
    source: Source | Results | Iterable[Results], /, **settings: Unpack[ReportKeywords]
) -> str:
    """Make one HTML page that needs no network, and save it if `out` is given.

    Parameters
    ----------
    source : str, path, pyarrow.Table, Run or Optimiser
        Results in any form that `compare` takes, or a list of them; a log of `minimize`; a run, a
        batch, a study or a quality-diversity run; or an optimiser.

    Returns
    -------
    str
        The page.

    Examples
    --------
    >>> results = pushopt.evaluate("centre", function="F1", runs=2, progress=False)
    >>> "pushopt evaluate centre --functions F1" in pushopt.html_report(results)
    True
    """
    options, sources = ReportOptions.from_user(settings), listed(source)
    out = options.output.out
    with Progress(options.execution.progress), ExitStack() as stack:
        if out:
            inputs = files_read([*sources, options.published])
            stack.enter_context(claimed_output(out, options.output.overwrite, inputs))
        parts = [
            *_parts(sources, options, settings),
            element("p", f"Made by pushopt {__version__}."),
        ]
        html = markup.page(", ".join(dict.fromkeys(map(_title, sources))), parts)
        if out:
            with replacing(out) as file:
                file.write(html.encode(errors="replace"))
    return html


def _path(source: object) -> Path | None:
    if not isinstance(source, str | os.PathLike):
        return None
    path = Path(source).expanduser()
    return path.parent if path.name == "collection.parquet" else path


def _title(source: object) -> str:
    if path := _path(source):
        return path.resolve().name
    return "results" if isinstance(source, pa.Table) else "optimiser"


def _is_results(source: object) -> bool:
    if not (path := _path(source)):
        return isinstance(source, pa.Table)
    return path.suffix.lower() in (".parquet", ".csv") or (
        not Run(path).started and bool(ioh_indexes(path))
    )


def _parts(sources: list[Any], options: ReportOptions, given: Values) -> Iterator[str]:
    if all(map(_is_results, sources)):
        refuse_idle(ReportOptions, given, (*CHOOSING, "alpha", "published"), "a report of results")
        return results_sections(sources, options)
    if len(sources) > 1:
        raise InputError("only results can share a report; give any other source alone")
    [source] = sources
    if is_log(source):
        refuse_idle(ReportOptions, given, (), "a report of a log of minimize")
        return log_sections(LoggedSearch.read(source))
    options.check_can_run()
    if not ((path := _path(source)) and (run := Run(path)).started):
        refuse_idle(ReportOptions, given, (*MEASURING, *READING), "a report of an optimiser")
        return _optimiser(source, options)
    if task := {"qd-arm": "the arm", "qd-task": "this task"}.get(run.record["search"]):
        refuse_idle(ReportOptions, given, (), f"a report of {task}, which has no optimiser")
    refuse_idle(ReportOptions, given, (*MEASURING, "swarm"), "a report of a run")
    return _run(run, options)


def _figure(kind: str, sources: Source, **settings: Any) -> str:
    return markup.image(plot(kind, sources, **settings), f"A plot of {kind}")


def _run(run: Run, options: ReportOptions) -> Iterator[str]:
    record, batches = run.record, run.batches()
    first = batches[0].members()[0]
    yield from reproduction([search_command(record) or "# No command makes this kind of search."])
    if run.has("ranking"):
        yield element("h2", "The runs")
        yield markup.table(tables.ranking_table(run.table("ranking"), 100))
        if batches[0].has_optimiser:
            yield _figure("winners", run)
        if run.has_optimiser:
            yield _figure("profiles", run, **options.measurement.values() | {"runs": 10})
    if run.has("verdict"):
        yield element("h2", "The verdict")
        yield markup.table(tables.verdict_table(run.table("verdict")))
    if first.has("generations") and record["search"] != "specialist":
        yield element("h2", "Progress")
        yield _figure("progress", run)
    if first.has("collection"):
        yield element("h2", "The collection" + " of the first run" * (first != run))
        yield from collection_sections(first)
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
    yield element("h3", "As pseudo-code") + element("pre", pseudocode(optimiser))
    yield markup.definitions(facts(optimiser))
    if optimiser.prior:  # It runs only on its own family, and the rest needs other problems.
        return
    yield element("h3", "What it does")
    found = explain(
        optimiser, **options.measurement.values(), workers=options.execution.workers, progress=False
    )
    yield "<ul>" + "".join(element("li", sentence) for sentence in sentences(found)) + "</ul>"
    yield from map(markup.table, explanation_tables(found))
    yield _figure("trajectories", optimiser, budget=max(300, 10 * optimiser.swarm))
