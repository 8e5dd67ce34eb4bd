"""A titled table, for the terminal, Markdown or LaTeX. Whatever its cells say stays text."""

import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from tabulate import tabulate

# What fits a page of LaTeX's article class, in small type.
LATEX_LETTERS = 74
LATEX_ROWS = 40
LATEX_FLOATS = 16  # LaTeX fails if many more than this are waiting for a place.


class Best(NamedTuple):
    """A cell to show in bold."""

    value: Any


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    labels: int = 1  # How many columns on the left name the row.
    notes: Sequence[str] = ()  # Sentences to go under it.

    def texts(self, escape: Callable[[str], str], bold: str) -> list[list[str]]:
        """The header and the rows, as text. `bold` is a format for the best cells."""

        def text(cell: Any) -> str:
            return bold.format(text(cell.value)) if isinstance(cell, Best) else escape(shown(cell))

        return [[text(cell) for cell in row] for row in (self.columns, *self.rows)]

    def folds(self, room: int) -> list[list[int]]:
        """The columns of each part, if none may be over `room` letters wide. Labels are in all."""
        columns = zip(*self.texts(str, "*{}"), strict=True)
        widths = [max(len(heading) + 2, *map(len, cells), 0) + 2 for heading, *cells in columns]
        labels = list(range(self.labels))
        parts = [labels.copy()]
        for column in range(self.labels, len(widths)):
            if parts[-1] != labels and sum(widths[i] for i in (*parts[-1], column)) > room:
                parts.append(labels.copy())
            parts[-1].append(column)
        return parts

    def laid_out(self, texts: list[list[str]], columns: Sequence[int], style: str) -> str:
        header, *rows = ([row[i] for i in columns] for row in texts)
        sides = ["left" if i < self.labels else "right" for i in columns]
        return tabulate(
            rows or [[""] * len(header)],
            header,
            style,
            colalign=sides,
            disable_numparse=True,
            preserve_whitespace=True,
        )


def shown(value: Any) -> str:
    if value is None:
        return "–"
    if isinstance(value, float):
        return with_digits(value, 0)
    if isinstance(value, int):
        return f"{value:,}"
    return "".join(letter if letter.isprintable() else " " for letter in str(value))


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.0995 or not share else f"{100 * share:.2g}%"


def with_digits(value: float, more: int) -> str:
    """Three digits, or all those of a whole number under a million, and some more."""
    return f"{value:,.{more}f}" if 999.5 <= abs(value) < 1e6 else f"{value:.{3 + more}g}"


def with_decimals(value: float, more: int) -> str:
    return f"{value:.{3 + more}f}"


def told_apart(
    values: Sequence[float | None], write: Callable[[float, int], str] = with_digits
) -> list[str]:
    """Numbers as text, each with as many digits as it needs to differ from the other numbers."""
    distinct = {value for value in values if value is not None}
    texts: dict[float | None, str] = {None: shown(None)}
    for more in range(15):
        if len(texts) > len(distinct):
            break
        written = {value: write(value, more) for value in distinct}
        counts = Counter(float(text.replace(",", "")) for text in written.values())
        unique = {
            v: text for v, text in written.items() if counts[float(text.replace(",", ""))] < 2
        }
        texts = unique | texts
    return [texts.get(value) or repr(value) for value in values]


def markdown(table: Table) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", shown(text))

    body = table.laid_out(table.texts(escape, "**{}**"), range(len(table.columns)), "pipe")
    return "\n\n".join([f"**{escape(table.title)}**", body, *map(escape, table.notes)]) + "\n"


_LATEX = str.maketrans(
    {letter: "\\" + letter for letter in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "–": "--"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
    | {"±": r"$\pm$", "†": r"$^\dagger$"}
)


def latex_escaped(text: str) -> str:
    return shown(text).translate(_LATEX)


def latex(tables: Iterable[Table]) -> str:
    """It needs no package."""
    floats = [text for table in tables for text in _latex_floats(table)]
    starts = range(0, len(floats), LATEX_FLOATS)
    return "\\clearpage\n".join("\n".join(floats[i : i + LATEX_FLOATS]) for i in starts)


def _latex_floats(table: Table) -> list[str]:
    """A table too wide or too long for a page becomes several."""
    header, *rows = table.texts(latex_escaped, r"\textbf{{{}}}")
    parts = [
        table.laid_out([header, *rows[start : start + LATEX_ROWS]], columns, "latex_raw")
        for columns in table.folds(LATEX_LETTERS)
        for start in range(0, len(rows) or 1, LATEX_ROWS)
    ]
    captions = [" ".join([f"{table.title}.", *table.notes]), f"{table.title} (continued)."]
    return [
        "\\begin{table}[!htbp]\n\\centering\\footnotesize\n"
        f"\\caption{{{latex_escaped(captions[number > 0])}}}\n{part}\n\\end{{table}}\n"
        for number, part in enumerate(parts)
    ]


def terminal(table: Table) -> str:
    """Aligned columns, with a star before the best. A table too wide for the window is folded."""
    texts, room = table.texts(str, "*{}"), shutil.get_terminal_size((160, 24)).columns
    parts = "\n\n".join(table.laid_out(texts, columns, "simple") for columns in table.folds(room))
    return "\n".join([shown(table.title), parts, *map(shown, table.notes), ""])


def render(tables: Iterable[Table], style: str = "terminal") -> str:
    """Tables as "terminal", "markdown" or "latex" text."""
    if style == "latex":
        return latex(tables)
    return "\n".join(map(markdown if style == "markdown" else terminal, tables))
