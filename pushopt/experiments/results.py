"""Results: a row for each run, as Parquet or CSV."""

import logging
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

from pushopt.errors import InputError, error_context, quote
from pushopt.settings.values import SWITCH, integer_in
from pushopt.storage.files import check_stamp, format_version, replacing, stamp
from pushopt.storage.parquet import read_table, write_table
from pushopt.storage.spreadsheets import (
    Spreadsheet,
    cell,
    read_spreadsheet,
    text_of,
    verbatim_csv,
)

Row = dict[str, Any]
Value = TypeVar("Value")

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
        "hits": pa.list_(pa.int64()),
        "aocc": pa.float64(),
        "flags": pa.string(),
    }
)
# Rows of format 1 lack these. The first two are also null where no minimum is known.
OPTIONAL = ("hits", "aocc", "flags")
REQUIRED = [name for name in SCHEMA.names if name not in OPTIONAL]
LISTS = ["checkpoints", "convergence", "hits"]
# A row is a run only if it has `hash`. Any other is a note or a total that a user has added.
CSV_LAYOUT = [*REQUIRED, "format_version"]
# Rows that agree in these are the same run.
IDENTITY = ("hash", "function", "problem_hash", "dim", "budget", "shifted", "seed", "run")

COUNT = integer_in(0, 2**63 - 1)

identity: Callable[[Row], tuple[Any, ...]] = itemgetter(*IDENTITY)
log = logging.getLogger(__name__)


def error_of(text: str) -> float:
    if math.isnan(error := float(text)):
        raise ValueError
    return error


_READERS: dict[pa.DataType, Callable[[str], Any]] = {
    pa.string(): text_of,
    pa.int64(): COUNT,
    pa.float64(): error_of,
    pa.bool_(): SWITCH,
    pa.list_(pa.int64()): lambda text: list(map(int, text.split())),
    pa.list_(pa.float64()): lambda text: list(map(float, text.split())),
}
_COLUMN_READERS = {field.name: _READERS[field.type] for field in SCHEMA}


def as_table(rows: Iterable[Row]) -> pa.Table:
    return pa.Table.from_pylist(list(rows), SCHEMA)


def checked(results: pa.Table) -> pa.Table:
    """A table of results, without any columns that have been added to it."""
    for name in REQUIRED:
        if results.column_names.count(name) != 1 or results[name].null_count:
            raise InputError(f"the results' column {name} is missing, or has gaps")
    for name in OPTIONAL:
        if name not in results.column_names:
            results = results.append_column(name, pa.nulls(len(results)))
    try:
        return results.select(SCHEMA.names).cast(SCHEMA).replace_schema_metadata()
    except pa.ArrowException as error:
        raise InputError(f"the results have a column of the wrong type: {error}") from None


def is_csv(path: Path) -> bool:
    return path.suffix.lower() == ".csv"


def check_ending(path: Path) -> None:
    if path.suffix.lower() not in (".parquet", ".csv"):
        raise InputError(f"{path}: the name of a results file must end in .parquet or .csv")


@dataclass(frozen=True)
class ResultsFile:
    """The runs in a file, and whatever a user has added to it."""

    runs: pa.Table
    places: list[int]  # Of each run among all the rows.
    whole: pa.Table | Spreadsheet

    @property
    def added_rows(self) -> list[int]:
        count = len(self.whole.lines if isinstance(self.whole, Spreadsheet) else self.whole)
        return sorted(set(range(count)).difference(self.places))

    def replace(self, path: Path, runs: pa.Table, previous: Sequence[int | None]) -> None:
        """Write other runs, with the user's columns and then the user's rows.

        `previous` has, for each of them, its number among this file's runs, or None if it is new.
        """
        places = [None if number is None else self.places[number] for number in previous]
        if isinstance(self.whole, Spreadsheet):
            _write_csv(path, runs, self.whole, places, self.added_rows)
            return
        # A user's index column from pandas may have any name, so columns are taken by number.
        added = [i for i, name in enumerate(self.whole.column_names) if name not in SCHEMA.names]
        for number in added:
            values = self.whole.column(number).take(pa.array(places, pa.int64()))
            runs = runs.append_column(self.whole.field(number).with_nullable(True), values)
        if self.added_rows:
            notes = self.whole.take(self.added_rows)
            runs = pa.concat_tables([runs, notes], promote_options="permissive")
        write_table(path, "results", runs)


def write_results(path: Path, results: pa.Table) -> None:
    if is_csv(path):
        _write_csv(path, results, Spreadsheet("", ",", [], [], ""), [None] * len(results), [])
    else:
        write_table(path, "results", results)


def _write_csv(
    path: Path, runs: pa.Table, old: Spreadsheet, places: list[int | None], added_rows: list[int]
) -> None:
    ours = [*SCHEMA.names, "format_version"]
    new = [name for name in ours if name not in old.names]
    columns = [[*old.names, *new].index(name) for name in ours]
    width = len(old.names) + len(new)
    rows: list[list[Any]] = [old.header + new]
    for run, place in zip(runs.to_pylist(), places, strict=True):
        row = [] if place is None else old.lines[place][1][: len(old.names)]
        row += [""] * (width - len(row))
        version = 1 if run["flags"] is None else format_version("results")
        for column, value in zip(columns, [*run.values(), version], strict=True):
            row[column] = cell(value)
        rows.append(row)
    rows += [old.lines[place][1] for place in added_rows]
    with replacing(path) as file:
        file.write((old.title + verbatim_csv(rows, old.separator)).encode())


def open_results(path: Path) -> ResultsFile:
    if is_csv(path):
        with error_context(path):
            return from_spreadsheet(read_spreadsheet(path, CSV_LAYOUT))
    whole = read_table(path, "results", unstamped_with=REQUIRED)[0]
    with error_context(path):
        hashes = whole["hash"].to_pylist() if whole.column_names.count("hash") == 1 else []
        places = [place for place, found in enumerate(hashes) if found]
        runs = whole if len(places) == len(hashes) else whole.take(pa.array(places, pa.int64()))
        return ResultsFile(checked(runs), places, whole)


def from_spreadsheet(sheet: Spreadsheet) -> ResultsFile:
    rows, places, column = [], [], sheet.names.index("hash")
    for place, (line, texts) in enumerate(sheet.lines):
        is_cut_off = place == len(sheet.lines) - 1 and not sheet.body.endswith("\n")
        if "".join(texts[column : column + 1]).strip() or (is_cut_off and len(texts) <= column):
            cells = sheet.named(line, texts, CSV_LAYOUT)
            with error_context(f"line {line}"):
                rows.append(_csv_row(cells))
            places.append(place)
    return ResultsFile(as_table(rows), places, sheet)


def _csv_row(cells: dict[str, str]) -> Row:
    version = read_cell(cells, "format_version", COUNT)
    check_stamp(stamp("results") | {"format_version": version}, "results")
    # An empty `hits` is a run that reached no target, unless `aocc` is empty too.
    present = ["hits", "aocc"] if cells.get("aocc") and "hits" in cells else []
    present += ["flags"] if version > 1 and "flags" in cells else []
    return {name: read_cell(cells, name, _COLUMN_READERS[name]) for name in REQUIRED + present}


def read_results(path: str | Path) -> pa.Table:
    """Read the rows that `evaluate` wrote to a file.

    Parameters
    ----------
    path : str or Path
        A .parquet or .csv file. Columns and rows that you have added to it are left out.

    Returns
    -------
    pyarrow.Table
        A row for each run.

    Examples
    --------
    >>> _ = pushopt.evaluate("centre", function="F1", runs=2, out="r.csv", progress=False)
    >>> pushopt.read_results("r.csv")["run"].to_pylist()
    [1, 2]
    """
    return runs_of(open_results(Path(path).expanduser()), path)


def runs_of(file: ResultsFile, name: object) -> pa.Table:
    if count := len(file.added_rows):
        log.warning(f"{name}: leaving out {count:,} row(s) with no hash, which are not runs.")
    return file.runs


def read_cell(cells: dict[str, str], column: str, read: Callable[[str], Value]) -> Value:
    try:
        return read(cells[column])
    except ValueError:
        has_digits = any(map(str.isdigit, cells[column]))
        hint = "; a number has a decimal point and no other separator" if has_digits else ""
        raise InputError(f"{quote(cells[column])} is not a valid {column}{hint}") from None
