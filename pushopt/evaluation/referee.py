"""One budget and one bounds rule for every baseline, the same as a swarm's."""

import math
import warnings
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from threadpoolctl import threadpool_limits

from pushopt import limits
from pushopt.benchmarks import Instance
from pushopt.evaluation.baselines import Arena, Baseline, Objective
from pushopt.seeds import derive
from pushopt.swarm import Outcome
from pushopt.swarm.state import TARGET


class Over(BaseException):
    """Ends a baseline from inside its objective. It is no Exception, so no library swallows it."""


def play(baseline: Baseline, objective: Objective, arena: Arena) -> None:
    """Run a baseline until its objective raises Over."""
    # The libraries' linear algebra must be loaded before its threads can be limited.
    import scipy.linalg  # noqa: F401

    with threadpool_limits(1), warnings.catch_warnings(action="ignore"), suppress(Over):
        baseline.search(objective, arena)


class Referee:
    """The objective that a baseline sees. Every call uses one unit, in bounds or not."""

    def __init__(self, instance: Instance, budget: int, marks: Sequence[int]) -> None:
        self.instance, self.budget, self.marks = instance, budget, set(marks)
        self.error = instance.problem.objective.caller(
            instance.problem.dim, derive("noise", instance.seed)
        )
        self.used, self.best = 0, math.inf
        self.curve: list[float] = []

    def __call__(self, point: np.ndarray) -> float:
        instance, error = self.instance, math.nan
        if (
            not instance.problem.bounded
            or ((instance.lower <= point) & (point <= instance.upper)).all()
        ):
            error = self.error(point * instance.scale + instance.offset)
        self.used += 1
        if error < self.best:
            self.best = error
        if self.used in self.marks:
            self.curve.append(self.best)
        if self.used == self.budget or self.best <= TARGET:
            raise Over
        return instance.gain * error + instance.bias if math.isfinite(error) else limits.FLOAT


def run(
    baseline: Baseline, instances: Sequence[Instance], budget: int, marks: Sequence[int]
) -> Outcome:
    """Run a baseline once on each instance."""
    referees = [Referee(instance, budget, marks) for instance in instances]
    for referee in referees:
        instance = referee.instance
        random = np.random.default_rng(derive("baseline", instance.seed))
        problem = instance.problem
        arena = Arena(instance.lower, instance.upper, problem.bounded, problem.outer_box, random)
        play(baseline, referee, arena)
        referee.curve += [referee.best] * (len(marks) - len(referee.curve))
    columns = zip(
        *((referee.best, referee.used, referee.curve) for referee in referees), strict=True
    )
    return Outcome(*map(np.array, columns))
