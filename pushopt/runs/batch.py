"""Independent runs of a search, in one folder.

A run is done in chunks of a few seconds. A chunk takes a snapshot to another process and brings the
next one back, so only this process touches the disk, and a lost worker costs one chunk.
"""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import Any, NamedTuple

from pushopt.errors import InputError
from pushopt.runs.folder import Run, extent
from pushopt.runs.processes import Executor, cluster, processes
from pushopt.runs.progress import Progress
from pushopt.runs.search import Checkpoint, Search, Winner
from pushopt.runs.workers import Workers
from pushopt.runs.writer import RunWriter, claimed
from pushopt.seeds import derive
from pushopt.settings.declaration import Settings
from pushopt.settings.execution import Execution
from pushopt.swarm import Optimiser

USUAL_RESUME_SECONDS = 0.15
CHUNK_SECONDS = 4.0


class Batch(NamedTuple):
    folder: Run
    search: Search[Any]  # Holds the settings; it is never advanced.
    repeats: int

    @property
    def writer(self) -> RunWriter:
        return RunWriter(self.folder, type(self.search))

    @property
    def is_finished(self) -> bool:
        """Whether its folder already holds all that it asks for, ranked."""
        wanted = {"repeats": self.repeats, "rounds": self.search.length}
        return self.folder.started and extent(self.folder) == wanted and self.folder.is_finished

    def members(self) -> Iterator[tuple[RunWriter, Settings]]:
        """Each run's writer and settings. A search with those settings alone gives that run."""
        for number in range(1, self.repeats + 1):
            seed = derive("repeat", *self.search.identity(), number) >> 16  # JSON keeps 53 bits.
            writer = RunWriter(self.folder.member(number), type(self.search))
            yield writer, self.search.settings.changed(seed=seed)


class Chunk(NamedTuple):
    writer: RunWriter
    settings: Settings
    snapshot: Checkpoint | None
    threads: int


class ChunkEnded(Exception):
    """A chunk's time is up, at a point where its run can be saved."""


class Outcome(NamedTuple):
    """Where a chunk left its run."""

    snapshot: Checkpoint
    finished: bool
    best_so_far: Optimiser | None = None
    winner: Winner | None = None


def run_batches(
    batches: Sequence[Batch], where: Execution, workers: Workers, progress: Progress
) -> None:
    """Finish every run of these batches, whose folders are claimed, and rank each one's winners."""
    unfinished = []
    for batch in batches:
        if batch.repeats < (stored := batch.folder.repeats or 0):
            raise InputError(f"{batch.folder.path} has {stored} repeats, and a batch cannot shrink")
        for writer, settings in batch.members():
            if not writer.has_finished(batch.search.length):
                unfinished.append((writer, settings))

    # Beginning a batch clears its result, so those that are finished are left alone.
    pending = [batch for batch in batches if not batch.is_finished]
    with ExitStack() as stack:
        if unfinished:  # This comes first, so that an unreachable scheduler changes no folder.
            executor = stack.enter_context(_executor(where, min(workers.count, len(unfinished))))
        for batch in pending:
            batch.writer.begin(batch.search, repeats=batch.repeats)
        if unfinished:
            search = batches[0].search
            search.forecast(len(unfinished), workers.count)
            threads = 1 if where.scheduler else max(1, workers.count // len(unfinished))
            chunks = [Chunk(writer, settings, None, threads) for writer, settings in unfinished]
            total = sum(batch.repeats for batch in batches)
            _run_chunks(chunks, total, search.length, executor, progress)
    for batch in pending:
        batch.writer.save_ranking(batch.search.rank(batch.folder.members(), workers))


def _executor(where: Execution, count: int) -> AbstractContextManager[Executor]:
    return cluster(where.scheduler) if where.scheduler else processes(count)


def _run_chunks(
    waiting: list[Chunk], total: int, length: int, executor: Executor, progress: Progress
) -> None:
    """Finish the runs that are `waiting`, out of a `total` of runs that have `length` rounds."""
    finished = total - len(waiting)
    rounds = {chunk.writer: chunk.writer.saved_rounds() for chunk in waiting}
    earlier = finished * length
    progress.begin(waiting[0].writer.kind.unit, total * length, earlier + sum(rounds.values()))

    def with_snapshot(chunk: Chunk) -> Chunk:
        """A run is read from disk only when its turn comes, so that few are in memory."""
        if chunk.snapshot:
            return chunk
        with claimed(chunk.writer.run):
            chunk.writer.begin(chunk.writer.kind(chunk.settings))
            return chunk._replace(snapshot=chunk.writer.load())

    queue = deque(waiting)
    for chunk, outcome in executor.stream(_run_chunk, queue, with_snapshot):
        with claimed(chunk.writer.run):
            if outcome.finished:
                chunk.writer.finish(outcome.snapshot, outcome.winner)
                finished += 1
            else:
                chunk.writer.save(outcome.snapshot, outcome.best_so_far)
                # Runs under way come first, so that few are ever half done.
                queue.appendleft(chunk._replace(snapshot=outcome.snapshot))
        rounds[chunk.writer] = len(outcome.snapshot.history)
        progress.update(earlier + sum(rounds.values()), f"{finished} of {total} runs done")


def _run_chunk(chunk: Chunk) -> Outcome:
    """Advance a run for a few seconds."""
    search = chunk.writer.kind(chunk.settings)
    search.check_machine(chunk.threads)
    began = time.monotonic()
    if chunk.snapshot:
        search.resume(chunk.snapshot)
    # A large state is slow to save and to restore, so its chunks are longer.
    deadline = began + CHUNK_SECONDS * max(1, (time.monotonic() - began) / USUAL_RESUME_SECONDS)

    def check_time() -> None:
        if time.monotonic() > deadline:
            raise ChunkEnded

    with Workers(chunk.threads) as workers:
        search.prepare(workers)
        try:
            while search.rounds < search.length:
                search.advance(workers)
                check_time()
            winner = search.conclude(workers, Progress(False), check_time)
        except ChunkEnded:
            return Outcome(search.snapshot(), False, best_so_far=search.best_so_far())
    return Outcome(search.snapshot(), True, winner=winner)
