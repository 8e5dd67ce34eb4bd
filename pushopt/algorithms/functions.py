"""A function `search(fun, bounds, budget, rng)` as an algorithm. Baselines are written so too."""

import math
import re
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import compress, count
from typing import Any

import numpy as np
from greenlet import getcurrent, greenlet
from threadpoolctl import threadpool_limits

from pushopt.algorithms.objective import BudgetedObjective, BudgetExhausted, Search
from pushopt.algorithms.protocol import PATIENCE, Algorithm, Proposer, SearchSpace
from pushopt.benchmarks import Instance, Problem
from pushopt.seeds import derive
from pushopt.swarm import Outcome, Trajectory
from pushopt.swarm.feedback import penalised
from pushopt.swarm.state import IMPROVEMENT
from pushopt.usercode.failures import users_code

# A search that needs finite bounds where there are none gets this many start boxes on each side.
OPEN_WIDTHS = 2
LIBRARY_WARNINGS: Any = ("ignore", None, Warning, re.compile(r"(cma|scipy|numpy)\b"), 0)


@dataclass(frozen=True, kw_only=True)
class SearchFunction(Algorithm):
    search: Search
    needs_one_thread = True  # A coroutine belongs to the thread that made it.

    def instance(self, problem: Problem, seed: int) -> Instance:
        return Instance.plain(problem, seed, None)

    def run(self, instances: Sequence[Instance], budget: int) -> Outcome:
        import scipy.linalg  # noqa: F401  Its threads can be limited only once it is loaded.

        with threadpool_limits(1):  # How BLAS rounds depends on its number of threads.
            runs = [self._run(_Run(instance, budget)) for instance in instances]
        improvements = [(number, *each) for number, run in enumerate(runs) for each in run.bests]
        errors, used = np.array([run.best for run in runs]), np.array([run.used for run in runs])
        return Outcome(errors, used, np.array(improvements, IMPROVEMENT))

    def record(self, instance: Instance, budget: int) -> Trajectory:
        trajectory: list[tuple[np.ndarray, float]] = []
        self._run(_Run(instance, budget, trajectory))
        points = np.reshape([point for point, _ in trajectory], (-1, instance.problem.dim))
        return Trajectory(points, np.array([error for _, error in trajectory]))

    def _run(self, run: "_Run") -> "_Run":
        problem = run.instance.problem
        with users_code(f"the algorithm {self.name}"), _quietly():
            self.call(run.evaluate, run.space, problem.outer_box, run.budget, run.instance.seed)
        if run.failure:
            with problem.objective.explained():
                raise run.failure
        problem.check_error(run.best)
        return run

    def call(
        self,
        evaluate: Callable[[np.ndarray], Sequence[float]],
        space: SearchSpace,
        bounds: tuple[np.ndarray, np.ndarray],
        budget: int,
        seed: int,
    ) -> None:
        """Run the search until it returns, or until `evaluate` raises BudgetExhausted."""
        rng = np.random.default_rng(derive("baseline", seed))
        with suppress(BudgetExhausted):
            self.search(BudgetedObjective(evaluate, space), np.column_stack(bounds), budget, rng)

    def start(self, space: SearchSpace, budget: int, seed: int) -> Proposer:
        return FunctionProposer(self, space, budget, seed)


@contextmanager
def _quietly() -> Iterator[None]:
    """Hide the libraries' warnings.

    `warnings.catch_warnings` would not do: in overlapping threads, it leaves its filters behind.
    """
    filters: Any = warnings.filters
    filters.insert(0, LIBRARY_WARNINGS)
    try:
        yield
    finally:
        with suppress(ValueError):  # Someone has reset the filters meanwhile.
            filters.remove(LIBRARY_WARNINGS)


def _inside(points: np.ndarray, limits: tuple[np.ndarray, np.ndarray]) -> list[bool]:
    """Whether each row is within some finite limits."""
    inside: Any = ((limits[0] <= points) & (points <= limits[1])).all(axis=1)
    return inside.tolist()


def _finite(limits: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """So that an infinite point is outside them."""
    return np.nan_to_num(limits[0]), np.nan_to_num(limits[1])


class _Run:
    """One run under a swarm's rules: every point uses one unit, in bounds or not."""

    def __init__(
        self,
        instance: Instance,
        budget: int,
        trajectory: list[tuple[np.ndarray, float]] | None = None,
    ) -> None:
        problem, box = instance.problem, (instance.lower, instance.upper)
        unbounded = np.full(problem.dim, -math.inf), np.full(problem.dim, math.inf)
        self.instance, self.budget, self.trajectory = instance, budget, trajectory
        self.space = SearchSpace(box, instance.bounds if problem.bounded else unbounded, problem.x0)
        self._limits, self._moved = _finite(self.space.limits), bool(instance.offset.any())
        self.error = problem.objective.caller(derive("noise", instance.seed))
        self.used, self.best = 0, math.inf
        self.bests: list[tuple[int, float]] = []
        self.failure: BaseException | None = None

    def evaluate(self, points: np.ndarray) -> list[float]:
        mapped = self.instance.mapped(points) if self._moved else points
        return list(map(self._value, points, mapped, _inside(points, self._limits)))

    def _value(self, point: np.ndarray, mapped: np.ndarray, inside: bool) -> float:
        instance, error = self.instance, math.nan
        if self.used == self.budget or self.best <= instance.problem.target or self.failure:
            raise BudgetExhausted
        if inside:
            try:
                error = self.error(mapped)
            except (Exception, SystemExit) as failure:  # The search might catch it, or wrap it.
                self.failure = failure
                raise BudgetExhausted from None
        self.used += 1
        if error < self.best:
            self.best = error
            self.bests.append((self.used, error))
        if self.trajectory is not None:
            self.trajectory.append((point, error))
        return math.inf if math.isnan(error) else instance.gain * error + instance.bias


class FunctionProposer(Proposer):
    """Runs a search as a coroutine, which is suspended whenever it calls `fun`.

    A ticket is the row of a point in that call.
    """

    def __init__(self, algorithm: SearchFunction, space: SearchSpace, budget: int, seed: int):
        (low, high), (lowest, highest) = space.start_box, space.limits
        with np.errstate(over="ignore"):
            reach = OPEN_WIDTHS * (high - low)
            bounds = _finite((np.maximum(lowest, low - reach), np.minimum(highest, high + reach)))
        self._name, self._limits = algorithm.name, _finite(space.limits)
        self._search = greenlet(lambda: algorithm.call(self._evaluate, space, bounds, budget, seed))
        self._points, self._values = np.zeros((0, 0)), list[float]()
        self._unasked: deque[int] = deque()
        self._untold = self._out_of_bounds = 0

    def _evaluate(self, points: np.ndarray) -> list[float]:
        """In the search's coroutine."""
        if self.ending:
            raise BudgetExhausted
        self._points, self._values = points, [math.inf] * len(points)
        self._unasked.extend(compress(count(), _inside(points, self._limits)))
        self._untold = len(self._unasked)
        self._out_of_bounds = 0 if self._untold else self._out_of_bounds + len(points)
        if self._out_of_bounds >= PATIENCE:
            self.ending = f"Stopped early: {PATIENCE:,} points in a row were outside the bounds."
        elif self._untold:
            self._caller.switch()
        if self.ending:
            raise BudgetExhausted
        return self._values

    def _resume(self) -> None:
        self._caller = self._search.parent = getcurrent()
        with _quietly():
            self._search.switch()

    def ask(self) -> np.ndarray | None:
        if not (self._untold or self.ending):
            self._resume()
            if self._search.dead and not self.ending:
                self.ending = f"{self._name} has nothing more to try."
        return self._points[self._unasked[0]] if self._unasked else None

    def set_aside(self) -> int:
        return self._unasked.popleft()

    def tell(
        self, value: float, ticket: Any = None, violation: float = 0.0, free: bool = False
    ) -> None:
        value = penalised(value, violation)
        self._values[self.set_aside() if ticket is None else ticket] = (
            math.inf if math.isnan(value) else value
        )
        self._untold -= 1

    def close(self) -> None:
        self.ending = self.ending or "It was closed."
        if self._search:  # It has begun and not ended, so let it unwind.
            self._resume()
