"""Running optimisers and baselines over a grid of functions, dimensions and budgets."""

import logging
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, Unpack

import pyarrow as pa

from pushopt import __version__, limits
from pushopt.algorithms.loading import AlgorithmSources, load_algorithms
from pushopt.algorithms.protocol import Algorithm
from pushopt.benchmarks.families import Family, families
from pushopt.errors import InputError, error_context
from pushopt.experiments.cells import Task
from pushopt.experiments.origins import origin_of, suite_files, suite_sources
from pushopt.experiments.results import (
    IDENTITY,
    Row,
    as_table,
    check_ending,
    identity,
    open_results,
    write_results,
)
from pushopt.experiments.resuming import with_current_algorithms, with_current_problems
from pushopt.experiments.scheduling import missing_tasks, outcomes
from pushopt.runs.progress import Progress
from pushopt.runs.saving import SaveTimer
from pushopt.runs.workers import Workers
from pushopt.settings.budgets import in_dimension
from pushopt.settings.experiments import EvaluateOptions
from pushopt.settings.functions import SUITES
from pushopt.settings.keywords import EvaluateKeywords
from pushopt.settings.signatures import takes
from pushopt.storage.files import claimed_output

log = logging.getLogger(__name__)


@takes(EvaluateOptions)
def evaluate(sources: AlgorithmSources, /, **settings: Unpack[EvaluateKeywords]) -> pa.Table:
    """Run optimisers and baselines on benchmark functions, or on problems of your own.

    Parameters
    ----------
    sources : str, path, Optimiser or callable, or a list or dict of them
        Names from `pushopt list`, runs' folders, optimiser files, or functions
        `search(fun, bounds, budget, rng)`. A dict's keys name them.

    Returns
    -------
    pyarrow.Table
        A row for each run that was asked for, as `compare` and `plot` take them.

    Examples
    --------
    >>> grid = {"functions": "F1", "dims": [2, 10], "budget": "10D", "runs": 1}
    >>> results = pushopt.evaluate(["general", "centre"], **grid, progress=False)
    >>> results["budget"].to_pylist()
    [20, 100, 20, 100]
    """
    options = EvaluateOptions.from_user(settings)
    with (
        Progress(options.execution.progress) as progress,
        Workers(options.execution.workers) as workers,
    ):
        evaluation = _Evaluation(sources, options, workers, progress)
        if not (out := options.output.out):
            return evaluation.in_memory()
        check_ending(out)
        inputs = [algorithm.source for algorithm in evaluation.algorithms]
        inputs += suite_files(options.functions)
        with claimed_output(out, options.output.overwrite or options.resume, inputs):
            return evaluation.into_file(out)


class _Evaluation:
    def __init__(
        self,
        sources: AlgorithmSources,
        options: EvaluateOptions,
        workers: Workers,
        progress: Progress,
    ) -> None:
        self.options, self.workers, self.progress = options, workers, progress
        self.algorithms = load_algorithms(sources, options.reading)
        self.families = families(options.functions, options.dims, options.problem)
        self.cells = _cells(self.algorithms, self.families, options, workers.count)
        self.asked = [identity(row) for cell in self.cells for row in cell.rows()]

    def in_memory(self) -> pa.Table:
        rows: list[Row] = []
        self._run_missing(set(), rows, lambda: None)
        made = {identity(row): row for row in rows}
        return as_table(made[key] for key in self.asked)

    def into_file(self, out: Path) -> pa.Table:
        """The file is written once, at the end. Until then, new runs go to a second file."""
        options, partial = self.options, out.with_name(f"{out.name}.partial")
        if options.output.overwrite:
            partial.unlink(missing_ok=True)
        file = open_results(out) if options.resume and out.exists() else None
        kept = file.runs if file else as_table([])
        stored = self._current({out: kept, partial: _salvaged(partial)})
        keys = _identities(stored)
        recent = self._run_saving(set(keys), stored.slice(len(kept)), partial)
        everything = pa.concat_tables([stored.slice(0, len(kept)), recent])
        keys[len(kept) :] = _identities(recent)

        latest = {key: place for place, key in enumerate(keys)}
        in_file = {key: place for place, key in enumerate(keys[: len(kept)])}
        asked = [latest[key] for key in self.asked]
        previous = [in_file.get(key) for key in self.asked]
        others = [] if not options.resume else self._others(keys, len(kept), previous)
        runs = everything.take(others + asked)
        if file is None:
            write_results(out, runs)
        elif not everything.equals(kept):
            numbers = [place if place < len(kept) else None for place in others]
            file.replace(out, runs, numbers + previous)
        partial.unlink(missing_ok=True)
        return runs.slice(len(others))

    def _others(self, keys: list[Any], kept: int, replaced: list[int | None]) -> list[int]:
        """The places of the stored runs that were not asked for this time."""
        used, seen = set(replaced), {*self.asked, *keys[:kept]}
        salvaged = {key: place for place, key in enumerate(keys) if key not in seen}
        return [*(place for place in range(kept) if place not in used), *salvaged.values()]

    def _current(self, files: dict[Path, pa.Table]) -> pa.Table:
        accept = self.options.accept_changes
        stored = pa.concat_tables(
            with_current_problems(runs, path, self.families, accept) for path, runs in files.items()
        )
        if versions := set(stored["version"].to_pylist()) - {__version__}:
            log.warning(f"Keeping runs that were made by pushopt {', '.join(sorted(versions))}.")
        return with_current_algorithms(stored, self.algorithms, accept)

    def _run_saving(self, done: set[Any], recent: pa.Table, partial: Path) -> pa.Table:
        """`recent` and the new runs, which are saved together from time to time."""
        rows: list[Row] = []
        timer = SaveTimer()

        def save() -> None:
            nonlocal recent
            recent = pa.concat_tables([recent, as_table(rows)])
            rows.clear()
            if len(recent):
                write_results(partial, recent)

        try:
            self._run_missing(done, rows, lambda: timer.now_and_then(save))
        except KeyboardInterrupt:
            save()
            if len(recent):
                log.info(f"{len(recent):,} runs are saved in {partial}. {self._how_to_continue()}")
            raise
        except BaseException:
            save()
            raise
        if rows and len(recent):  # In case the file itself cannot be written.
            save()
        return pa.concat_tables([recent, as_table(rows)])

    def _how_to_continue(self) -> str:
        out = self.options.output.out
        if not self.options.output.overwrite:
            return "The same command continues."
        remove = f"remove the old {out} and " if out and out.exists() else ""
        return f"To continue, {remove}give the same command without --overwrite."

    def _run_missing(self, done: set[Any], rows: list[Row], after_task: Callable[[], None]) -> None:
        """Make the runs that are not `done`, and add them to `rows`."""
        tasks = [task for cell in self.cells for task in missing_tasks(cell, done)]
        if count := len(done.intersection(self.asked)):
            log.info(f"{count:,} runs are already done.")
        self.progress.begin("run", sum(len(task.runs) for task in tasks))
        made = 0
        with closing(outcomes(tasks, self.options.execution.scheduler, self.workers)) as stream:
            for task, new in stream:
                rows += new
                made += len(new)
                after_task()
                family = task.family
                self.progress.update(
                    made, f"{task.algorithm.name} on {family.name} in {family.dim}-D"
                )


def _identities(runs: pa.Table) -> list[tuple[Any, ...]]:
    return list(zip(*(runs[name].to_pylist() for name in IDENTITY), strict=True))


def _salvaged(partial: Path) -> pa.Table:
    """The runs that an interrupted evaluation left."""
    return open_results(partial).runs if partial.exists() else as_table([])


def _cells(
    algorithms: list[Algorithm], subjects: list[Family], options: EvaluateOptions, workers: int
) -> list[Task]:
    """A task for all the runs of each cell, once everything is known to be possible."""
    grid = [(each, n) for each in subjects for n in in_dimension(options.budget, each.dim)]
    budgets = [budget for _, budget in grid]
    if len(algorithms) * len(grid) * options.runs > limits.ROWS:
        raise InputError(f"one evaluation may have at most {limits.ROWS:,} runs")
    if max(budgets) > limits.BUDGET:
        raise InputError(f"budget: it may be at most {limits.BUDGET:,}, not {max(budgets):,}")
    for algorithm in algorithms:
        with error_context(algorithm.name):
            algorithm.check(min(budgets), [family.dim for family in subjects], workers)
    if options.shifted and (others := [each.name for each in subjects if not each.sample.native]):
        raise InputError(f"only the CEC 2005 functions can be shifted, and {others[0]} is not one")
    runs = tuple(range(1, options.runs + 1))
    origins = [origin_of(algorithm, options.reading) for algorithm in algorithms]
    cells = [
        Task(algorithm, family, budget, options.shifted, options.seed, runs, origin)
        for algorithm, origin in zip(algorithms, origins, strict=True)
        for family, budget in grid
    ]
    suites = suite_sources(options.functions)
    cells = [
        cell._replace(origin=cell.origin.on_suite()) if cell.family.source in suites else cell
        for cell in cells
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
