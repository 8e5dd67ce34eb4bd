"""Pictures of results: convergence and mean ranks."""

from collections import defaultdict
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pushopt.errors import InputError
from pushopt.experiments.statistics import Setting, group, mean_ranks, merge, summarise
from pushopt.report.figures import style
from pushopt.settings.report import PlotOptions


def _chosen(sources: list[Any], options: PlotOptions) -> list[dict[str, Any]]:
    wanted = {
        "function": options.measurement.functions,
        "problem": options.measurement.problem
        and [each.text for each in options.measurement.problem],
        "dim": options.measurement.dims,
        "budget": options.measurement.budget and [options.measurement.budget],
    }
    rows = [
        row
        for row in merge(sources)
        if all(not values or row[name] in values for name, values in wanted.items())
    ]
    if not rows:
        raise InputError(
            "the results have nothing for those functions or problems, dimensions and budget"
        )
    return rows


def convergence(sources: list[Any], options: PlotOptions) -> Figure:
    """A panel for each function and dimension, with each optimiser's runs at its largest budget."""
    rows = _chosen(sources, options)
    names = list(dict.fromkeys(row["optimiser"] for row in rows))
    cells: dict[Any, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        cells[row["shifted"], row["dim"], row["function"]][row["optimiser"]].append(row)
    figure, axes = style.panels(len(cells))
    for panel, key in zip(axes, sorted(cells, key=lambda key: key[:2]), strict=True):
        curves = {}
        for name, runs in cells[key].items():
            longest = max(runs, key=lambda row: row["budget"])
            same = [row["convergence"] for row in runs if row["budget"] == longest["budget"]]
            curves[name] = longest["checkpoints"], style.quartiles(same)
        values = np.concatenate([found.ravel() for _, found in curves.values()])
        known = longest["known_minimum"]
        floor = style.error_scale(
            panel, "y", np.maximum(values, 0) if known else values, "error" if known else "value"
        )
        for name, (checkpoints, found) in curves.items():
            style.band(
                panel,
                checkpoints,
                np.maximum(found, floor),
                style.look(names.index(name)),
                len(names),
            )
        style.log_scale(panel, "x")
        panel.set_xlabel("evaluations")
        # With its height given, matplotlib need not measure everything in the panel to place it.
        panel.set_title(
            f"{style.label(key[2])}, {key[1]}-D" + ", shifted" * key[0], fontsize=10, y=1
        )
    figure.suptitle("Median and quartiles of the best so far", fontsize=11)
    style.legend(figure, names)
    return figure


def ranks(sources: list[Any], options: PlotOptions) -> Figure:
    """A panel for each dimension and budget, with the best optimiser on top."""
    rows = _chosen(sources, options)
    names = list(dict.fromkeys(row["optimiser"] for row in rows))
    settings: dict[Setting, list[Any]] = defaultdict(list)
    for row in mean_ranks(summarise(group(rows))):
        if row["functions"]:
            settings[Setting.of(row)].append(row)
    if not settings:
        raise InputError("there are no ranks, as no function was run by all the optimisers")
    margin = style.LETTER * max(len(style.label(name)) for name in names)
    figure, axes = style.panels(
        len(settings),
        min(len(settings), 2 + (len(settings) > 4)),
        (3.2 + margin, 1 + 0.24 * len(names)),
    )
    for panel, (setting, found) in zip(axes, settings.items(), strict=True):
        found.sort(key=lambda row: -row["mean_rank"])
        colours = [style.look(names.index(row["optimiser"]))["color"] for row in found]
        bars = panel.barh(
            range(len(found)), [row["mean_rank"] for row in found], 0.6, color=colours
        )
        panel.bar_label(bars, fmt="%.2f", padding=3, fontsize=8)
        panel.set_yticks(range(len(found)), [style.label(row["optimiser"]) for row in found])
        panel.set(xlim=(0, 1.15 * len(found)), ylim=(-0.8, len(found) - 0.2))
        panel.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        count = found[0]["functions"]
        panel.set_xlabel(
            f"mean rank on {count} function{'s' * (count > 1)} (lower is better)", fontsize=9
        )
        panel.set_title(str(setting), fontsize=10)
    return figure
