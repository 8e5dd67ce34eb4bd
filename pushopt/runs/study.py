"""A study: a batch for every function at every swarm size."""

from contextlib import ExitStack
from typing import Any

import pyarrow as pa

from pushopt.errors import InputError, error_context
from pushopt.runs.batch import Batch, run_batches
from pushopt.runs.folder import SETTINGS, STUDY, Run
from pushopt.runs.launch import check_unchanged, folder_for, open_search, resumable, stored_record
from pushopt.runs.progress import Progress
from pushopt.runs.search import Search
from pushopt.runs.workers import Workers
from pushopt.settings.execution import Launch
from pushopt.settings.gp import StudyDesign
from pushopt.settings.swarm import SwarmSettings


def launch_study(kind: type[Search], values: dict[str, Any]) -> Run:
    """Start or resume a study. `values` are the settings that the user gave, already read."""
    options, given = Launch.split(values)
    study, execution = folder_for(options, STUDY), options.execution
    if options.repeats:
        given["repeats"] = options.repeats
    with Progress(execution.progress) as progress, Workers(execution.workers) as workers:
        if record := stored_record(study, STUDY, options.resume):
            given = _with_stored(kind, study, record["settings"], given)
        design, shared = StudyDesign.split(given)
        repeats = shared.pop("repeats", 1)
        settings: Any = (kind.settings_group.of if record else kind.settings_group.from_user)(
            shared
        )

        if design.swarms and settings.training.swarm != SwarmSettings.swarm:
            raise InputError("give a study swarms or swarm, not both")
        if settings.training.problem:
            raise InputError(
                "a study takes named functions; give your own problem to evolve --repeats"
            )

        batches: dict[str, list[Batch]] = {}
        for function in settings.training.functions:
            for swarm in design.swarms or [settings.training.swarm]:
                folder = study.batch(function, swarm)
                cell = settings.values() | {"functions": (function,), "swarm": swarm}
                search = open_search(kind, cell, folder, resume=True)
                search.check_machine(workers.count)
                batches.setdefault(function, []).append(Batch(folder, search, repeats))
        every = [batch for group in batches.values() for batch in group]

        with ExitStack() as claims, resumable(study):
            claims.enter_context(study.claimed())
            stored = settings.values() | design.values() | {"repeats": repeats}
            study.write_record({"search": STUDY, "settings": stored, "problems": {}})
            for batch in every:
                claims.enter_context(batch.folder.claimed())
            every[0].search.prepare(workers)
            run_batches(
                [_at_least(batch, repeats) for batch in every], execution, workers, progress
            )
            if design.best_repeats:
                best = [_best_of(group, repeats) for group in batches.values()]
                larger = [_at_least(batch, design.best_repeats) for batch in best]
                run_batches(larger, execution, workers, progress)
            study.save_ranking(_ranking(batches), None)
    return study


def _with_stored(
    kind: type[Search], study: Run, stored: dict[str, Any], given: dict[str, Any]
) -> dict[str, Any]:
    """The stored settings, with the changes that only extend the study."""
    with error_context(study.path / SETTINGS):
        design, rest = StudyDesign.split(stored)
        repeats = rest.pop("repeats", 1)
        before = kind.settings_group.of(rest).values() | design.values() | {"repeats": repeats}
    check_unchanged(study, before, given, "repeats", "best_repeats", kind.length_setting)
    for name in ("repeats", "best_repeats", kind.length_setting):
        if name in given and given[name] < (before[name] or 0):
            raise InputError(f"{study.path} has {before[name]} {name}, and a study cannot shrink")
    return before | given


def _at_least(batch: Batch, repeats: int) -> Batch:
    return batch._replace(repeats=max(repeats, batch.folder.repeats or 0))


def _best_of(batches: list[Batch], repeats: int) -> Batch:
    """The batch with the best winner among the first `repeats`, which every batch has."""

    def lowest_error(batch: Batch) -> float:
        first = {batch.folder.member(number).path.name for number in range(1, repeats + 1)}
        rows = batch.folder.table("ranking").to_pylist()
        return min(float(row["error"]) for row in rows if row["run"] in first)

    return min(batches, key=lowest_error)


def _ranking(batches: dict[str, list[Batch]]) -> pa.Table:
    """All winners, ranked within each function. Its batches were ranked on the same instances."""
    rows = []
    for function, group in batches.items():
        winners = [
            {
                "function": function,
                "swarm": batch.search.settings.values()["swarm"],
                "batch": batch.folder.path.name,
            }
            | row
            for batch in group
            for row in batch.folder.table("ranking").to_pylist()
        ]
        winners.sort(key=lambda row: row["error"])
        rows += [row | {"rank": rank} for rank, row in enumerate(winners, 1)]
    return pa.Table.from_pylist(rows)
