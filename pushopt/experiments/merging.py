"""The runs of several sources of results as one list, and the choice among them."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow as pa

from pushopt.algorithms.loading import tell_apart
from pushopt.errors import InputError, error_context, quote
from pushopt.experiments import imported
from pushopt.experiments.imported import ImportedRun
from pushopt.experiments.origins import suite_sources
from pushopt.experiments.results import (
    CSV_LAYOUT,
    LISTS,
    Row,
    checked,
    from_spreadsheet,
    is_csv,
    read_results,
    runs_of,
)
from pushopt.settings.budgets import in_dimension
from pushopt.settings.report import Filter
from pushopt.storage.spreadsheets import read_spreadsheet
from pushopt.usercode.fingerprints import matches

Results: TypeAlias = str | os.PathLike[str] | pa.Table


def merge(
    results: Results | Iterable[Results], only: Filter | None = None, *, curves: bool = False
) -> list[Row]:
    """Each run once, with one name for each optimiser and one optimiser for each name.

    Rows gain an `instance`, which is equal for runs that met the same problem, and `imported`.
    The long columns of lists are read only for `curves`.
    """
    only = only or Filter()
    rows: list[Row] = []
    others: list[ImportedRun] = []
    for source in [results] if isinstance(results, str | os.PathLike | pa.Table) else results:
        if isinstance(found := _read(source), list):
            others += found
            continue
        for row in (found if curves else found.drop_columns(LISTS)).to_pylist():
            row["instance"], row["imported"] = (row["seed"], row["run"]), False
            rows.append(row)
    if not (rows or others):
        raise InputError("there are no results")
    if others:
        rows += _imported_rows(others, rows, only)
    if not (rows := _chosen(rows, only)):
        raise InputError(
            "the results have nothing for those functions or problems, dimensions and budgets"
        )
    _check_problems(rows)
    rows = _distinct(rows)
    names = tell_apart({row["hash"]: row["optimiser"] for row in reversed(rows)})
    for row in rows:
        row["optimiser"] = names[row["hash"]]
    return rows


def _read(source: Results) -> pa.Table | list[ImportedRun]:
    if isinstance(source, pa.Table):
        return checked(source)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"expected a file, folder or table of results, but got {quote(source)}")
    path = Path(source).expanduser()
    if os.path.isdir(path):  # noqa: PTH112  Path.is_dir raises for a very long name.
        return imported.read_ioh_logs(path)
    if not is_csv(path):
        return read_results(path)
    with error_context(path):
        sheet = read_spreadsheet(path, CSV_LAYOUT, *imported.LAYOUTS, spellings=imported.SPELLINGS)
        if not {"format_version", "problem_hash"} & set(sheet.names):
            return imported.read_plain_csv(sheet)
        if missing := [name for name in CSV_LAYOUT if name not in sheet.names]:
            raise InputError(f"the results' column {missing[0]} is missing")
        return runs_of(from_spreadsheet(sheet), path)


def _imported_rows(runs: list[ImportedRun], own: list[Row], only: Filter) -> list[Row]:
    """Cut at the chosen budgets, or else at those of pushopt's runs, or else at the longest run."""
    known = {row["function"]: row["known_minimum"] for row in own}
    runs = [imported.matched(run, known.get(run.function, run.known_minimum)) for run in runs]
    beside, longest = defaultdict[int, set[int]](set), defaultdict[int, int](int)
    for row in own:
        beside[row["dim"]].add(row["budget"])
    for run in runs:
        beside[run.dim].update([run.budget] if run.budget else [])
        longest[run.dim] = max(longest[run.dim], run.length)
    budgets = {
        dim: in_dimension(only.budget or sorted(beside[dim]) or [length], dim)
        for dim, length in longest.items()
    }
    return imported.rows_at(runs, budgets)


def _chosen(rows: list[Row], only: Filter) -> list[Row]:
    functions, problems = set(only.functions or ()), {each.text for each in only.problem or ()}
    problems |= suite_sources(only.functions)
    if functions or problems:
        names = functions | problems
        rows = [row for row in rows if row["function"] in names or row["problem"] in problems]
    if only.dims:
        rows = [row for row in rows if row["dim"] in only.dims]
    if only.budget:
        rows = [row for row in rows if row["budget"] in in_dimension(only.budget, row["dim"])]
    return rows


def _check_problems(rows: list[Row]) -> None:
    versions = defaultdict(set)
    for row in rows:
        versions[row["function"], row["dim"]].add((row["problem_hash"], row["known_minimum"]))
    for (function, dim), found in versions.items():
        for (one, known), (other, other_known) in combinations(found, 2):
            if known != other_known or (one and other and not matches(one, other)):
                raise InputError(
                    f"the results are on different problems that are both named {function}, "
                    f"in {dim}-D"
                )


def _distinct(rows: list[Row]) -> list[Row]:
    distinct: dict[Any, Row] = {}
    for row in rows:
        key = tuple(row[n] for n in ("hash", "function", "dim", "budget", "shifted", "instance"))
        first = distinct.setdefault(key, row)
        if not math.isclose(first["error"], row["error"], rel_tol=1e-4):
            run = row.get("run") or row["instance"][1]
            versions = f", from pushopt {first.get('version')} and {row.get('version')}"
            raise InputError(
                f"run {run} of {row['optimiser']} on {row['function']} is there twice "
                "with different errors" + ("" if row["imported"] else versions)
            )
        if first["aocc"] is None and row["aocc"] is not None:
            distinct[key] = row | {"optimiser": first["optimiser"]}
    return list(distinct.values())
