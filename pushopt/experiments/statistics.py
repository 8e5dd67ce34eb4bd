"""Order statistics, ranks, and Wilcoxon rank-sum tests with Holm's correction."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, Unpack

import numpy as np
import pyarrow as pa

from pushopt.algorithms.loading import tell_apart
from pushopt.benchmarks.problem import TARGET
from pushopt.errors import InputError, error_context
from pushopt.experiments.results import COUNT, checked, error_of, identity, read_cell, read_results
from pushopt.settings.functions import function_number
from pushopt.settings.keywords import StatisticsKeywords
from pushopt.settings.report import Statistics
from pushopt.settings.signatures import takes
from pushopt.storage.spreadsheets import read_spreadsheet

# Of 25 runs, the 1st, 7th, 13th, 19th and 25th.
ORDER = ("min", "q7th", "median", "q19th", "max")
STATISTICS = (*ORDER, "mean", "std")

Results: TypeAlias = str | Path | pa.Table
Row = dict[str, Any]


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


# Errors by setting, function and optimiser.
Samples = dict[Setting, dict[str, dict[str, np.ndarray]]]


@dataclass(frozen=True)
class Comparison:
    """Three tables, each with the columns shifted, dim, budget and optimiser."""

    summary: pa.Table  # For each function: runs and STATISTICS.
    ranks: pa.Table  # The mean_rank of the mean errors, over the functions that all have run.
    tests: pa.Table  # Against each rival: wins, ties and losses over the functions.


@takes(Statistics)
def compare(
    results: Results | Iterable[Results], /, **settings: Unpack[StatisticsKeywords]
) -> Comparison:
    """Compare the optimisers in results files or tables. Takes `published` and `alpha`."""
    options = Statistics.from_user(settings)
    samples = group(merge(results))
    summary = summarise(samples)
    if options.published:
        summary += _published(options.published, samples)
    tables = summary, mean_ranks(summary), _tests(samples, options.alpha)
    return Comparison(*map(pa.Table.from_pylist, tables))


def merge(results: Results | Iterable[Results]) -> list[Row]:
    """Each run once, with one name for each optimiser and one optimiser for each name."""
    rows: dict[Any, Row] = {}
    for source in [results] if isinstance(results, str | Path | pa.Table) else results:
        table = checked(source) if isinstance(source, pa.Table) else read_results(source)
        for row in table.to_pylist():
            first = rows.setdefault(identity(row), row)
            if not math.isclose(first["error"], row["error"], rel_tol=1e-4):
                raise InputError(
                    f"run {row['run']} of {row['optimiser']} on {row['function']} is there twice "
                    f"with different errors, from pushopt {first['version']} and {row['version']}"
                )
    if not rows:
        raise InputError("there are no results")
    names = tell_apart({row["hash"]: row["optimiser"] for row in reversed(rows.values())})
    versions = defaultdict(set)
    for row in rows.values():
        versions[row["function"], row["dim"]].add(row["problem_hash"])
    for (function, dim), hashes in versions.items():
        if len(hashes) > 1:
            raise InputError(
                f"the results are on different problems that are both named {function}, in {dim}-D"
            )
    return [row | {"optimiser": names[row["hash"]]} for row in rows.values()]


def group(rows: Iterable[Row]) -> Samples:
    """The errors of each cell. Those on target are all 0, so that they tie."""
    cells = defaultdict(list)
    for row in rows:
        error = 0.0 if row["known_minimum"] and row["error"] <= TARGET else row["error"]
        cells[Setting.of(row), row["function"], row["optimiser"]].append(error)
    samples: Samples = {setting: {} for setting, _, _ in sorted(cells)}
    for (setting, function, optimiser), errors in cells.items():
        samples[setting].setdefault(function, {})[optimiser] = np.array(errors)
    return samples


def summarise(samples: Samples) -> list[Row]:
    rows = []
    for setting, functions in samples.items():
        for function, optimisers in functions.items():
            for optimiser, errors in optimisers.items():
                with np.errstate(invalid="ignore"):  # An error may be infinite.
                    method: Any = "linear" if np.isfinite(errors).all() else "higher"
                    order = np.quantile(errors, np.linspace(0, 1, 5), method=method).tolist()
                    spread = float(errors.std(ddof=1)) if len(errors) > 1 else None
                values = zip(STATISTICS, (*order, float(errors.mean()), spread), strict=True)
                cell = {"optimiser": optimiser, "function": function, "runs": len(errors)}
                rows.append(setting._asdict() | cell | dict(values))
    return rows


def _published(path: Path, samples: Samples) -> list[Row]:
    """The rows of a published table that have results to stand beside."""
    rows = {}
    with error_context(path):
        layout = ("dim", "evaluations", "function", *STATISTICS)
        for line, cells in read_spreadsheet(path, layout).rows(layout):
            with error_context(f"line {line}"):
                setting = Setting(
                    False, *(read_cell(cells, name, COUNT) for name in ("dim", "evaluations"))
                )
                function = f"F{function_number(cells['function'])}"
                values = {name: read_cell(cells, name, _published_error) for name in STATISTICS}
            if function in samples.get(setting, {}):
                cell = {"optimiser": f"{path.stem} (published)", "function": function, "runs": None}
                rows[setting, function] = setting._asdict() | cell | values
        if not rows:
            raise InputError(
                "it has no function, dimension and budget in common with the unshifted results"
            )
    return list(rows.values())


def _published_error(text: str) -> float:
    return error if (error := error_of(text)) > TARGET else 0.0


def mean_ranks(summary: Iterable[Row], statistic: str = "mean") -> list[Row]:
    """Each optimiser's mean rank in each setting. Tied optimisers share their ranks."""
    means: dict[Setting, dict[str, dict[str, float]]] = defaultdict(lambda: defaultdict(dict))
    for row in summary:
        means[Setting.of(row)][row["optimiser"]][row["function"]] = row[statistic]
    rows = []
    for setting, optimisers in means.items():
        shared = set.intersection(*map(set, optimisers.values()))
        errors = np.array(
            [[found[function] for function in shared] for found in optimisers.values()]
        )
        for optimiser, own in zip(optimisers, errors, strict=True):
            ranks = (errors < own).sum(axis=0) + ((errors == own).sum(axis=0) + 1) / 2
            rank = float(ranks.mean()) if shared else None
            rows.append(
                setting._asdict()
                | {"optimiser": optimiser, "mean_rank": rank, "functions": len(shared)}
            )
    return rows


def holm(p_values: Sequence[float]) -> np.ndarray:
    """The p-values of a family of tests, adjusted by Holm's step-down method."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def verdicts(pairs: Sequence[tuple[np.ndarray, np.ndarray]], alpha: float) -> np.ndarray:
    """For each pair of samples, 1 if the first is significantly lower, −1 if higher, or else 0."""
    from scipy.stats import mannwhitneyu

    tests = [mannwhitneyu(first, second) for first, second in pairs]
    middles = [len(first) * len(second) / 2 for first, second in pairs]
    signs = np.sign([middle - test.statistic for middle, test in zip(middles, tests, strict=True)])
    p_values = np.nan_to_num([test.pvalue for test in tests], nan=1.0)
    return np.where(holm(p_values.tolist()) < alpha, signs, 0).astype(int)


def _tests(samples: Samples, alpha: float) -> list[Row]:
    """One family of tests for each pair of optimisers in each setting: their shared functions."""
    rows = []
    for setting, functions in samples.items():
        names = dict.fromkeys(name for optimisers in functions.values() for name in optimisers)
        for a, b in combinations(names, 2):
            pairs = [
                (found[a], found[b]) for found in functions.values() if a in found and b in found
            ]
            outcomes = verdicts(pairs, alpha).tolist()
            for optimiser, rival, win in ((a, b, 1), (b, a, -1)):
                counts = {
                    "wins": outcomes.count(win),
                    "ties": outcomes.count(0),
                    "losses": outcomes.count(-win),
                }
                rows.append(setting._asdict() | {"optimiser": optimiser, "rival": rival} | counts)
    return rows
