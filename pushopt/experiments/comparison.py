"""`compare`: every table about a set of results."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Unpack

import pyarrow as pa

from pushopt.experiments.averages import area_over_curve, averages, pooled_ranks, share_of_targets
from pushopt.experiments.merging import Results, merge
from pushopt.experiments.published import read_published
from pushopt.experiments.results import Row
from pushopt.experiments.significance import tallies, tests_by_function
from pushopt.experiments.statistics import cells_of, group, mean_ranks, summarise
from pushopt.settings.keywords import StatisticsKeywords
from pushopt.settings.report import Statistics
from pushopt.settings.signatures import takes


@dataclass(frozen=True)
class Comparison:
    """What `compare` finds, as Arrow tables. One that does not apply is empty.

    All but `overall_ranks` have the columns `shifted`, `dim`, `budget` and `optimiser`.

    Attributes
    ----------
    summary : pyarrow.Table
        For each `function`: `runs`, the quartiles `min`, `q7th`, `median`, `q19th` and `max`,
        `mean` and `std`. They are errors if `known_minimum`, and otherwise values.
    ranks : pyarrow.Table
        The `mean_rank` of those means, over the `functions` that all optimisers have run.
    tests : pyarrow.Table
        Against each `rival`, the number of functions that are `wins`, `ties` and `losses`, that
        have `too_few` runs for any test to pass, and whose runs are `unpaired`.
    verdicts : pyarrow.Table
        Those tests for each `function`: `paired`, the corrected `p_value`, and the `outcome`.
    targets, aocc : pyarrow.Table
        The share of COCO's targets, and the area over the convergence curve: their `mean` over
        `functions`, and its `standard_error`. In rows that average several settings, `dim` and
        `budget` are null, and `budgets` is one budget, such as "100D", or "all".
    overall_ranks : pyarrow.Table
        For each of `budgets`, the `mean_rank` over the `problems` of all dimensions.
    published : pyarrow.Table
        Published shares of targets, laid out as `targets` is.

    Examples
    --------
    >>> results = pushopt.evaluate("centre", function="F1", runs=2, progress=False)
    >>> pushopt.compare(results).targets["budgets"].to_pylist()
    ['100D', 'all']
    """

    summary: pa.Table
    ranks: pa.Table
    tests: pa.Table
    verdicts: pa.Table
    targets: pa.Table
    aocc: pa.Table
    overall_ranks: pa.Table
    published: pa.Table
    imported: tuple[str, ...] = ()  # The optimisers whose runs came from other tools.


@takes(Statistics)
def compare(
    results: Results | Iterable[Results], /, **settings: Unpack[StatisticsKeywords]
) -> Comparison:
    """Compare the optimisers in some results.

    Parameters
    ----------
    results : str, path or pyarrow.Table, or a list of them
        Files or tables from `evaluate`, folders of IOHprofiler's logs, or CSV files with the
        columns optimiser, function, dimension, run, evaluations and value.

    Returns
    -------
    Comparison
        `format_comparison` turns it into text.

    Examples
    --------
    >>> results = pushopt.evaluate(["general", "centre"], function="F1", runs=8, progress=False)
    >>> pushopt.compare(results).tests.select(["optimiser", "wins"]).to_pylist()
    [{'optimiser': 'general', 'wins': 1}, {'optimiser': 'centre', 'wins': 0}]
    """
    options = Statistics.from_user(settings)
    return compare_rows(merge(results, options.only), options)


def compare_rows(rows: list[Row], options: Statistics) -> Comparison:
    cells = cells_of(rows)
    order, shares = read_published(options.published, cells) if options.published else ([], [])
    known = {(row["function"], row["dim"]): row["known_minimum"] for row in rows}
    summary = [
        row | {"known_minimum": known[row["function"], row["dim"]]}
        for row in summarise(group(rows)) + order
    ]
    verdicts = tests_by_function(cells, options.alpha)
    tables = {
        "summary": summary,
        "ranks": mean_ranks(summary),
        "tests": tallies(verdicts),
        "verdicts": verdicts,
        "targets": averages(cells, share_of_targets),
        "aocc": averages(cells, area_over_curve),
        "overall_ranks": pooled_ranks(summary),
        "published": shares,
    }
    return Comparison(
        **{name: pa.Table.from_pylist(table) for name, table in tables.items()},
        imported=tuple(dict.fromkeys(row["optimiser"] for row in rows if row["imported"])),
    )
