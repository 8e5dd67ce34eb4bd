"""Ask and tell, for an objective that runs elsewhere."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from operator import length_hint
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, Unpack, overload
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import ArrayLike

from pushopt.algorithms.loading import AlgorithmSource
from pushopt.benchmarks.objectives import as_number
from pushopt.errors import InputError, error_context
from pushopt.minimisation.constraints import Margins, read_margins
from pushopt.minimisation.encoding import Argument
from pushopt.minimisation.journal import ROUNDED, Journal
from pushopt.minimisation.results import result_of
from pushopt.minimisation.state import FOREIGN, Candidate
from pushopt.minimisation.task import Task, read_task
from pushopt.settings.keywords import SearchSettingsKeywords
from pushopt.settings.minimisation import BATCH, SearchSettings
from pushopt.settings.signatures import takes

if TYPE_CHECKING:
    from scipy.optimize import OptimizeResult

Result = TypeVar("Result")
MISSING: Any = object()

# A new search takes a log over from an old one, as when a notebook's cell is run again.
_by_log: "WeakValueDictionary[Path, AskTell]" = WeakValueDictionary()


class AskTell:
    """A search whose points you evaluate yourself. It asks what `minimize` would.

    It can be used from several threads, and copied or pickled; a copy has no log. With a `log`, use
    it in a `with` block, or it holds the log until it is done.

    Examples
    --------
    >>> search = pushopt.AskTell([(-5, 5)] * 3, budget=200, seed=1)
    >>> while not search.done:
    ...     points = search.ask(4)
    ...     search.tell(points, [x @ x for x in points])
    >>> search.result.nfev
    200
    """

    @takes(SearchSettings)
    def __init__(
        self,
        bounds: Any = None,
        *,
        optimiser: AlgorithmSource | None = None,
        x0: Any = None,
        sigma0: Any = None,
        integrality: ArrayLike | None = None,
        constraints: Any = None,
        known: tuple[Any, ...] | None = None,
        **settings: Unpack[SearchSettingsKeywords],
    ) -> None:
        """Start a search, or go on with that of a log.

        Parameters
        ----------
        bounds, optimiser, x0, sigma0, integrality, constraints, known : optional
            As for `minimize`.
        """
        task = read_task(
            bounds,
            optimiser,
            SearchSettings.from_user(settings),
            x0=x0,
            sigma0=sigma0,
            integrality=integrality,
            constraints=constraints,
            known=known,
        )
        path = task.settings.log and task.settings.log.resolve()
        if path and (former := _by_log.get(path)):
            former.close()
        self._begin(task, lambda: Journal.open(task))
        self._call(self._take_logged)
        if path:
            _by_log[path] = self

    def _begin(self, task: Task, open_journal: Callable[[], Journal]) -> None:
        self._lock, self._encoding = threading.RLock(), task.encoding
        self._thread = ThreadPoolExecutor(1) if task.algorithm.needs_one_thread else None
        self._closed, self._tells = False, 0
        self._stray = False  # Whether the last point that was told had not been asked.
        # Points that were outstanding when a log ended, or that were made ahead of being asked.
        self._unasked: dict[Candidate, None] = {}
        self._current: Candidate | None = None  # What `ask()` gives until it is told.
        self._journal = self._call(open_journal)
        self._state = self._journal.state

    def _take_logged(self) -> None:
        for candidate, entry in self._journal.held.items():
            self._state.tell(candidate, entry.f)
        self._unasked = dict.fromkeys(self._state.outstanding)
        self._look_ahead()

    def _call(self, method: Callable[..., Result], *arguments: Any) -> Result:
        with self._lock:
            if self._thread:
                return self._thread.submit(method, *arguments).result()
            return method(*arguments)

    def __getstate__(self) -> dict[str, Any]:
        """The algorithm holds addresses or a coroutine, so a copy is made by replay."""
        with self._lock:
            journal, waiting = self._journal, list(self._state.outstanding)
            return {
                "task": replace(journal.task, settings=journal.task.settings.changed(log=None)),
                "seed": journal.seed,
                "entries": journal.entries(),
                "asked": self._state.asked,
                "ending": self._state.ending,
                "closed": self._closed,
                "tells": self._tells,
                "current": self._current and waiting.index(self._current),
                "unasked": [n for n, each in enumerate(waiting) if each in self._unasked],
            }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        self._begin(saved["task"], lambda: Journal(saved["task"], saved["seed"], saved["entries"]))
        if not self._journal.diverged and self._call(self._journal.ask_up_to, saved["asked"]):
            waiting = list(self._state.outstanding)
            self._current = None if saved["current"] is None else waiting[saved["current"]]
            self._unasked = {waiting[n]: None for n in saved["unasked"]}
        self._state.ending, self._closed, self._tells = (
            saved[key] for key in ("ending", "closed", "tells")
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """End the search, and let go of its log."""
        with self._lock:
            if not self._state.done:
                self._state.ending = "The search was closed."
            self._closed = True
            self._call(self._journal.close)

    @property
    def done(self) -> bool:
        """Whether there is nothing more to ask. Points that are outstanding may still be told."""
        return self._state.done

    def _look_ahead(self) -> None:
        """Only asking shows whether the algorithm has run out of points, so `done` needs this."""
        state = self._state
        if not state.outstanding and (candidate := state.ask()):
            self._unasked[candidate] = None
        elif state.done and len(state.outstanding) == len(self._unasked):
            self._journal.close()

    @property
    def result(self) -> "OptimizeResult":
        """As `minimize` gives, for the evaluations so far. `nit` counts the calls of `tell`."""
        with self._lock:
            return result_of(self._journal, self._tells)

    @property
    def outstanding(self) -> Any:
        """The points that have been asked and not yet told."""
        with self._lock:
            return self._arguments([c for c in self._state.outstanding if c not in self._unasked])

    @overload
    def ask(self) -> Argument: ...
    @overload
    def ask(self, n: int) -> Any: ...
    def ask(self, n: int | None = None) -> Any:
        """Points to evaluate.

        Parameters
        ----------
        n : int, optional
            How many new points. Without it, there is one, which stays the same until it is told.

        Returns
        -------
        point or points
            With `n`, an array with a row for each, or a list of dicts. There are fewer than `n` if
            the budget has no room for more, or if a baseline needs some values first.
        """
        if n is None:
            return self._call(self._ask_one)
        with error_context("n"):
            count = BATCH(n)
        return self._call(self._ask_many, count)

    def _next(self) -> Candidate | None:
        if self._unasked and not self._state.ending:
            del self._unasked[candidate := next(iter(self._unasked))]
            return candidate
        return self._state.ask()

    def _ask_one(self) -> Argument:
        self._current = self._current or self._next()
        if self._current is None or self._closed:
            why = "is over" if self._state.done else "needs the values of its outstanding points"
            raise InputError(f"the search {why}, so there is no more to ask")
        return self._encoding.argument(self._current.row)

    def _ask_many(self, count: int) -> Any:
        candidates: list[Candidate] = []
        while len(candidates) < count and (candidate := self._next()):
            candidates.append(candidate)
        if self._stray and not (candidates or self._state.done):  # The caller's loop would spin.
            raise InputError(
                f"the search awaits {len(self._state.outstanding):,} outstanding points, but the "
                "last point that was told is none of them; tell points with all their digits"
            )
        return self._arguments(candidates)

    def _arguments(self, candidates: list[Candidate]) -> Any:
        arguments = [self._encoding.argument(each.row) for each in candidates]
        return (
            arguments
            if self._encoding.variables
            else np.reshape(arguments, (-1, self._encoding.dim))
        )

    def tell(self, points: Any, values: Any = MISSING, constraints: Any = None) -> None:
        """Give results: `tell(points, values)`, `tell(point, value)` or, after `ask()`, the value.

        Points may come in any order, and need not have been asked. All count against the budget.

        Parameters
        ----------
        points : a point, or a sequence of them
        values : float, or a sequence with one for each point
            NaN marks an evaluation that failed.
        constraints : optional
            For each point, a number or a sequence of them. As in SciPy, the point is feasible if
            all are at least 0.
        """
        if values is MISSING:
            self._call(self._tell_current, points, read_margins(constraints))
            return
        if isinstance(points, Mapping) or np.ndim(values) == 0:
            points, values, constraints = [points], [values], [constraints]
        constraints = [None] * len(values) if constraints is None else constraints
        if any(length_hint(each, -1) != len(values) for each in (points, constraints)):
            raise InputError("tell needs one value for each point, and so too any constraints")
        with error_context("tell"):  # All are checked before any is used.
            rows = [self._encoding.row(point, tolerant=True) for point in points]
            numbers = [as_number(value) for value in values]
            margins = [read_margins(each) for each in constraints]
        self._call(self._tell_many, rows, numbers, margins)

    def _tell_current(self, given: Any, margins: Margins) -> None:
        if self._current is None:
            raise InputError("tell needs a point from ask(), or else the points with the values")
        candidate, state, value = self._current, self._state, as_number(given)
        if state.unaided and len(state.outstanding) == 1 and not (margins or self._closed):
            self._journal.record(candidate, value)
            self._current = None
            if state.tell_and_ask(candidate, value):
                self._unasked[candidate] = None
        else:
            self._tell(candidate, value, margins)
        self._tells += 1
        if not self._unasked or state.done:
            self._look_ahead()

    def _tell_many(
        self, rows: list[np.ndarray], values: list[float], margins: list[Margins]
    ) -> None:
        for row, value, own in zip(rows, values, margins, strict=True):
            asked = self._state.match(row, ROUNDED)
            # A point that nobody has asked for yet may be a probe right beside one that was told.
            if (asked is None or asked in self._unasked) and self._was_told(row, value):
                continue
            self._stray = asked is None
            candidate = asked or Candidate(row, FOREIGN, self._journal.task.margins(row))
            rounded, candidate.row = not np.array_equal(candidate.row, row), row
            self._tell(candidate, value, own, foreign=asked is None, rounded=rounded)
        self._tells += 1
        self._look_ahead()

    def _was_told(self, row: np.ndarray, value: float) -> bool:
        """A result that is told again, as when a notebook's cell is run twice, counts once."""
        known = self._state.history.find(row)
        return known is not None and known[0] == value

    def _tell(self, candidate: Candidate, value: float, margins: Margins, **how: Any) -> None:
        if self._closed:
            raise InputError("the search was closed")
        candidate.told = margins
        self._journal.record(candidate, value, **how)
        self._state.tell(candidate, value)
        self._unasked.pop(candidate, None)
        if candidate is self._current:
            self._current = None
