"""Pictures of quality-diversity runs."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.collections import EllipseCollection, PolyCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from pushopt.algorithms.sources import Source, run_of
from pushopt.errors import InputError
from pushopt.qd.search import descriptor_columns
from pushopt.report.figures import style
from pushopt.report.figures.searches import histories
from pushopt.runs.folder import Run
from pushopt.settings.report import PlotOptions

SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


def places(run: Run, points: np.ndarray) -> tuple[np.ndarray, float]:
    """The centre of each member's mark, and the marks' width.

    In a grid, a mark fills its cell. In an archive, it is as wide as the least distance allowed.
    """
    settings = run.record["settings"]
    if settings["container"] != "grid":
        return points, min(settings["distance"], 0.06)
    bins = settings["bins"]
    return (np.minimum(np.floor(points * bins), bins - 1) + 0.5) / bins, 1 / bins


def collection(sources: Sequence[Source], options: PlotOptions) -> Figure:
    """A panel for each pair of descriptors of each run. Members with higher values are on top."""
    views, column = [], options.colour.replace("-", "_")
    for run in map(run_of, sources):
        run = run.member(1) if run.repeats else run
        if not run.has("collection"):
            raise InputError(f"{run.path} has no collection.parquet to draw")
        table = run.table("collection").sort_by(column)
        views += [
            (run, table, pair) for pair in combinations(descriptor_columns(table.column_names), 2)
        ]
    figure, axes = style.panels(len(views), size=(3.6, 3.3) if len(views) > 1 else (6, 5))
    values = np.concatenate([table[column].to_numpy() for _, table, _ in views])
    # Curiosity has a long tail, which would leave all other members one colour.
    clipped = column == "curiosity"
    scale = Normalize(*np.quantile(values, (0.02, 0.98) if clipped else (0, 1)))
    for panel, (run, table, pair) in zip(axes, views, strict=True):
        centres, width = places(run, np.column_stack([table[name].to_numpy() for name in pair]))
        paint: dict[str, Any] = {
            "array": table[column].to_numpy(),
            "cmap": "viridis",
            "norm": scale,
        }
        shapes: Any = EllipseCollection(
            width, width, 0, units="xy", offsets=centres, offset_transform=panel.transData, **paint
        )
        if run.record["settings"]["container"] == "grid":
            shapes = PolyCollection(
                list(centres[:, None] + (SQUARE - 0.5) * width),
                antialiased=False,
                linewidths=0,
                **paint,
            )
        panel.add_collection(shapes)
        across, up = (style.label(name.replace("_", " ")) for name in pair)
        panel.set(xlim=(-0.035, 1.035), ylim=(-0.035, 1.035), xlabel=across, ylabel=up, aspect=1)
        panel.set_title(
            f"{style.label(run.path.resolve().name)}\n{len(table):,} members", fontsize=10
        )
    figure.colorbar(
        shapes,
        ax=axes,
        label=column.replace("_", " "),
        shrink=0.8,
        extend="both" if clipped else "neither",
    )
    return figure


def metrics(sources: Sequence[Source], options: PlotOptions) -> Figure:
    """For a batch, the median and quartiles over its runs."""
    found = histories(sources, "batches")
    figure, axes = style.panels(4, size=(3.8, 2.6))
    for panel, column in zip(
        axes, ("size", "best_quality", "total_quality", "total_novelty"), strict=True
    ):
        for index, history in enumerate(found.values()):
            noted = np.flatnonzero(~np.isnan(history[column]).any(axis=0))
            # The scale is logarithmic, so a few hundred batches draw the same line as all.
            noted = noted[np.unique(np.geomspace(1, len(noted), 400).round().astype(int)) - 1]
            style.band(
                panel,
                noted + 1,
                style.quartiles(history[column][:, noted]),
                style.look(index),
                len(found),
            )
        if panel.dataLim.xmax >= 100:
            style.log_scale(panel, "x")
        panel.set(xlabel="batch", ylabel=column.replace("_", " "))
    style.legend(figure, list(found))
    return figure
