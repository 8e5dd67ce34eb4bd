"""Other tools' results: a plain CSV file, or a folder of IOHprofiler's logs.

Such a run was made once, so it can be cut at any budget.
"""

import json
import logging
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pushopt import limits
from pushopt.errors import InputError, error_context, quote
from pushopt.experiments.measures import outcome_columns
from pushopt.experiments.results import Row, read_cell
from pushopt.settings.functions import FUNCTIONS, SUITES
from pushopt.settings.training import BUDGET
from pushopt.settings.values import TEXT, integer_in
from pushopt.storage.files import read_text
from pushopt.storage.spreadsheets import Spreadsheet, text_of
from pushopt.swarm import Outcome
from pushopt.swarm.state import IMPROVEMENT
from pushopt.usercode.fingerprints import digest

RUN_COLUMNS = ("optimiser", "function", "dim", "run", "evaluations")
LAYOUTS = (*RUN_COLUMNS, "error"), (*RUN_COLUMNS, "value")
SPELLINGS = {"optimizer": "optimiser", "algorithm": "optimiser", "dimension": "dim"}
SPELLINGS |= {"dimensions": "dim", "evals": "evaluations"}
DIMENSION = integer_in(1, limits.DIMENSIONS)
# ioh's names for BBOB1 to BBOB24. Its logs of these, and of MA-BBOB, hold errors.
IOH_BBOB = (
    *("Sphere", "Ellipsoid", "Rastrigin", "BuecheRastrigin", "LinearSlope", "AttractiveSector"),
    *("StepEllipsoid", "Rosenbrock", "RosenbrockRotated", "EllipsoidRotated", "Discus"),
    *("BentCigar", "SharpRidge", "DifferentPowers", "RastriginRotated", "Weierstrass"),
    *("Schaffers10", "Schaffers1000", "GriewankRosenbrock", "Schwefel", "Gallagher101"),
    *("Gallagher21", "Katsuura", "LunacekBiRastrigin"),
)

log = logging.getLogger(__name__)


class ImportedRun(NamedTuple):
    optimiser: str
    function: str
    dim: int
    instance: Hashable  # Runs that have the same one met the same problem.
    known_minimum: bool
    values: list[tuple[int, float]]  # After so many evaluations, in any order.
    budget: int | None = None  # If it was told one. It then counts at that budget alone.
    hash: str = ""

    @property
    def length(self) -> int:
        return max(self.values)[0]


def read_plain_csv(sheet: Spreadsheet) -> list[ImportedRun]:
    column = "error" if "error" in sheet.names else "value"
    runs: dict[tuple[str, str, int, str], ImportedRun] = {}
    names, optimisers, functions = dict[str, str](), dict[str, str](), dict[str, str]()
    for line, cells in sheet.rows((*RUN_COLUMNS, column)):
        with error_context(f"line {line}"):
            optimiser, typed, number = (
                text_of(read_cell(cells, name, TEXT)) for name in ("optimiser", "function", "run")
            )
            function = names.get(typed) or names.setdefault(typed, _standard_name(typed))
            key = optimiser, function, read_cell(cells, "dim", DIMENSION), number.removesuffix(".0")
            if key not in runs:
                _check_spelling(optimiser, optimisers)
                _check_spelling(function, functions)
                known = column == "error" or function in (*SUITES["cec2005"], *SUITES["bbob"])
                runs[key] = ImportedRun(*key[:3], (optimiser, key[3]), known, [])
            value = read_cell(cells, column, _value)
            if runs[key].known_minimum:
                _check_is_error(value, function, column)
            runs[key].values.append((read_cell(cells, "evaluations", BUDGET), value))
    return list(runs.values())


def _check_is_error(value: float, function: str, column: str) -> None:
    """A negative number would otherwise count as reaching every target."""
    if value < -1e-6:
        raise InputError(
            f"{value:g} is below 0, but on {function} the {column} must be the error: "
            "the function's value less its minimum"
        )


def matched(run: ImportedRun, known_minimum: bool) -> ImportedRun:
    """The run, to be compared with pushopt's runs that have or lack a known minimum."""
    with error_context(run.optimiser):
        if run.known_minimum and not known_minimum:
            raise InputError(
                f"its runs on {run.function} hold errors, but pushopt's hold values, as it knows "
                "no minimum there; give the values, in a column named value"
            )
        if known_minimum and not run.known_minimum:
            _check_is_error(min(value for _, value in run.values), run.function, "value")
    return run._replace(known_minimum=known_minimum)


def _check_spelling(name: str, seen: dict[str, str]) -> None:
    """A slip would otherwise split one run into two, each with some of its improvements."""
    first = seen.setdefault(unicodedata.normalize("NFKC", name).casefold(), name)
    if first != name:
        raise InputError(f"{name!a} is {first!a} spelt in another way; use one spelling")


def _value(text: str) -> float:
    """An evaluation that failed improves on nothing."""
    return math.inf if math.isnan(value := float(text)) else value


def _standard_name(typed: str) -> str:
    """A bare number is left as it is, since it does not say which suite it belongs to."""
    with suppress(InputError):
        if re.fullmatch(r"[A-Za-z][\w-]*", typed) and len(names := FUNCTIONS(typed)) == 1:
            return str(names[0])
    return typed


def read_ioh_logs(folder: Path) -> list[ImportedRun]:
    """The runs of every IOHprofiler_*.json file at any depth."""
    runs, seen = [], Counter[Hashable]()
    for path in ioh_indexes(folder):
        with error_context(path):
            try:
                found = list(_logged_runs(path))
            except InputError:
                raise
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                raise InputError(
                    "it or its .dat file is damaged, or is not IOHprofiler's"
                ) from None
        for run in found:
            seen[key := (run.hash, *run[:4], run.budget)] += 1
            runs.append(run._replace(instance=("ioh", run.instance, seen[key])))
    if not runs:
        raise InputError(
            f"{folder} is a folder, but has no runs in IOHprofiler_*.json files; "
            "results are such logs, or a Parquet or CSV file"
        )
    return runs


def ioh_indexes(folder: Path) -> list[Path]:
    """A hidden folder is a draft that an interrupted `evaluate` left."""
    paths = sorted(folder.rglob("IOHprofiler_*.json"))
    return [p for p in paths if not any(part[0] == "." for part in p.relative_to(folder).parts)]


def _logged_runs(path: Path) -> Iterator[ImportedRun]:
    index = json.loads(read_text(path))
    if index["maximization"]:
        raise InputError("its problem is maximised, but pushopt compares minimisers")
    function, number = str(index["function_name"]), int(index["function_id"])
    is_bbob = (number, function) in enumerate(IOH_BBOB, 1) and index.get("suite") != "SBOX"
    known = is_bbob or function == "ManyAffine"
    # `evaluate --ioh-logs` names its folders after the optimiser's hash and the budget.
    own = re.fullmatch(r".+-[0-9]+D-([0-9]+)-seed[0-9]+", path.resolve().parent.name)
    budget, key = (int(own[1]), path.resolve().parents[1].name) if own else (None, "")
    for scenario in index["scenarios"]:
        with error_context(scenario["path"]):
            blocks = _data_blocks(path.parent / scenario["path"].replace("\\", "/"))
            if len(blocks) < len(scenario["runs"]):
                raise InputError("it has fewer runs than the .json file lists")
        for run, values in zip(scenario["runs"], blocks, strict=False):
            if not run["evals"]:
                continue
            # The .dat file rounds to ten decimals, but the best value is also stored in full.
            best = BUDGET(run["best"]["evals"]), _value(run["best"]["y"])
            values = [*(each for each in values if each[0] < best[0]), best]
            yield ImportedRun(
                str(index["algorithm"]["name"]),
                f"BBOB{number}" if is_bbob else function,
                DIMENSION(scenario["dimension"]),
                int(run["instance"]),
                known,
                [*values, (BUDGET(run["evals"]), math.inf)],
                budget,
                key,
            )


def _data_blocks(path: Path) -> list[list[tuple[int, float]]]:
    """Each run begins with a line that names its columns."""
    blocks: list[list[tuple[int, float]]] = []
    for words in filter(None, map(str.split, read_text(path).splitlines())):
        if words[0] == "evaluations":
            column = words.index("raw_y")
            blocks.append([])
        else:
            blocks[-1].append((int(words[0]), _value(words[column])))
    return blocks


def rows_at(runs: Sequence[ImportedRun], budgets: dict[int, list[int]]) -> list[Row]:
    """A row of results for each run, at each of the budgets for its dimension."""
    cells: dict[tuple[str, str, int, int], list[ImportedRun]] = defaultdict(list)
    for run in runs:
        for budget in [run.budget] if run.budget else budgets[run.dim]:
            cells[*run[:3], budget].append(run)
    late = [cell for cell, some in cells.items() if max(min(r.values)[0] for r in some) > cell[3]]
    if late:
        optimiser, function, dim, budget = late[0]
        log.warning(
            f"Leaving out {len(late):,} cell(s) with a run that has no value so early, such as "
            f"{quote(optimiser)} on {function} in {dim}-D after {budget:,} evaluations."
        )
    for cell in late:
        del cells[cell]
    return [_row(run, cell[3]) for cell, some in cells.items() for run in some]


def _row(run: ImportedRun, budget: int) -> Row:
    values = sorted(each for each in run.values if each[0] <= budget)
    improvements, best = [], math.inf
    for used, value in values:
        if value < best:
            improvements.append((0, used, best := value))
    used_in_all = np.array([min(run.length, budget)])
    outcome = Outcome(np.array([best]), used_in_all, np.array(improvements, IMPROVEMENT))
    # A record that lacks the first evaluation cannot be one of every improvement.
    [measured] = outcome_columns(outcome, budget, run.known_minimum and values[0][0] == 1)
    return measured | {
        "optimiser": run.optimiser,
        "hash": digest(["imported", run.optimiser, run.hash]),
        "function": run.function,
        "dim": run.dim,
        "budget": budget,
        "instance": run.instance,
        "known_minimum": run.known_minimum,
        "shifted": False,
        "problem": "",
        "problem_hash": "",
        "imported": True,
    }
