"""An explanation, in words and tables."""

import math
from collections.abc import Iterator
from dataclasses import replace

from pushopt.analysis.explaining import Explanation
from pushopt.errors import InputError, quote
from pushopt.report.layout import Table, render, shown
from pushopt.training.means import Means

ORIGINS = {
    "own_best": "its own best point",
    "own_current": "its current point",
    "own": "its own point, though the runs cannot tell whether the best or the current",
    "others_best": "another member's best point",
    "others_current": "another member's current point",
    "none": "no best or current point",
}
NOTABLE = 1.3  # A ratio nearer to 1 than this is called no change.
RARE = 0.05  # An origin with a smaller share of the moves is not mentioned.
MOST_COLUMNS = 6  # With more problems than this, they are summed up.


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.0995 or not share else f"{100 * share:.2g}%"


def sentences(found: Explanation) -> Iterator[str]:
    kind = "A local optimiser" if found.swarm == 1 else f"A swarm of {found.swarm}"
    task = f"{found.problems[0]} at a budget of {found.budget:,}"
    if not found.moves:
        yield f"{kind}. It makes no moves on {task}: its runs end at their starting points."
        return
    yield f"{kind}, measured over {found.moves:,} moves on {task}."
    if found.axes is None:
        yield "It never moves to a new point."
        return
    origins = sorted(found.origins.items(), key=lambda pair: -pair[1])
    common = [f"{ORIGINS[name]} ({percent(share)})" for name, share in origins if share >= RARE]
    yield f"A move starts from {', or from '.join(common)}."
    low, middle, high = found.axes
    usual = f"all {found.dim}" if middle == found.dim else f"{middle} of the {found.dim}"
    yield f"It changes {usual} axes" + (f" (quartiles {low} and {high})." if low != high else ".")
    yield from _step_sentences(found)
    still = f", and {percent(found.still)} repeat a known point" if found.still >= 0.01 else ""
    improves, leaves = percent(found.improves), percent(found.leaves_box)
    yield f"{improves} of moves improve on the member's best, {leaves} leave the box{still}."


def _step_sentences(found: Explanation) -> Iterator[str]:
    steps = [step for step in found.phases["step"].to_pylist() if step]
    if not steps:
        return
    first, last = steps[0], steps[-1]
    if 1 / NOTABLE < last / first < NOTABLE:
        yield f"Its median step stays near {last:.2g} of the box's diagonal."
    else:
        change = "shrinks" if last < first else "grows"
        sizes = f"from {first:.2g} to {last:.2g} of the box's diagonal"
        yield f"Its median step {change} over a run, {sizes}."
    if found.response is None:
        return
    if 1 / NOTABLE < found.response < NOTABLE:
        yield "The step is much the same after a success as after a failure."
    else:
        times = max(found.response, 1 / found.response)
        way = "longer" if found.response > 1 else "shorter"
        factor = shown(round(times, 1))
        yield f"The step is {factor} times {way} after a success than after a failure."


def explanation_tables(found: Explanation) -> Iterator[Table]:
    rows = [
        [row["quarter"], row["step"], percent(row["improves"]), percent(row["leaves_box"])]
        for row in found.phases.to_pylist()
    ]
    if found.moves:
        yield Table("Over a run", ["quarter", "median step", "improves", "leaves the box"], rows)
    whole = found.means
    if len(whole.values) > 1:
        figures = list(zip(whole.problems, whole.measures, whole.values, strict=True))
        yield Table("The whole optimiser", ["problem", "measure", "mean"], figures, 2)
    if len(found.removals):
        yield _removals_table(found)


def _removals_table(found: Explanation) -> Table:
    whole, rows = found.means, []
    for row in found.removals.to_pylist():
        text = row["removed"] if len(row["removed"]) <= 50 else row["removed"][:49] + "…"
        cells = _costs(replace(whole, values=tuple(row["errors"])), whole)
        rows.append([row["place"], text, *(cell for _, cell in cells)])
    title = "The change in the mean when each part is removed"
    if len(whole.values) == 1:
        figure = f"{shown(whole.overall)} on {whole.problems[0]}"
        title = f"Without each part. With all, the {whole.label} is {figure}"
    return Table(title, ["place", "removed", *(name for name, _ in cells)], rows, 2)


def _costs(without: Means, whole: Means) -> list[tuple[str, object]]:
    """The headings and cells that compare an optimiser that lacks a part with the whole one."""
    costs = list(map(_cost, without.values, whole.values, whole.measures))
    if len(costs) == 1:
        return [(whole.label, without.overall), ("cost", costs[0])]
    if len(costs) <= MOST_COLUMNS:
        return list(zip(whole.problems, costs, strict=True))
    pairs = list(zip(without.values, whole.values, strict=True))
    cells: list[tuple[str, object]] = [
        ("problems worse", sum(new > old for new, old in pairs)),
        ("problems better", sum(new < old for new, old in pairs)),
    ]
    if whole.has_overall:
        cells.append((whole.label, _cost(without.overall, whole.overall, whole.measure)))
    return cells


def _cost(without: float, whole: float, measure: str) -> str:
    """A factor, or a difference where a factor means nothing, as for a value with any offset."""
    if without == whole:
        return "none"
    if measure != "value" and min(without, whole) > 0 and max(without, whole) < math.inf:
        return f"×{shown(without / whole)}"
    return f"{without - whole:+.3g}"


def format_explanation(found: Explanation) -> str:
    """Put an explanation in words and tables, as `pushopt explain` prints it.

    Parameters
    ----------
    found : Explanation
        What `explain` returned.

    Returns
    -------
    str

    Examples
    --------
    >>> idle = pushopt.Optimiser.from_text("()")
    >>> found = pushopt.explain(idle, function="F9", budget=100, runs=3, progress=False)
    >>> print(*pushopt.format_explanation(found).splitlines()[:2], sep="\\n")
    A local optimiser, measured over 297 moves on F9 in 10-D at a budget of 100.
    It never moves to a new point.
    """
    if not isinstance(found, Explanation):
        raise InputError(f"expected what explain returns, but got {quote(found)}")
    return "\n".join(sentences(found)) + "\n\n" + render(explanation_tables(found))
