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
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import psutil
from loky import ProcessPoolExecutor

from pushopt import __version__
from pushopt.errors import InputError, optional

CONNECT_SECONDS = 10
CLUSTER_SLOTS = 1024  # Tasks handed to a scheduler at once. Its workers may come and go.

log = logging.getLogger(__name__)


class Executor(NamedTuple):
    pool: futures.Executor
    slots: int  # How many tasks keep it busy.

    def stream(
        self,
        function: Callable[[Any], Any],
        queue: deque[Any],
        ready: Callable[[Any], Any] = lambda task: task,
    ) -> Iterator[tuple[Any, Any]]:
        """Each task with its result, as they end. The caller may add to the queue meanwhile.

        `ready` completes a task just before it is sent.
        """
        running: dict[Future[Any], Any] = {}
        while queue or running:
            while queue and len(running) < self.slots:
                task = ready(queue.popleft())
                running[self.pool.submit(function, task)] = task
            # On Windows, a wait without a timeout cannot be interrupted.
            for future in wait(running, 0.5, FIRST_COMPLETED).done:
                yield running.pop(future), future.result()


@contextmanager
def processes(count: int) -> Iterator[Executor]:
    """Processes on this machine. Unlike `multiprocessing`, loky never reruns a script."""
    executor = ProcessPoolExecutor(count, initializer=_follow_parent, initargs=(os.getpid(),))
    try:
        yield Executor(executor, 2 * count)
    finally:
        executor.shutdown(kill_workers=True)


def _follow_parent(pid: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(pid)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def cluster(address: str) -> Iterator[Executor]:
    """The workers of a Dask scheduler. Tasks and results travel in messages, not by disk."""
    distributed = optional("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the scheduler {address}: {error}") from None
    with client:
        versions = client.run(lambda: __import__("pushopt").__version__, on_error="return")
        for worker, version in versions.items():
            if version != __version__:
                raise InputError(
                    f"the worker {worker} needs pushopt {__version__}, but has: {version}"
                )
        if not versions:
            log.info(f"Waiting for workers to join {address}.")
        yield Executor(client.get_executor(pure=False), CLUSTER_SLOTS)
