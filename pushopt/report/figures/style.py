"""Colours, panels, scales and legends."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from pushopt.benchmarks.problem import TARGET
from pushopt.errors import InputError
from pushopt.experiments.statistics import quantiles
from pushopt.report.layout import shown

# Okabe and Ito's palette, which colour-blind readers can tell apart, without its faint yellow.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
DASHES = ("solid", "dashed", "dotted", "dashdot")
MARKERS = "os^Dv*PXh<>"  # Eleven, so that no two of 77 series share a marker and a colour.
MOST_PANELS = 100
LONGEST_NAME = 30
LETTER = 0.085  # Inches, at the size of a label.


def look(index: int) -> dict[str, Any]:
    """The line of series number `index`. Once the colours are used up, the dashes change."""
    return {
        "color": COLOURS[index % len(COLOURS)],
        "linestyle": DASHES[index // len(COLOURS) % len(DASHES)],
    }


def marked(index: int, count: int) -> dict[str, Any]:
    """The same for one of `count` series. If colours repeat, staggered markers tell them apart."""
    if count <= len(COLOURS):
        return look(index)
    spacing = 0.22  # As a share of the panel's diagonal.
    return look(index) | {
        "marker": MARKERS[index % len(MARKERS)],
        "markevery": (spacing * (index * 0.618034 % 1), spacing),
        "markersize": 5,
        "linewidth": 1.1,
    }


def label(name: object) -> str:
    """A user's name for something, kept short, and kept from being read as mathematics."""
    text, half = shown(str(name)), LONGEST_NAME // 2
    text = text if len(text) <= LONGEST_NAME else f"{text[: half - 1]}…{text[-half:]}"
    return text.replace("$", r"\$")


def panels(
    count: int, columns: int | None = None, size: tuple[float, float] = (3.3, 2.6)
) -> tuple[Figure, list[Axes]]:
    """A figure of `count` panels, row by row. A lone panel gets more room."""
    if count > MOST_PANELS:
        raise InputError(
            f"that would be {count} panels; choose at most {MOST_PANELS} with --functions or --dims"
        )
    columns = columns or (count if count <= 3 else math.ceil(math.sqrt(count)))
    rows = math.ceil(count / columns)
    inches = max(6.0, size[0] * columns), max(3.8, size[1] * rows)
    figure = Figure(figsize=inches, dpi=110 if count <= 12 else 80, layout="constrained")
    grid = figure.add_gridspec(rows, columns)
    axes = [figure.add_subplot(grid[index]) for index in range(count)]
    for each in axes:
        each.spines[["top", "right"]].set_visible(False)
        each.tick_params(labelsize=9)
    return figure, axes


def legend(
    figure: Figure, names: Sequence[Any], looks: Sequence[dict[str, Any]] | None = None
) -> None:
    """A legend under the panels. The figure grows to hold it."""
    texts = [label(name) for name in names]
    handles = [Line2D([], [], **each) for each in looks or map(look, range(len(names)))]
    width, height = figure.get_size_inches()
    columns = max(1, min(len(texts), int(width / (0.75 + LETTER * max(map(len, texts))))))
    figure.set_size_inches(width, height + 0.22 * math.ceil(len(texts) / columns) + 0.1)
    figure.legend(
        handles, texts, loc="outside lower center", ncols=columns, frameon=False, fontsize=9
    )


def number(value: float, position: int | None = None) -> str:
    """A tick's text. It is plain, as typeset powers of ten take most of a figure's time."""
    if not value or 1e-3 <= abs(value) < 1e5:
        return f"{value:,.10g}"
    mantissa, _, exponent = f"{value:.5e}".partition("e")
    return f"{float(mantissa):g}e{int(exponent or 0)}"


def log_scale(panel: Axes, axis: str, *, narrow: bool = False) -> None:
    """A `narrow` range would have too few ticks at the powers of ten alone."""
    panel.set(**{f"{axis}scale": "log"})
    ticks = getattr(panel, f"{axis}axis")
    ticks.set(
        major_locator=LogLocator(subs=(1, 3) if narrow else (1,), numticks=6),
        minor_locator=NullLocator(),
    )
    ticks.set_major_formatter(FuncFormatter(number))


def error_scale(panel: Axes, axis: str, values: ArrayLike, name: str = "error") -> float:
    """Label an axis, and make it logarithmic if the values span decades.

    Returns the floor to raise the values to, which is where errors of zero are drawn.
    """
    finite = np.asarray(values, float)
    finite, floor = finite[np.isfinite(finite)], -math.inf
    ticks = getattr(panel, f"{axis}axis")
    if len(finite) and finite.min() >= 0 and finite.max() > 30 * max(finite.min(), TARGET):
        log_scale(panel, axis, narrow=finite.max() < 200 * max(finite.min(), TARGET))
        floor = min(TARGET, finite[finite > 0].min())
        name += f" (0 at {number(floor)})" * bool(finite.min() == 0)
    else:
        ticks.set(major_locator=MaxNLocator(5), major_formatter=FuncFormatter(number))
    ticks.set_label_text(name)
    return floor


def band(
    panel: Axes, x: ArrayLike, quartiles: np.ndarray, style: dict[str, Any], crowd: int = 1
) -> None:
    """A median line between its quartiles. Among many, the bands are fainter."""
    low, middle, high = quartiles
    panel.fill_between(
        x, low, high, color=style["color"], alpha=0.18 if crowd <= 7 else 0.06, linewidth=0
    )
    panel.plot(x, middle, **({"marker": "o"} if len(middle) == 1 else {}) | style)


def quartiles(rows: ArrayLike) -> np.ndarray:
    """Of each column, as the tables compute them."""
    return quantiles(rows, (0.25, 0.5, 0.75))
