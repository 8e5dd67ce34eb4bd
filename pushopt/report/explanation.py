"""An explanation, in words and sheets."""

from collections.abc import Iterator

from pushopt.analysis.explaining import Explanation
from pushopt.report.sheets import Sheet, render, shown

ORIGINS = {
    "own_best": "its own best point",
    "own_current": "its current point",
    "own": "its own point, though the runs cannot tell whether the best or the current",
    "others_best": "another member's best point",
    "others_current": "another member's current point",
    "none": "no point that it knows",
}
NOTABLE = 1.3  # A ratio nearer to 1 than this is called no change.
RARE = 0.05
MOST_NAMED = 6


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.0995 or not share else f"{100 * share:.2g}%"


def sentences(found: Explanation) -> Iterator[str]:
    kind = "A local optimiser" if found.swarm == 1 else f"A swarm of {found.swarm}"
    task = f"{found.problems[0]} at a budget of {found.budget:,}"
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


def explanation_sheets(found: Explanation) -> Iterator[Sheet]:
    rows = [
        [row["quarter"], row["step"], percent(row["improves"]), percent(row["leaves_box"])]
        for row in found.phases.to_pylist()
    ]
    yield Sheet("Over a run", ["quarter", "median step", "improves", "leaves the box"], rows)
    rows = []
    for row in found.removals.to_pylist():
        cost = f"{row['error'] - found.error:+.3g}"
        if min(row["error"], found.error) > 0:
            cost = f"×{shown(row['error'] / found.error)}"
        text = row["removed"] if len(row["removed"]) <= 50 else row["removed"][:49] + "…"
        rows.append(
            [row["place"], text, row["error"], "none" if row["error"] == found.error else cost]
        )
    if rows:
        count = len(found.problems)
        problems = ", ".join(found.problems) if count <= MOST_NAMED else f"{count} problems"
        whole = f"{shown(found.error)} on {problems}"
        title = f"Without each part. With all, the mean {found.measure} is {whole}"
        yield Sheet(title, ["place", "removed", f"mean {found.measure}", "cost"], rows, 2)


def format_explanation(found: Explanation) -> str:
    """What `pushopt explain` prints."""
    return "\n".join(sentences(found)) + "\n\n" + render(explanation_sheets(found))
