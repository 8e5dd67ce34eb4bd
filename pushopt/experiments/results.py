"""Results: a row for each run, as Parquet or CSV."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa

from pushopt.errors import InputError, error_context, quote
from pushopt.settings.values import SWITCH, integer_in
from pushopt.storage.files import check_stamp, format_version, replacing, stamp
from pushopt.storage.parquet import read_table, write_table
from pushopt.storage.spreadsheets import csv_text, read_rows, text_of

SCHEMA = pa.schema(
    {
        "optimiser": pa.string(),
        "function": pa.string(),
        "dim": pa.int64(),
        "budget": pa.int64(),
        "run": pa.int64(),
        "error": pa.float64(),
        "evaluations": pa.int64(),
        "shifted": pa.bool_(),
        "known_minimum": pa.bool_(),
        "problem_hash": pa.string(),
        "seed": pa.int64(),
        "version": pa.string(),
        "hash": pa.string(),
        "source": pa.string(),
        "swarm": pa.int64(),
        "problem": pa.string(),
        "checkpoints": pa.list_(pa.int64()),
        "convergence": pa.list_(pa.float64()),
    }
)
CSV_COLUMNS = [*SCHEMA.names, "format_version"]
# Rows that agree in these are the same run.
IDENTITY = ("hash", "function", "problem_hash", "dim", "budget", "shifted", "seed", "run")

COUNT = integer_in(0, 2**63 - 1)


def error_of(text: str) -> float:
    if math.isnan(error := float(text)):
        raise ValueError
    return error


_READERS = {
    pa.string(): text_of,
    pa.int64(): COUNT,
    pa.float64(): error_of,
    pa.bool_(): SWITCH,
    pa.list_(pa.int64()): lambda text: [int(word) for word in text.split()],
    pa.list_(pa.float64()): lambda text: [float(word) for word in text.split()],
}


def identity(row: dict[str, Any]) -> tuple[Any, ...]:
    return tuple(row[name] for name in IDENTITY)


def tabulate(rows: Iterable[dict[str, Any]]) -> pa.Table:
    return pa.Table.from_pylist(list(rows), SCHEMA)


def checked(results: pa.Table) -> pa.Table:
    """A table of results, without any columns that have been added to it."""
    for name in SCHEMA.names:
        if name not in results.column_names or results[name].null_count:
            raise InputError(f"the results' column {name} is missing, or has gaps")
    try:
        return results.select(SCHEMA.names).cast(SCHEMA)
    except pa.ArrowException as error:
        raise InputError(f"the results have a column of the wrong type: {error}") from None


def check_ending(path: Path) -> None:
    if path.suffix.lower() not in (".parquet", ".csv"):
        raise InputError(f"{path}: the name of a results file must end in .parquet or .csv")


def write_results(path: Path, results: pa.Table) -> None:
    if path.suffix.lower() == ".csv":
        rows = [[*row.values(), format_version("results")] for row in results.to_pylist()]
        with replacing(path) as file:
            file.write(csv_text(CSV_COLUMNS, rows).encode())
    else:
        write_table(path, "results", results)


def read_results(path: str | Path) -> pa.Table:
    """The rows that `evaluate` wrote to a file."""
    path = Path(path)
    if path.suffix.lower() != ".csv":
        table = read_table(path, "results")[0]
        with error_context(path):
            return checked(table)
    rows = []
    with error_context(path):
        for line, cells in read_rows(path, CSV_COLUMNS):
            with error_context(f"line {line}"):
                row = {
                    field.name: read_cell(cells, field.name, _READERS[field.type])
                    for field in SCHEMA
                }
                version = read_cell(cells, "format_version", COUNT)
                check_stamp(stamp("results") | {"format_version": version}, "results")
                rows.append(row)
    return tabulate(rows)


def read_cell(cells: dict[str, str], column: str, read: Any) -> Any:
    try:
        return read(cells[column])
    except ValueError:
        hint = "; a number has a decimal point and no other separator" * any(
            map(str.isdigit, cells[column])
        )
        raise InputError(f"{quote(cells[column])} is not a valid {column}{hint}") from None
