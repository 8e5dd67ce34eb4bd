"""Measures that can be averaged over functions, dimensions and budgets: targets, AOCC and ranks."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from pushopt.experiments.measures import TARGETS, targets_reached
from pushopt.experiments.results import Row
from pushopt.experiments.statistics import Cells, Setting, rank_means

ALL = "all"


class Scope(NamedTuple):
    """What an average covers: one setting, one budget in all dimensions, or everything."""

    shifted: bool
    dim: int | None
    budget: int | None
    budgets: str  # Such as "100D", "1,000" or ALL.


def budget_names(settings: Collection[Setting]) -> dict[Setting, str]:
    """Budgets are named as multiples of the dimension where that needs no more names."""
    plain = {each: f"{each.budget:,}" for each in settings}
    if any(each.budget % each.dim for each in settings):
        return plain
    multiples = {each: f"{each.budget // each.dim}D" for each in settings}
    return min(multiples, plain, key=lambda names: len(set(names.values())))


def scopes(settings: Collection[Setting]) -> dict[Scope, list[Setting]]:
    """Each setting alone, and then each larger group of them. Shifted runs are kept apart."""
    names = budget_names(settings)
    found: dict[Scope, list[Setting]] = {}
    for shifted in sorted({each.shifted for each in settings}):
        some = sorted(each for each in settings if each.shifted == shifted)
        found |= {Scope(*each, names[each]): [each] for each in some}
        by_name = defaultdict(list)
        for each in some:
            by_name[names[each]].append(each)
        if 1 < len(by_name) < len(some):
            order = sorted(by_name, key=lambda name: int(name.replace(",", "").rstrip("D")))
            found |= {Scope(shifted, None, None, name): by_name[name] for name in order}
        found[Scope(shifted, None, None, ALL)] = some
    return found


def comparable(cells: Cells) -> Cells:
    """In each setting, the functions with a known minimum that all its optimisers have run."""
    kept: Cells = {}
    for setting, functions in cells.items():
        known = {
            function: optimisers
            for function, optimisers in functions.items()
            if next(iter(optimisers.values()))[0]["known_minimum"]
        }
        count = len({name for optimisers in known.values() for name in optimisers})
        if shared := {function: found for function, found in known.items() if len(found) == count}:
            kept[setting] = shared
    return kept


def share_of_targets(runs: Sequence[Row]) -> np.ndarray:
    return targets_reached([run["error"] for run in runs]) / len(TARGETS)


def area_over_curve(runs: Sequence[Row]) -> np.ndarray:
    """NaN for a run whose improvements were not kept."""
    return np.array([run["aocc"] for run in runs], float)


class _Sample(NamedTuple):
    """One optimiser's runs on one function in one setting."""

    mean: float
    deviations: dict[Hashable, float]  # By instance. Their squares sum to the mean's variance.


def averages(cells: Cells, measure: Callable[[Sequence[Row]], np.ndarray]) -> list[Row]:
    """Each optimiser's mean and standard error in each scope in which it has every setting.

    Settings weigh alike, and so do the functions of a setting.
    """
    samples: dict[str, dict[Setting, dict[str, _Sample]]] = defaultdict(dict)
    cells = comparable(cells)
    for setting, functions in cells.items():
        for function, optimisers in functions.items():
            for name, runs in optimisers.items():
                samples[name].setdefault(setting, {})[function] = _sample(runs, measure(runs))
    return [
        scope._asdict() | {"optimiser": name} | _average({each: own[each] for each in settings})
        for scope, settings in scopes(cells).items()
        for name, own in samples.items()
        if all(each in own for each in settings)
    ]


def _sample(runs: Sequence[Row], values: np.ndarray) -> _Sample:
    count, mean = len(values), float(values.mean())
    scaled = (values - mean) / (math.sqrt(count * (count - 1)) or math.nan)
    return _Sample(mean, dict(zip((run["instance"] for run in runs), scaled.tolist(), strict=True)))


def _average(settings: dict[Setting, dict[str, _Sample]]) -> Row:
    """The functions are fixed, so only the runs add to the standard error.

    Runs of one instance at several budgets are not independent, so their deviations are added up
    before they are squared.
    """
    mean, deviations = 0.0, defaultdict[Hashable, float](float)
    for setting, functions in settings.items():
        weight = 1 / (len(settings) * len(functions))
        for function, sample in functions.items():
            mean += weight * sample.mean
            for instance, deviation in sample.deviations.items():
                deviations[function, setting.dim, instance] += weight * deviation
    error = math.hypot(*deviations.values())
    return {
        "functions": len({name for functions in settings.values() for name in functions}),
        # Rounded, so that equal shares do not differ by the order of their sums.
        "mean": None if math.isnan(mean) else round(mean, 12),
        "standard_error": None if math.isnan(error) else error,
    }


def pooled_ranks(summary: Iterable[Row]) -> list[Row]:
    """Mean ranks for each budget in all dimensions, and over everything.

    A problem is a function in a setting. Only those that every optimiser has run are counted.
    """
    means: dict[Setting, dict[str, dict[str, float]]] = defaultdict(lambda: defaultdict(dict))
    for row in summary:
        means[Setting.of(row)][row["function"]][row["optimiser"]] = row["mean"]
    budgets = budget_names(means)
    groups: dict[Scope, list[dict[str, float]]] = defaultdict(list)
    for setting in sorted(means, key=lambda each: (each.shifted, each.budget)):
        groups[Scope(setting.shifted, None, None, budgets[setting])] += means[setting].values()
    for scope, problems in list(groups.items()):
        if sum(each.shifted == scope.shifted and each.budgets != ALL for each in groups) > 1:
            groups[scope._replace(budgets=ALL)] += problems
    rows = []
    for scope, problems in groups.items():
        names = list(dict.fromkeys(name for problem in problems for name in problem))
        errors = [[each[name] for name in names] for each in problems if len(each) == len(names)]
        rows += [
            {"shifted": scope.shifted, "budgets": scope.budgets, "optimiser": name}
            | {"mean_rank": rank, "problems": len(errors)}
            for name, rank in zip(names, rank_means(errors) if errors else (), strict=False)
        ]
    return rows
