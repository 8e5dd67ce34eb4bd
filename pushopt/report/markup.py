"""Pieces of an HTML page. Every text is escaped here, so callers pass plain text."""

from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256
from html import escape

from matplotlib.figure import Figure

from pushopt.report.figures import picture
from pushopt.report.layout import Table

STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1a1a1a; max-width: 62rem; margin: 2rem auto;
  padding: 0 1rem; overflow-wrap: anywhere }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ddd }
pre { background: #f5f5f5; padding: .7rem; white-space: pre-wrap; font-size: .85rem }
img { max-width: 100% }
.table { overflow-x: auto; margin: 1rem 0; overflow-wrap: normal }
.table p, summary { font-weight: 600; margin: .3rem 0 }
table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums }
th, td { padding: .15rem .7rem; border-bottom: 1px solid #e4e4e4; text-align: right;
  white-space: nowrap }
.name { text-align: left }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .1rem 1.5rem }
dt { color: #555 } dd { margin: 0 }
.map { display: flex; flex-wrap: wrap; gap: 1rem; align-items: flex-start }
.map svg { flex: 0 1 30rem } .map pre { flex: 1 1 18rem; margin: 0 }
.member:hover { stroke: #d55e00; stroke-width: 4px }
"""
SCRIPT = """
for (const member of document.querySelectorAll(".member")) {
  member.addEventListener("pointerover", () => {
    document.getElementById("pointed").textContent = member.textContent;
  });
}
"""


def page(title: str, parts: Iterable[str]) -> str:
    """Its policy lets the page load nothing, and run no script but ours."""
    digest = b64encode(sha256(SCRIPT.encode()).digest()).decode()
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
    policy += f"script-src 'sha256-{digest}'"
    head = (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        f"{element('title', title)}\n<style>{STYLE}</style>"
    )
    return "\n".join([head, element("h1", title), *parts, f"<script>{SCRIPT}</script>\n</html>\n"])


def element(tag: str, text: str) -> str:
    return f"<{tag}>{escape(text)}</{tag}>"


def definitions(pairs: Iterable[tuple[str, str]]) -> str:
    return (
        "<dl>"
        + "".join(element("dt", name) + element("dd", text) for name, text in pairs)
        + "</dl>"
    )


def table(content: Table) -> str:
    return f'<div class="table">{element("p", content.title)}{_grid(content)}</div>'


def folded_table(content: Table) -> str:
    """A long table, which opens when its title is clicked."""
    return f'<details class="table">{element("summary", content.title)}{_grid(content)}</details>'


def _grid(content: Table) -> str:
    lines = []
    for number, row in enumerate(content.texts(escape, "<b>{}</b>")):
        tag = "td" if number else "th"
        names = (f'<{tag} class="name">{cell}</{tag}>' for cell in row[: content.labels])
        numbers = (f"<{tag}>{cell}</{tag}>" for cell in row[content.labels :])
        lines.append("".join(["<tr>", *names, *numbers]))
    notes = element("small", " ".join(content.notes)) if content.notes else ""
    return f"<table>{''.join(lines)}</table>{notes}"


def image(figure: Figure, description: str) -> str:
    data = b64encode(picture(figure, "png")).decode()
    return f'<p><img alt="{escape(description)}" src="data:image/png;base64,{data}"></p>'
