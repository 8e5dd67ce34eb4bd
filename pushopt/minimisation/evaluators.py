"""Calling a user's function on a batch of points: in turn, on workers, or all at once."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from contextlib import ExitStack
from typing import Any
from uuid import uuid4

import numpy as np
from loky import cpu_count

from pushopt.benchmarks.objectives import as_numbers
from pushopt.errors import InputError, error_context
from pushopt.minimisation.calls import Call, Job
from pushopt.runs.processes import Executor, processes
from pushopt.settings.execution import WORKERS

# It yields the place and the value of each point, as soon as that is known.
Evaluator = Callable[[list[Any]], Iterable[tuple[int, Any]]]
Workers = int | Callable[..., Iterable[Any]] | futures.Executor

BATCH_FOR_A_MAP = 8  # How many workers a map has is not known, and must not decide the result.


def open_evaluator(
    call: Call, workers: Workers | None, vectorized: bool, stack: ExitStack
) -> tuple[Evaluator, int]:
    """An evaluator, which lasts as long as `stack`, and the size of batch that suits it."""
    if isinstance(workers, futures.Executor):
        return _streaming(call, Executor(workers, 2**31)), BATCH_FOR_A_MAP
    mapper = getattr(workers, "map", workers)
    with error_context("workers"):
        count = (
            1
            if workers is None or callable(mapper)
            else cpu_count()
            if workers == -1
            else WORKERS(workers)
        )
    if vectorized and (count > 1 or callable(mapper)):
        raise InputError("give vectorized or workers, not both")
    if vectorized:
        return lambda points: enumerate(all_at_once(call, points)), 1
    if callable(mapper):
        return _sharing(lambda jobs: map(_awaited, mapper(call.attempt, jobs))), BATCH_FOR_A_MAP
    if count == 1:
        return lambda points: enumerate(map(call, points)), 1
    return _streaming(call, stack.enter_context(processes(count))), count


def _awaited(result: Any) -> Any:
    """Dask's `map` gives futures."""
    return result.result() if hasattr(result, "add_done_callback") else result


def all_at_once(call: Call, points: list[Any]) -> Any:
    if isinstance(points[0], dict):
        values = call({name: _column([point[name] for point in points]) for name in points[0]})
    else:
        values = call(np.array(points))
    return as_numbers(values, len(points))


def _column(values: list[Any]) -> np.ndarray:
    numeric = all(type(value) in (int, float) for value in values)
    return np.array(values) if numeric else np.fromiter(values, object)


def _streaming(call: Call, executor: Executor) -> Evaluator:
    return _sharing(lambda jobs: (end for _, end in executor.stream(call.attempt, deque(jobs))))


def _sharing(attempts: Callable[[list[Job]], Iterable[tuple[int, Any, Any]]]) -> Evaluator:
    def evaluate(points: list[Any]) -> Iterator[tuple[int, Any]]:
        """If one fails, the others are still waited for, since their values are worth logging."""
        failures = {}
        jobs = [Job(place, point, uuid4().hex) for place, point in enumerate(points)]
        for place, value, error in attempts(jobs):
            if error is None:
                yield place, value
            else:
                failures[place] = error
        if failures:
            raise failures[min(failures)]

    return evaluate
