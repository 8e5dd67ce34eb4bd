"""CSV that survives a spreadsheet."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pushopt.errors import InputError
from pushopt.storage.files import read_text

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
SEPARATORS = ",;\t|"


def cell(value: Any) -> Any:
    """A value for a CSV writer.

    Text that would be taken for a formula gets an apostrophe in front. Text with line ends or outer
    spaces, which editors and spreadsheets alter, becomes an apostrophe and a JSON string.
    """
    if isinstance(value, list):
        return " ".join(map(str, value))
    if not isinstance(value, str):
        return value
    if value != value.strip() or re.search("[\r\n\0]", value):
        return "'" + json.dumps(value, ensure_ascii=False)
    return f"'{value}" if value.startswith(FORMULA_STARTS) else value


def text_of(text: str) -> str:
    """The text that `cell` was given."""
    if text.startswith("'\""):
        with suppress(ValueError):
            return str(json.loads(text[1:]))
    return text[1:] if text.startswith("'") and text[1:].startswith(FORMULA_STARTS) else text


def csv_text(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    return verbatim_csv(map(cell, row) for row in (columns, *rows))


def verbatim_csv(rows: Iterable[Iterable[Any]], separator: str = ",") -> str:
    """The same for cells that have been through `cell`, or that a user wrote."""
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


@dataclass(frozen=True)
class Spreadsheet:
    """A CSV file as it was written, so that it can be written again with nothing lost."""

    title: str  # The lines above the header.
    separator: str
    header: list[str]
    names: list[str]  # The header in lower case, with other spellings replaced.
    body: str

    @cached_property
    def lines(self) -> list[tuple[int, list[str]]]:
        """The line number and cells of each row that is not blank."""
        above = self.title.count("\n") + 1
        reader = csv.reader(
            io.StringIO(self.body), delimiter=self.separator, skipinitialspace=True, strict=True
        )
        try:
            return [(above + reader.line_num, row) for row in reader if "".join(row).strip()]
        except csv.Error as error:
            raise InputError(f"line {above + reader.line_num}: not valid CSV: {error}") from None

    def named(self, line: int, cells: list[str], needed: Iterable[str]) -> dict[str, str]:
        """A row's cells by their columns, which must include those `needed`."""
        found = dict(zip(self.names, map(str.strip, cells), strict=False))
        if not all(name in found for name in needed) or "".join(cells[len(self.names) :]).strip():
            raise InputError(f"line {line}: expected {len(self.names)} cells, but got {len(cells)}")
        return found

    def rows(self, needed: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row by its columns, with its line number."""
        return ((line, self.named(line, cells, needed)) for line, cells in self.lines)


def read_spreadsheet(
    path: Path, *layouts: Sequence[str], spellings: Mapping[str, str] | None = None
) -> Spreadsheet:
    """A CSV file, whose header is the first line that has all the columns of one of the layouts.

    `spellings` gives the standard name for other names of columns.
    """
    text, start, lacking = read_text(path), 0, list(layouts[-1])
    for line in io.StringIO(text):
        separator = max(SEPARATORS, key=line.count)
        with suppress(csv.Error):
            header = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = [name.strip().lower() for name in header]
            names = [(spellings or {}).get(name, name) for name in names]
            for layout in layouts:
                missing = [column for column in layout if column not in names]
                if not missing:
                    if twice := [column for column in layout if names.count(column) > 1]:
                        raise InputError(f"its header has two columns that mean {twice[0]}")
                    body = text[start + len(line) :]
                    return Spreadsheet(text[:start], separator, header, names, body)
                lacking = min(lacking, missing, key=len)
        start += len(line)
    raise InputError(f"no line has the expected header; the nearest lacks {', '.join(lacking)}")
