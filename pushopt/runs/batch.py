"""Independent runs of a search, in one folder.

A run is done in legs of a few seconds. A leg takes a checkpoint to another process and brings the
next one back, so only this process touches the disk.
"""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from pushopt.errors import InputError
from pushopt.runs.folder import Run
from pushopt.runs.processes import Executor, cluster, processes
from pushopt.runs.progress import Progress
from pushopt.runs.search import Checkpoint, Search
from pushopt.runs.workers import Workers
from pushopt.seeds import derive
from pushopt.settings.execution import Execution
from pushopt.swarm import Optimiser

CHUNK_SECONDS = 4.0


class Batch(NamedTuple):
    folder: Run
    search: Search  # Holds the settings; it is never advanced.
    repeats: int

    def members(self) -> Iterator[tuple[Run, Any]]:
        """Each run with its settings, which would make the same run alone."""
        for number in range(1, self.repeats + 1):
            seed = derive("repeat", *self.search.identity(), number) >> 16  # JSON keeps 53 bits.
            yield self.folder.member(number), self.search.settings.changed(seed=seed)


class Chunk(NamedTuple):
    run: Run
    kind: type[Search]
    settings: Any
    checkpoint: Checkpoint | None
    threads: int


def run_batches(
    batches: Sequence[Batch], where: Execution, workers: Workers, progress: Progress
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
        with _executor(where, min(workers.count, len(unfinished))) as executor:
            for batch in batches:
                batch.folder.begin(batch.search, repeats=batch.repeats)
            threads = 1 if where.scheduler else max(1, workers.count // len(unfinished))
            total = sum(batch.repeats for batch in batches)
            _run_chunks(
                [Chunk(*run, None, threads) for run in unfinished], total, executor, progress
            )
    for batch in batches:
        extent = {"repeats": batch.repeats, "rounds": batch.search.length}
        if not batch.folder.is_ranked(**extent):
            ranking, best = batch.search.rank([run for run, _ in batch.members()], workers)
            batch.folder.save_ranking(ranking, best, **extent)


def _executor(where: Execution, count: int) -> AbstractContextManager[Executor]:
    return cluster(where.scheduler) if where.scheduler else processes(count)


def _run_chunks(waiting: list[Chunk], total: int, executor: Executor, progress: Progress) -> None:
    length = waiting[0].kind(waiting[0].settings).length
    finished = total - len(waiting)
    rounds = {chunk.run: chunk.run.saved_rounds(chunk.kind) for chunk in waiting}
    earlier = finished * length
    progress.begin(waiting[0].kind.unit, total * length, earlier + sum(rounds.values()))

    def ready(chunk: Chunk) -> Chunk:
        if chunk.checkpoint:
            return chunk
        with chunk.run.claimed():
            chunk.run.begin(chunk.kind(chunk.settings))
            return chunk._replace(checkpoint=chunk.run.load(chunk.kind))

    queue = deque(waiting)
    for chunk, (checkpoint, optimiser, over) in executor.stream(_go, queue, ready):
        with chunk.run.claimed():
            chunk.run.save(chunk.kind, checkpoint, optimiser, over=over)
        if not over:  # Runs under way come first, so that few are ever half done.
            queue.appendleft(chunk._replace(checkpoint=checkpoint))
        finished += over
        rounds[chunk.run] = len(checkpoint.history)
        progress.update(earlier + sum(rounds.values()), f"{finished} of {total} runs done")


def _go(chunk: Chunk) -> tuple[Checkpoint, Optimiser | None, bool]:
    """Advance a run for a few seconds. Returns its checkpoint, its best, and whether it is over."""
    search = chunk.kind(chunk.settings)
    search.check_machine(chunk.threads)
    if chunk.checkpoint:
        search.restore(chunk.checkpoint)
    deadline = time.monotonic() + CHUNK_SECONDS
    with Workers(chunk.threads) as workers:
        search.prepare(workers)
        while search.rounds < search.length:
            search.advance(workers)
            if time.monotonic() > deadline:
                return search.checkpoint(), search.best_so_far(), False
        winner = search.finish(workers)
    return search.checkpoint(), winner, True
