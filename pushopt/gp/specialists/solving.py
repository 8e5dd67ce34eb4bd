"""One run of any optimiser on an instance, just as `minimize` would make it for the user."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from pushopt.algorithms.loading import AlgorithmSource
from pushopt.benchmarks import Problem
from pushopt.minimisation.encoding import Encoding
from pushopt.minimisation.minimize import minimize
from pushopt.minimisation.problems import EncodedProblem


class Start(NamedTuple):
    """A first point and first steps, as shares of the box. None leaves one to the optimiser."""

    point: np.ndarray | None = None
    steps: np.ndarray | None = None


class Solution(NamedTuple):
    bests: np.ndarray  # The lowest feasible value after each evaluation, less the problem's bias.
    point: np.ndarray  # The best, as shares of the box.
    evaluations: int


def shares_of(problem: Problem, point: np.ndarray) -> np.ndarray:
    return np.asarray((point - problem.lower) / (problem.upper - problem.lower))


def point_of(problem: Problem, shares: np.ndarray) -> np.ndarray:
    point = problem.lower + shares * (problem.upper - problem.lower)
    return np.clip(point, problem.lower, problem.upper)


def solve(
    problem: Problem, optimiser: AlgorithmSource, budget: int, seed: int, start: Start
) -> Solution:
    function: Any = problem.objective.caller(seed)
    given: dict[str, Any] = {"bounds": np.column_stack([problem.lower, problem.upper])}
    encoding, bias = Encoding(given["bounds"]), 0.0
    given["x0"] = problem.x0
    if isinstance(problem, EncodedProblem):
        decoder, given, bias = problem.decoder, dict(problem.stated), problem.bias
        function, encoding = decoder.of_argument, decoder.encoding
    if start.point is not None:
        given["x0"] = encoding.argument(encoding.decode(point_of(problem, start.point)))
    if start.steps is not None and given["x0"] is not None:
        given["sigma0"] = np.ones(encoding.dim)
        given["sigma0"][encoding.free] = start.steps * (problem.upper - problem.lower)
    with problem.objective.explained():
        result = minimize(function, optimiser=optimiser, budget=budget, seed=seed, **given)
    bests = np.full(budget, math.inf)
    bests[: result.nfev] = np.where(result.violation_history, math.inf, result.fun_history - bias)
    best = shares_of(problem, encoding.encode(encoding.row(result.x)))
    return Solution(np.fmin.accumulate(np.fmin(bests, math.inf)), best, result.nfev)


@contextmanager
def repeatable_algebra() -> Iterator[None]:
    """How BLAS rounds depends on its number of threads."""
    import scipy.linalg  # noqa: F401  Its threads can be limited only once it is loaded.

    with threadpool_limits(1):
        yield
