"""Splitting cells into tasks, and sharing those between threads, processes or a cluster."""

import time
from collections import deque
from collections.abc import Container, Generator, Sequence
from typing import Any

from pushopt.experiments.cells import Task, perform
from pushopt.experiments.results import Row, identity
from pushopt.runs.processes import Executor, cluster, processes
from pushopt.runs.workers import Workers

# Evaluations in one task: enough to dwarf its overhead, and few enough to share out evenly.
COMPILED_TASK = 100_000
PYTHON_TASK = 2_000
# Starting a process takes about as long as this many evaluations of a quick baseline.
WORTH_A_PROCESS = 30_000
START_SECONDS = 2.0


def missing_tasks(cell: Task, done: Container[tuple[Any, ...]]) -> list[Task]:
    """Tasks for the runs of a cell that are not done."""
    runs = tuple(row["run"] for row in cell.rows() if identity(row) not in done)
    if cell.log_folder:  # A cell's logs are written together.
        return [cell] if runs or not cell.log_folder.exists() else []
    size = max(1, (COMPILED_TASK if cell.compiled else PYTHON_TASK) // cell.budget)
    return [cell._replace(runs=runs[start : start + size]) for start in range(0, len(runs), size)]


def outcomes(
    tasks: Sequence[Task], scheduler: str | None, workers: Workers
) -> Generator[tuple[Task, list[Row]], None, None]:
    """Each task with its rows, as they end."""
    if scheduler:
        with cluster(scheduler) as executor:
            yield from executor.stream(perform, _longest_first(tasks))
        return
    for task in tasks:
        task.algorithm.prepare()
    if compiled := deque(task for task in tasks if task.compiled):
        yield from Executor(workers.threads, 2 * workers.count).stream(perform, compiled)
    plain = deque(task for task in tasks if not task.compiled)
    # A small job starts here. It moves to processes if its evaluations prove to be slow.
    is_small = sum(task.evaluations for task in plain) <= WORTH_A_PROCESS
    deadline = time.monotonic() + (START_SECONDS if is_small else 0)
    while plain and (workers.count == 1 or len(plain) == 1 or time.monotonic() < deadline):
        yield (task := plain.popleft()), perform(task)
    if plain:
        with processes(min(workers.count, len(plain))) as executor:
            yield from executor.stream(perform, _longest_first(plain))


def _longest_first(tasks: Sequence[Task]) -> deque[Task]:
    """So that no worker is left with a long run at the end, while the others wait."""
    return deque(sorted(tasks, key=lambda task: -task.evaluations * task.family.dim))
