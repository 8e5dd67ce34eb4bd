"""The sheets of a comparison, of a batch and of pools."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from pushopt.errors import InputError
from pushopt.experiments.statistics import STATISTICS, Comparison, Setting, group, merge, summarise
from pushopt.report.sheets import Best, Sheet, render
from pushopt.settings.report import STYLE, TABLES
from pushopt.storage.spreadsheets import csv_text

Row = dict[str, Any]

ORDER_HEADINGS = ("best", "1st quartile", "median", "3rd quartile", "worst", "mean", "std")


def format_comparison(
    comparison: Comparison, style: str = "terminal", tables: Sequence[str] | None = None
) -> str:
    """The tables "means", "order" and "tests" as "terminal", "markdown", "latex" or "csv" text."""
    style, tables = STYLE(style), tables and TABLES(tables)
    if style == "csv":
        return _csv(comparison, tables or ("means",))
    makers = {"means": mean_sheets, "order": order_sheets, "tests": test_sheets}
    return render((sheet for name in tables or makers for sheet in makers[name](comparison)), style)


def _csv(comparison: Comparison, tables: Sequence[str]) -> str:
    if "tests" in tables and len(tables) > 1:
        raise InputError("a CSV file holds either the tests or the other tables, not both")
    rows = comparison.tests.to_pylist()
    if "tests" not in tables:
        ranks = {
            (Setting.of(row), row["optimiser"]): row["mean_rank"]
            for row in comparison.ranks.to_pylist()
        }
        rows = [
            row | {"mean_rank": ranks[Setting.of(row), row["optimiser"]]}
            for row in comparison.summary.to_pylist()
        ]
    if not rows:
        raise InputError("there are no tests, as there is only one optimiser")
    return csv_text(list(rows[0]), [list(row.values()) for row in rows])


def by_setting(table: pa.Table) -> dict[Setting, list[Row]]:
    groups = defaultdict(list)
    for row in table.to_pylist():
        groups[Setting.of(row)].append(row)
    return groups


def distinct(rows: Sequence[Row], column: str) -> list[Any]:
    return list(dict.fromkeys(row[column] for row in rows))


def lowest_marked(values: Sequence[float | None]) -> list[Any]:
    known = [value for value in values if value is not None]
    return [Best(value) if len(known) > 1 and value == min(known) else value for value in values]


def mean_sheets(comparison: Comparison) -> Iterator[Sheet]:
    ranks = by_setting(comparison.ranks)
    for setting, rows in by_setting(comparison.summary).items():
        names, functions = distinct(ranks[setting], "optimiser"), distinct(rows, "function")
        means = {(row["function"], row["optimiser"]): row["mean"] for row in rows}
        body = [
            [function, *lowest_marked([means.get((function, name)) for name in names])]
            for function in functions
        ]
        shared = ranks[setting][0]["functions"]
        label = "mean rank" if shared == len(functions) else f"mean rank on {shared}"
        body.append([label, *lowest_marked([row["mean_rank"] for row in ranks[setting]])])
        yield Sheet(f"Mean error: {setting}", ["function", *names], body)


def order_sheets(comparison: Comparison) -> Iterator[Sheet]:
    for setting, rows in by_setting(comparison.summary).items():
        functions = distinct(rows, "function")
        rows.sort(key=lambda row: functions.index(row["function"]))
        body = [
            [row[name] for name in ("function", "optimiser", "runs", *STATISTICS)] for row in rows
        ]
        yield Sheet(
            f"Order statistics: {setting}",
            ["function", "optimiser", "runs", *ORDER_HEADINGS],
            body,
            2,
        )


def test_sheets(comparison: Comparison) -> Iterator[Sheet]:
    for setting, rows in by_setting(comparison.tests).items():
        names = distinct(rows, "optimiser")
        counts = {
            (row["optimiser"], row["rival"]): "{wins}/{ties}/{losses}".format(**row) for row in rows
        }
        body = [[name, *(counts.get((name, rival)) for rival in names)] for name in names]
        yield Sheet(
            f"Wins/ties/losses of each row, by rank-sum tests: {setting}",
            ["optimiser", *names],
            body,
        )


def results_sheet(results: pa.Table) -> Sheet:
    """What `evaluate` prints."""
    columns = ["function", "optimiser", "dim", "budget", "runs", "mean", "median", "min", "max"]
    rows = summarise(group(merge(results)))
    title = "Errors, with the optimum shifted" if rows[0]["shifted"] else "Errors"
    if not all(results["known_minimum"].to_pylist()):
        title = "Best values, less the minimum where that is known"
    return Sheet(title, columns, [[row[name] for name in columns] for row in rows], 2)


def ranking_sheet(ranking: pa.Table, most: int = 10) -> Sheet:
    """The best runs of a batch, or of each function of a study."""
    columns = [name for name in ranking.column_names if name not in ("program", "seed", "batch")]
    most = 1 if "function" in columns else most
    rows = [[row[name] for name in columns] for row in ranking.to_pylist() if row["rank"] <= most]
    return Sheet(
        f"The best of {len(ranking):,} runs"
        + ", on the instances that ranked them" * ("error" in columns),
        columns,
        rows,
    )


def summary_sheet(summary: pa.Table) -> Sheet:
    """The metrics of a quality-diversity run."""
    [row] = summary.to_pylist()
    return Sheet(
        "The collection", [name.replace("_", " ") for name in row], [list(row.values())], 0
    )
