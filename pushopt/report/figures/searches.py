"""Pictures of searches: the progress of PushGP, a batch's winners, and pools."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pushopt.algorithms.sources import Source, read_optimiser, run_of
from pushopt.analysis.measuring import task_or_fallback
from pushopt.benchmarks.families import families
from pushopt.benchmarks.problem import TARGET
from pushopt.errors import InputError
from pushopt.experiments.evaluation import evaluate
from pushopt.report.figures import style
from pushopt.report.layout import shown
from pushopt.runs.folder import Run
from pushopt.settings.functions import SUITES
from pushopt.settings.report import PlotOptions
from pushopt.settings.training import Training, usual_budget
from pushopt.swarm import Optimiser
from pushopt.swarm.task import TrainingTask


class Measured(NamedTuple):
    """Some optimisers' runs on one problem."""

    name: str
    measure: str  # "error", or "value" if the problem's minimum is not known.
    runs: dict[str, list[float]]  # By each optimiser's hash.


def histories(sources: Sequence[Source], table: str) -> dict[str, dict[str, np.ndarray]]:
    """For each run or batch, each column of a history, with a row for each of its runs."""
    found = {}
    for folder in _folders(sources):
        tables = [run.table(table) for run in folder.members() if run.has(table)]
        if not tables:
            raise InputError(f"{folder.path} has no {table}.parquet to draw")
        length = min(map(len, tables))
        # Runs that were made by different versions may differ in their columns.
        shared = set.intersection(*(set(each.column_names) for each in tables))
        name = folder.path.resolve().name
        found[name if name not in found else str(folder.path)] = {
            column: np.array([each[column].to_numpy()[:length] for each in tables], float)
            for column in shared
            if "program" not in column
        }
    return found


def _folders(sources: Sequence[Source]) -> list[Run]:
    """Each run or batch, with a study's batches in the place of the study."""
    return [batch for source in sources for batch in run_of(source).batches()]


def _either(words: Iterable[str]) -> str:
    return " or ".join(dict.fromkeys(words))


def progress(sources: Sequence[Source], options: PlotOptions) -> Figure:
    """For a batch, the median and quartiles over its runs."""
    if any(folder.record.get("search") == "specialist" for folder in _folders(sources)):
        raise InputError("a specialist's generations have no common measure to draw")
    found = histories(sources, "generations")
    word = _either(folder.measure for folder in _folders(sources))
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


def _batches(sources: Sequence[Source]) -> list[Run]:
    batches = _folders(sources)
    for batch in batches:
        if not (batch.has("ranking") and batch.has_optimiser):
            raise InputError(f"{batch.path} is not a finished batch of optimisers")
    return batches


def winners(sources: Sequence[Source], options: PlotOptions) -> Figure:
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
        word = _either(batch.measure for batch in batches)
        floor = style.error_scale(panel, "x", np.concatenate(samples), f"winner's mean {word}")
        # The boxes are the quartiles of all the winners, and the whiskers their finite range.
        boxes = []
        for batch, errors in zip(batches, samples, strict=True):
            low, middle, high = np.maximum(style.quartiles(errors[:, None])[:, 0], floor)
            finite = np.maximum(errors[np.isfinite(errors)], floor)
            least, greatest = (finite.min(), finite.max()) if len(finite) else (np.nan, np.nan)
            box = {"whislo": least, "q1": low, "med": middle, "q3": high, "whishi": greatest}
            box = {key: value if np.isfinite(value) else np.nan for key, value in box.items()}
            boxes.append(box | {"label": style.label(batch.path.resolve().name)})
        panel.bxp(
            boxes,
            orientation="horizontal",
            showfliers=False,
            widths=0.6,
            medianprops={"color": "black"},
        )
        samples = [np.maximum(errors[np.isfinite(errors)], floor) for errors in samples]
        for place, errors in enumerate(samples, 1):
            heights = place + 0.4 * (np.arange(len(errors)) * 0.618 % 1 - 0.5)
            panel.plot(errors, heights, "o", color=style.COLOURS[0], markersize=4, alpha=0.7)
        panel.invert_yaxis()
        panel.set_title(style.label(task), fontsize=10)
    return figure


def _measure(optimisers: list[Optimiser], task: Training) -> list[Measured]:
    """Evaluate the optimisers on each problem of a task, as the problem is defined."""
    found = {
        (family.name, family.dim): Measured(
            f"{family.name}, {family.dim}-D",
            "error" if family.known_minimum else "value",
            defaultdict(list),
        )
        for family in families(task.functions, task.dims, task.problem)
    }
    # `dims` is refused where every problem has its own dimension.
    named: dict[str, Any] = {"functions": task.functions}
    if "dims" not in Training.unused(Training.read(task.values())):
        named["dims"] = task.dims
    results = evaluate(
        {optimiser.hash: optimiser for optimiser in optimisers},
        **named,
        problem=task.problem,
        budget=task.budget,
        runs=task.runs,
        seed=task.seed,
        progress=False,
    )
    for row in results.select(["function", "dim", "hash", "error"]).to_pylist():
        found[row["function"], row["dim"]].runs[row["hash"]].append(row["error"])
    return list(found.values())


def _profile_task(winners: list[Optimiser], options: PlotOptions) -> Training:
    """What the user gives. By default, the paper's functions at the largest training budget.

    The dimensions are those of training in which all the functions exist, or else 10.
    """
    asked = options.measurement
    functions = asked.functions or (None if asked.problem else SUITES["paper"])
    trained = [winner.trained_on or TrainingTask() for winner in winners]
    dims = [dim for dim in trained[0].dims if _all_exist(functions, dim)]
    defaults = {
        "functions": functions,
        "dims": dims or None,
        "budget": max(
            usual_budget(task.budget, task.budget_per_dim, task.dims) for task in trained
        ),
    }
    given = {name: value for name, value in asked.values().items() if value is not None}
    return Training.of(defaults | given)


def _all_exist(functions: Sequence[str] | None, dim: int) -> bool:
    try:
        families(functions, [dim])
    except InputError:
        return False
    return True


def _heights(means: np.ndarray, measure: str) -> np.ndarray:
    """Places on one axis, from 0 for the lowest mean to 1 for the highest or an infinite one."""
    levels = np.log(np.maximum(means, TARGET)) if measure == "error" else means
    finite = levels[np.isfinite(levels)]
    low, span = (finite.min(), np.ptp(finite)) if len(finite) else (0, 0)
    top = 1 if len(finite) == len(levels) else 0.9
    return np.minimum(top * (levels - low) / (span or 1), 1)


def profiles(sources: Sequence[Source], options: PlotOptions) -> Figure:
    """A line for each winner, across an axis for each function. A batch's best is drawn bold."""
    batches = _batches(sources)
    groups = [[run.optimiser for run in batch.members()] for batch in batches]
    everyone = [optimiser for group in groups for optimiser in group]
    problems = _measure(everyone, _profile_task(everyone, options))
    means = np.array([[np.mean(each.runs[one.hash]) for one in everyone] for each in problems])
    measures = [each.measure for each in problems]
    heights = iter(np.transpose(list(map(_heights, means, measures))))

    figure, [panel] = style.panels(1, size=(min(1.2 + 0.95 * len(problems), 200), 4.0))
    for index, (batch, group) in enumerate(zip(batches, groups, strict=True)):
        best = batch.optimiser
        for optimiser in group:
            weight = (
                {"linewidth": 2.4, "zorder": 3, "marker": "o"}
                if optimiser == best
                else {"linewidth": 0.9, "alpha": 0.45, "marker": "."}
            )
            panel.plot(next(heights), **style.look(index), **weight)
    for place, column in enumerate(means):
        panel.vlines(place, 0, 1, "#888888", linewidth=0.8)
        for height, value, side in ((-0.03, column.min(), "top"), (1.03, column.max(), "bottom")):
            panel.text(place, height, shown(float(value)), ha="center", va=side, fontsize=8)
    names = [style.label(each.name).replace(", ", "\n") for each in problems]
    panel.set_xticks(range(len(problems)), names)
    panel.set(yticks=[], ylim=(-0.12, 1.12), xlim=(-0.5, len(problems) - 0.5), xlabel="function")
    scales = {"error": "error (on a log scale)", "value": "value"}
    panel.set_ylabel(f"mean {_either(scales[word] for word in measures)}", fontsize=9)
    panel.spines[["left", "bottom"]].set_visible(False)
    panel.set_title("Each winner across functions; a batch's best is bold", fontsize=10)
    style.legend(figure, [batch.path.resolve().name for batch in batches])
    return figure


def pools(sources: Sequence[Source], options: PlotOptions) -> Figure:
    """Error against pool size. Files such as pool-1.json and pool-5.json share a line."""
    sweeps: dict[str, list[Optimiser]] = defaultdict(list)
    for source in sources:
        pool = read_optimiser(source, options.reading)
        name = (
            "pool" if isinstance(source, Optimiser) else re.sub(r"-[0-9]+$", "", Path(source).stem)
        )
        sweeps[name].append(pool)
    everyone = [pool for sweep in sweeps.values() for pool in sweep]
    problems = _measure(everyone, task_or_fallback(everyone[0], options.measurement))
    figure, axes = style.panels(len(problems))
    for panel, (problem, measure, found) in zip(axes, problems, strict=True):
        curves = []
        for sweep in sweeps.values():
            sweep.sort(key=lambda pool: len(pool.routines))
            curves.append(style.quartiles(np.transpose([found[pool.hash] for pool in sweep])))
        floor = style.error_scale(panel, "y", np.concatenate(curves, axis=1), measure)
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
    figure.suptitle("Median and quartiles over the runs", fontsize=11)
    style.legend(figure, list(sweeps))
    return figure
