"""The files that a table, a plot or a report is made from, which its output may not replace."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from pushopt.algorithms.sources import input_files

# The endings of what is read inside a run's folder, or a folder of IOHprofiler's logs.
STORED = (".json", ".parquet", ".dat")


def files_read(sources: Sequence[object]) -> Iterator[str | os.PathLike[str]]:
    """A source that is a table in memory, or None, has no file."""
    named = [each for each in sources if isinstance(each, str | os.PathLike)]
    yield from input_files(named)
    for path in (Path(each).expanduser() for each in named):
        yield path
        folder = path.parent if path.name == "collection.parquet" else path
        if os.path.isdir(folder):  # noqa: PTH112  Path.is_dir raises for a very long name.
            yield from (file for file in folder.rglob("*") if file.suffix.lower() in STORED)
