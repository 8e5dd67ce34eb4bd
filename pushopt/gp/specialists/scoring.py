"""Comparing candidates on the same instances, with no known minimum.

A run's score is log₁₀ of how far its value is above the instance's minimum, so a failure counts for
more than a small loss of precision. Only differences between scores on one instance are used, so
the scale and offset of its values do not matter. Lower is better.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from pushopt import swarm
from pushopt.benchmarks import Instance, Problem
from pushopt.gp.specialists.instances import Draw
from pushopt.runs.workers import Workers
from pushopt.swarm import InstanceTable, Optimiser
from pushopt.swarm.lockstep import map_in_step

DIGITS = 8  # Beyond this many, a value is as good as the minimum.
# A run is scored at these shares of its budget, so that finishing early pays too.
CHECKPOINTS, WEIGHTS = np.array([0.5, 1]), np.array([0.25, 0.75])
FINALISTS = 8  # With fewer, the best of them would say too little about the minimum.


class Scored(NamedTuple):
    scores: np.ndarray  # For each candidate.
    evaluations: int


def typical_gap(problem: Problem, seed: int, lowest: float) -> float:
    """How far the median of some random points is above the lowest value."""
    gap = abs(Instance.plain(problem, seed).typical_error - lowest)
    return gap if 0 < gap < math.inf else 1.0


def score(candidates: Sequence[Optimiser], budget: int, draw: Draw) -> Scored:
    problem = replace(draw.problem(), target=math.nan)
    tables = {
        box: InstanceTable([Instance.plain(problem, draw.seed, box)])
        for box in {each.home_box for each in candidates}
    }
    outcomes = map_in_step(
        lambda each: swarm.run(each, tables[each.home_box], budget, improvements=True), candidates
    )
    checkpoints = np.ceil(budget * CHECKPOINTS).astype(int)
    values = np.clip([each.curves(checkpoints)[0] for each in outcomes], -1e300, 1e300)
    lowest = float(values.min())
    gaps, typical = values - lowest, typical_gap(problem, draw.seed, lowest)
    # The minimum is taken to be as far below the best run as the lower quartile is above it.
    below = max(np.quantile(gaps[:, -1], 0.25), typical / 10**DIGITS)
    scores = np.log10(np.minimum(gaps, typical) + min(below, typical)) @ WEIGHTS
    return Scored(scores - scores.mean(), sum(int(each.used[0]) for each in outcomes))


def race(
    candidates: Sequence[Optimiser], budget: int, draws: list[Draw], workers: Workers
) -> tuple[Optimiser, int]:
    """The winner of three heats by successive halving, and the evaluations that they took.

    The first candidate is the holder. It stays in to the end, and loses its place only if the best
    of the others is ahead of it by 1.5 standard errors in the last heat.
    """
    running, totals, evaluations = np.arange(len(candidates)), np.zeros(len(candidates)), 0
    seventh = len(draws) // 7
    for heat in draws[:seventh], draws[seventh : 3 * seventh], draws[3 * seventh :]:
        racers = [candidates[each] for each in running.tolist()]
        found = workers.map(partial(score, racers, budget), heat)
        scores = np.array([each.scores for each in found])
        evaluations += sum(each.evaluations for each in found)
        totals[running] += scores.sum(axis=0)
        leads = dict(zip(running.tolist(), scores[:, 0] - scores.T, strict=True))
        others = running[1:][np.argsort(totals[running[1:]], kind="stable")]
        running = np.append(0, others[: max(len(running) // 2, FINALISTS) - 1])
    best = int(running[min(1, len(running) - 1)])
    is_clear = leads[best].mean() > 1.5 * leads[best].std() / math.sqrt(len(leads[best]))
    return candidates[best if is_clear else 0], evaluations
