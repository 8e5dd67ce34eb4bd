"""Reading evolved optimisers from files and folders."""

import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from pushopt.algorithms.baselines import BASELINES
from pushopt.errors import InputError, error_context, quote, suggest
from pushopt.interpreter import parse
from pushopt.interpreter.code import Routine
from pushopt.optopsh import optimisers as optopsh
from pushopt.optopsh.programs import as_optopsh_ran
from pushopt.runs.collection import member, member_name
from pushopt.runs.folder import OPTIMISER, SETTINGS, Run
from pushopt.runs.unsaved import UnsavedRun
from pushopt.settings.swarm import Reading
from pushopt.storage.files import read_text
from pushopt.swarm import Optimiser
from pushopt.swarm.shipped import SHIPPED

Source = str | os.PathLike[str] | Optimiser

log = logging.getLogger(__name__)


class Loaded(NamedTuple):
    name: str
    optimiser: Optimiser
    fitness: list[float] | None = None  # Of each program, where the file states it.
    bare: bool = False  # Whether it was read from bare program text.


def listed(sources: Any) -> list[Any]:
    """One source or many, as a list."""
    single = isinstance(sources, str | pa.Table) or not isinstance(sources, Iterable)
    found = [sources] if single else list(sources)
    if not found:
        raise InputError("no optimiser is named")
    return found


def read_source(source: Source, reading: Reading) -> list[Loaded]:
    """One optimiser, or one for each function of a study or each log of OptoPsh's batch."""
    if isinstance(source, Optimiser):
        found = [Loaded("optimiser", source)]
    elif isinstance(source, UnsavedRun):
        found = [Loaded("run", source.optimiser)]
    elif not isinstance(source, str | os.PathLike):
        raise InputError(f"expected an evolved optimiser, but got {quote(source)}")
    elif isinstance(source, str) and source.lower() in BASELINES:
        raise InputError(f"{source.lower()} is a baseline, and has no program")
    elif isinstance(source, str) and source.lower() in SHIPPED:
        found = [Loaded(source.lower(), Optimiser.load(source))]
    elif named := member_name(source):
        if not (optimiser := (chosen := member(source)).optimiser):
            raise InputError(f"{named[0].path} holds no programs, so its members are no optimisers")
        found = [Loaded(f"{_name(named[0].path)}@{chosen.id}", optimiser)]
    elif (path := existing(source)).is_dir():
        found = _read_folder(path, reading)
    else:
        found = [_read_file(_name(path), path, reading)]
    if not reading.swarm:
        return found
    return [each._replace(optimiser=replace(each.optimiser, swarm=reading.swarm)) for each in found]


def read_optimiser(source: Source, reading: Reading) -> Optimiser:
    """The optimiser of a command that takes exactly one."""
    found = read_source(source, reading)
    if len(found) != 1:
        raise InputError(f"{source} holds {len(found)} optimisers, so name one of those inside it")
    check_dialect(reading, any_bare=found[0].bare)
    return found[0].optimiser


def check_dialect(reading: Reading, *, any_bare: bool) -> None:
    if reading.dialect != Reading.dialect and not any_bare:
        raise InputError("dialect has no effect here: it needs a file of bare program text")


def input_files(sources: Iterable[object]) -> Iterator[Path]:
    """The files that these sources are read from, which no output may replace."""
    for source in sources:
        if isinstance(source, UnsavedRun) or not isinstance(source, str | os.PathLike):
            continue
        if isinstance(source, str) and source.lower() in SHIPPED:
            yield SHIPPED[source.lower()]
        elif named := member_name(source):
            yield from input_files(named[:1])
        elif not os.path.exists(path := Path(source).expanduser()):  # noqa: PTH110
            continue
        elif (run := run_of(path)).started and (path.is_dir() or path.suffix == ".parquet"):
            for pattern in OPTIMISER, SETTINGS, "*.parquet":
                yield from run.path.rglob(pattern)
        else:
            for file in [*optopsh.logs_in(path), path / OPTIMISER] if path.is_dir() else [path]:
                yield from (file, optopsh.parameters_beside(file))


def existing(source: str | os.PathLike[str]) -> Path:
    path = Path(source).expanduser()
    if not os.path.exists(path):  # noqa: PTH110  Path.exists raises for a very long name.
        hint = (
            ""
            if os.sep in str(source) or path.suffix
            else f"; {suggest(str(source), [*SHIPPED, *BASELINES])}"
        )
        raise InputError(
            f"{quote(str(source))} is not a file, a folder or an optimiser's name{hint}"
        )
    return path


def run_of(source: Source) -> Run:
    """The run in a folder, or the one that a table belongs to."""
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"expected a run or its folder, but got {quote(source)}")
    path = existing(source)
    return Run(path if path.is_dir() else path.parent)


def _name(path: Path) -> str:
    path = path.resolve()
    return path.parent.name if path.name == OPTIMISER else path.name if path.is_dir() else path.stem


def _read_folder(path: Path, reading: Reading) -> list[Loaded]:
    run, name = Run(path), _name(path)
    if not run.started and (logs := optopsh.logs_in(path)):
        return [_read_file(f"{name}/{each.stem}", each, reading) for each in logs]
    if run.is_study:
        run.check_finished()
        best = [row for row in run.table("ranking").to_pylist() if row["rank"] == 1]
        return [
            Loaded(f"{name}/{row['function']}", Run(path / row["batch"]).optimiser) for row in best
        ]
    optimiser = run.optimiser
    if run.started and not run.is_finished:
        log.warning(f"{path} is unfinished; this is its best program so far.")
    return [Loaded(name, optimiser)]


def _read_file(name: str, path: Path, reading: Reading) -> Loaded:
    """An optimiser file, one of OptoPsh's files, or bare program text, told apart by content."""
    with error_context(path):
        text = read_text(path)
    if text.lstrip().startswith("{"):
        return Loaded(name, Optimiser.load(path))
    with error_context(path):
        if imported := optopsh.import_optimiser(text, path, reading.swarm):
            return Loaded(name, *imported)
        program = parse(text)
        if reading.dialect == "optopsh":
            [program] = as_optopsh_ran([program], path)
        if reading.swarm is None:
            raise InputError("this file does not say its swarm size, so give one with --swarm")
    optimiser = Optimiser(routines=(Routine(program),), provenance={"source": path.name})
    return Loaded(name, optimiser, bare=True)
