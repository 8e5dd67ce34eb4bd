"""The part of a report on a quality-diversity run's collection."""

from collections.abc import Iterator
from html import escape
from typing import Any

from matplotlib import colormaps
from matplotlib.colors import Normalize, to_hex

from pushopt.interpreter import parse
from pushopt.report import markup
from pushopt.report.figures.maps import Map, maps_of
from pushopt.report.layout import Table, shown
from pushopt.report.markup import element
from pushopt.report.pseudocode import pseudocode
from pushopt.report.tables import summary_table
from pushopt.runs.collection import Axis, axes_of, rows_of
from pushopt.runs.folder import Run
from pushopt.swarm import Optimiser

SIDE = 1000  # Of a map, in its own units.
MOST_GENES = 40  # Shown for one member.
MOST_LISTED = 200


def collection_sections(run: Run) -> Iterator[str]:
    yield markup.table(summary_table(run.table("summary")))
    if not (rows := rows_of(run)):
        return
    axes = axes_of(run)
    winner = run.optimiser if "program" in rows[0] and run.has_optimiser else None
    yield _map(maps_of(run)[0], rows, [_member_text(row, axes, winner) for row in rows])
    yield element("p", f"A member's name is the folder and its id: {run.path}@{rows[0]['id']}.")
    columns = ["id", "quality", *(axis.name for axis in axes)]
    body = [[str(row["id"]), row["quality"], *_real(row, axes)] for row in rows[:MOST_LISTED]]
    title = f"The best {len(body)} members" if len(rows) > len(body) else "The members"
    yield markup.folded_table(Table(title, columns, body))


def _real(row: dict[str, Any], axes: list[Axis]) -> list[float]:
    return [axis.real(row[axis.column]) for axis in axes]


def _member_text(row: dict[str, Any], axes: list[Axis], winner: Optimiser | None) -> str:
    """What pointing at a member shows. A program has the swarm settings of the run's winner."""
    named = zip(
        ["quality", *(a.name for a in axes)], [row["quality"], *_real(row, axes)], strict=True
    )
    numbers = ", ".join(f"{name} {shown(value)}" for name, value in named)
    genes = row.get("genome", ())
    genome = " ".join(map(shown, genes[:MOST_GENES])) + " …" * (len(genes) > MOST_GENES)
    parts = [f"id {row['id']}, {numbers}", row.get("program", genome)]
    if winner:
        parts.append(pseudocode(winner.with_program(0, parse(row["program"])), key=False))
    return "\n\n".join(parts)


def _map(view: Map, rows: list[dict[str, Any]], texts: list[str]) -> str:
    qualities = [row["quality"] for row in rows]
    colours, side = colormaps["viridis"](Normalize()(qualities)), view.width * SIDE
    size = f'width="{side:.1f}" height="{side:.1f}" rx="{0 if view.has_cells else side:.1f}"'
    shapes = [
        f'<rect class="member" x="{x - side / 2:.1f}" y="{SIDE - y - side / 2:.1f}" {size} '
        f'fill="{to_hex(colour)}">{element("title", text)}</rect>'
        for text, (x, y), colour in zip(texts, view.centres * SIDE, colours, strict=True)
    ]
    low, high = shown(min(qualities)), shown(max(qualities))
    hint = f"Point at a member. Quality goes from {low} (dark) to {high} (yellow)."
    # The best are drawn last, on top.
    svg = f'<svg viewBox="-190 -40 1250 1190">{_frame(view)}{"".join(shapes[::-1])}</svg>'
    return f'<div class="map">{svg}<pre id="pointed">{escape(hint)}</pre></div>'


def _frame(view: Map) -> str:
    across, up = view.across, view.up
    texts = [
        *(
            (f'x="{tick * SIDE:.0f}" y="1065"', text)
            for tick, text in zip(across.ticks, across.texts, strict=True)
        ),
        *(
            (f'x="-35" y="{(1 - tick) * SIDE + 11:.0f}" text-anchor="end"', text)
            for tick, text in zip(up.ticks, up.texts, strict=True)
        ),
        ('x="500" y="1125"', across.title),
        ('transform="translate(-150 500) rotate(-90)"', up.title),
    ]
    # Titles come with their dollar signs guarded for matplotlib, which a page does not need.
    plain = ((place, escape(text.replace(r"\$", "$"))) for place, text in texts)
    return (
        f'<rect width="{SIDE}" height="{SIDE}" fill="#fafafa" stroke="#999"/>'
        '<g font-size="34" text-anchor="middle">'
        + "".join(f"<text {place}>{text}</text>" for place, text in plain)
        + "</g>"
    )
