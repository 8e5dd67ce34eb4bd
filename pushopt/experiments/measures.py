"""The anytime measures of a run: COCO's targets, and the area over the convergence curve."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pushopt.swarm import Outcome

# The errors 1e2, 10^1.8, ... 1e-8, as in COCO (Hansen et al., 2021).
TARGETS = np.array([10.0 ** (fifths / 5) for fifths in range(10, -41, -1)])
CHECKPOINTS_PER_DECADE = 10


def checkpoints_for(budget: int) -> list[int]:
    """The numbers of evaluations after which the best error is noted."""
    steps = range(math.ceil(CHECKPOINTS_PER_DECADE * math.log10(budget)))
    return sorted({budget, *(round(10 ** (step / CHECKPOINTS_PER_DECADE)) for step in steps)})


def targets_reached(errors: ArrayLike) -> np.ndarray:
    """How many targets each error is at or below."""
    return len(TARGETS) - np.searchsorted(TARGETS[::-1], np.asarray(errors))


def hits(improvements: np.ndarray, runs: int) -> list[list[int]]:
    """For each run, the evaluation at which it first reached each target, the easiest first."""
    run, reached = improvements["run"], targets_reached(improvements["error"])
    is_first = np.diff(run, prepend=-1) != 0
    newly = np.where(is_first, reached, np.diff(reached, prepend=0))
    times = np.repeat(improvements["used"], newly).tolist()
    ends = np.bincount(run, newly, runs).astype(int).cumsum().tolist()
    return [times[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def aocc(improvements: np.ndarray, runs: int, budget: int) -> np.ndarray:
    """Each run's area over its convergence curve.

    That is the mean, over evaluations 1 to `budget`, of (2 − log₁₀ e) / 10, where e is the best
    error so far, clipped to [1e-8, 1e2]. A run that ended early keeps its last error.
    """
    run, used = improvements["run"], improvements["used"]
    heights = (2 - np.log10(np.clip(improvements["error"], TARGETS[-1], TARGETS[0]))) / 10
    is_last = np.diff(run, append=-1) != 0
    widths = np.where(is_last, budget + 1, np.roll(used, -1)) - used
    return np.bincount(run, heights * widths, runs) / budget


def outcome_columns(outcome: Outcome, budget: int, known_minimum: bool) -> list[dict[str, Any]]:
    """The part of each run's row of results that says how it went."""
    assert outcome.improvements is not None
    runs, checkpoints = len(outcome.errors), checkpoints_for(budget)
    columns = {
        "error": outcome.errors.tolist(),
        "evaluations": outcome.used.tolist(),
        "checkpoints": [checkpoints] * runs,
        "convergence": outcome.curves(checkpoints).tolist(),
        "hits": [None] * runs,
        "aocc": [None] * runs,
    }
    if known_minimum:
        columns["hits"] = hits(outcome.improvements, runs)
        columns["aocc"] = aocc(outcome.improvements, runs, budget).tolist()
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
