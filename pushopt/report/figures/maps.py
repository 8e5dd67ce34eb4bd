"""Where a collection's members and ticks lie on a map. A map's sides go from 0 to 1."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator

from pushopt.errors import InputError
from pushopt.report.figures.style import label, number
from pushopt.runs.collection import Axis, axes_of
from pushopt.runs.folder import Run

TICKS = {
    "log": (1e-6, 1e-4, 1e-2, 1),
    "root": (0, 0.05, 0.25, 0.5, 1),
    "odds": (0, 0.25, 0.5, 1, 2, 5, np.inf),
}
LEAST_NESTED = 5  # With this many descriptors, a panel for each pair would hide most members.
MOST_NESTED_CELLS = 256  # On one side.
MOST_MAPS = 15  # Enough for every pair of six descriptors.
WIDEST_MARK = 0.06


class Side(NamedTuple):
    title: str
    ticks: list[float]
    texts: list[str]


class Map(NamedTuple):
    across: Side
    up: Side
    centres: np.ndarray  # Of the members' marks, in the order of the collection.
    width: float  # Of a mark. In an archive, it is the least distance between members.
    has_cells: bool  # Whether the marks are a grid's cells, and so square.
    blocks: int = 1  # On each side, if the map is nested.


def maps_of(run: Run) -> list[Map]:
    """Maps of pairs of descriptors, or one in which all of a grid's are nested."""
    if not run.has("collection"):
        raise InputError(f"{run.path} has no collection.parquet to draw")
    settings, table, axes = run.record["settings"], run.table("collection"), axes_of(run)
    if not len(table):
        raise InputError(f"{run.path} has an empty collection, so there is nothing to draw")
    places = np.column_stack([axis.places(table[axis.column].to_numpy()) for axis in axes])
    has_cells, bins = settings["container"] == "grid", settings["bins"]
    if has_cells:
        cells = np.minimum(np.floor(places * bins), bins - 1)
        if len(axes) >= LEAST_NESTED and bins ** len(axes[::2]) <= MOST_NESTED_CELLS:
            return [_nested(axes, cells, bins)]
        places, width = (cells + 0.5) / bins, 1 / bins
    elif settings["container"] == "cvt":
        width = min(settings["cells"] ** (-1 / len(axes)), WIDEST_MARK)
    else:
        width = min(settings["distance"], WIDEST_MARK)
    sides = [_side(axis) for axis in axes]
    if len(axes) == 1:  # The members lie in one row.
        sides.append(Side("", [], []))
        places = np.column_stack([places, np.full(len(places), 0.5)])
    return [
        Map(sides[across], sides[up], places[:, [across, up]], width, has_cells)
        for across, up in _pairs(len(sides))
    ]


def _pairs(count: int) -> list[tuple[int, int]]:
    """Every pair of axes. If those are too many, the first with the second, and so on in twos."""
    if math.comb(count, 2) <= MOST_MAPS:
        return list(combinations(range(count), 2))
    return [(first, (first + 1) % count) for first in range(0, count, 2)][:MOST_MAPS]


def _side(axis: Axis) -> Side:
    low, high = axis.real_range
    slack = 1e-9 * (high - low)  # Rounding can put a tick at either end just outside the range.
    values = TICKS.get(axis.scale) or [
        value
        for value in MaxNLocator(5, steps=(1, 2, 2.5, 5, 10)).tick_values(low, high)
        if low - slack <= value <= high + slack
    ]
    texts = [number(value + 0.0).replace("inf", "∞") for value in values]
    title = label(axis.name) + f" ({label(axis.unit)})" * bool(axis.unit)
    return Side(title, [axis.place_of(value) for value in values], texts)


def _nested(axes: list[Axis], cells: np.ndarray, bins: int) -> Map:
    """The first two descriptors choose a block, the next two a block within it, and so on."""
    if len(axes) % 2:
        cells = np.column_stack([cells, np.zeros(len(cells))])
    shares = float(bins) ** -np.arange(1, cells.shape[1] // 2 + 1)
    centres = np.column_stack([cells[:, side::2] @ shares for side in (0, 1)]) + shares[-1] / 2
    across, up = (
        _side(own[0])._replace(
            title=f"{_side(own[0]).title}, then {', '.join(label(each.name) for each in own[1:])}"
        )
        for own in (axes[0::2], axes[1::2])
    )
    return Map(across, up, centres, shares[-1], True, bins)
