"""Pictures, as matplotlib figures. None touches pyplot or matplotlib's global settings.

style          colours, panels, scales and legends
trajectories   optimisers on 2-D functions, still or animated
results        convergence, and the share of targets
rankings       mean ranks, and the critical difference
logs           a log of `minimize`
searches       the progress of PushGP, its winners, and pools
diversity      collections and their metrics
maps           where a collection's members and ticks lie
walks          a hexapod's path and footfalls
"""

import io
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any, Unpack

import matplotlib
from matplotlib.figure import Figure

from pushopt.algorithms.sources import listed
from pushopt.errors import InputError, error_context
from pushopt.experiments.merging import merge
from pushopt.report.figures import diversity, logs, rankings, results, searches, trajectories, walks
from pushopt.report.inputs import files_read
from pushopt.report.logs import LoggedSearch, is_log
from pushopt.settings.declaration import Values
from pushopt.settings.keywords import PlotKeywords
from pushopt.settings.report import PLOTS, PlotOptions, refuse_idle
from pushopt.settings.signatures import takes
from pushopt.settings.values import choice
from pushopt.storage.files import claimed_output, replacing

DRAWERS = {
    "trajectories": trajectories.draw,
    "progress": searches.progress,
    "winners": searches.winners,
    "profiles": searches.profiles,
    "pools": searches.pools,
    "collection": diversity.collection,
    "metrics": diversity.metrics,
    "walk": walks.draw,
}
# Without these, the time of day would make two files of one figure differ.
UNDATED: dict[str, dict[str, None]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}


@takes(PlotOptions)
def plot(kind: str, sources: Any | Iterable[Any], /, **settings: Unpack[PlotKeywords]) -> Figure:
    """Draw a figure, and save it if `out` is given.

    Parameters
    ----------
    kind : str
        Of results: "convergence", "ecdf", "ranks" or "critical-difference". Of a log of
        `minimize`: "convergence". Of optimisers: "trajectories" or "pools". Of runs: "progress",
        "winners", "profiles", "collection" or "metrics". Of members of a hexapod run: "walk".
    sources : str, path, pyarrow.Table, Run or Optimiser, or a list of them

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> results = pushopt.evaluate("general", function="F1", runs=3, progress=False)
    >>> pushopt.plot("ecdf", results).axes[0].get_ylabel()
    'share of targets'
    """
    options, sources = PlotOptions.from_user(settings), listed(sources)
    with error_context("plot"):
        kind = choice(*PLOTS)(kind)
    refuse_idle(PlotOptions, settings, PLOTS[kind].settings, f"a plot of {kind}")
    out = options.output.out
    with ExitStack() as stack:
        if out:
            ending = out.suffix.lower().lstrip(".")
            if ending not in UNDATED and (ending, kind) != ("gif", "trajectories"):
                raise InputError(
                    f"{out}: a plot is a .png, .svg or .pdf file, or a .gif of trajectories"
                )
            inputs = files_read(sources)
            stack.enter_context(claimed_output(out, options.output.overwrite, inputs))
        figure = _draw(kind, sources, options, settings)
        if out:
            content = trajectories.animate(figure) if ending == "gif" else picture(figure, ending)
            with replacing(out) as file:
                file.write(content)
    return figure


def _draw(kind: str, sources: list[Any], options: PlotOptions, given: Values) -> Figure:
    if kind in DRAWERS:
        options.check_can_run()
        return DRAWERS[kind](sources, options)
    if any(are_logs := [is_log(source) for source in sources]):
        if kind != "convergence" or not all(are_logs):
            raise InputError("a log of minimize is drawn only as convergence, beside other logs")
        refuse_idle(PlotOptions, given, (), "a log of minimize")
        return logs.convergence([LoggedSearch.read(source) for source in sources])
    rows = merge(sources, options.only, curves=kind in ("convergence", "ecdf"))
    if kind == "critical-difference":
        return rankings.critical_differences(rows, options.alpha)
    if kind == "convergence":
        return results.convergence(rows)
    return results.ecdf(rows) if kind == "ecdf" else rankings.ranks(rows)


def picture(figure: Figure, ending: str) -> bytes:
    """A figure as the content of a file."""
    content = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "pushopt"}):
        figure.savefig(content, format=ending, metadata=UNDATED[ending])
    return content.getvalue()
