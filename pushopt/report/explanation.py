"""An explanation, in words and tables."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

from pushopt.analysis.explaining import Explanation
from pushopt.analysis.makers import BLOCKS, Maker
from pushopt.errors import InputError, quote
from pushopt.report.layout import Table, percent, render, shown
from pushopt.training.means import Means

ORIGINS = {
    "own_best": "its own best point",
    "own_current": "its current point",
    "own": "its own point, though the runs cannot tell whether the best or the current",
    "others_best": "another member's best point",
    "others_current": "another member's current point",
    "none": "no best or current point",
    "centre": "a moving centre",
    "leader": "the best point since the latest restart",
    "parent": "an individual of its population",
}
# The same for a table, where they differ from the keys.
STARTS = {
    "own_best": "own best",
    "own_current": "current",
    "own": "own point",
    "none": "anywhere",
    "others_best": "other's best",
    "others_current": "other's current",
}
ALPHA = 0.01
NOTABLE = 1.3  # A ratio nearer to 1 than this is called no change.
RARE = 0.05  # An origin with a smaller share of the moves is not mentioned.
MOST_COLUMNS = 6  # With more problems than this, they are summed up.
MOST_LISTED = 30


def sentences(found: Explanation) -> Iterator[str]:
    kind = f"A pool of {found.programs} programs" if found.programs > 1 else "One program"
    kind += f" of {found.stages} stages" * (found.stages > 1 and found.programs == 1)
    kind += f" for a swarm of {found.swarm}"
    count = len(found.recorded_on)
    where = found.recorded_on[0] if count == 1 else f"{count} problems in {found.dim}-D"
    task = f"{where} at a budget of {found.budget:,}"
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
    methods: Counter[str] = Counter()
    for row in found.makers.to_pylist():
        methods[row["method"]] += row["moves"]
    if methods.keys().isdisjoint(BLOCKS.values()):
        low, middle, high = found.axes
        usual = f"all {found.dim}" if middle == found.dim else f"{middle} of the {found.dim}"
        yield f"It changes {usual} axes" + f" (quartiles {low} and {high})" * (low != high) + "."
        yield from _step_sentences(found)
    else:  # A step's length and axes mean little across methods as different as these.
        shares = (f"{method} {percent(share)}" for method, share in methods.most_common())
        yield f"Its moves are: {', '.join(shares)}."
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
    if len(found.makers) > 1:
        yield _makers_table(found)
    whole = found.means
    if 1 < len(whole.values) <= MOST_LISTED:
        figures = list(zip(whole.problems, whole.measures, whole.values, strict=True))
        yield Table("The whole optimiser", ["problem", "measure", "mean"], figures, 2)
    removals = found.removals.to_pylist()
    for part in ("program", "stage", "statement"):
        if own := [row for row in removals if row["part"] == part]:
            yield _removals_table(found, part, own)
    if len(found.constants):
        yield _constants_table(found)


def _makers_table(found: Explanation) -> Table:
    rows = [
        [
            str(Maker(row["program"], row["stage"], row["method"])),
            row["origin"] and STARTS.get(row["origin"], row["origin"]),
            *(percent(row[name]) for name in ("runs", "moves", "new_best")),
            row["axes"],
            row["step"],
        ]
        for row in found.makers.to_pylist()
    ]
    columns = ["made by", "mostly from", "of runs", "of moves", "new best", "axes", "median step"]
    note = "New best is the share of its own moves that beat every earlier point of their run."
    return Table("What made the moves", columns, rows, 2, [note])


def _shortened(text: str, room: int = 60) -> str:
    """The end of a statement is its instruction, which says the most."""
    if len(text) <= room:
        return text
    start, end = (
        text[: room // 3].rpartition(" ")[0],
        text[room // 3 + 1 - room :].partition(" ")[2],
    )
    return f"{start.removesuffix(' …')} … {end.removeprefix('… ')}".strip()


def _basis(found: Explanation) -> list[str]:
    """The notes under a table of prices."""
    whole, count = found.means, len(found.means.values)
    runs = f"{found.runs:,} run{'s' * (found.runs > 1)}"
    where = f"each of {count:,} problems" if count > 1 else whole.problems[0]
    figure = f", the whole optimiser's {whole.label} is {shown(whole.overall)}" * whole.has_overall
    notes = [f"In {runs} on {where}{figure}."]
    if found.left_out:
        dims = ", ".join(map(str, found.left_out))
        notes.append(f"To save time, this leaves out {dims}-D. Give --dims, or a larger --effort.")
    return [*notes, f"† A paired test gives p < {ALPHA}. The other changes may be noise."]


def _removals_table(found: Explanation, part: str, removals: list[dict[str, Any]]) -> Table:
    is_staged, rows = part == "statement" and found.stages > 1, []
    for row in removals:
        cells = _costs(row, found.means)
        place = row["stage" if is_staged else "place"]
        rows.append([place, _shortened(row["removed"]), *(cell for _, cell in cells)])
    first = "stage" if is_staged else "place" if part == "statement" else part
    columns = [first, "removed", *(name for name, _ in cells)]
    return Table(f"Without each {part}", columns, rows, 2, _basis(found))


def _costs(row: dict[str, Any], whole: Means) -> list[tuple[str, object]]:
    """The headings and cells that compare an optimiser that lacks a part with the whole one."""
    if len(whole.values) == 1:
        return [(whole.label, row["error"]), ("cost", _verdict(row, whole))]
    cells: list[tuple[str, object]] = []
    if len(whole.values) <= MOST_COLUMNS:
        costs = map(_cost, row["errors"], whole.values, whole.measures)
        cells += zip(whole.problems, costs, strict=True)
    if whole.has_overall:
        cells += [("runs worse", row["worse"]), ("runs better", row["better"])]
    return [*cells, (whole.label if whole.has_overall else "runs", _verdict(row, whole))]


def _verdict(row: dict[str, Any], whole: Means) -> str:
    """The change in the overall figure. If there is no such figure, the counts of runs."""
    text = f"{row['worse']} worse, {row['better']} better"
    if whole.has_overall:
        text = _cost(row["error"], whole.overall, whole.measure)
    return text + " †" * (row["p"] < ALPHA)


def _constants_table(found: Explanation) -> Table:
    changes, first = found.constants.to_pylist(), "stage" if found.stages > 1 else "place"
    rows = [
        [
            low[first],
            low["constant"],
            _shortened(low["statement"]),
            *(_verdict(each, found.means) for each in (low, high)),
        ]
        for low, high in zip(changes[::2], changes[1::2], strict=True)
    ]
    how = "A float is halved and doubled. An integer, or 0.0, is made 1 lower and 1 higher."
    columns = [first, "constant", "in", "smaller", "larger"]
    return Table("With each constant changed", columns, rows, 3, [how, *_basis(found)])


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
    One program for a swarm of 1, measured over 297 moves on F9 in 10-D at a budget of 100.
    It never moves to a new point.
    """
    if not isinstance(found, Explanation):
        raise InputError(f"expected what explain returns, but got {quote(found)}")
    return "\n".join(sentences(found)) + "\n\n" + render(explanation_tables(found))
