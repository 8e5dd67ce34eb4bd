"""All that decides which points are asked, apart from the values that are told."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pushopt.algorithms.loading import AlgorithmSource, load_algorithm
from pushopt.algorithms.protocol import Algorithm, SearchSpace
from pushopt.benchmarks.objectives import as_number
from pushopt.errors import InputError, error_context
from pushopt.interpreter.machine import ELITES
from pushopt.minimisation.constraints import (
    Constraint,
    Margins,
    margins_at,
    read_constraints,
    read_margins,
    violation,
)
from pushopt.minimisation.encoding import Encoding
from pushopt.minimisation.history import Evaluation
from pushopt.settings.minimisation import SearchSettings
from pushopt.swarm.shipped import DEFAULT

FEWEST_FOR_A_STEP = 8  # Fewer known points say nothing of how long the steps should be.


@dataclass(frozen=True)
class Task:
    encoding: Encoding
    algorithm: Algorithm
    settings: SearchSettings
    x0: np.ndarray | None  # As a row.
    sigma0: np.ndarray | None  # In search coordinates.
    constraints: list[Constraint]
    known: list[Evaluation]

    def margins(self, row: np.ndarray) -> Margins:
        return margins_at(self.constraints, lambda: self.encoding.argument(row))

    def space(self, ranked: Sequence[Evaluation], *, from_x0: bool) -> SearchSpace:
        """Start at the user's guess, or else at the best of some evaluations, which are best first.

        There, the first steps are as long as the distance to the next best.
        """
        if not ranked or (from_x0 and self.x0 is not None):
            space = self.encoding.space(self.x0, self.sigma0)
            if self.settings.noisy and self.x0 is not None and self.sigma0 is None:
                # Otherwise a lucky value at x0 would pass for a good guess, and shrink the steps.
                return space._replace(sigma0=space.widths / 4)
            return space
        space = self.encoding.space(ranked[0].row, None)
        if len(ranked) < FEWEST_FOR_A_STEP:
            return space
        rows = [each.row for each in ranked[: min(ELITES, len(ranked) // 2)]]
        best = self.encoding.encode(np.array(rows))
        spread = math.sqrt((((best - best[0]) / space.widths) ** 2).mean())
        return space._replace(sigma0=min(spread, 1 / 4) * space.widths) if spread else space


def read_task(
    bounds: Any,
    optimiser: AlgorithmSource | None,
    settings: SearchSettings,
    *,
    x0: Any = None,
    sigma0: Any = None,
    integrality: Any = None,
    constraints: Any = None,
    known: Any = None,
    clip_x0: bool = False,
) -> Task:
    """Check what a user gave to `minimize` or `AskTell`."""
    points, values, told = _known_lists(known)
    encoding = Encoding(bounds, integrality, points[0] if x0 is None and points else x0)
    with error_context("x0"):
        start = None if x0 is None else encoding.row(x0, clip=clip_x0)
    with error_context("sigma0"):
        steps = encoding.first_steps(sigma0, start)
    algorithm = load_algorithm(DEFAULT if optimiser is None else optimiser, settings.reading)
    algorithm.check(settings.budget, [encoding.dim], 1)
    rules = read_constraints(constraints, encoding)
    task = Task(encoding, algorithm, settings, start, steps, rules, [])
    with error_context("known"):
        rows = [encoding.row(point) for point in points]
        numbers = [as_number(value) for value in values]
        margins = [
            task.margins(row) + read_margins(own) for row, own in zip(rows, told, strict=True)
        ]
    task.known.extend(map(Evaluation, rows, numbers, map(violation, margins)))
    task.space(task.known[:1], from_x0=True)  # Bounds that cannot be searched are refused now.
    return task


def _known_lists(known: Any) -> tuple[list[Any], list[Any], list[Any]]:
    """The points, their values, and their constraints' values or None."""
    try:
        points, values, *rest = ([], []) if known is None else known
        [told] = rest or [[None] * len(values)]
        if not isinstance(points, Mapping) and len(points) == len(values) == len(told):
            return list(points), list(values), list(told)
    except (TypeError, ValueError):
        pass
    raise InputError("known: expected (points, values), with a value for each point")
