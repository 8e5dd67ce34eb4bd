"""Parquet files that say what they are."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from pushopt.errors import InputError, error_context
from pushopt.storage.files import check_stamp, replacing, stamp

KEY = b"pushopt"
LONGEST_NOTES = 2**31 - 1  # In bytes. By default, pyarrow writes longer ones than it will read.


def write_table(path: Path, kind: str, table: pa.Table, **notes: Any) -> None:
    labelled = table.replace_schema_metadata({KEY: json.dumps(stamp(kind) | notes)})
    with replacing(path) as file:
        pq.write_table(labelled, file, write_page_checksum=True)


def read_table(
    path: Path, kind: str, columns: list[str] | None = None, *, unstamped_with: Sequence[str] = ()
) -> tuple[pa.Table, dict[str, Any]]:
    """A table and the notes written with it.

    pandas and others drop the notes when they save a table again. Such a file is still accepted if
    it has all the columns `unstamped_with`.
    """
    with error_context(path):
        try:
            with pq.ParquetFile(
                path, page_checksum_verification=True, thrift_string_size_limit=LONGEST_NOTES
            ) as file:
                notes = json.loads((file.schema_arrow.metadata or {}).get(KEY, "null"))
                table = file.read(columns)
        except FileNotFoundError:
            raise InputError("there is no such file") from None
        except (pa.ArrowException, OSError, ValueError):
            raise InputError("damaged, or not a Parquet file") from None
        if notes is None and unstamped_with and set(unstamped_with) <= set(table.column_names):
            notes = stamp(kind)
        check_stamp(notes, kind)
    return table.replace_schema_metadata(), notes
