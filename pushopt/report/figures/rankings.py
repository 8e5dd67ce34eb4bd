"""Pictures of mean ranks: bars, and Demšar's critical-difference diagram."""

import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pushopt.errors import InputError
from pushopt.experiments.averages import ALL, pooled_ranks
from pushopt.experiments.results import Row
from pushopt.experiments.significance import critical_difference
from pushopt.experiments.statistics import group, mean_ranks, summarise
from pushopt.report.comparisons import by_setting, grouped
from pushopt.report.figures import style
from pushopt.report.figures.results import optimisers_of

NO_RANKS = "there are no ranks, as no function was run by all the optimisers"


def ranks(rows: Sequence[Row]) -> Figure:
    """A panel for each dimension and budget, with the best optimiser on top."""
    names = optimisers_of(rows)
    settings = by_setting(row for row in mean_ranks(summarise(group(rows))) if row["functions"])
    if not settings:
        raise InputError(NO_RANKS)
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


def critical_differences(rows: Sequence[Row], alpha: float) -> Figure:
    """A diagram for each budget, over the functions of all dimensions.

    Budgets are never pooled: runs of one problem at two budgets are no independent evidence.
    """
    pooled = [row for row in pooled_ranks(summarise(group(rows))) if row["budgets"] != ALL]
    if not pooled:
        raise InputError(NO_RANKS)
    budgets = grouped(pooled, lambda row: (row["shifted"], row["budgets"]))
    if not (diagrams := {key: found for key, found in budgets.items() if len(found) > 1}):
        raise InputError("a critical difference needs two optimisers or more")
    names = optimisers_of(pooled)
    margin = style.LETTER * (7 + max(len(style.label(name)) for name in names))
    size = 4.5 + 2 * margin, 1.5 + 0.19 * len(names)
    figure, axes = style.panels(len(diagrams), 1, size)
    figure.set_size_inches(size[0], size[1] * len(diagrams) + 0.3)
    for panel, ((shifted, budget), found) in zip(axes, diagrams.items(), strict=True):
        problems = found[0]["problems"]
        difference = critical_difference(len(found), problems, alpha)
        _draw_diagram(panel, sorted(found, key=lambda row: row["mean_rank"]), difference)
        count = f"{problems} problem{'s' * (problems > 1)}"
        title = f"Budget {budget}{', shifted' * shifted}: {count}"
        panel.set_title(f"{title}, critical difference {difference:.2f}", fontsize=10)
    figure.suptitle(
        f"A bar joins optimisers that Nemenyi's test cannot tell apart at {alpha:g}", fontsize=10
    )
    return figure


def cliques(ranks: Sequence[float], difference: float) -> list[tuple[int, int]]:
    """The first and last place of each longest stretch of sorted ranks that do not differ."""
    ends: dict[int, int] = {}
    for first, rank in enumerate(ranks):
        last = sum(other - rank < difference for other in ranks) - 1
        if last > first:
            ends.setdefault(last, first)
    return [(first, last) for last, first in ends.items()]


def _draw_diagram(panel: Axes, rows: list[Row], difference: float) -> None:
    """The better half is named on the left, and the rest on the right."""
    count, means = len(rows), [row["mean_rank"] for row in rows]
    bars, half = cliques(means, difference), math.ceil(count / 2)
    overhang, top = 0.04 * (count - 1), 1 + 0.5 * len(bars)
    for place, row in enumerate(rows):
        is_left = place < half
        depth = top + (place if is_left else count - 1 - place)
        end = 1 - overhang if is_left else count + overhang
        panel.plot([means[place], means[place], end], [0, depth, depth], "#666666", linewidth=0.8)
        panel.annotate(
            f"{style.label(row['optimiser'])} ({means[place]:.2f})",
            (end, depth),
            (-3 if is_left else 3, 0),
            textcoords="offset points",
            ha="right" if is_left else "left",
            va="center",
            fontsize=9,
            annotation_clip=False,
        )
    for number, (first, last) in enumerate(bars, 1):
        ends, depths = [means[first], means[last]], [0.5 * number] * 2
        panel.plot(ends, depths, color=style.COLOURS[0], linewidth=3, marker="o", markersize=4)
    panel.set(xlim=(1 - overhang, count + overhang), ylim=(top + half - 0.5, 0), yticks=[])
    panel.spines[["left", "bottom"]].set_visible(False)
    panel.spines["top"].set(visible=True, bounds=(1, count))
    panel.xaxis.set(ticks_position="top", label_position="top")
    panel.set_xticks(range(1, count + 1, math.ceil(count / 20)))
    panel.set_xlabel("mean rank (lower is better)", fontsize=9)
