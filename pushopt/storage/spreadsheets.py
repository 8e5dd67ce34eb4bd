"""CSV that survives a spreadsheet."""

import csv
import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pushopt.errors import InputError
from pushopt.storage.files import read_text

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def cell(value: Any) -> Any:
    """A value for a CSV writer. Text that would be taken for a formula gets an apostrophe."""
    if isinstance(value, list):
        return " ".join(map(str, value))
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value


def text_of(text: str) -> str:
    """The text that `cell` was given."""
    return text[1:] if text.startswith("'") and text[1:].startswith(FORMULA_STARTS) else text


def csv_text(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(cell, row) for row in (columns, *rows))
    return text.getvalue()


def read_rows(path: Path, columns: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row with its line number. The header is the first line that names all the columns."""
    lines = io.StringIO(read_text(path))
    for skipped, line in enumerate(lines, 1):  # noqa: B007
        if all(column in line.lower() for column in columns):
            break
    else:
        raise InputError(f"no line has the expected header: {', '.join(columns)}")
    try:
        separator = max(",;\t|", key=line.count)
        header = [
            name.strip().lower()
            for name in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        ]
        if missing := [column for column in columns if header.count(column) != 1]:
            raise InputError(f"line {skipped}: expected exactly one column named {missing[0]}")
        needed = max(map(header.index, columns)) + 1
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        for cells in reader:
            number, cells = skipped + reader.line_num, [text.strip() for text in cells]
            if not any(cells):
                continue
            if len(cells) < needed or any(cells[len(header) :]):
                raise InputError(
                    f"line {number}: expected {len(header)} cells, but got {len(cells)}"
                )
            yield number, dict(zip(header, cells, strict=False))
    except csv.Error as error:
        raise InputError(f"not valid CSV: {error}") from None
