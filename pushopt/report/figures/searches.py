"""Pictures of searches: the progress of PushGP, a batch's winners, and pools."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pushopt.algorithms.sources import read_optimiser, run_of
from pushopt.analysis.subject import FALLBACK
from pushopt.benchmarks.problem import TARGET
from pushopt.errors import InputError
from pushopt.experiments.evaluation import evaluate
from pushopt.report.figures import style
from pushopt.report.sheets import shown
from pushopt.runs.folder import Run
from pushopt.settings.functions import SUITES
from pushopt.settings.report import PlotOptions
from pushopt.settings.training import measure
from pushopt.swarm import Optimiser
from pushopt.training.tasks import task_of


def histories(sources: list[Any], table: str) -> dict[str, dict[str, np.ndarray]]:
    """For each run or batch, each column of a history, with a row for each of its runs."""
    found = {}
    for folder in (batch for source in sources for batch in run_of(source).batches()):
        tables = [run.table(table) for run in folder.members() if run.has(table)]
        if not tables:
            raise InputError(f"{folder.path} has no {table}.parquet to draw")
        length = min(map(len, tables))
        names = [name for name in tables[0].column_names if "program" not in name]
        name = (
            folder.path.resolve().name
            if folder.path.resolve().name not in found
            else str(folder.path)
        )
        found[name] = {
            column: np.array([each[column].to_numpy()[:length] for each in tables], float)
            for column in names
        }
    return found


def progress(sources: list[Any], options: PlotOptions) -> Figure:
    """For a batch, the median and quartiles over its runs."""
    found = histories(sources, "generations")
    word = _measure(run_of(sources[0]))
    columns = {
        "best_error": f"best {word}",
        "median_error": f"median {word}",
        "mean_size": "mean size in points",
    }
    figure, axes = style.panels(len(columns))
    for panel, (column, title) in zip(axes, columns.items(), strict=True):
        curves = [style.quartiles(history[column]) for history in found.values()]
        floor = style.error_scale(panel, "y", np.concatenate(curves, axis=1), title)
        for index, curve in enumerate(curves):
            style.band(
                panel,
                np.arange(curve.shape[1]) + 1,
                np.maximum(curve, floor),
                style.look(index),
                len(found),
            )
        panel.set_xlabel("generation")
        panel.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    style.legend(figure, list(found))
    return figure


def _measure(run: Run) -> str:
    return measure(run.record["settings"].get("fitness"))


def _batches(sources: list[Any]) -> list[Run]:
    batches = [batch for source in sources for batch in run_of(source).batches()]
    for batch in batches:
        if not (batch.has("ranking") and batch.has_optimiser):
            raise InputError(f"{batch.path} is not a finished batch of optimisers")
    return batches


def winners(sources: list[Any], options: PlotOptions) -> Figure:
    """A panel for each training task, with a box and a dot for each winner of each batch."""
    tasks: dict[str, list[Run]] = defaultdict(list)
    for batch in _batches(sources):
        tasks[", ".join(batch.record["problems"])].append(batch)
    most = max(map(len, tasks.values()))
    margin = style.LETTER * max(
        len(style.label(batch.path.resolve().name)) for group in tasks.values() for batch in group
    )
    figure, axes = style.panels(len(tasks), min(len(tasks), 2), (3.5 + margin, 1.1 + 0.35 * most))
    for panel, (task, batches) in zip(axes, tasks.items(), strict=True):
        samples = [batch.table("ranking")["error"].to_numpy() for batch in batches]
        floor = style.error_scale(
            panel, "x", np.concatenate(samples), f"winner's mean {_measure(batches[0])}"
        )
        samples = [np.maximum(errors[np.isfinite(errors)], floor) for errors in samples]
        names = [style.label(batch.path.resolve().name) for batch in batches]
        panel.boxplot(
            samples,
            orientation="horizontal",
            tick_labels=names,
            showfliers=False,
            widths=0.6,
            medianprops={"color": "black"},
        )
        for place, errors in enumerate(samples, 1):
            heights = place + 0.4 * (np.arange(len(errors)) * 0.618 % 1 - 0.5)
            panel.plot(errors, heights, "o", color=style.COLOURS[0], markersize=4, alpha=0.7)
        panel.invert_yaxis()
        panel.set_title(style.label(task), fontsize=10)
    return figure


def _errors(
    optimisers: list[Optimiser], options: PlotOptions, functions: Any
) -> dict[str, dict[str, list[float]]]:
    """The errors of each optimiser, by problem and then by its hash."""
    task = task_of(optimisers[0], options.measurement, FALLBACK)
    assert task
    grid: dict[str, Any] = {
        "functions": functions or task.functions,
        "dims": task.dims,
        "problem": task.problem,
        "budget": task.budget,
    }
    distinct = {optimiser.hash: optimiser for optimiser in optimisers}.values()
    results = evaluate(
        distinct, **grid, runs=task.runs, seed=options.measurement.seed, progress=False
    )
    errors: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in results.select(["function", "dim", "hash", "error"]).to_pylist():
        errors[f"{row['function']}, {row['dim']}-D"][row["hash"]].append(row["error"])
    return errors


def profiles(sources: list[Any], options: PlotOptions) -> Figure:
    """A line for each winner, across an axis for each function. A batch's best is drawn bold."""
    batches = _batches(sources)
    groups = [[run.optimiser for run in batch.members()] for batch in batches]
    everyone = [optimiser for group in groups for optimiser in group]
    if not options.measurement.dims and batches[0].record["settings"]["dims"][0] not in (
        2,
        10,
        30,
        50,
    ):
        options = options.changed(dims=(10,))
    errors = _errors(
        everyone,
        options,
        None if options.measurement.functions or options.measurement.problem else SUITES["paper"],
    )
    means = np.array(
        [[np.mean(found[optimiser.hash]) for found in errors.values()] for optimiser in everyone]
    )
    levels = np.log(np.maximum(means, TARGET)) if means.min() >= 0 else means
    heights = iter(
        (levels - levels.min(axis=0)) / np.where(np.ptp(levels, axis=0), np.ptp(levels, axis=0), 1)
    )

    figure, [panel] = style.panels(1, size=(1.2 + 0.95 * len(errors), 4.0))
    for index, (batch, group) in enumerate(zip(batches, groups, strict=True)):
        best = batch.optimiser
        for optimiser in group:
            weight = (
                {"linewidth": 2.4, "zorder": 3, "marker": "o"}
                if optimiser == best
                else {"linewidth": 0.9, "alpha": 0.45, "marker": "."}
            )
            panel.plot(next(heights), **style.look(index), **weight)
    for place, column in enumerate(means.T):
        panel.vlines(place, 0, 1, "#888888", linewidth=0.8)
        for height, value, side in ((-0.03, column.min(), "top"), (1.03, column.max(), "bottom")):
            panel.text(place, height, shown(float(value)), ha="center", va=side, fontsize=8)
    panel.set_xticks(range(len(errors)), [style.label(name).replace(", ", "\n") for name in errors])
    panel.set(yticks=[], ylim=(-0.12, 1.12), xlim=(-0.5, len(errors) - 0.5), xlabel="function")
    panel.set_ylabel(
        "mean error" + ", on a log scale for each axis" * bool(means.min() >= 0), fontsize=9
    )
    panel.spines[["left", "bottom"]].set_visible(False)
    panel.set_title("Each winner across functions; a batch's best is bold", fontsize=10)
    style.legend(figure, [batch.path.resolve().name for batch in batches])
    return figure


def pools(sources: list[Any], options: PlotOptions) -> Figure:
    """A line for each sweep: the files whose names differ only in their sizes."""
    sweeps: dict[str, list[Optimiser]] = defaultdict(list)
    for source in sources:
        pool = read_optimiser(source, options.reading)
        name = (
            "pool" if isinstance(source, Optimiser) else re.sub(r"-[0-9]+$", "", Path(source).stem)
        )
        sweeps[name].append(pool)
    errors = _errors([pool for sweep in sweeps.values() for pool in sweep], options, None)
    figure, axes = style.panels(len(errors))
    for panel, (problem, found) in zip(axes, errors.items(), strict=True):
        curves = []
        for sweep in sweeps.values():
            sweep.sort(key=lambda pool: len(pool.routines))
            curves.append(style.quartiles(np.transpose([found[pool.hash] for pool in sweep])))
        floor = style.error_scale(panel, "y", np.concatenate(curves, axis=1))
        for index, (sweep, curve) in enumerate(zip(sweeps.values(), curves, strict=True)):
            sizes = [len(pool.routines) for pool in sweep]
            style.band(
                panel,
                sizes,
                np.maximum(curve, floor),
                style.look(index) | {"marker": "o"},
                len(sweeps),
            )
        panel.set_xlabel("programs in the pool")
        panel.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        panel.set_title(style.label(problem), fontsize=10)
    figure.suptitle("Median and quartiles of the error", fontsize=11)
    style.legend(figure, list(sweeps))
    return figure
