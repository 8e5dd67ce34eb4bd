"""The tables that commands print when they end: of results, a batch and a collection."""

from collections import defaultdict

import pyarrow as pa

from pushopt.experiments.merging import merge
from pushopt.experiments.statistics import Setting, group, summarise
from pushopt.report.comparisons import NO_FINITE_VALUE, number_columns, quantity
from pushopt.report.layout import Table


def results_table(results: pa.Table) -> Table:
    """What `evaluate` prints."""
    labels = ["function", "optimiser", "dim", "budget", "runs"]
    numbers, runs, rivals = ["mean", "median", "min", "max"], merge(results), defaultdict(list)
    for row in summarise(group(runs)):
        rivals[Setting.of(row), row["function"]].append(row)
    body = [
        [*(row[name] for name in labels), *texts]
        for rows in rivals.values()
        for row, texts in zip(rows, number_columns(rows, numbers), strict=True)
    ]
    title = quantity(runs, "s").capitalize() + ", with the optimum shifted" * runs[0]["shifted"]
    failed = any(run["error"] == float("inf") for run in runs)
    return Table(title, labels + numbers, body, 2, [NO_FINITE_VALUE] * failed)


def ranking_table(ranking: pa.Table, most: int = 10) -> Table:
    """The best runs of a batch, or of each function of a study."""
    columns = [name for name in ranking.column_names if name not in ("program", "seed", "batch")]
    most = 1 if "function" in columns else most
    rows = [row for row in ranking.to_pylist() if row["rank"] <= most]
    floats = [name for name in columns if pa.types.is_floating(ranking[name].type)]
    for row, texts in zip(rows, number_columns(rows, floats), strict=False):
        row.update(zip(floats, texts, strict=True))
    return Table(
        f"The best of {len(ranking):,} runs"
        + ", on the instances that ranked them" * ("error" in columns),
        columns,
        [[row[name] for name in columns] for row in rows],
    )


def verdict_table(verdict: pa.Table) -> Table:
    """A specialist beside its rivals."""
    rows = [[*row.values()] for row in verdict.to_pylist()]
    return Table(
        "Evaluations to match the specialist, and digits gained on a random point",
        ["optimiser", "start", "evaluations", "digits at budget", "at 2×", "at 4×"],
        [
            [*row[:3], *(None if each is None else f"{each:.2f}" for each in row[3:])]
            for row in rows
        ],
        2,
    )


def summary_table(summary: pa.Table) -> Table:
    """The metrics of a quality-diversity run."""
    [row] = summary.to_pylist()
    return Table(
        "The collection", [name.replace("_", " ") for name in row], [list(row.values())], 0
    )
