"""Running optimisers and baselines over a grid of functions, dimensions and budgets."""

import logging
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from itertools import product
from pathlib import Path
from typing import Any, Unpack

import pyarrow as pa

from pushopt import __version__, limits
from pushopt.algorithms.loading import AlgorithmSources, load_algorithms
from pushopt.algorithms.protocol import Algorithm
from pushopt.benchmarks.families import families
from pushopt.errors import InputError, error_context
from pushopt.experiments.cells import Row, Task, perform
from pushopt.experiments.results import (
    check_ending,
    identity,
    read_results,
    tabulate,
    write_results,
)
from pushopt.runs.processes import Executor, cluster, processes
from pushopt.runs.progress import Progress
from pushopt.runs.saving import SaveTimer
from pushopt.runs.workers import Workers
from pushopt.settings.experiments import EvaluateOptions
from pushopt.settings.functions import SUITES
from pushopt.settings.keywords import EvaluateKeywords
from pushopt.settings.signatures import takes
from pushopt.storage.files import claimed_output

# Units of budget in one task: enough to dwarf its overhead, and few enough to share out evenly.
COMPILED_TASK = 100_000
BASELINE_TASK = 2_000
WORTH_A_PROCESS = 30_000  # Starting one takes about as long as this many units of a baseline.


log = logging.getLogger(__name__)


@takes(EvaluateOptions)
def evaluate(sources: AlgorithmSources, /, **settings: Unpack[EvaluateKeywords]) -> pa.Table:
    """Run optimisers and baselines on benchmark functions, and return a row for each run.

    The keywords are the flags of `pushopt evaluate`:

        results = evaluate(["runs/f12", "g-cma-es"], functions="F1,F9", dims=[10, 30], runs=25)
    """
    options = EvaluateOptions.from_user(settings)
    with (
        Progress(options.execution.progress) as progress,
        Workers(options.execution.workers) as workers,
        ExitStack() as stack,
    ):
        cells = _cells(load_algorithms(sources, options.reading), options, workers.count)
        kept: list[Row] = []
        if options.output.out:
            check_ending(options.output.out)
            stack.enter_context(
                claimed_output(options.output.out, options.output.overwrite or options.resume)
            )
            if options.resume and options.output.out.exists():
                kept = read_results(options.output.out).to_pylist()
        partial = options.output.out and options.output.out.with_name(
            f"{options.output.out.name}.partial"
        )
        done = {identity(row): row for row in _salvage(partial) + kept}

        if others := {row["version"] for row in done.values()} - {__version__}:
            log.warning(f"Keeping runs that were made by pushopt {', '.join(sorted(others))}.")
        missing = deque(task for cell in cells for task in _tasks(cell, done))
        _complete(missing, done, partial, options, workers, progress)
        asked = [identity(row) for cell in cells for row in cell.rows()]
        names = {cell.algorithm.hash: cell.algorithm.name for cell in cells}
        rows = [done[key] | {"optimiser": names[done[key]["hash"]]} for key in asked]
        if options.output.out and partial:
            wanted = set(asked)
            unasked = [row for row in kept if identity(row) not in wanted]
            write_results(options.output.out, tabulate(unasked + rows))
            partial.unlink(missing_ok=True)
    return tabulate(rows)


def _cells(algorithms: list[Algorithm], options: EvaluateOptions, workers: int) -> list[Task]:
    """A task for all the runs of each cell, once everything is known to be possible."""
    subjects = families(options.functions, options.dims, options.problem)
    if len(algorithms) * len(subjects) * len(options.budget) * options.runs > limits.ROWS:
        raise InputError(f"one evaluation may have at most {limits.ROWS:,} runs")
    for algorithm in algorithms:
        with error_context(algorithm.name):
            algorithm.check(min(options.budget), [family.dim for family in subjects], workers)
    if options.shifted and (others := [each.name for each in subjects if not each.sample.native]):
        raise InputError(f"only the CEC 2005 functions can be shifted, and {others[0]} is not one")
    runs = tuple(range(1, options.runs + 1))
    cells = [
        Task(*cell, options.shifted, options.seed, runs)
        for cell in product(algorithms, subjects, options.budget)
    ]
    return _with_logs(cells, options.ioh_logs, options) if options.ioh_logs else cells


def _with_logs(cells: list[Task], folder: Path, options: EvaluateOptions) -> list[Task]:
    if options.execution.scheduler or not all(cell.family.name in SUITES["bbob"] for cell in cells):
        raise InputError("ioh-logs is for the BBOB functions alone, and not for a cluster")
    logged = []
    for cell in cells:
        name = f"{cell.family.name}-{cell.family.dim}D-{cell.budget}-seed{cell.seed}"
        path = folder / cell.algorithm.hash / name
        logged.append(cell._replace(log_folder=path))
        if path.exists() and not (options.output.overwrite or options.resume):
            raise InputError(f"{folder} already has these logs; use --resume or --overwrite")
    return logged


def _salvage(partial: Path | None) -> list[Row]:
    """The rows that an interrupted evaluation left."""
    if partial is None or not partial.exists():
        return []
    return list(read_results(partial).to_pylist())


def _tasks(cell: Task, done: dict[Any, Row]) -> Iterator[Task]:
    runs = tuple(row["run"] for row in cell.rows() if identity(row) not in done)
    if cell.log_folder:  # A cell's logs are written together.
        return iter([cell] if runs or not cell.log_folder.exists() else [])
    size = max(1, (COMPILED_TASK if cell.compiled else BASELINE_TASK) // cell.budget)
    return (cell._replace(runs=runs[start : start + size]) for start in range(0, len(runs), size))


def _complete(
    tasks: deque[Task],
    done: dict[Any, Row],
    partial: Path | None,
    options: EvaluateOptions,
    workers: Workers,
    progress: Progress,
) -> None:
    """Do the tasks, adding their rows to `done` and saving those from time to time."""
    if done:
        log.info(f"{len(done):,} runs are already done.")
    timer, count = SaveTimer(), 0
    progress.begin("run", sum(len(task.runs) for task in tasks))

    def save() -> None:
        if partial and count:
            write_results(partial, tabulate(done.values()))

    try:
        with closing(_outcomes(tasks, options.execution.scheduler, workers)) as outcomes:
            for task, rows in outcomes:
                done |= {identity(row): row for row in rows}
                count += len(rows)
                timer.now_and_then(save)
                progress.update(
                    count, f"{task.algorithm.name} on {task.family.name} in {task.family.dim}-D"
                )
    except BaseException as error:
        save()
        if partial and count and isinstance(error, KeyboardInterrupt):
            log.info(f"{len(done):,} runs are saved in {partial}. The same command continues.")
        raise


def _outcomes(
    tasks: deque[Task], scheduler: str | None, workers: Workers
) -> Generator[tuple[Task, list[Row]], None, None]:
    if scheduler:
        with cluster(scheduler) as executor:
            yield from executor.stream(perform, tasks)
        return
    compiled = deque(task for task in tasks if task.compiled)
    plain = deque(task for task in tasks if not task.compiled)
    for task in tasks:
        task.algorithm.prepare()
    if compiled:
        yield from Executor(workers.threads, 2 * workers.count).stream(perform, compiled)
    if workers.count > 1 and sum(task.budget * len(task.runs) for task in plain) > WORTH_A_PROCESS:
        with processes(workers.count) as executor:
            yield from executor.stream(perform, plain)
    yield from ((task, perform(task)) for task in plain)
