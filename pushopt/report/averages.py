"""The tables with a row for each optimiser and a column for each budget: targets, AOCC, ranks."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import median
from typing import Any

from pushopt.errors import InputError, quote
from pushopt.experiments.comparison import Comparison
from pushopt.experiments.results import Row
from pushopt.report.layout import Best, Table, told_apart, with_decimals

MOST_ENTRANTS = 8  # Of more published entrants than this, only the best are shown.
Grid = dict[str, dict[str, Row]]  # By budget and optimiser.


def target_tables(comparison: Comparison, entrants: Sequence[str] = ()) -> Iterator[Table]:
    """`entrants` are words, which pick more of the published entrants by their names."""
    published = comparison.published.to_pylist()
    for word in entrants:
        if not any(word in row["optimiser"].lower() for row in published):
            raise InputError(
                f"entrants: no entrant with a share here has {quote(word)} in its name"
            )
    beside = _grids(published)
    for where, grid in _grids(comparison.targets.to_pylist()).items():
        body, notes = _body(grid), _notes(comparison, grid)
        if where in beside:
            body += _published_rows(beside[where], list(grid), entrants)
            notes.append(
                "Published entrants made one long run without knowing the budget; ours make a run "
                "for each budget, and know it. Virtual entrants named best are left out."
            )
        title = f"Share of targets reached: {_described(where, grid)}"
        yield Table(title, ["optimiser", *grid], body, notes=notes)


def aocc_tables(comparison: Comparison) -> Iterator[Table]:
    for where, grid in _grids(comparison.aocc.to_pylist()).items():
        notes = _notes(comparison, grid)
        if any(row["mean"] is None for row in _rows(grid)):
            notes.append(
                "unknown: AOCC needs every improvement, which results of format 1 and records "
                "that lack the first evaluation do not have. Evaluate them afresh."
            )
        title = f"Area over the convergence curve: {_described(where, grid)}"
        yield Table(title, ["optimiser", *grid], _body(grid), notes=notes)


def rank_tables(comparison: Comparison) -> Iterator[Table]:
    rows = comparison.overall_ranks.to_pylist()
    for (shifted, _), grid in _grids(row | {"dim": None} for row in rows).items():
        names = _best_first(grid, "mean_rank", 1)
        columns = []
        for found in grid.values():
            ranks = [found.get(name, {}).get("mean_rank") for name in names]
            texts = told_apart(ranks, lambda rank, more: f"{rank:.{2 + more}f}")
            columns.append(_marked(texts, ranks, min(row["mean_rank"] for row in found.values())))
        counts = [next(iter(found.values()))["problems"] for found in grid.values()]
        title = "Mean rank over all functions and dimensions, by budget" + ", shifted" * shifted
        body = [*zip(names, *columns, strict=True), ("(problems)", *counts)]
        yield Table(title, ["optimiser", *grid], body)


def _grids(rows: Iterable[Row]) -> dict[tuple[bool, int | None], Grid]:
    """A grid for each dimension, and one for all. With one dimension, the two are joined."""
    grids: dict[tuple[bool, int | None], Grid] = defaultdict(lambda: defaultdict(dict))
    for row in rows:
        grids[row["shifted"], row["dim"]][row["budgets"]][row["optimiser"]] = row
    for shifted in {shifted for shifted, _ in grids}:
        dims = [dim for each, dim in grids if each == shifted and dim]
        if len(dims) == 1 and (shifted, None) in grids:
            overall = grids.pop((shifted, None))
            if len(grids[shifted, dims[0]]) > 1:
                grids[shifted, dims[0]] |= overall
    return dict(grids)


def _rows(grid: Grid) -> list[Row]:
    return [row for found in grid.values() for row in found.values()]


def _described(where: tuple[bool, int | None], grid: Grid) -> str:
    shifted, dim = where
    counts = sorted({row["functions"] for row in _rows(grid)})
    span = f"{counts[0]} to " * (len(counts) > 1) + str(counts[-1])
    dims = f"{dim}-D" if dim else "all dimensions"
    return f"{dims}, {span} function{'s' * (span != '1')}" + ", shifted" * shifted


def _notes(comparison: Comparison, grid: Grid) -> list[str]:
    rows = _rows(grid)
    notes = ["± is the standard error."] * any(row["standard_error"] is not None for row in rows)
    if {row["optimiser"] for row in rows} & set(comparison.imported):
        notes.append("Imported runs are cut at each budget, and taken to list every improvement.")
    return notes


def _best_first(grid: Grid, column: str, sign: int) -> list[str]:
    """By the last column, which covers the most."""
    last = list(grid.values())[-1]

    def place(name: str) -> float:
        value = last.get(name, {}).get(column)
        return math.inf if value is None else sign * value

    return sorted(dict.fromkeys(row["optimiser"] for row in _rows(grid)), key=place)


def _marked(texts: Sequence[str], values: Sequence[float | None], best: float | None) -> list[Any]:
    if best is None or sum(value is not None for value in values) < 2:
        return list(texts)
    return [
        Best(text) if value == best else text for text, value in zip(texts, values, strict=True)
    ]


def _body(grid: Grid) -> list[Sequence[Any]]:
    names, columns = _best_first(grid, "mean", -1), []
    for found in grid.values():
        rows = [found.get(name, {}) for name in names]
        means = [row.get("mean") for row in rows]
        texts = []
        for row, text in zip(rows, told_apart(means, with_decimals), strict=True):
            if (error := row.get("standard_error")) is not None:
                text += f" ± {error:.3f}"
            texts.append("unknown" if row and row["mean"] is None else text)
        # To reach nothing is no success, even if nobody did better.
        columns.append(_marked(texts, means, max(filter(None, means), default=None)))
    return list(zip(names, *columns, strict=True))


def _published_rows(grid: Grid, budgets: list[str], words: Sequence[str]) -> list[Sequence[Any]]:
    """The best entrants of each column, those that `words` pick, and the median of all."""
    shares = [{name: row["mean"] for name, row in grid.get(each, {}).items()} for each in budgets]
    tops = [max(column.values(), default=0.0) for column in shares]
    best = {
        name
        for column, top in zip(shares, tops, strict=True)
        for name, share in column.items()
        if 0 < share == top
    }
    names = _best_first(grid, "mean", -1)
    picked = [
        name
        for name in names
        if len(names) <= MOST_ENTRANTS or name in best or any(w in name.lower() for w in words)
    ]
    rows = {f"{name} (published)": [column.get(name) for column in shares] for name in picked}
    if len(names) > MOST_ENTRANTS:
        medians = [median(column.values()) if column else None for column in shares]
        rows[f"median of {len(names)} published"] = medians
    return [
        [name, *(None if share is None else with_decimals(share, 0) for share in row)]
        for name, row in rows.items()
    ]
