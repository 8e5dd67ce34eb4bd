"""Reading evolved optimisers from files and folders."""

import logging
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from pushopt.algorithms.baselines import BASELINES
from pushopt.benchmarks.cec2005_suite import start_box
from pushopt.errors import InputError, error_context, quote, suggest
from pushopt.interpreter import parse
from pushopt.interpreter.code import Routine
from pushopt.optopsh import programs as optopsh
from pushopt.runs.folder import OPTIMISER, Run
from pushopt.settings.functions import SUITES
from pushopt.settings.language import Language
from pushopt.settings.swarm import Reading
from pushopt.storage.files import read_text
from pushopt.swarm import Optimiser
from pushopt.swarm.shipped import SHIPPED

Source = str | os.PathLike[str] | Optimiser

log = logging.getLogger(__name__)


def listed(sources: Any) -> list[Any]:
    """One source or many, as a list."""
    single = isinstance(sources, str | pa.Table) or not isinstance(sources, Iterable)
    found = [sources] if single else list(sources)
    if not found:
        raise InputError("no optimiser is named")
    return found


def read_optimisers(source: Source, reading: Reading) -> list[tuple[str, Optimiser]]:
    """Names and optimisers: one, or one for each function of a study or log of OptoPsh's batch."""
    if isinstance(source, Optimiser):
        found = [("optimiser", source)]
    elif not isinstance(source, str | os.PathLike):
        raise InputError(f"expected an evolved optimiser, but got {quote(source)}")
    elif isinstance(source, str) and source.lower() in BASELINES:
        raise InputError(f"{source.lower()} is a baseline, and has no program")
    elif isinstance(source, str) and source.lower() in SHIPPED:
        found = [(source.lower(), Optimiser.load(source))]
    elif (path := existing(source)).is_dir():
        found = _read_folder(path, reading)
    else:
        found = [(_name(path), read_file(path, reading))]
    return [(name, replace(each, swarm=reading.swarm or each.swarm)) for name, each in found]


def read_optimiser(source: Source, reading: Reading) -> Optimiser:
    found = read_optimisers(source, reading)
    if len(found) != 1:
        raise InputError(f"{source} holds {len(found)} optimisers, so name one of those inside it")
    return found[0][1]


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


def run_of(source: str | os.PathLike[str]) -> Run:
    """The run in a folder, or the one that a table belongs to."""
    path = existing(source)
    return Run(path if path.is_dir() else path.parent)


def _name(path: Path) -> str:
    path = path.resolve()
    return path.parent.name if path.name == OPTIMISER else path.name if path.is_dir() else path.stem


def _read_folder(path: Path, reading: Reading) -> list[tuple[str, Optimiser]]:
    run = Run(path)
    if not run.started and (logs := optopsh.logs_in(path)):
        return [(f"{_name(path)}/{each.stem}", read_file(each, reading)) for each in logs]
    if run.is_study:
        run.check_finished()
        best = [row for row in run.table("ranking").to_pylist() if row["rank"] == 1]
        return [
            (f"{_name(path)}/{row['function']}", Run(path / row["batch"]).optimiser) for row in best
        ]
    optimiser = run.optimiser
    if run.started and not run.is_finished:
        log.warning(f"{path} is unfinished; this is its best program so far.")
    return [(_name(path), optimiser)]


def read_file(path: Path, reading: Reading) -> Optimiser:
    """An optimiser file, bare program text, or one of OptoPsh's files, told apart by content."""
    with error_context(path):
        text = read_text(path)
    if text.lstrip().startswith("{"):
        return Optimiser.load(path)
    with error_context(path):
        found = optopsh.find_programs(text)
        programs = found.programs if found else [parse(text)]
        if found or reading.dialect == "optopsh":
            programs = optopsh.as_optopsh_ran(programs, path)
        settings = optopsh.settings_beside(path) if found else {}
        if found and found.step_limit:
            settings["step_limit"] = found.step_limit
        swarm = reading.swarm or settings.get("swarm")
        if swarm is None:
            raise InputError("this file does not say its swarm size, so give one with --swarm")
        language, _ = Language.split(settings)
    first = settings.get("functions", [""])[0]
    box = start_box(first) if first in SUITES["cec2005"] else Optimiser.home_box
    return Optimiser(
        routines=tuple(Routine(program, language) for program in programs),
        swarm=swarm,
        provenance={"source": path.name, "settings": settings, "fitness": found and found.fitness},
        home_box=box,
    )
