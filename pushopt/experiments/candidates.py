"""The programs that a pool may be built from."""

import logging
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pushopt.algorithms.baselines import BASELINES
from pushopt.algorithms.sources import Source, check_dialect, existing, read_source
from pushopt.errors import InputError
from pushopt.interpreter import parse
from pushopt.interpreter.code import Routine
from pushopt.runs.collection import descriptor_columns, member_name
from pushopt.runs.folder import Run
from pushopt.runs.unsaved import UnsavedRun
from pushopt.settings.experiments import HybridOptions
from pushopt.swarm import Optimiser
from pushopt.swarm.shipped import SHIPPED

UNLIKE = 0.1  # Members of a collection whose descriptors are this far apart behave differently.

log = logging.getLogger(__name__)


class Candidate(NamedTuple):
    name: str
    optimiser: Optimiser  # Of one program.
    stated_fitness: float | None = None  # Or rank, if its source gives one. Lower is better.
    bare: bool = False  # Whether it was read from bare program text.

    @property
    def routine(self) -> Routine:
        return self.optimiser.routines[0]

    @property
    def feedback(self) -> str:
        return self.optimiser.feedbacks[0]


def gather(sources: list[Source], options: HybridOptions) -> list[Candidate]:
    """Each distinct program of the sources.

    A run gives its winner. If it is the only source, it gives its population or collection too.
    """
    alone = len(sources) == 1
    candidates = [each for source in sources for each in _candidates(source, options, alone=alone)]
    check_dialect(options.reading, any_bare=any(each.bare for each in candidates))
    found: dict[tuple[Routine, str], Candidate] = {}
    for candidate in candidates:
        found.setdefault((candidate.routine, candidate.feedback), candidate)
    return list(found.values())


def _candidates(source: Source, options: HybridOptions, *, alone: bool) -> list[Candidate]:
    if isinstance(source, UnsavedRun):
        return _of_one_run(source, options, alone=alone)
    if not isinstance(source, str | PathLike) or (
        isinstance(source, str) and source.lower() in (*SHIPPED, *BASELINES)
    ):
        return _members(source, options)
    if member_name(source):
        return _members(source, options)
    path = existing(source)
    if path.suffix == ".parquet" and Run(path.parent).started:
        return _population(Run(path.parent), path.stem, options)
    run = Run(path)
    if not run.started:
        return _members(source, options)
    if run.is_study or run.repeats:
        run.check_finished()
    if run.is_study:
        batches = _batches_of(run, options)
        return [each for batch in batches for each in _candidates(batch, options, alone=False)]
    if run.repeats:
        winners = [each for member in run.members() for each in _members(member, options)]
        return [each._replace(name=f"{path.name}/{each.name}") for each in winners]
    return _of_one_run(run, options, alone=alone)


def _of_one_run(run: Run, options: HybridOptions, *, alone: bool) -> list[Candidate]:
    if not alone:
        return _members(run, options)
    if run.has("collection"):
        return _population(run, "collection", options)
    return _members(run, options) + _population(run, "population", options)


def _members(source: Source, options: HybridOptions) -> list[Candidate]:
    candidates = []
    for name, optimiser, fitness, bare in read_source(source, options.reading):
        for index in range(len(optimiser.routines)):
            label = name if len(optimiser.routines) == 1 else f"{name}[{index + 1}]"
            alone = optimiser.with_only([index])
            candidates.append(Candidate(label, alone, fitness[index] if fitness else None, bare))
    return candidates


def _population(run: Run, table: str, options: HybridOptions) -> list[Candidate]:
    """The programs of a run's table. Those of a collection come ranked."""
    [winner] = _members(run, options)
    columns = run.table(table).to_pydict()
    if "program" not in columns:
        raise InputError(f"{run.path / table}.parquet holds no programs")
    places: dict[int, int | None] = dict.fromkeys(range(len(columns["program"])))
    if table == "collection":
        descriptors = np.array([columns[name] for name in descriptor_columns(columns)]).T
        places = {row: place for place, row in enumerate(_unlike_first(descriptors))}
    return [
        Candidate(
            f"{winner.name}/{table}[{row + 1}]",
            replace(
                winner.optimiser,
                routines=(winner.routine._replace(program=parse(columns["program"][row])),),
            ),
            place,
        )
        for row, place in places.items()
    ]


def _unlike_first(descriptors: np.ndarray) -> list[int]:
    """Reorder rows that are sorted best first, so that any row near a better one goes last."""
    unlike: list[int] = []
    alike: list[int] = []
    for row, point in enumerate(descriptors):
        distances = np.linalg.norm(descriptors[unlike] - point, axis=1)
        (alike if (distances < UNLIKE).any() else unlike).append(row)
    return unlike + alike


def _batches_of(run: Run, options: HybridOptions) -> list[Path]:
    """For each function of a study, its batch at the given swarm size, or else its best batch."""
    rows = run.table("ranking").to_pylist()
    if (
        not options.measurement.functions
        and not options.reading.swarm
        and len({row["swarm"] for row in rows}) > 1
    ):
        raise InputError(
            f"{run.path} is a study: give --function for the pool of that function's best batch, "
            "or --swarm for a pool of all functions at that size"
        )
    batches = []
    for function in options.measurement.functions or dict.fromkeys(row["function"] for row in rows):
        own = [row for row in rows if row["function"] == function]
        if not own:
            raise InputError(f"{run.path} has no batch for {function}")
        sized = [row for row in own if row["swarm"] == options.reading.swarm]
        if not sized and not options.measurement.functions and options.reading.swarm:
            raise InputError(f"{run.path} has no batches with a swarm of {options.reading.swarm}")
        batches.append(run.path / (sized or own)[0]["batch"])
    log.info(f"Pooling from {', '.join(batch.name for batch in batches)}.")
    return batches
