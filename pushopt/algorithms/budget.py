"""One budget and one bounds rule for every baseline, the same as a swarm's."""

import math
import warnings
from collections.abc import Sequence
from contextlib import nullcontext, suppress

import numpy as np
from threadpoolctl import threadpool_limits

from pushopt import limits
from pushopt.algorithms.baselines import Baseline, Objective, SearchSpace
from pushopt.benchmarks import Instance
from pushopt.benchmarks.custom import UserObjective
from pushopt.seeds import derive
from pushopt.swarm import Outcome
from pushopt.swarm.recording import Trajectory


class Over(BaseException):
    """Ends a baseline from inside its objective. It is no Exception, so no library swallows it."""


def play(baseline: Baseline, objective: Objective, space: SearchSpace) -> bool:
    """Run a baseline until its objective raises Over. Returns whether it ended by itself."""
    with warnings.catch_warnings(), suppress(Over):
        warnings.filterwarnings("ignore", module=r"(cma|scipy|numpy)\b")
        baseline.search(objective, space)
        return True
    return False


def arena_of(instance: Instance, start: np.ndarray | None = None) -> SearchSpace:
    problem, rng = instance.problem, np.random.default_rng(derive("baseline", instance.seed))
    outer_box = problem.outer_box if problem.native else (instance.lower, instance.upper)
    return SearchSpace(instance.lower, instance.upper, problem.bounded, outer_box, rng, start)


def is_inside(instance: Instance, point: np.ndarray) -> bool:
    return not instance.problem.bounded or bool(
        ((instance.lower <= point) & (point <= instance.upper)).all()
    )


class BudgetedObjective:
    """The objective that a baseline sees. Every call uses one unit, in bounds or not."""

    def __init__(self, instance: Instance, budget: int, checkpoints: Sequence[int]) -> None:
        self.instance, self.budget, self.checkpoints = instance, budget, set(checkpoints)
        self.error = instance.problem.objective.caller(
            instance.problem.dim, derive("noise", instance.seed)
        )
        self.used, self.best, self.latest = 0, math.inf, math.nan
        self.curve: list[float] = []

    def __call__(self, point: np.ndarray) -> float:
        instance, error = self.instance, math.nan
        if is_inside(instance, point):
            error = self.error(instance.mapped(point))
        self.used, self.latest = self.used + 1, error
        if error < self.best:
            self.best = error
        if self.used in self.checkpoints:
            self.curve.append(self.best)
        if self.used == self.budget or self.best <= instance.problem.target:
            raise Over
        return instance.gain * error + instance.bias if math.isfinite(error) else limits.FLOAT


def run(
    baseline: Baseline, instances: Sequence[Instance], budget: int, checkpoints: Sequence[int]
) -> Outcome:
    """Run a baseline once on each instance."""
    import scipy.linalg  # noqa: F401  Its threads can be limited only once it is loaded.

    referees = [BudgetedObjective(instance, budget, checkpoints) for instance in instances]
    for referee in referees:
        objective = referee.instance.problem.objective
        with (
            threadpool_limits(1),
            objective.blamed() if isinstance(objective, UserObjective) else nullcontext(),
        ):
            play(baseline, referee, arena_of(referee.instance))
        referee.instance.problem.check_error(referee.best)
        referee.curve += [referee.best] * (len(checkpoints) - len(referee.curve))
    columns = zip(
        *((referee.best, referee.used, referee.curve) for referee in referees), strict=True
    )
    return Outcome(*map(np.array, columns))


def record(baseline: Baseline, instance: Instance, budget: int) -> Trajectory:
    """Every point of one run of a baseline on a plain instance."""
    referee, points, values = BudgetedObjective(instance, budget, ()), [], []

    def noting(point: np.ndarray) -> float:
        points.append(np.array(point))
        try:
            return referee(point)
        finally:
            values.append(referee.latest)

    play(baseline, noting, arena_of(instance))
    return Trajectory(np.array(points), np.array(values))
