"""Pictures of a log of `minimize`: its progress, and the value against each variable."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pushopt.report.figures import style
from pushopt.report.logs import LoggedSearch

MOST_VARIABLES = 36
MOST_VECTOR_DOTS = 5_000  # More than this are a bitmap, even in SVG and PDF.
DOT = {"linestyle": "none", "markersize": 4}
LOOKS: dict[str, dict[str, Any]] = {
    "evaluation": DOT | {"color": style.COLOURS[0], "marker": ".", "alpha": 0.5},
    "infeasible": DOT | {"color": "#888888", "marker": "x", "alpha": 0.6},
    "failed (at the top)": DOT | {"color": style.COLOURS[3], "marker": "v"},
}
BEST_SO_FAR = {"color": style.COLOURS[1], "drawstyle": "steps-post"}
BEST = {"color": style.COLOURS[1], "linestyle": "none", "marker": "*", "markersize": 11}


def convergence(searches: Sequence[LoggedSearch]) -> Figure:
    """A panel for each log, with every evaluation and the best so far."""
    figure, axes = style.panels(len(searches), size=(4.6, 3.4) if searches[1:] else (7.5, 4.2))
    for panel, search in zip(axes, searches, strict=True):
        numbers = np.arange(1, len(search.values) + 1)
        floor = _draw_evaluations(panel, search, numbers)
        panel.plot(numbers, np.maximum(search.best_so_far, floor), **BEST_SO_FAR)
        panel.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        panel.set_xlabel("evaluation")
        panel.set_title(style.label(search.name), fontsize=10)
    noisy = any(search.noisy for search in searches)
    _legend(figure, searches, "lowest noisy value so far" if noisy else "best so far", BEST_SO_FAR)
    return figure


def variables(search: LoggedSearch) -> Figure:
    """A panel for each of the first variables."""
    kinds = list(search.kinds.items())[:MOST_VARIABLES]
    figure, axes = style.panels(len(kinds))
    for axis, (panel, (name, kind)) in enumerate(zip(axes, kinds, strict=True)):
        column = [point[axis] for point in search.points]
        if isinstance(kind, list):
            # Spread evenly to either side, so that the dots of one choice do not hide each other.
            sideways = 0.4 * (np.arange(len(column)) * 0.618034 % 1 - 0.5)
            places = np.array([kind.index(value) for value in column]) + sideways
            labels = [style.label(choice) for choice in kind]
            panel.set_xticks(range(len(kind)), labels, rotation=90 * (len("".join(labels)) > 28))
        else:
            places = np.array(column, float)
            if "integer" in kind:
                panel.xaxis.set_major_locator(MaxNLocator(6, integer=True))
            if str(kind).startswith("log"):
                style.log_scale(panel, "x", narrow=places.max() < 200 * places.min())
        floor = _draw_evaluations(panel, search, places)
        if (best := search.best) is not None:
            panel.plot(places[best], max(search.values[best], floor), **BEST)
        panel.set_xlabel(style.label(name))
    _legend(figure, [search], "lowest noisy value" if search.noisy else "best", BEST)
    return figure


def _draw_evaluations(panel: Axes, search: LoggedSearch, places: np.ndarray) -> float:
    """Returns the floor that the values are raised to."""
    floor = style.error_scale(panel, "y", search.values, "value")
    values, many = np.maximum(search.values, floor), len(places) > MOST_VECTOR_DOTS
    good, infeasible, failed = LOOKS.values()
    panel.plot(places[search.good], values[search.good], rasterized=many, **good)
    panel.plot(places[search.infeasible], values[search.infeasible], rasterized=many, **infeasible)
    top = np.full(search.failed.sum(), 0.985)
    along_top = panel.get_xaxis_transform()
    panel.plot(places[search.failed], top, transform=along_top, rasterized=many, **failed)
    return floor


def _legend(
    figure: Figure, searches: Sequence[LoggedSearch], name: str, look: dict[str, Any]
) -> None:
    occurs = np.any([[s.good.any(), s.infeasible.any(), s.failed.any()] for s in searches], axis=0)
    looks = {kind: LOOKS[kind] for kind, seen in zip(LOOKS, occurs, strict=True) if seen}
    looks |= {name: look} if occurs[0] else {}
    style.legend(figure, list(looks), list(looks.values()))
