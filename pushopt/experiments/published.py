"""Published tables to show beside results: order statistics, or shares of COCO's targets."""

import re
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from pushopt.benchmarks.problem import TARGET
from pushopt.errors import InputError, error_context
from pushopt.experiments.averages import comparable, scopes
from pushopt.experiments.results import COUNT, Row, error_of, read_cell
from pushopt.experiments.statistics import STATISTICS, Cells, Setting
from pushopt.settings.functions import SUITES, function_number
from pushopt.settings.values import TEXT, float_in
from pushopt.storage.spreadsheets import Spreadsheet, read_spreadsheet, text_of

ORDER_LAYOUT = ("dim", "evaluations", "function", *STATISTICS)
SHARES_LAYOUT = ("dim", "algorithm")
SPELLINGS = {"dimension": "dim", "optimiser": "algorithm", "optimizer": "algorithm"}
# COCO's "best 2009" is no algorithm: for each target it takes whichever entrant was quickest.
VIRTUAL = re.compile(r"best([ _-]*[0-9-]+)?", re.IGNORECASE)


def read_published(path: Path, cells: Cells) -> tuple[list[Row], list[Row]]:
    """Rows for the summary, and rows for the shares of targets. One of the two is empty."""
    with error_context(path):
        sheet = read_spreadsheet(path, SHARES_LAYOUT, ORDER_LAYOUT, spellings=SPELLINGS)
        if set(ORDER_LAYOUT) <= set(sheet.names):
            return _order_statistics(sheet, f"{path.stem} (published)", cells), []
        return [], _shares(sheet, comparable(cells))


def _order_statistics(sheet: Spreadsheet, name: str, cells: Cells) -> list[Row]:
    rows = {}
    for line, texts in sheet.rows(ORDER_LAYOUT):
        with error_context(f"line {line}"):
            setting = Setting(False, *(read_cell(texts, each, COUNT) for each in ORDER_LAYOUT[:2]))
            function = f"F{function_number(texts['function'])}"
            values = {each: read_cell(texts, each, _error) for each in STATISTICS}
        if function in cells.get(setting, {}):
            cell = {"optimiser": name, "function": function, "runs": None}
            rows[setting, function] = setting._asdict() | cell | values
    if not rows:
        raise InputError(
            "it has no function, dimension and budget in common with the unshifted results"
        )
    return list(rows.values())


def _error(text: str) -> float:
    return error if (error := error_of(text)) > TARGET else 0.0


def _share(text: str) -> float:
    """A share has no thousands, so a comma can only be a decimal one."""
    return float(float_in(0, 1)(text.replace(",", ".")))


def _shares(sheet: Spreadsheet, cells: Cells) -> list[Row]:
    """The real entrants' shares, wherever the results are on exactly the BBOB functions."""
    columns = [name for name in sheet.names if re.fullmatch("[0-9]+d", name)]
    if not columns:
        raise InputError("expected columns of shares that are named for budgets, such as 100D")
    on_bbob = {each for each, functions in cells.items() if {*functions} == {*SUITES["bbob"]}}
    entrants: dict[str, dict[Setting, float]] = defaultdict(dict)
    has_entrants = False
    for line, texts in sheet.rows([*SHARES_LAYOUT, *columns]):
        with error_context(f"line {line}"):
            # Names that are copied from a web page often have no-break spaces.
            name = " ".join(text_of(read_cell(texts, "algorithm", TEXT)).split())
            dim = read_cell(texts, "dim", COUNT)
            if VIRTUAL.fullmatch(name) or texts.get("suite", "bbob").lower() != "bbob":
                continue
            has_entrants = True
            for column in filter(texts.get, columns):
                share = read_cell(texts, column, _share)
                if (setting := Setting(False, dim, int(column[:-1]) * dim)) not in on_bbob:
                    continue
                if entrants[name].setdefault(setting, share) != share:
                    raise InputError(f"{name} has two different shares in {dim}-D")
    if not has_entrants:
        raise InputError("it lists no real entrant on the suite bbob")
    if not entrants:
        raise InputError(
            "its shares are over all 24 BBOB functions, but in none of its dimensions and budgets "
            "have all the optimisers run those and no others"
        )
    return [
        scope._asdict()
        | {"optimiser": name, "mean": round(fmean(own[each] for each in settings), 12)}
        for scope, settings in scopes(cells).items()
        for name, own in entrants.items()
        if all(each in own for each in settings)
    ]
