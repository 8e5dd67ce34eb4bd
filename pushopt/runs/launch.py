"""From a user's settings to a finished run or batch."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from pushopt import __version__
from pushopt.errors import InputError, error_context
from pushopt.runs.batch import Batch, run_batches
from pushopt.runs.folder import SETTINGS, Run
from pushopt.runs.progress import Progress
from pushopt.runs.saving import SaveTimer
from pushopt.runs.search import Search
from pushopt.runs.workers import Workers
from pushopt.settings.declaration import shown, spelled
from pushopt.settings.execution import Launch

log = logging.getLogger(__name__)


def launch(kind: type[Search], values: dict[str, Any]) -> Run:
    """Start or resume a search. `values` are the settings that the user gave, already read."""
    options, given = Launch.split(values)
    execution = options.execution
    run = folder_for(options, "-".join((given.get("functions") or [kind.name])[:3]).lower())
    with Progress(execution.progress) as progress, Workers(execution.workers) as workers:
        if not run.started and given:
            kind.settings_group.from_user(given)
        search = open_search(kind, given, run, options.resume)
        repeats = options.repeats or run.repeats
        if repeats and run.started and not run.repeats:
            raise InputError(f"{run.path} holds a single run, so it cannot be given repeats")
        if execution.scheduler and not repeats:
            raise InputError("a scheduler takes a batch of runs, so give repeats too")
        search.check_machine(workers.count)
        search.fingerprint()  # A problem that fails at once leaves no folder behind.
        with run.claimed(), resumable(run):
            # Another process may have come and gone before the claim.
            stored_record(run, kind.name, options.resume)
            search.prepare(workers)
            if repeats:
                run_batches([Batch(run, search, repeats)], execution, workers, progress)
            elif not run.finished(search):
                _carry_on(search, run, workers, progress)
    return run


def folder_for(options: Launch, stem: str) -> Run:
    """The folder that the user named, or a new one."""
    if options.out:
        return Run(options.out)
    if options.resume:
        raise InputError("resume needs the run's folder, as out")
    paths = (Path("runs", stem if number == 1 else f"{stem}_{number}") for number in count(1))
    return Run(next(path for path in paths if not path.exists()))


@contextmanager
def resumable(run: Run) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        if run.started:
            log.info(f"The work so far is saved. To continue: --resume --out {run.path}")
        raise


def stored_record(run: Run, name: str, resume: bool) -> dict[str, Any] | None:
    """What a folder says of the search that is to be continued in it, or None if it is free."""
    if not run.started:
        run.check_empty()
        return None
    if not resume:
        raise InputError(f"{run.path} already holds a run; use --resume, or choose another folder")
    record = run.record
    if record.get("search") != name:
        raise InputError(f"{run.path} was made by {record.get('search')}, not by {name}")
    return record


def check_unchanged(run: Run, stored: dict[str, Any], given: dict[str, Any], *free: str) -> None:
    for name, value in given.items():
        if name not in free and value != stored[name]:
            change = f"{spelled(name)} was {shown(stored[name])} and is now {shown(value)}"
            raise InputError(f"cannot resume {run.path}: {change}")


def open_search(kind: type[Search], given: dict[str, Any], run: Run, resume: bool) -> Search:
    """The search that belongs in a folder: a new one, or the stored one if nothing has changed."""
    record = stored_record(run, kind.name, resume)
    if record is None:
        if resume and not given:
            raise InputError(f"there is no run to resume in {run.path}")
        return kind(kind.settings_group.of(given))
    with error_context(run.path / SETTINGS):
        stored = kind.settings_group.of(record["settings"]).values()
    if (version := record.get("version")) != __version__:
        log.warning(
            f"{run.path} was made by pushopt {version}, so it may end unlike an unbroken run."
        )
    check_unchanged(run, stored, given, kind.length_setting, "problem")
    search = kind(kind.settings_group.of(stored | given))
    before, now = record["problems"], search.fingerprint()
    if changed := [name for name in before | now if before.get(name) != now.get(name)]:
        raise InputError(f"cannot resume {run.path}: the problem {changed[0]} has changed")
    return search


def _carry_on(search: Search, run: Run, workers: Workers, progress: Progress) -> None:
    kind = type(search)
    if checkpoint := run.load(kind):
        search.restore(checkpoint)
    run.begin(search)
    search.forecast(1, workers.count)
    timer, earlier = SaveTimer(), search.rounds
    progress.begin(search.unit, search.length, earlier)

    def save() -> None:
        run.save(kind, search.checkpoint(), search.best_so_far(), over=False)

    try:
        while search.rounds < search.length:
            note = search.advance(workers)
            timer.now_and_then(save)
            progress.update(search.rounds, note)
        winner = search.finish(workers)
    except KeyboardInterrupt:
        if search.rounds > earlier and search.whole_rounds:
            save()
        raise
    run.save(kind, search.checkpoint(), winner, over=True)
