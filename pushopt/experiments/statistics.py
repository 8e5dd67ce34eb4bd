"""Order statistics and ranks of the runs' final errors."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pushopt.benchmarks.problem import TARGET
from pushopt.experiments.results import Row

# Of 25 runs, the 1st, 7th, 13th, 19th and 25th.
ORDER = ("min", "q7th", "median", "q19th", "max")
STATISTICS = (*ORDER, "mean", "std")


class Setting(NamedTuple):
    """Errors are compared only within one of these."""

    shifted: bool
    dim: int
    budget: int

    def __str__(self) -> str:
        return f"{self.dim}-D, {self.budget:,} evaluations" + ", shifted" * self.shifted

    @classmethod
    def of(cls, row: Row) -> "Setting":
        return cls(row["shifted"], row["dim"], row["budget"])


# By setting, function and optimiser.
Cells = dict[Setting, dict[str, dict[str, list[Row]]]]
Samples = dict[Setting, dict[str, dict[str, np.ndarray]]]


def cells_of(rows: Iterable[Row]) -> Cells:
    """The runs of each cell, with the settings in order."""
    cells: Cells = {}
    for row in rows:
        function = cells.setdefault(Setting.of(row), {}).setdefault(row["function"], {})
        function.setdefault(row["optimiser"], []).append(row)
    return dict(sorted(cells.items()))


def floored(errors: ArrayLike, known_minimum: bool) -> np.ndarray:
    """Errors that are on target all become 0, so that they tie."""
    errors = np.asarray(errors, float)
    return np.where(errors <= TARGET, 0.0, errors) if known_minimum else errors


def errors_of(runs: Sequence[Row]) -> np.ndarray:
    return floored([run["error"] for run in runs], runs[0]["known_minimum"])


def group(rows: Iterable[Row]) -> Samples:
    """The errors of each cell."""
    return {
        setting: {
            function: {optimiser: errors_of(runs) for optimiser, runs in optimisers.items()}
            for function, optimisers in functions.items()
        }
        for setting, functions in cells_of(rows).items()
    }


def quantiles(values: ArrayLike, shares: Sequence[float]) -> np.ndarray:
    """Along the first axis, by linear interpolation. Every table and plot takes them from here.

    `numpy.quantile` gives the same, except that it gives NaN next to an infinite value.
    """
    ordered = np.sort(np.asarray(values, float), axis=0)
    places = np.array(shares) * (len(ordered) - 1)
    low, high = ordered[np.floor(places).astype(int)], ordered[np.ceil(places).astype(int)]
    weights = (places % 1).reshape(-1, *[1] * (ordered.ndim - 1))
    with np.errstate(invalid="ignore"):
        between = (1 - weights) * low + weights * high
    return np.where((low == high) | (high == np.inf), high, between)


def summarise(samples: Samples) -> list[Row]:
    """A row for each cell, with its STATISTICS."""
    return [
        setting._asdict()
        | {"optimiser": optimiser, "function": function, "runs": len(errors)}
        | dict(zip(STATISTICS, _statistics(errors), strict=True))
        for setting, functions in samples.items()
        for function, optimisers in functions.items()
        for optimiser, errors in optimisers.items()
    ]


def _statistics(errors: np.ndarray) -> list[float | None]:
    errors = np.sort(errors)  # So that the mean's rounding does not depend on the order of runs.
    order = quantiles(errors, (0, 0.25, 0.5, 0.75, 1)).tolist()
    with np.errstate(over="ignore"):
        mean = order[-1] if order[-1] in (order[0], np.inf) else float(errors.mean())
        has_spread = len(errors) > 1 and np.isfinite(errors).all()
        # Centred first, so that equal runs have a deviation of exactly 0.
        return [*order, mean, float((errors - mean).std(ddof=1)) if has_spread else None]


def rank_means(errors: ArrayLike) -> list[float]:
    """The mean rank of each column, where each row is a problem. Ties share their ranks."""
    from scipy.stats import rankdata  # Slow to import, and `evaluate` prints no ranks.

    return rankdata(errors, axis=1).mean(axis=0).tolist()


def mean_ranks(summary: Iterable[Row], statistic: str = "mean") -> list[Row]:
    """Each optimiser's mean rank in each setting, over the functions that all have run."""
    means: dict[Setting, dict[str, dict[str, float]]] = defaultdict(lambda: defaultdict(dict))
    for row in summary:
        means[Setting.of(row)][row["optimiser"]][row["function"]] = row[statistic]
    rows = []
    for setting, optimisers in means.items():
        shared = set.intersection(*map(set, optimisers.values()))
        errors = [[found[function] for found in optimisers.values()] for function in shared]
        ranks = dict(zip(optimisers, rank_means(errors) if shared else (), strict=False))
        rows += [
            setting._asdict()
            | {"optimiser": name, "mean_rank": ranks.get(name), "functions": len(shared)}
            for name in optimisers
        ]
    return rows
