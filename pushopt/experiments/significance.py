"""Two-sided Wilcoxon tests with Holm's correction, and Nemenyi's critical difference.

SciPy's statistics are slow to import, so each function imports its own.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from pushopt.experiments.results import Row
from pushopt.experiments.statistics import Cells, Setting, errors_of

MOST_EXACT_PAIRS = 100
OUTCOMES = {"win": "wins", "tie": "ties", "loss": "losses", "too few": "too_few"}
REVERSED = {"win": "loss", "loss": "win"}


class Test(NamedTuple):
    sign: int  # 1 if the first sample tends to be lower, and −1 if it tends to be higher.
    p_value: float
    least_p_value: float  # The least that samples of these sizes could give.
    paired: bool


def signed_rank(first: np.ndarray, second: np.ndarray) -> Test:
    """Of paired runs. Equal pairs are left out, as Wilcoxon did."""
    from scipy.stats import rankdata, wilcoxon

    differ, least = first != second, 2.0 ** (1 - len(first))
    differences = second[differ] - first[differ]
    if not len(differences):
        return Test(0, 1.0, least, True)
    ranks = rankdata(abs(differences))
    above, below = ranks[differences > 0].sum(), ranks[differences < 0].sum()
    if len(ranks) > MOST_EXACT_PAIRS:
        p_value = wilcoxon(np.sign(differences) * ranks, method="asymptotic").pvalue
    else:
        doubled = tuple(np.sort(2 * ranks).astype(int).tolist())
        p_value = 2 * _rank_sum_distribution(doubled)[int(2 * min(above, below))]
    return Test(int(np.sign(above - below)), min(1.0, float(p_value)), least, True)


@lru_cache(256)
def _rank_sum_distribution(ranks: tuple[int, ...]) -> np.ndarray:
    """The chance that a random subset of the ranks sums to at most 0, 1, 2, ...

    With ties, SciPy's exact test tries every subset, which is too slow for a table of thousands.
    """
    chances = np.zeros(sum(ranks) + 1)
    chances[0] = 0.5 ** len(ranks)
    for rank in ranks:
        chances[rank:] += chances[:-rank].copy()
    return chances.cumsum()


def rank_sum(first: np.ndarray, second: np.ndarray) -> Test:
    """Of independent runs."""
    from scipy.stats import mannwhitneyu

    test, sizes = mannwhitneyu(first, second), (len(first), len(second))
    sign = int(np.sign(math.prod(sizes) / 2 - test.statistic))
    least = 2 / math.comb(sum(sizes), min(*sizes, 100))  # Past 100 runs it is as good as 0.
    return Test(sign, float(np.nan_to_num(test.pvalue, nan=1.0)), least, False)


def wilcoxon_test(first: Mapping[Hashable, float], second: Mapping[Hashable, float]) -> Test:
    """Of errors by instance. It is paired if at least half of the smaller sample has a partner."""
    shared = [instance for instance in first if instance in second]
    if 2 * len(shared) < min(len(first), len(second)):
        return rank_sum(np.array([*first.values()]), np.array([*second.values()]))
    return signed_rank(*(np.array([each[key] for key in shared]) for each in (first, second)))


def holm(p_values: Sequence[float]) -> np.ndarray:
    """The p-values of a family of tests, adjusted by Holm's step-down method."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def verdicts(pairs: Sequence[tuple[np.ndarray, np.ndarray]], alpha: float) -> np.ndarray:
    """For independent samples: 1 if the first is significantly lower, −1 if higher, or else 0."""
    tests = [rank_sum(*pair) for pair in pairs]
    significant = holm([test.p_value for test in tests]) < alpha
    return np.where(significant, [test.sign for test in tests], 0).astype(int)


def tests_by_function(cells: Cells, alpha: float) -> list[Row]:
    """Each optimiser against each rival. A family of tests is one pair's functions in a setting."""
    rows = []
    for setting, functions in cells.items():
        errors: dict[str, dict[str, dict[Hashable, float]]] = defaultdict(dict)
        for function, optimisers in functions.items():
            for name, runs in optimisers.items():
                instances = (run["instance"] for run in runs)
                errors[name][function] = dict(zip(instances, errors_of(runs).tolist(), strict=True))
        for a, b in combinations(errors, 2):
            shared = [function for function in errors[a] if function in errors[b]]
            tests = [wilcoxon_test(errors[a][each], errors[b][each]) for each in shared]
            adjusted = holm([test.p_value for test in tests]).tolist()
            at_best = holm([test.least_p_value for test in tests])
            for function, test, p_value, least in zip(
                shared, tests, adjusted, at_best, strict=True
            ):
                if p_value < alpha:
                    outcome = "win" if test.sign > 0 else "loss"
                else:
                    outcome = "too few" if least >= alpha else "tie"
                facts = {"function": function, "paired": test.paired, "p_value": p_value}
                rows += [
                    setting._asdict()
                    | {"optimiser": own, "rival": rival}
                    | facts
                    | {"outcome": how}
                    for own, rival, how in ((a, b, outcome), (b, a, REVERSED.get(outcome, outcome)))
                ]
    return rows


def tallies(tests: Iterable[Row]) -> list[Row]:
    """How often each outcome occurs for each optimiser against each rival."""
    counts: dict[tuple[Setting, str, str], Counter[str]] = defaultdict(Counter)
    for test in tests:
        count = counts[Setting.of(test), test["optimiser"], test["rival"]]
        count[test["outcome"]] += 1
        count["unpaired"] += not test["paired"]
    return [
        setting._asdict()
        | {"optimiser": optimiser, "rival": rival}
        | {column: count[outcome] for outcome, column in OUTCOMES.items()}
        | {"unpaired": count["unpaired"]}
        for (setting, optimiser, rival), count in counts.items()
    ]


def critical_difference(optimisers: int, problems: int, alpha: float) -> float:
    """Mean ranks that differ by this much differ significantly (Demšar, 2006, section 3.2.2)."""
    from scipy.stats import studentized_range

    quantile = studentized_range.ppf(1 - alpha, optimisers, math.inf) / math.sqrt(2)
    return float(quantile * math.sqrt(optimisers * (optimisers + 1) / (6 * problems)))
