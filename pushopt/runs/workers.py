"""Sharing out the work of one run: to threads if it is compiled, and to processes if not."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack
from functools import partial
from typing import Any, Self

from loky import cpu_count

from pushopt.runs.processes import Executor, Result, Task, cluster, processes
from pushopt.swarm.lockstep import map_in_step
from pushopt.swarm.stepper import this_thread

PARTS_PER_PROCESS = 8
TASKS_IN_STEP = 16  # About this many cost little more than one, on a vectorised function.


class Workers:
    """The threads or processes of one run. Leaving the `with` block stops their work."""

    def __init__(self, count: int | None) -> None:
        self.count = count or cpu_count()
        self._cancelled = threading.Event()
        self.threads = ThreadPoolExecutor(self.count, initializer=self._share_cancellation)
        self._stack = ExitStack()
        self._processes: Executor | None = None
        self._on_cluster = self._in_step = False

    def use_processes(self) -> None:
        """Send all later tasks to processes, as is needed for a user's Python function.

        Such a function holds the GIL, and may not be safe in threads.
        """
        if self.count > 1 and not self._processes:
            self._processes = self._stack.enter_context(processes(self.count))

    def use_lockstep(self) -> None:
        """Let the tasks of each process share their calls of a vectorised function."""
        self.use_processes()
        self._in_step = True

    @property
    def at_once(self) -> int:
        """How many tasks take about as long as one."""
        return self.count * (TASKS_IN_STEP if self._in_step else 1)

    def use_cluster(self, address: str) -> None:
        """Send all later tasks to the workers of a Dask scheduler."""
        self._processes, self._on_cluster = self._stack.enter_context(cluster(address)), True

    def _share_cancellation(self) -> None:
        """Let the swarm loop on this thread see when the work is cancelled."""
        this_thread.cancelled = self._cancelled

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._cancelled.set()
        self.threads.shutdown(cancel_futures=True)
        self._stack.close()

    def map(self, function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
        """The result of each task. Tasks are begun in order, so put the long ones first."""
        if not self._on_cluster and (self.count == 1 or len(tasks) == 1):
            return _do_share(self._in_step, (function, 0, tasks))
        results: list[Any] = [None] * len(tasks)
        if self._processes:
            most = self.count * (1 if self._in_step else PARTS_PER_PROCESS)
            most = self._processes.slots if self._on_cluster else most
            parts = min(len(tasks), most)
            shares = deque((function, part, tasks[part::parts]) for part in range(parts))
            do_share = partial(_do_share, self._in_step)
            for (_, part, _), share in self._processes.stream(do_share, shares):
                results[part::parts] = share
            return results
        # The threads draw from one iterator. Making a future for each task would add about 5% to
        # a typical task's time, all of it with the GIL held.
        queue = enumerate(tasks)

        def work() -> None:
            for index, task in queue:
                if self._cancelled.is_set():
                    return
                results[index] = function(task)

        pending = {self.threads.submit(work) for _ in range(min(self.count, len(tasks)))}
        while pending:  # On Windows, a wait without a timeout cannot be interrupted.
            done, pending = wait(pending, 0.5, FIRST_EXCEPTION)
            for future in done:
                future.result()
        return results


def _do_share(
    in_step: bool, share: tuple[Callable[[Task], Result], int, Sequence[Task]]
) -> list[Result]:
    function, _, tasks = share
    return map_in_step(function, tasks) if in_step else [function(task) for task in tasks]
