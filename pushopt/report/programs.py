"""An optimiser and a trace, as text."""

from collections.abc import Iterator
from typing import Any, Unpack

import pyarrow as pa

from pushopt.algorithms.sources import Source, read_optimiser
from pushopt.analysis.tracing import STACKS
from pushopt.interpreter import Program
from pushopt.report.commands import search_command
from pushopt.report.sheets import Sheet, shown
from pushopt.settings import declaration
from pushopt.settings.keywords import ReadingKeywords
from pushopt.settings.signatures import takes
from pushopt.settings.swarm import Reading
from pushopt.swarm import Optimiser
from pushopt.training.tasks import measure_of

WIDTH = 80
DEEPEST_INDENT = 20
COMPONENTS_SHOWN = 3


def indented(program: Program) -> str:
    """Each inner list that holds a list, or is too long for a line, is opened over several."""
    tokens, lines, depth, index = program.tokens, [""], 0, 0

    def write(text: str, *, fresh: bool) -> None:
        if lines[-1].strip() and (fresh or len(lines[-1]) + len(text) >= WIDTH):
            lines.append("")
        lines[-1] += f" {text}" if lines[-1] else "  " * min(depth, DEEPEST_INDENT) + text

    after_list = False
    while index < len(tokens):
        token, short = tokens[index], _short_list(tokens, index)
        if token == ")":
            depth -= 1
        write(short or token, fresh=after_list or token in "()")
        after_list = token in "()"
        if token == "(" and not short:
            depth += 1
        index += len(program.subtree(index)) if short else 1
    return "\n".join(lines)


def _short_list(tokens: tuple[str, ...], start: int) -> str | None:
    """The text of the list that starts here, if it is simple enough for one line."""
    depth = 0
    for end in range(start, min(start + WIDTH, len(tokens)) if tokens[start] == "(" else start):
        depth += (tokens[end] == "(") - (tokens[end] == ")")
        if depth == 0:
            text = str(Program(tokens[start : end + 1]))
            return text if len(text) <= WIDTH * 3 // 4 else None
    return None


def facts(optimiser: Optimiser) -> Iterator[tuple[str, str]]:
    """An optimiser's settings and where it came from, as labelled lines."""
    values = optimiser.swarm_settings
    if len(optimiser.routines) == 1:
        del values["assignment"]
    if len({language for _, language in optimiser.routines}) == 1:
        values |= optimiser.routines[0].language.values()
    for name, value in values.items():
        yield name.replace("_", " "), declaration.shown(value)
    yield "hash", optimiser.hash
    provenance = optimiser.provenance
    if command := search_command(provenance):
        yield "evolved by", command
    if provenance.get("finished") is False:
        yield "unfinished", f"the best after {provenance.get('rounds')} rounds"
    labels = {
        "source": "read from",
        "select": "selection",
        "members": "members",
        "error": f"{measure_of(optimiser)} on fresh instances",
    }
    for key, label in ({"note": "note"} | labels).items():
        if value := provenance.get(key):
            yield label, ", ".join(map(shown, value)) if isinstance(value, list) else shown(value)
    if runs := provenance.get("error_runs"):
        yield "runs behind that figure", shown(runs)
    if isinstance(simplified := provenance.get("simplified"), dict):
        yield "simplified from", shown(simplified.get("from"))


def program_texts(optimiser: Optimiser) -> Iterator[tuple[str, str]]:
    """A heading and the indented text of each program."""
    routines = optimiser.routines
    mixed = len({language for _, language in routines}) > 1
    for number, (program, language) in enumerate(routines, 1):
        heading = "Program" if len(routines) == 1 else f"Program {number} of {len(routines)}"
        own = [
            f"{name.replace('_', ' ')} {declaration.shown(value)}"
            for name, value in language.values().items()
            if mixed
        ]
        yield ", ".join([heading, f"{program.size} points", *own]), indented(program)


@takes(Reading)
def show(source: Source, /, **settings: Unpack[ReadingKeywords]) -> str:
    """An optimiser's programs, indented, with its settings and where it came from."""
    optimiser = read_optimiser(source, Reading.from_user(settings))
    lines = list(facts(optimiser))
    width = max(len(label) for label, _ in lines)
    blocks = [f"{heading}\n{text}" for heading, text in program_texts(optimiser)]
    return "\n\n".join(
        [*blocks, "\n".join(f"{label:{width}}  {shown(text)}" for label, text in lines)]
    )


def trace_sheets(trace: pa.Table) -> Iterator[Sheet]:
    """A sheet for each move. A stack is shown where it has changed, with its top on the right."""
    rows = trace.to_pylist()
    for move, member in dict.fromkeys((row["move"], row["member"]) for row in rows):
        body = []
        before: dict[str, Any] = {}
        for row in (row for row in rows if row["move"] == move):
            now = {name: (row[name], row[f"{name}_depth"]) for name in STACKS}
            cells = [
                _stack_text(*now[name]) if now[name] != before.get(name) else "" for name in STACKS
            ]
            body.append([row["step"], "  " * row["level"] + row["item"], *cells])
            before = now
        yield Sheet(f"Move {move:,}, by member {member}", ["step", "item", *STACKS], body, 2)


def _stack_text(items: list[Any], depth: int) -> str:
    def text(item: Any) -> str:
        if isinstance(item, list):
            more = ["…"] * (len(item) > COMPONENTS_SHOWN)
            return f"<{' '.join([*map(text, item[:COMPONENTS_SHOWN]), *more])}>"
        return f"{item:.4g}" if isinstance(item, float) else str(item).lower()

    return (
        " ".join(
            [f"(+{depth - len(items)})"] * (depth > len(items)) + [text(item) for item in items]
        )
        or "empty"
    )
