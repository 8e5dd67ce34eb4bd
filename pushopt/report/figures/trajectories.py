"""The points that algorithms try on 2-D functions, still or animated."""

import io
import logging
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from pushopt.algorithms.evolved import Evolved
from pushopt.algorithms.loading import AlgorithmSource, load_algorithms
from pushopt.analysis.makers import METHODS, Maker, Recorder
from pushopt.benchmarks import Instance, Problem
from pushopt.benchmarks.families import Family, families
from pushopt.errors import InputError
from pushopt.interpreter.code import BLOCKS
from pushopt.report.figures.style import COLOURS, label, legend, panels
from pushopt.report.layout import percent, shown
from pushopt.seeds import derive
from pushopt.settings.report import PlotOptions
from pushopt.swarm import Trajectory

FUNCTIONS = ("F1", "F9", "F12")
BUDGET = 300
TURNS = 3  # A large swarm gets at least this many for each member, unless a budget is given.
MOST_MEMBERS = 200  # Of a larger swarm, only this many are drawn.
MOST_MAKERS = 14  # In the key of one row.
KEY_INCHES = 2.1
METHOD_MARKERS = dict(zip(METHODS, "ooP+1^xd*v", strict=True))
RESOLUTION = 140
FRAMES = 30
GREY = "#444444"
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
    """A row for each algorithm and a column for each function.

    The points of a pool, or of a program with building blocks, are marked by what made them. Those
    of any other algorithm have their member's colour.
    """
    algorithms, functions = load_algorithms(sources, options.reading), _functions(options)
    recorders = [_recorder(algorithm) for algorithm in algorithms]
    counts: list[Counter[Maker]] = [Counter() for _ in algorithms]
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
            _draw_function(panel, problem, shading)
            if recorder := recorders[row]:
                trajectory, makers, *_ = recorder.record(instance, budget)
                _draw_by_maker(panel, instance, trajectory, makers)
                counts[row].update(makers)
            else:
                trajectory = algorithm.record(instance, budget)
                _draw_by_member(panel, instance, trajectory, size)
            best = shown(float(np.fmin.reduce(trajectory.values, initial=np.inf)))
            result = f"best {'error' if family.known_minimum else 'value'} {best}"
            panel.set_title(f"{label(algorithm.name)}\n{label(family.name)}, {result}", fontsize=9)

    for row, made in enumerate(counts):
        if made:
            _add_key(axes[(row + 1) * len(functions) - 1], made)
    if any(counts):
        figure.set_figwidth(figure.get_figwidth() + KEY_INCHES)
    pairs = zip(algorithms, recorders, strict=True)
    largest = max((each.swarm or 1 for each, recorder in pairs if not recorder), default=1)
    grey = {"color": COLOURS[0] if largest == 1 and not any(counts) else GREY}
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


def _recorder(algorithm: object) -> Recorder | None:
    """For an optimiser whose moves have several makers."""
    if not isinstance(algorithm, Evolved):
        return None
    optimiser = algorithm.optimiser
    has_parts = len(optimiser.routines) > 1 or not BLOCKS.isdisjoint(optimiser.tokens)
    return Recorder(optimiser) if has_parts else None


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


def _draw_function(panel: Axes, problem: Problem, shading: np.ndarray) -> None:
    low, high = problem.outer_box
    margin = np.where(low == high, np.maximum(1, abs(low) / 10), 0)  # A fixed axis has no width.
    (left, bottom), (right, top) = low - margin, high + margin
    extent = left, right, bottom, top
    if np.isnan(shading).any():
        panel.set_facecolor(NO_VALUE)
    panel.contourf(shading, np.linspace(0, 1, 11), extent=extent, cmap="Greys", vmin=0, vmax=2.2)
    if problem.optimum is not None:
        panel.plot(*problem.optimum, **OPTIMUM, zorder=5, clip_on=False)
    panel.set(xlim=extent[:2], ylim=extent[2:], xlabel="x₁", ylabel="x₂", box_aspect=1)
    for axis in (panel.xaxis, panel.yaxis):
        axis.set_major_locator(MaxNLocator(4))


def _draw_by_member(panel: Axes, instance: Instance, trajectory: Trajectory, size: int) -> None:
    points = instance.mapped(trajectory.points)
    for member in range(min(size, MOST_MEMBERS)):
        own, colour = points[member::size], COLOURS[member % len(COLOURS)]
        panel.plot(*own.T, **TRIED, color=colour)
        _draw_progress(panel, own, trajectory.values[member::size], colour)


def _draw_by_maker(
    panel: Axes, instance: Instance, trajectory: Trajectory, makers: list[Maker]
) -> None:
    points = instance.mapped(trajectory.points)
    starts = [False] * (len(points) - len(makers))
    for maker, _ in Counter(makers).most_common():  # The rarest go on top.
        # The other moves stay in the line as gaps, so that `animate` keeps all lines in step.
        is_own = np.array(starts + [each == maker for each in makers])
        panel.plot(*np.where(is_own, points.T, np.nan), **_look(maker), zorder=3.5)
    _draw_progress(panel, points, trajectory.values, GREY)


def _draw_progress(panel: Axes, points: np.ndarray, values: np.ndarray, colour: str) -> None:
    seen = np.nan_to_num(values, nan=np.inf)
    # The best point is repeated after each move that fails, so that this line has as many points as
    # the one of all moves, and `animate` can cut both at the same moment.
    records = np.where(seen <= np.minimum.accumulate(seen), np.arange(len(seen)), 0)
    panel.plot(*points[np.maximum.accumulate(records)].T, **IMPROVED, color=colour, zorder=3)
    panel.plot(*points[:1].T, **START, color=colour, zorder=4)


def _look(maker: Maker) -> dict[str, Any]:
    """A colour for each program of a pool, or else for each stage, and a marker for each method."""
    number = maker.program or maker.stage or METHODS.index(maker.method) + 1
    marker = METHOD_MARKERS[maker.method]
    look = {"color": COLOURS[(number - 1) % len(COLOURS)], "marker": marker, "alpha": 0.75}
    return TRIED | look | {"markersize": 2 if marker == "o" else 4}


def _add_key(panel: Axes, counts: Counter[Maker]) -> None:
    """What made a row's moves, beside its last panel."""
    makers = sorted((each for each, _ in counts.most_common(MOST_MAKERS)), key=lambda m: m.order)
    panel.legend(
        [Line2D([], [], **_look(maker)) for maker in makers],
        [f"{maker} ({percent(counts[maker] / counts.total())})" for maker in makers],
        title="made by" if len(makers) == len(counts) else "mostly made by",
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        frameon=False,
        markerscale=1.6,
        fontsize=7.5,
        title_fontsize=8,
        labelspacing=0.3,
        handletextpad=0.2,
    )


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
