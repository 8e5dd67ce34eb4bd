"""Independent runs of a search, in one folder.

A run is done in legs of a few seconds. A leg takes a checkpoint to another process and brings the
next one back, so only this process touches the disk.
"""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any, NamedTuple

from pushopt.errors import InputError
from pushopt.runs.folder import Run
from pushopt.runs.processes import Crew, cluster, processes
from pushopt.runs.progress import Progress
from pushopt.runs.search import Checkpoint, Search
from pushopt.runs.workers import Workers
from pushopt.seeds import derive
from pushopt.settings.placement import Cluster
from pushopt.swarm import Optimiser

LEG_SECONDS = 4.0


class Batch(NamedTuple):
    folder: Run
    search: Search  # Holds the settings; it is never advanced.
    repeats: int

    def members(self) -> Iterator[tuple[Run, Any]]:
        """Each run with its settings, which would make the same run alone."""
        for number in range(1, self.repeats + 1):
            seed = derive("repeat", *self.search.identity(), number) >> 16  # JSON keeps 53 bits.
            yield self.folder.member(number), replace(self.search.settings, seed=seed)


class Leg(NamedTuple):
    run: Run
    kind: type[Search]
    settings: Any
    checkpoint: Checkpoint | None
    threads: int


def carry_out(
    batches: Sequence[Batch], where: Cluster, workers: Workers, progress: Progress
) -> None:
    """Finish every run of these batches, whose folders are claimed, and rank each one's winners."""
    unfinished = []
    for batch in batches:
        if batch.repeats < (stored := batch.folder.repeats or 0):
            raise InputError(f"{batch.folder.path} has {stored} repeats, and a batch cannot shrink")
        for run, settings in batch.members():
            if not run.finished(batch.search):
                unfinished.append((run, type(batch.search), settings))

    if unfinished:
        batches[0].search.forecast(len(unfinished), workers.count)
        with _crew(where, min(workers.count, len(unfinished))) as crew:
            for batch in batches:
                batch.folder.begin(batch.search, repeats=batch.repeats)
            threads = 1 if where.scheduler else max(1, workers.count // len(unfinished))
            total = sum(batch.repeats for batch in batches)
            _run_legs([Leg(*run, None, threads) for run in unfinished], total, crew, progress)
    for batch in batches:
        extent = {"repeats": batch.repeats, "rounds": batch.search.length}
        if not batch.folder.is_ranked(**extent):
            ranking, best = batch.search.rank([run for run, _ in batch.members()], workers)
            batch.folder.save_ranking(ranking, best, **extent)


def _crew(where: Cluster, count: int) -> AbstractContextManager[Crew]:
    return cluster(where.scheduler) if where.scheduler else processes(count)


def _run_legs(waiting: list[Leg], total: int, crew: Crew, progress: Progress) -> None:
    length = waiting[0].kind(waiting[0].settings).length
    finished = total - len(waiting)
    rounds = {leg.run: leg.run.saved_rounds(leg.kind) for leg in waiting}
    earlier = finished * length
    progress.begin(waiting[0].kind.unit, total * length, earlier + sum(rounds.values()))

    def ready(leg: Leg) -> Leg:
        if leg.checkpoint:
            return leg
        with leg.run.claimed():
            leg.run.begin(leg.kind(leg.settings))
            return leg._replace(checkpoint=leg.run.load(leg.kind))

    queue = deque(waiting)
    for leg, (checkpoint, optimiser, over) in crew.stream(_go, queue, ready):
        with leg.run.claimed():
            leg.run.save(leg.kind, checkpoint, optimiser, over=over)
        if not over:  # Runs under way come first, so that few are ever half done.
            queue.appendleft(leg._replace(checkpoint=checkpoint))
        finished += over
        rounds[leg.run] = len(checkpoint.history)
        progress.update(earlier + sum(rounds.values()), f"{finished} of {total} runs done")


def _go(leg: Leg) -> tuple[Checkpoint, Optimiser | None, bool]:
    """Advance a run for a few seconds. Returns its checkpoint, its best, and whether it is over."""
    search = leg.kind(leg.settings)
    search.check_machine(leg.threads)
    if leg.checkpoint:
        search.restore(leg.checkpoint)
    deadline = time.monotonic() + LEG_SECONDS
    with Workers(leg.threads) as workers:
        search.prepare(workers)
        while search.rounds < search.length:
            search.advance(workers)
            if time.monotonic() > deadline:
                return search.checkpoint(), search.best_so_far(), False
        winner = search.finish(workers)
    return search.checkpoint(), winner, True
