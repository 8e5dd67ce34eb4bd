"""How a member of a hexapod run walks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pushopt.algorithms.sources import run_of
from pushopt.errors import InputError
from pushopt.report.figures import style
from pushopt.runs.collection import member, member_name
from pushopt.settings.report import PlotOptions

TASKS = ("hexapod-turn", "hexapod-gait")
MARGIN = 0.2  # Around the path, in metres, so that the body fits.


def draw(sources: Sequence[Any], options: PlotOptions) -> Figure:
    """For each member, its path from above and its footfalls. A run stands for its best member."""
    from pushopt.qd import robot  # It imports part of SciPy, which no other figure needs.

    figure, panels = style.panels(2 * len(sources), columns=2, size=(4.6, 3.2))
    for source, above, feet in zip(sources, panels[::2], panels[1::2], strict=True):
        run = named[0] if (named := member_name(source)) else run_of(source)
        task = run.record["settings"].get("task") if run.started else None
        if task not in TASKS:
            raise InputError(f"{run.path} is no run of {' or '.join(TASKS)}, so it has no walk")
        found = member(source if named else run)
        episode = robot.simulate([found.genome])
        path, heading, footfalls = (each[0, : episode.steps[0]] for each in episode[:3])
        if task == "hexapod-turn":
            _draw_arc(above, complex(*path[-1]))
        _draw_path(above, path, heading, robot.HALF_BODY)
        title = f"{style.label(run.path.resolve().name)}@{found.id}, quality {found.quality:.3g}"
        above.set_title(title + ", fell" * bool(episode.fell[0]), fontsize=10)
        for leg, down in enumerate(footfalls.T):
            edges = np.flatnonzero(np.diff(down, prepend=False, append=False)) * robot.TIME_STEP
            spans = [(start, end - start) for start, end in edges.reshape(-1, 2)]
            feet.broken_barh(spans, (leg - 0.35, 0.7), color=style.COLOURS[leg % 2], linewidth=0)
        shares = zip(robot.LEGS, footfalls.mean(axis=0), strict=True)
        names = [f"{leg.replace('_', ' ')} {share:.0%}" for leg, share in shares]
        feet.set_yticks(range(len(names)), names)
        feet.set(xlim=(0, robot.SECONDS), ylim=(len(names) - 0.5, -0.5), xlabel="seconds")
        feet.set_title("feet on the ground", fontsize=10)
    return figure


def _draw_path(panel: Axes, path: np.ndarray, heading: np.ndarray, half_body: np.ndarray) -> None:
    """The path, and the body at its start and at its end, with a point at the front."""
    length, width, _ = half_body
    outline = np.array([1.3, 1, -1, -1, 1]) * length + 1j * np.array([0, 1, 1, -1, -1]) * width
    for step, colour in (0, "#999999"), (-1, style.COLOURS[1]):
        body = complex(*path[step]) + outline * np.exp(1j * heading[step])
        panel.fill(body.real, body.imag, edgecolor=colour, facecolor=colour + "22")
    panel.plot(*path.T, color=style.COLOURS[0])
    panel.update_datalim([path.min(axis=0) - MARGIN, path.max(axis=0) + MARGIN])
    panel.set(xlabel="x (m)", ylabel="y (m)")
    panel.set_aspect("equal", adjustable="datalim")


def _draw_arc(panel: Axes, end: complex) -> None:
    """The circular arc to the end, whose final heading the task asks for."""
    half_turn, along = np.angle(end**2) / 2, np.linspace(0, 1, 50)
    chords = along * np.sinc(along * half_turn / np.pi) / np.sinc(half_turn / np.pi)
    arc = end * chords * np.exp(1j * half_turn * (along - 1))
    panel.plot(arc.real, arc.imag, color="#555555", linestyle="dashed", linewidth=1)
