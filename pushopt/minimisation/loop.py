"""The loop behind `minimize`: ask for a batch, evaluate it, and tell the values in order.

So the result depends on the size of a batch, and never on which evaluation ends first.
"""

import inspect
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from pushopt.benchmarks.objectives import as_number
from pushopt.errors import InputError
from pushopt.minimisation.calls import Call
from pushopt.minimisation.evaluators import Evaluator
from pushopt.minimisation.journal import Journal
from pushopt.minimisation.results import result_of
from pushopt.minimisation.serving import serve
from pushopt.minimisation.state import OptimisationState
from pushopt.minimisation.task import Task
from pushopt.runs.progress import Progress
from pushopt.settings.minimisation import MinimizeOptions
from pushopt.usercode.fingerprints import Parts

if TYPE_CHECKING:
    from scipy.optimize import OptimizeResult

STOP_ITERATION = "`callback` raised `StopIteration`."  # SciPy's words, with its status.
STOP_ITERATION_STATUS = 99
PROGRESS_SECONDS = 0.1


def run_search(
    task: Task,
    options: MinimizeOptions,
    evaluate: Evaluator,
    *,
    code: Callable[[], Parts],
    direct: Call | None = None,
    callback: Callable[..., Any] | None = None,
) -> "OptimizeResult":
    """`code` gives the function's fingerprint. `direct` is the function, if it is called here."""
    batch, logged = options.batch or 1, task.settings.log is not None
    journal = Journal.open(task, code() if logged else None, options.accept_changes)
    with closing(journal), Progress(options.progress) as progress:
        state = journal.state
        if direct and batch == 1 and not (logged or options.progress) and callback is None:
            _call_in_turn(state, direct)
            return result_of(journal, state.history.count, last=True)
        watcher = _Watcher(journal, progress, callback)
        try:
            while _do_batch(journal, batch, evaluate):
                if logged and not watcher.batches:
                    journal.note_code(code())
                watcher.after_batch()
        finally:
            if logged:
                with suppress(OSError):  # The evaluations are safe, and matter more.
                    journal.note_code(code())
        result = result_of(journal, watcher.batches, last=True)
    if state.ending == STOP_ITERATION:
        result.update(success=False, status=STOP_ITERATION_STATUS)
    return result


def _call_in_turn(state: OptimisationState, call: Call) -> None:
    """The same points as batches of one, with less work for each."""
    ask, tell, argument = state.ask, state.tell, state.encoding.argument
    function, args, encoding = call.function, call.args, state.encoding
    direct = state.unaided and encoding.is_identity and not encoding.variables
    direct = direct and state.task.algorithm.compiled
    while candidate := ask():
        # Even a compiled function is first called from Python, where a wrong signature or return
        # type gives a readable error.
        tell(candidate, as_number(function(argument(candidate.row), *args)))
        if direct and state.history.count > 1:
            serve(state, call)


def _do_batch(journal: Journal, size: int, evaluate: Evaluator) -> bool:
    """False if there is nothing left to do. A log may have left a batch half done."""
    state = journal.state
    if not state.outstanding:
        while len(state.outstanding) < size and state.ask():
            pass
    first = state.history.count
    batch = list(state.outstanding)[: max(0, state.budget - first)]
    values = {
        place: journal.held.pop(each).f for place, each in enumerate(batch) if each in journal.held
    }
    missing = [place for place in range(len(batch)) if place not in values]
    points = [state.encoding.argument(batch[place].row) for place in missing]
    for index, value in evaluate(points) if points else ():
        place = missing[index]
        values[place] = as_number(value)
        number = first + place if len(batch) > 1 else None
        journal.record(batch[place], values[place], n=number)
    if len(values) < len(batch):
        raise InputError(f"workers gave {len(values)} values for {len(batch)} points")
    for place, candidate in enumerate(batch):
        state.tell(candidate, values[place])
    return bool(batch)


class _Watcher:
    """Shows the progress, and calls the user's callback."""

    def __init__(
        self, journal: Journal, progress: Progress, callback: Callable[..., Any] | None
    ) -> None:
        self.batches, self._shown_at = 0, 0.0
        self._state, self._progress, self._callback = journal.state, progress, callback
        self._wants_result = False
        if callback is not None:
            with suppress(ValueError):  # Some built-in functions have no signature.
                self._wants_result = [*inspect.signature(callback).parameters] == [
                    "intermediate_result"
                ]
        progress.begin("evaluation", self._state.budget, self._state.history.count)
        if journal.replayed:  # A search that the callback stopped stays stopped.
            self._call_back()

    def after_batch(self) -> None:
        state = self._state
        self.batches += 1
        due = state.done or time.monotonic() > self._shown_at + PROGRESS_SECONDS
        if self._progress.shown and due and (answer := state.answer()):
            self._shown_at = time.monotonic()
            note = "nothing feasible yet" if answer.violation else f"best {answer.value:.6g}"
            self._progress.update(state.history.count, note)
        self._call_back()

    def _call_back(self) -> None:
        state = self._state
        if self._callback is None or (answer := state.answer()) is None:
            return
        x = state.encoding.argument(answer.row)
        try:
            if self._wants_result:
                from scipy.optimize import OptimizeResult

                result = OptimizeResult(
                    x=x, fun=answer.value, nfev=state.history.count, nit=self.batches
                )
                reply = self._callback(intermediate_result=result)
            else:
                reply = self._callback(x)
        except StopIteration:
            state.ending = STOP_ITERATION
        else:
            if reply is True or reply is np.True_:
                state.ending = "The callback asked to stop."
