"""The tables of final errors and tests in a comparison, and `format_comparison`."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, TypeVar, Unpack

from pushopt.errors import InputError
from pushopt.experiments.comparison import Comparison
from pushopt.experiments.results import Row
from pushopt.experiments.statistics import STATISTICS, Setting
from pushopt.report.averages import aocc_tables, rank_tables, target_tables
from pushopt.report.layout import Best, Table, render, shown, told_apart
from pushopt.settings.keywords import FormattingKeywords
from pushopt.settings.report import STYLE, TABLES, Formatting
from pushopt.settings.signatures import takes
from pushopt.storage.spreadsheets import csv_text

Key = TypeVar("Key", bound=Hashable)

ORDER_HEADINGS = ("best", "1st quartile", "median", "3rd quartile", "worst", "mean", "std")
NO_FINITE_VALUE = "inf: a run saw no finite value."


@takes(Formatting)
def format_comparison(
    comparison: Comparison,
    style: str = "terminal",
    tables: Sequence[str] | None = None,
    **settings: Unpack[FormattingKeywords],
) -> str:
    """Write the tables of a comparison as text.

    Parameters
    ----------
    comparison : Comparison
    style : {"terminal", "markdown", "latex", "csv"}
    tables : list of str, optional
        Among "targets", "aocc", "ranks", "means", "order" and "tests". By default, all that apply.
        CSV holds one of them, by default the means with the order statistics.

    Returns
    -------
    str

    Examples
    --------
    >>> results = pushopt.evaluate("centre", function="F18", runs=2, progress=False)
    >>> print(pushopt.format_comparison(pushopt.compare(results), "terminal", ["means"]))
    Mean error: 10-D, 1,000 evaluations
    function      centre
    ----------  --------
    F18              900
    mean rank          1
    <BLANKLINE>
    """
    style, options = STYLE(style), Formatting.from_user(settings)
    names = TABLES(tables) if tables else ("means",) if style == "csv" else applicable(comparison)
    _check(comparison, style, names, options)
    if style == "csv":
        return _csv(comparison, names)
    makers = {
        "targets": lambda: target_tables(comparison, options.entrants or ()),
        "aocc": lambda: aocc_tables(comparison),
        "ranks": lambda: rank_tables(comparison),
        "means": lambda: mean_tables(comparison, options),
        "order": lambda: order_tables(comparison),
        "tests": lambda: significance_tables(comparison),
    }
    return render((table for name in names for table in makers[name]()), style)


def applicable(comparison: Comparison) -> list[str]:
    """The tables that have something to say, with the broadest last, where a terminal ends."""
    rivals = len(comparison.tests) > 0
    several = len(by_setting(comparison.ranks.to_pylist())) > 1
    has = {"means": True, "order": True, "tests": rivals}
    has["ranks"] = rivals and several and len(comparison.overall_ranks) > 0
    has["aocc"] = any(row["mean"] is not None for row in comparison.aocc.to_pylist())
    has["targets"] = len(comparison.targets) > 0
    return [name for name, applies in has.items() if applies]


def _check(comparison: Comparison, style: str, names: Sequence[str], options: Formatting) -> None:
    for name in ("spread", "significance"):
        if getattr(options, name) and (style == "csv" or "means" not in names):
            raise InputError(f"{name} has no effect here: it needs the table of means, not as CSV")
    if options.entrants and (style == "csv" or not len(comparison.published)):
        raise InputError("entrants has no effect here: it needs published shares, not as CSV")
    if {"targets", "aocc"} & set(names) and not len(comparison.targets):
        raise InputError(
            "targets and aocc need functions with a known minimum that all the optimisers have "
            "run; try --table ranks, or if a CSV file's values are errors, name that column error"
        )
    if "ranks" in names and not len(comparison.overall_ranks):
        raise InputError("there are no ranks, as no function was run by all the optimisers")
    if tuple(names) == ("tests",) and not len(comparison.tests):
        raise InputError("there are no tests, as no two optimisers have run the same function")


def check_published_is_shown(comparison: Comparison, tables: Sequence[str]) -> None:
    homes = ["targets"] if len(comparison.published) else ["means", "order", "ranks"]
    if not set(homes) & set(tables):
        raise InputError(f"published has no effect here: it needs --table {' or '.join(homes)}")


def _csv(comparison: Comparison, names: Sequence[str]) -> str:
    if len(names) > 1 and set(names) != {"means", "order"}:
        raise InputError("a CSV file holds one table, or else means and order")
    tables = {"tests": comparison.tests, "targets": comparison.targets, "aocc": comparison.aocc}
    rows = (
        (tables | {"ranks": comparison.overall_ranks}).get(names[0], comparison.summary).to_pylist()
    )
    if names[0] == "targets":
        published = comparison.published.to_pylist()
        rows += [row | {"optimiser": f"{row['optimiser']} (published)"} for row in published]
    if names[0] in ("means", "order"):
        ranks = {(Setting.of(row), row["optimiser"]): row for row in comparison.ranks.to_pylist()}
        for row in rows:
            row["mean_rank"] = ranks[Setting.of(row), row["optimiser"]]["mean_rank"]
            row["known_minimum"] = row.pop("known_minimum")
    return csv_text(list(rows[0]), [[row.get(name) for name in rows[0]] for row in rows])


def grouped(rows: Iterable[Row], key: Callable[[Row], Key]) -> dict[Key, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups


def by_setting(rows: Iterable[Row]) -> dict[Setting, list[Row]]:
    return grouped(rows, Setting.of)


def quantity(rows: Iterable[Row], plural: str = "") -> str:
    """What the numbers in some rows are called."""
    known = {row["known_minimum"] for row in rows}
    if len(known) > 1:
        return f"best value{plural}, less the minimum where that is known"
    return f"error{plural}" if True in known else f"best value{plural}"


def number_columns(rows: Sequence[Row], names: Sequence[str]) -> list[tuple[str, ...]]:
    """Some numbers of each row as text. Within a column, different numbers look different."""
    return list(zip(*(told_apart([row[name] for row in rows]) for name in names), strict=True))


def lowest_marked(values: Sequence[float | None], endings: Sequence[str] = ()) -> list[Any]:
    """Numbers as text, with the lowest marked if it has a rival and is not infinite."""
    known = [value for value in values if value is not None]
    best = min(known) if len(known) > 1 and min(known) < math.inf else math.nan
    texts = map(str.__add__, told_apart(values), endings or [""] * len(values))
    return [
        Best(text) if value == best else text for value, text in zip(values, texts, strict=True)
    ]


def _failures(rows: Sequence[Row]) -> list[str]:
    return [NO_FINITE_VALUE] * any(row["max"] == math.inf for row in rows)


def mean_tables(comparison: Comparison, options: Formatting) -> Iterator[Table]:
    ranks = by_setting(comparison.ranks.to_pylist())
    verdicts = by_setting(comparison.verdicts.to_pylist() if options.significance else [])
    for setting, rows in by_setting(comparison.summary.to_pylist()).items():
        names = [row["optimiser"] for row in ranks[setting]]
        tests = grouped(verdicts.get(setting, []), lambda row: row["function"])
        functions = grouped(rows, lambda row: row["function"])
        body = [
            [function, *_mean_cells(found, names, tests.get(function, []), options.spread)]
            for function, found in functions.items()
        ]
        shared = ranks[setting][0]["functions"]
        label = "mean rank" if shared == len(functions) else f"mean rank on {shared}"
        body.append([label, *lowest_marked([row["mean_rank"] for row in ranks[setting]])])
        notes = ["± is the standard deviation of the runs."] * options.spread
        if tests:
            notes.append("† is significantly worse than the best of its row.")
        if any(test["outcome"] == "too few" for test in verdicts.get(setting, [])):
            notes.append("? has too few runs for any test to pass.")
        title = f"Mean {quantity(rows)}: {setting}"
        yield Table(title, ["function", *names], body, notes=notes + _failures(rows))


def _mean_cells(rows: list[Row], names: list[str], tests: list[Row], spread: bool) -> list[Any]:
    """One function's row. A published mean has no runs to test, so the best is taken without it."""
    cells = {row["optimiser"]: row for row in rows}
    tested = [row for row in rows if row["runs"]]
    best = min(tested, key=lambda row: row["mean"])["optimiser"]
    marks = {"loss": " †", "too few": " ?"}
    endings = dict.fromkeys(names, "")
    for name, row in cells.items():
        endings[name] += f" ± {shown(row['std'])}" if spread and row["std"] is not None else ""
    for test in tests:
        endings[test["optimiser"]] += marks.get(test["outcome"], "") * (test["rival"] == best)
    means = [cells[name]["mean"] if name in cells else None for name in names]
    return lowest_marked(means, list(endings.values()))


def order_tables(comparison: Comparison) -> Iterator[Table]:
    labels = ["function", "optimiser", "runs"]
    for setting, rows in by_setting(comparison.summary.to_pylist()).items():
        body = [
            [*(row[name] for name in labels), *texts]
            for rivals in grouped(rows, lambda row: row["function"]).values()
            for row, texts in zip(rivals, number_columns(rivals, STATISTICS), strict=True)
        ]
        title = f"Order statistics of the {quantity(rows)}: {setting}"
        yield Table(title, [*labels, *ORDER_HEADINGS], body, 2, _failures(rows))


def significance_tables(comparison: Comparison) -> Iterator[Table]:
    for setting, rows in by_setting(comparison.tests.to_pylist()).items():
        names = list(dict.fromkeys(row["optimiser"] for row in rows))
        counts = {(row["optimiser"], row["rival"]): _tally(row) for row in rows}
        body = [[name, *(counts.get((name, rival)) for rival in names)] for name in names]
        notes = []
        if unpaired := sum(row["unpaired"] for row in rows):
            notes.append("Runs on different instances get the unpaired rank-sum test.")
        if any(row["too_few"] for row in rows):
            notes.append(
                "too few: with so few runs no test can pass, however large the difference."
            )
        count = sum(row[name] for row in rows for name in ("wins", "ties", "losses", "too_few"))
        method = "rank-sum" if unpaired == count else "paired signed-rank"
        title = f"Wins/ties/losses of each row, by {method} tests: {setting}"
        yield Table(title, ["optimiser", *names], body, notes=notes)


def _tally(row: Row) -> str:
    if not row["wins"] + row["ties"] + row["losses"]:
        return "too few"
    return "{wins}/{ties}/{losses}".format(**row) + f", {row['too_few']} too few" * bool(
        row["too_few"]
    )
