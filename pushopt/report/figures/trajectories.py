"""The points that algorithms try on 2-D functions, still or animated."""

import io
import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pushopt.algorithms.loading import AlgorithmSource, load_algorithms
from pushopt.benchmarks import Instance, Problem
from pushopt.benchmarks.families import Family, families
from pushopt.errors import InputError
from pushopt.report.figures.style import COLOURS, label, legend, panels
from pushopt.report.layout import shown
from pushopt.seeds import derive
from pushopt.settings.report import PlotOptions
from pushopt.swarm import Trajectory

FUNCTIONS = ("F1", "F9", "F12")
BUDGET = 300
TURNS = 3  # A large swarm gets at least this many for each member, unless a budget is given.
MOST_MEMBERS = 200  # Of a larger swarm, only this many are drawn.
RESOLUTION = 140
FRAMES = 30
NO_VALUE = "#F4D7D0"  # The colour of a region where the function has no finite value.

TRIED = {"marker": ".", "markersize": 3, "linestyle": "none", "alpha": 0.6}
IMPROVED = {"linewidth": 1.3, "marker": "o", "markersize": 2.5}
START = {"marker": "s", "markersize": 6, "markeredgecolor": "white", "linestyle": "none"}
OPTIMUM = {
    "marker": "*",
    "markersize": 14,
    "color": "#F0E442",
    "markeredgecolor": "black",
    "linestyle": "none",
}

log = logging.getLogger(__name__)


def draw(sources: Sequence[AlgorithmSource], options: PlotOptions) -> Figure:
    """A row for each algorithm and a column for each function."""
    algorithms, functions = load_algorithms(sources, options.reading), _functions(options)
    has_holes, largest = False, max(algorithm.swarm or 1 for algorithm in algorithms)
    budget = options.measurement.budget or max(BUDGET, TURNS * largest)
    columns = len(functions) if len(functions) > 1 else None
    figure, axes = panels(len(algorithms) * len(functions), columns, (2.9, 3.0))
    for column, family in enumerate(functions):
        seed = derive("trajectories", options.measurement.seed, family.name)
        problem = family.make(seed, 1)
        shading = _shading(problem)
        has_holes |= bool(np.isnan(shading).any())
        for row, algorithm in enumerate(algorithms):
            panel = axes[row * len(functions) + column]
            algorithm.check(budget, [2], 1)
            instance, size = algorithm.instance(problem, seed), algorithm.swarm or 1
            trajectory = algorithm.record(instance, budget)
            _draw_panel(panel, problem, shading, instance, trajectory, size)
            best = shown(float(np.fmin.reduce(trajectory.values, initial=np.inf)))
            result = f"best {'error' if family.known_minimum else 'value'} {best}"
            panel.set_title(f"{label(algorithm.name)}\n{label(family.name)}, {result}", fontsize=9)

    grey = {"color": COLOURS[0] if largest == 1 else "#444444"}
    keys = {"start": START | grey, "point tried": TRIED | grey, "best so far": IMPROVED | grey}
    keys |= (
        {"optimum": OPTIMUM} if any(each.sample.optimum is not None for each in functions) else {}
    )
    keys |= {"a colour for each member": {"linestyle": "none"}} if largest > 1 else {}
    if has_holes:
        keys["no value"] = START | {"color": NO_VALUE, "markersize": 12}
    if largest > MOST_MEMBERS:
        keys[f"the first {MOST_MEMBERS} members"] = {"linestyle": "none"}
    legend(figure, list(keys), list(keys.values()))
    return figure


def _functions(options: PlotOptions) -> list[Family]:
    """Those that were asked for. Of a user's problems, only the ones in 2-D can be drawn."""
    asked = options.measurement
    found = families(asked.functions or (None if asked.problem else FUNCTIONS), [2], asked.problem)
    flat = [family for family in found if family.dim == 2]
    if asked.dims not in (None, (2,)) or not flat:
        raise InputError("trajectories are drawn in 2 dimensions only")
    if others := [family.name for family in found if family.dim != 2]:
        log.warning(f"Trajectories are drawn in 2 dimensions only, so not on {', '.join(others)}.")
    return flat


def _shading(problem: Problem) -> np.ndarray:
    """The rank of the value at each point of a grid, so that every shade covers the same area."""
    lines = np.linspace(*problem.outer_box, RESOLUTION).T
    values = problem(np.stack(np.meshgrid(*lines), axis=-1).reshape(-1, 2))
    ranks = np.searchsorted(np.sort(values), values) / len(values)
    return np.where(np.isfinite(values), ranks, np.nan).reshape(RESOLUTION, -1)


def _draw_panel(
    panel: Axes,
    problem: Problem,
    shading: np.ndarray,
    instance: Instance,
    trajectory: Trajectory,
    size: int,
) -> None:
    low, high = problem.outer_box
    margin = np.where(low == high, np.maximum(1, abs(low) / 10), 0)  # A fixed axis has no width.
    (left, bottom), (right, top) = low - margin, high + margin
    extent = left, right, bottom, top
    if np.isnan(shading).any():
        panel.set_facecolor(NO_VALUE)
    panel.contourf(shading, np.linspace(0, 1, 11), extent=extent, cmap="Greys", vmin=0, vmax=2.2)
    points, values = instance.mapped(trajectory.points), trajectory.values
    for member in range(min(size, MOST_MEMBERS)):
        own, colour = points[member::size], {"color": COLOURS[member % len(COLOURS)]}
        seen = np.nan_to_num(values[member::size], nan=np.inf)
        # The best point is repeated after each move that fails, so that this line has as many
        # points as the one of all moves, and `animate` can cut both at the same moment.
        records = np.where(seen <= np.minimum.accumulate(seen), np.arange(len(seen)), 0)
        panel.plot(*own.T, **TRIED, **colour)
        panel.plot(*own[np.maximum.accumulate(records)].T, **IMPROVED, **colour, zorder=3)
        panel.plot(*own[:1].T, **START, **colour, zorder=4)
    if problem.optimum is not None:
        panel.plot(*problem.optimum, **OPTIMUM, zorder=5, clip_on=False)
    panel.set(xlim=extent[:2], ylim=extent[2:], xlabel="x₁", ylabel="x₂", box_aspect=1)
    for axis in (panel.xaxis, panel.yaxis):
        axis.set_major_locator(MaxNLocator(4))


def animate(figure: Figure) -> bytes:
    """A figure of trajectories as a GIF, in which the runs unfold."""
    from PIL import Image

    canvas: Any = FigureCanvasAgg(figure)
    lines = [(line, np.array(line.get_data())) for panel in figure.axes for line in panel.lines]
    for line, _ in lines:
        line.set_animated(True)
    canvas.draw()
    background = canvas.copy_from_bbox(figure.bbox)
    frames: list[Image.Image] = []
    for frame in range(FRAMES, 0, -1):  # The last frame has every colour, so it gives the palette.
        canvas.restore_region(background)
        for line, data in sorted(lines, key=lambda pair: pair[0].get_zorder()):
            # Most happens early, so the first frames go slowest.
            count = 1 + int(data.shape[1] * (frame / FRAMES) ** 2)
            line.set_data(data[:, :count])
            figure.draw_artist(line)
        image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        palette = frames[0] if frames else image.quantize(255, Image.Quantize.MAXCOVERAGE)
        frames.append(image.quantize(palette=palette, dither=Image.Dither.NONE))
    for line, data in lines:
        line.set(data=data, animated=False)
    content, durations = io.BytesIO(), [150] * (FRAMES - 1) + [2000]
    frames[-1].save(
        content,
        "GIF",
        save_all=True,
        append_images=frames[-2::-1],
        duration=durations,
        loop=0,
        optimize=False,
    )
    return content.getvalue()
