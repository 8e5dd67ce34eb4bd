"""Pictures, as matplotlib figures. None touches pyplot or matplotlib's global settings.

style          colours, panels, scales and legends
trajectories   optimisers on 2-D functions, still or animated
results        convergence and ranks
searches       the progress of PushGP, its winners, and pools
diversity      collections and their metrics
"""

import io
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any, Unpack

import matplotlib
from matplotlib.figure import Figure

from pushopt.algorithms.sources import listed
from pushopt.errors import InputError, error_context
from pushopt.report.figures import diversity, results, searches, trajectories
from pushopt.settings.keywords import PlotKeywords
from pushopt.settings.report import PLOTS, PlotOptions
from pushopt.settings.signatures import takes
from pushopt.settings.values import choice
from pushopt.storage.files import claimed_output, replacing

DRAWERS = {
    "trajectories": trajectories.draw,
    "convergence": results.convergence,
    "ranks": results.ranks,
    "progress": searches.progress,
    "winners": searches.winners,
    "profiles": searches.profiles,
    "pools": searches.pools,
    "collection": diversity.collection,
    "metrics": diversity.metrics,
}
# Without these, the time of day would make two files of one figure differ.
UNDATED: dict[str, dict[str, None]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}


@takes(PlotOptions)
def plot(kind: str, sources: Any | Iterable[Any], /, **settings: Unpack[PlotKeywords]) -> Figure:
    """Draw a figure, and save it if `out` is given. Takes the flags of `pushopt plot`."""
    options = PlotOptions.from_user(settings)
    with error_context("plot"):
        kind = choice(*PLOTS)(kind)
    out = options.output.out
    with ExitStack() as stack:
        if out:
            ending = out.suffix.lower().lstrip(".")
            if ending not in UNDATED and (ending, kind) != ("gif", "trajectories"):
                raise InputError(
                    f"{out}: a plot is a .png, .svg or .pdf file, or a .gif of trajectories"
                )
            stack.enter_context(claimed_output(out, options.output.overwrite))
        figure = DRAWERS[kind](listed(sources), options)
        if out:
            content = trajectories.animate(figure) if ending == "gif" else picture(figure, ending)
            with replacing(out) as file:
                file.write(content)
    return figure


def picture(figure: Figure, ending: str) -> bytes:
    """A figure as the content of a file."""
    content = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "pushopt"}):
        figure.savefig(content, format=ending, metadata=UNDATED[ending])
    return content.getvalue()
