"""A titled table, for the terminal, Markdown or LaTeX. Whatever its cells say stays text."""

import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple


class Best(NamedTuple):
    """A cell to show in bold."""

    value: Any


@dataclass(frozen=True)
class Sheet:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    labels: int = 1  # How many columns on the left name the row.

    def texts(self, escape: Callable[[str], str], bold: str) -> list[list[str]]:
        """The header and the rows, as text. `bold` is a format for the best cells."""

        def text(cell: Any) -> str:
            return bold.format(text(cell.value)) if isinstance(cell, Best) else escape(shown(cell))

        return [[text(cell) for cell in row] for row in (self.columns, *self.rows)]


def shown(value: Any) -> str:
    if value is None:
        return "–"
    if isinstance(value, float):
        return f"{value:,.0f}" if 1000 <= abs(value) < 1e6 else f"{value:.3g}"
    if isinstance(value, int):
        return f"{value:,}"
    return "".join(letter if letter.isprintable() else " " for letter in str(value))


def markdown(sheet: Sheet) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", text)

    header, *rows = sheet.texts(escape, "**{}**")
    rule = ["---"] * sheet.labels + ["---:"] * (len(header) - sheet.labels)
    lines = ("| " + " | ".join(row) + " |" for row in (header, rule, *rows))
    return f"**{escape(sheet.title)}**\n\n" + "\n".join(lines) + "\n"


_LATEX = str.maketrans(
    {letter: "\\" + letter for letter in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "–": "--"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
)


def latex(sheet: Sheet) -> str:
    header, *rows = (
        " & ".join(row) + r" \\"
        for row in sheet.texts(lambda text: text.translate(_LATEX), r"\textbf{{{}}}")
    )
    alignment = "l" * sheet.labels + "r" * (len(sheet.columns) - sheet.labels)
    lines = [r"\begin{table}", r"\centering", rf"\caption{{{sheet.title.translate(_LATEX)}}}"]
    lines += [rf"\begin{{tabular}}{{{alignment}}}", r"\hline", header, r"\hline", *rows, r"\hline"]
    return "\n".join([*lines, r"\end{tabular}", r"\end{table}", ""])


def terminal(sheet: Sheet) -> str:
    """Aligned columns, with a star before the best. A sheet too wide for the window is folded."""
    rows = sheet.texts(str, "*{}")
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [sheet.title]
    for part in _folds(widths, sheet.labels):
        columns = [*range(sheet.labels), *part]
        cells = [
            [(str.ljust if i < sheet.labels else str.rjust)(row[i], widths[i]) for i in columns]
            for row in rows
        ]
        cells.insert(1, ["-" * widths[i] for i in columns])
        lines += ["  ".join(row).rstrip() for row in cells] + [""]
    return "\n".join(lines)


def _folds(widths: list[int], labels: int) -> Iterator[list[int]]:
    room = shutil.get_terminal_size((160, 24)).columns - sum(widths[:labels]) - 2 * labels
    part: list[int] = []
    for column in range(labels, len(widths)):
        if part and sum(widths[index] + 2 for index in (*part, column)) - 2 > room:
            yield part
            part = []
        part.append(column)
    yield part


def render(sheets: Iterable[Sheet], style: str = "terminal") -> str:
    """Sheets as "terminal", "markdown" or "latex" text."""
    return "\n".join(
        map({"terminal": terminal, "markdown": markdown, "latex": latex}[style], sheets)
    )
