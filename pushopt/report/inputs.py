"""The files that a table, a plot or a report is made from, which its output may not replace."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from pushopt.algorithms.sources import input_files
from pushopt.settings.supplied import Supplied
from pushopt.usercode.loading import loaded_files

# The endings of what is read inside a run's folder, or a folder of IOHprofiler's logs.
STORED = (".json", ".parquet", ".dat")


def files_read(
    sources: Sequence[object], problems: Sequence[Supplied] | None = None
) -> Iterator[str | os.PathLike[str]]:
    """A source that is a table in memory, or None, has no file."""
    yield from (module.__file__ or "" for module in loaded_files())
    named = [each for each in sources if isinstance(each, str | os.PathLike)]
    yield from input_files(named, problems)
    for path in (Path(each).expanduser() for each in named):
        yield path
        folder = path.parent if path.name == "collection.parquet" else path
        if os.path.isdir(folder):  # noqa: PTH112  Path.is_dir raises for a very long name.
            yield from (file for file in folder.rglob("*") if file.suffix.lower() in STORED)
