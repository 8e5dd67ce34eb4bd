"""PushGP, one generation at a time."""

import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any, Self, Unpack

import numpy as np
import pyarrow as pa

from pushopt.errors import InputError, error_context
from pushopt.gp.search import GPSearch
from pushopt.interpreter import Program
from pushopt.runs.folder import Run
from pushopt.runs.progress import Progress
from pushopt.runs.settings_files import gather
from pushopt.runs.unsaved import UnsavedRun
from pushopt.runs.workers import Workers
from pushopt.settings.gp import TRIES, PushGPOptions
from pushopt.settings.keywords import PushGPKeywords
from pushopt.settings.signatures import takes
from pushopt.swarm import Optimiser
from pushopt.training.starts import with_starts


class PushGP:
    """A PushGP search that you advance yourself. It writes nothing to disk.

    After n steps, it has the population and the winner of `evolve(generations=n)` with the same
    settings. It can be copied or pickled between steps. `evolve` gives one to its `callback`.

    Examples
    --------
    >>> search = pushopt.gp.PushGP(function="F1", dim=2, budget=50, population=20, final_tries=5)
    >>> while search.generation < 3:
    ...     summary = search.step()
    >>> summary["generation"], len(search.population)
    (3, 20)
    >>> bool(summary["best_error"] == np.nanmin(search.errors))
    True
    >>> optimiser = search.winner()
    """

    @takes(PushGPOptions)
    def __init__(self, file: str | Path | None = None, **settings: Unpack[PushGPKeywords]) -> None:
        """Check the settings. The first `step` makes the first generation.

        Parameters
        ----------
        file : str or path, optional
            Settings as TOML, or an OptoPsh parameter file. The keywords override it.
        """
        options = with_starts(
            PushGPOptions, {"progress": False} | gather(PushGPOptions, file, settings)
        )
        self._search, self._worker_count = GPSearch(options.search), options.workers
        self._search.check_new()
        self._progress = options.progress
        self._workers: Workers | None = None

    @classmethod
    def _watching(cls, workers: int | None, search: GPSearch) -> Self:
        """The view that a callback has of a search that `evolve` is running."""
        view = cls.__new__(cls)
        view._search, view._worker_count = search, workers
        view._progress, view._workers = False, None
        return view

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_workers": None, "_release": None}

    def __copy__(self) -> Self:
        return deepcopy(self)  # Two that shared a search would step each other.

    @property
    def generation(self) -> int:
        """How many generations have been made."""
        return self._search.rounds

    @property
    def population(self) -> list[Program]:
        """The programs of the latest generation."""
        return list(self._search.latest.programs) if self.generation else []

    @property
    def errors(self) -> np.ndarray:
        """The mean error of each of them. It is NaN for one that did not make all the runs."""
        return self._search.latest.mean_errors if self.generation else np.zeros(0)

    @property
    def history(self) -> pa.Table:
        """A row for each generation, as in a run's table "generations"."""
        return self._search.history_table()

    def step(self) -> dict[str, Any]:
        """Make and score the next generation.

        Returns
        -------
        dict
            Its row of `history`, with `best_error`, `median_error` and `best_program`.
        """
        with self._working() as workers:
            self._search.advance(workers)
        return dict(self._search.history[-1])

    def run(self, generations: int | None = None) -> Run:
        """Make some more generations, and choose a winner.

        Parameters
        ----------
        generations : int, optional
            How many more. By default, it goes on until it has as many as the setting says.

        Returns
        -------
        Run
            As `result` gives.
        """
        if generations is None:
            generations = max(0, self._search.length - self.generation)
        with error_context("generations"):
            generations = TRIES(generations)
        with Progress(self._progress) as progress, self._working() as workers:
            progress.begin(self._search.unit, self.generation + generations, self.generation)
            for _ in range(generations):
                note = self._search.advance(workers)
                progress.update(self.generation, note)
            return self._result(progress)

    def result(self) -> Run:
        """Choose, simplify and measure a winner, as `evolve` does at its end.

        This takes about as long as a few generations. It has no effect on later steps.

        Returns
        -------
        Run
            With `optimiser`, `error` and `table(name)`, but no folder.
        """
        return self._result(Progress(False))

    def _result(self, progress: Progress) -> Run:
        if not self.generation:
            raise InputError("there is no winner before the first step")
        with self._working() as workers:
            return UnsavedRun(self._search, self._search.conclude(workers, progress))

    def winner(self) -> Optimiser:
        """The optimiser of `result()`."""
        return self.result().optimiser

    @contextmanager
    def _working(self) -> Iterator[Workers]:
        """Workers are kept from step to step, because processes are slow to start."""
        try:
            if self._workers is None:
                stack = ExitStack()
                self._release = weakref.finalize(self, stack.close)
                self._workers = stack.enter_context(Workers(self._worker_count))
                self._search.check_machine(self._workers.count)
                self._search.prepare(self._workers)
            yield self._workers
        except BaseException:  # After Ctrl-C, they must not go on with the step.
            self._workers = None
            self._release()
            raise
