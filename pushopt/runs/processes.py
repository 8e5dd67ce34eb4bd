"""Other processes, here or on a Dask cluster, for work that threads cannot share out."""

import logging
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent import futures
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any, TypeVar

import psutil
from loky import BrokenProcessPool, ProcessPoolExecutor

from pushopt import __version__
from pushopt.errors import InputError, optional
from pushopt.runs.parcels import Undeliverable, pack, perform
from pushopt.usercode.loading import loaded_files, neighbours

CONNECT_SECONDS = 10
CHECK_SECONDS = 5  # Between checks that a scheduler still has workers.
ANSWER_SECONDS = 120  # A scheduler that is silent for so long has stopped.
CLUSTER_SLOTS = 1024  # Tasks handed to a scheduler at once. Its workers may come and go.

Task = TypeVar("Task")
Result = TypeVar("Result")
Work = Callable[[Any], Any]

log = logging.getLogger(__name__)


class Executor:
    """Keeps a pool busy with tasks. This one is for threads, which need nothing sent to them."""

    def __init__(self, pool: futures.Executor, slots: int) -> None:
        self.pool = pool
        self.slots = slots  # How many tasks keep it busy.

    def stream(
        self,
        function: Callable[[Task], Result],
        queue: deque[Task],
        ready: Callable[[Task], Task] = lambda task: task,
    ) -> Iterator[tuple[Task, Result]]:
        """Each task with its result, as they end. The caller may add to the queue meanwhile.

        `ready` is applied to a task just before it is sent, to add what is large, such as a
        checkpoint.
        """
        running: dict[Future[Any], Task] = {}
        while queue or running:
            with self._one_line_failures():
                while queue and len(running) < self.slots:
                    task = ready(queue.popleft())
                    running[future := self._submit(function, task)] = task
                    if future.done():  # It could not be sent, so deal with that first.
                        break
            # On Windows, a wait without a timeout cannot be interrupted.
            for future in wait(running, 0.5, FIRST_COMPLETED).done:
                task = running.pop(future)
                with self._one_line_failures():
                    result = future.result()
                if isinstance(result, Undeliverable):
                    result = self._undelivered(function, task, result.reason)
                yield task, result

    def _submit(self, function: Work, task: Any) -> Future[Any]:
        return self.pool.submit(function, task)

    def _send(self, parcel: bytes | Undeliverable) -> Future[Any]:
        if isinstance(parcel, bytes):
            return self.pool.submit(perform, parcel)
        unsent: Future[Any] = Future()
        unsent.set_result(parcel)
        return unsent

    def _undelivered(self, function: Work, task: Any, reason: str) -> Any:
        """Do a task here instead. No result depends on where it is computed."""
        _announce_working_here(reason)
        return function(task)

    @contextmanager
    def _one_line_failures(self) -> Iterator[None]:
        yield


@cache
def _announce_working_here(reason: str) -> None:
    log.warning(f"Your code cannot be sent to other processes, so it runs in this one ({reason}).")


class _Processes(Executor):
    def _submit(self, function: Work, task: Any) -> Future[Any]:
        return self._send(pack(function, task, loaded_files()))

    @contextmanager
    def _one_line_failures(self) -> Iterator[None]:
        try:
            yield
        except BrokenProcessPool as error:
            raise ChildProcessError(
                "a worker process died: it ran out of memory, was killed, or crashed in your code"
            ) from error


@contextmanager
def processes(count: int) -> Iterator[Executor]:
    """Processes on this machine. Unlike `multiprocessing`, loky never reruns a script."""
    pool = ProcessPoolExecutor(count, initializer=_follow_parent, initargs=(os.getpid(),))
    try:
        yield _Processes(pool, 2 * count)
    finally:
        pool.shutdown(kill_workers=True)


def _follow_parent(pid: int) -> None:
    """Leave Ctrl-C and the report of a crash to the parent, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # loky turns on faulthandler's tracebacks, unless this variable shows that someone has chosen.
    os.environ.setdefault("PYTHONFAULTHANDLER", "")

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(pid)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


class _Cluster(Executor):
    def __init__(self, client: Any, address: str) -> None:
        super().__init__(client.get_executor(pure=False), CLUSTER_SLOTS)
        self.client, self.address = client, address
        self.by_value = [*loaded_files(), *neighbours()]
        self._had_workers, self._next_check = True, 0.0

    def _submit(self, function: Work, task: Any) -> Future[Any]:
        parcel = pack(function, task, self.by_value)
        if isinstance(parcel, Undeliverable):  # The workers may be able to import the neighbours.
            parcel = pack(function, task, loaded_files())
        return self._send(parcel)

    def _undelivered(self, function: Work, task: Any, reason: str) -> Any:
        raise InputError(
            f"your code cannot be sent to the scheduler's workers ({reason}); "
            "put it in a module that is installed on them, or go without a scheduler"
        )

    @contextmanager
    def _one_line_failures(self) -> Iterator[None]:
        distributed = optional("distributed", "cluster")
        stopped = ConnectionError(f"the scheduler {self.address} has stopped, or dropped this work")
        try:
            yield
            self._say_if_waiting()
        except distributed.KilledWorker as error:
            raise ChildProcessError(
                "a task killed every worker that tried it: it ran out of memory, or crashed in "
                "your code"
            ) from error
        except Exception as error:
            lost = futures.CancelledError, TimeoutError, distributed.comm.CommClosedError
            if isinstance(error, lost) or self.client.status != "running":
                raise stopped from error
            raise
        if self.client.status != "running":
            raise stopped

    def _say_if_waiting(self) -> None:
        """A scheduler with no workers keeps the tasks until one joins, which looks like a hang."""
        if time.monotonic() > self._next_check:
            self._next_check = time.monotonic() + CHECK_SECONDS
            has_workers = bool(self.client.nthreads(callback_timeout=ANSWER_SECONDS))
            if self._had_workers and not has_workers:
                log.info(f"Waiting for workers to join {self.address}.")
            self._had_workers = has_workers


@contextmanager
def cluster(address: str) -> Iterator[Executor]:
    """The workers of a Dask scheduler. Tasks and results travel in messages, not by disk."""
    distributed = optional("distributed", "cluster")
    with ExitStack() as stack:
        for name in "client", "batched":  # They log tracebacks of what we report in one line.
            logger = logging.getLogger(f"distributed.{name}")
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        try:
            client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach the scheduler {address}: {error}") from None
        stack.enter_context(client)
        versions = client.run(lambda: __import__("pushopt").__version__, on_error="return")
        for worker, version in versions.items():
            if version != __version__:
                raise InputError(
                    f"the worker {worker} needs pushopt {__version__}, but has: {version}"
                )
        yield _Cluster(client, address)
