"""Reading the programs that `--start-from` names, with the settings that they ran with."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pushopt.algorithms.baselines import BASELINES
from pushopt.algorithms.sources import Loaded, existing, read_source
from pushopt.errors import InputError
from pushopt.interpreter import Program, parse
from pushopt.runs.collection import member_name
from pushopt.runs.folder import RANKING, Run
from pushopt.settings.language import Language
from pushopt.settings.starts import (
    Start,
    StartingPrograms,
    is_program_text,
    text_hash,
)
from pushopt.settings.swarm import Reading
from pushopt.swarm.shipped import SHIPPED

TABLES = RANKING, "collection", "population"  # Where a run keeps programs beside its winner.


def read_starts(starts: Sequence[Start], most_others: int) -> tuple[Start, ...]:
    """With their programs, and up to `most_others` more from the tables of each run."""
    return tuple(_read(start, most_others) for start in starts)


def _read(start: Start, most_others: int) -> Start:
    if start.is_read:
        return start
    source = start.given
    if isinstance(source, Program) or (isinstance(source, str) and is_program_text(source)):
        return Start(start, optimisers=[_bare("program", parse(str(source)))])
    run, table = _run_and_table(source)
    groups = [group for loaded in _load(run or source) for group in _groups(loaded)]
    if run and table:
        groups[0]["others"] = _best_programs(run, table)[:most_others]
    return Start(start, optimisers=groups)


def _run_and_table(source: Any) -> tuple[Run | None, str | None]:
    """The run that a source is, or is a table of, and the table with its other programs."""
    if isinstance(source, Run):
        run = source
    elif (
        not isinstance(source, str | os.PathLike)
        or (isinstance(source, str) and source.lower() in (*SHIPPED, *BASELINES))
        or member_name(source)
    ):
        return None, None
    elif (path := existing(source)).suffix == ".parquet" and Run(path.parent).started:
        return Run(path.parent), path.stem
    else:
        run = Run(path)
    if not run.started or run.is_study:
        return None, None
    return run, next(filter(run.has, TABLES), None)


def _load(source: Any) -> list[Loaded]:
    try:
        return read_source(source, Reading())
    except InputError:
        # Program text is refused without a swarm size, and any size will do, as the search has its
        # own. Any other fault is raised again.
        return read_source(source, Reading(swarm=1))


def _bare(name: str, program: Program) -> StartingPrograms:
    text = str(program)
    return {"name": name, "hash": text_hash(text), "settings": {}, "programs": [text]}


def _groups(loaded: Loaded) -> Iterator[StartingPrograms]:
    name, optimiser = loaded.name, loaded.optimiser
    if loaded.bare:
        yield _bare(name, optimiser.routines[0].program)
        return
    alike: dict[tuple[Language, str], list[str]] = {}
    for routine, feedback in zip(optimiser.routines, optimiser.feedbacks, strict=True):
        alike.setdefault((routine.language, feedback), []).append(str(routine.program))
    shared = {name: getattr(optimiser, name) for name in ("swarm", "feedback", "home_box")}
    if optimiser.trained_on:
        shared["genome"] = optimiser.trained_on.genome
    for (language, feedback), texts in alike.items():
        settings = shared | {"feedback": feedback} | language.values()
        yield {"name": name, "hash": optimiser.hash, "settings": settings, "programs": texts}


def _best_programs(run: Run, name: str) -> list[str]:
    table = run.table(name)
    if "program" not in table.column_names:
        raise InputError(f"{Path(run) / name}.parquet holds no programs")
    if name == "population":  # The other tables are in order already.
        is_estimated = "selection_fitness" in table.column_names
        table = table.sort_by("selection_fitness" if is_estimated else "error")
    return list(dict.fromkeys(table["program"].to_pylist()))
