"""What each part of an optimiser is worth: paired runs with it taken away or changed."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pushopt.analysis.parts import variants
from pushopt.benchmarks.problem import TARGET
from pushopt.interpreter.code import BLOCKS
from pushopt.runs.progress import Progress
from pushopt.runs.workers import Workers
from pushopt.swarm import Optimiser
from pushopt.training.fitness import FitnessFunction, InstanceSet
from pushopt.training.means import Means, measure_means

FEWEST_RUNS = 50  # Over all the problems. `effort` does not cut the runs below this.
BATCH = 8  # Versions for each worker, between two reports of progress.
OUTCOME = ("error", "errors", "worse", "better", "p")


class Prices(NamedTuple):
    """`Explanation` describes these."""

    means: Means
    removals: pa.Table
    constants: pa.Table
    runs: int
    left_out: tuple[int, ...]


def price(
    optimiser: Optimiser,
    fitness_function: FitnessFunction,
    effort: int,
    workers: Workers,
    progress: Progress,
) -> Prices:
    changed = list(variants(optimiser))
    power = 1 if BLOCKS.isdisjoint(optimiser.tokens) else 2
    instances = _affordable(fitness_function, effort / (len(changed) + 1), power)
    means = measure_means([instances], optimiser)
    optimisers, found = [optimiser, *(each.optimiser for each in changed)], list[np.ndarray]()
    progress.begin("version", len(optimisers))
    while batch := optimisers[len(found) : len(found) + BATCH * workers.at_once]:
        found += workers.map(instances.run_errors, batch)
        progress.update(len(found))
    whole, *others = found
    removals, constants = [], []
    for variant, errors in zip(changed, others, strict=True):
        own = replace(means, values=tuple(errors.mean(axis=1).tolist()))
        worse, better = int(np.sum(errors > whole)), int(np.sum(errors < whole))
        p = paired_test(_differences(errors, whole, means.measure))
        outcome = own.overall, list(own.values), worse, better, p
        if variant.change:
            constants.append(
                (variant.place, variant.stage, variant.text, *variant.change, *outcome)
            )
        else:
            removals.append((variant.part, variant.place, variant.stage, variant.text, *outcome))
    dims, kept = fitness_function.settings.dims, instances.fitness_function.settings.dims
    return Prices(
        means,
        _table(("part", "place", "stage", "removed", *OUTCOME), removals),
        _table(("place", "stage", "statement", "constant", "new", *OUTCOME), constants),
        instances.runs,
        tuple(dim for dim in dims if dim not in kept),
    )


def _table(columns: tuple[str, ...], rows: list[Any]) -> pa.Table:
    return pa.table({name: [row[at] for row in rows] for at, name in enumerate(columns)})


def _differences(changed: np.ndarray, whole: np.ndarray, measure: str) -> np.ndarray:
    """Between paired runs, on one scale for all problems. Values have none, so only signs count."""
    signs = 1.0 * (changed > whole) - (changed < whole)
    if measure == "value" or not np.isfinite([changed, whole]).all():
        return np.asarray(signs)
    return np.asarray(
        changed - whole if measure == "score" else np.log((changed + TARGET) / (whole + TARGET))
    )


def paired_test(differences: np.ndarray) -> float:
    """The chance of a sum so far from 0, if each difference were as likely to have the other sign.

    This is the normal approximation to Fisher's randomisation test, but never below the chance that
    all the signs agree.
    """
    count = int(np.count_nonzero(differences))
    if not count:
        return 1.0
    z = abs(differences.sum()) / np.linalg.norm(differences)
    return max(math.erfc(z / math.sqrt(2)), 0.5 ** (count - 1))


def _affordable(fitness_function: FitnessFunction, evaluations: float, power: int) -> InstanceSet:
    """Instances whose budgets add up to about this: with fewer runs, and then fewer dimensions.

    Above 10-D, an evaluation counts (D / 10) ** power times, since a move takes longer.
    """
    settings = fitness_function.settings
    instances = InstanceSet(fitness_function, settings.runs, "explain")
    budgets = [
        settings.budget * table.records["budget_factor"].mean() * max(1, table.dim / 10) ** power
        for table in instances.tables
    ]
    if sum(budgets) * settings.runs <= evaluations:
        return instances

    def runs_for(kept: list[float]) -> int:
        fewest = math.ceil(FEWEST_RUNS / len(kept))
        return min(settings.runs, max(fewest, int(evaluations / sum(kept))))

    dims, kept = sorted(settings.dims), budgets
    while sum(kept) * runs_for(kept) > evaluations and len(dims) > 1:
        smaller = FitnessFunction(replace(settings, dims=tuple(dims[:-1])))
        if len(smaller.families) == len(kept):  # These problems have dimensions of their own.
            break
        smaller.home_box, fitness_function, dims = fitness_function.home_box, smaller, dims[:-1]
        names = {(family.name, family.dim) for family in smaller.families}
        pairs = zip(instances.fitness_function.families, budgets, strict=True)
        kept = [budget for family, budget in pairs if (family.name, family.dim) in names]
    return InstanceSet(fitness_function, runs_for(kept), "explain")
