"""MA-BBOB (Vermetten et al., 2023): weighted mixtures of the BBOB functions, through `ioh`."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from pushopt.benchmarks.bbob import DIMENSIONS
from pushopt.benchmarks.borrowed import Borrowed
from pushopt.benchmarks.custom import box_problem
from pushopt.benchmarks.problem import Problem
from pushopt.benchmarks.suites import Suite
from pushopt.errors import InputError, error_context, optional, quote
from pushopt.storage.spreadsheets import read_spreadsheet

NAME = "MA-BBOB"
COMPONENTS = 24
EDGE = 5
LAST_INSTANCE = 999_999
TABLE_FILES = OPTIMA, WEIGHTS, INSTANCES = "opt_locs.csv", "weights.csv", "iids.csv"


def _build(*arguments: Any) -> Any:
    return optional("ioh", "bbob").problem.ManyAffine(*arguments)


def _problem(name: str, *arguments: Any) -> Problem:
    function = Borrowed(_build, *arguments)
    made = box_problem(function, function.built.bounds, minimum=0, name=name)
    return replace(made, optimum=function.built.optimum.x)


def _make(dim: int, run: int) -> Problem:
    """Run n meets the instance that `ioh` draws for the number n."""
    return _problem(NAME, run, dim)


SUITE: Suite = Suite({NAME: _make}, dims=DIMENSIONS)


def from_tables(folder: Path) -> Suite:
    """The instances in a folder of the competition's three tables, which have a row for each."""
    if not folder.is_dir():
        raise InputError(f"functions: there is no folder {folder}")
    optima = _table(folder / OPTIMA, f"from -{EDGE} to {EDGE}", lambda x: abs(x) <= EDGE)
    weights = _table(folder / WEIGHTS, "of 0 or more", lambda x: 0 <= x < math.inf)
    instances = _table(
        folder / INSTANCES,
        f"that is whole, from 0 to {LAST_INSTANCE:,}",
        lambda x: x.is_integer() and 0 <= x <= LAST_INSTANCE,
    )
    with error_context(folder):
        if not weights.shape == instances.shape == (len(optima), COMPONENTS):
            raise InputError(
                f"{WEIGHTS} and {INSTANCES} must each have {COMPONENTS} columns of values, and "
                f"{len(optima)} rows as {OPTIMA} has"
            )
        if len(empty := np.flatnonzero(~weights.any(axis=1))):
            raise InputError(f"every weight of instance {empty[0] + 1} is 0")
    name = f"{NAME}-{folder.resolve().name}"
    make = partial(_from_row, name, optima, weights, instances.astype(int))
    return Suite({name: make}, dims=range(2, min(optima.shape[1] + 1, DIMENSIONS.stop)))


def _from_row(
    name: str, optima: np.ndarray, weights: np.ndarray, instances: np.ndarray, dim: int, run: int
) -> Problem:
    """Run n meets the n-th row. After the last row, they begin again."""
    row = (run - 1) % len(optima)
    rows = optima[row, :dim], weights[row], instances[row]
    return _problem(name, *(each.tolist() for each in rows), dim)


def _table(path: Path, expected: str, is_valid: Callable[[float], bool]) -> np.ndarray:
    """The numbers under the columns that are headed 0, 1, 2 and so on. Others are labels."""
    with error_context(path):
        sheet = read_spreadsheet(path, ["0", "1"])
        columns = list(takewhile(sheet.names.__contains__, map(str, count())))
        # A row of data may happen to hold 0 and 1, and must not pass for the header.
        if sorted(filter(str.isdecimal, sheet.names)) != sorted(columns):
            raise InputError("its header must number the columns, as in ,0,1,2")
        rows = []
        for line, cells in sheet.rows(columns):
            rows.append([_number(cells[column], sheet.separator) for column in columns])
            for column, value in zip(columns, rows[-1], strict=True):
                if not is_valid(value):
                    found = quote(cells[column])
                    raise InputError(f"line {line}: expected a number {expected}, but got {found}")
        if not rows:
            raise InputError("it has no rows")
    return np.array(rows)


def _number(text: str, separator: str) -> float:
    """NaN if it is none. Where commas do not separate the cells, they are decimal commas."""
    try:
        return float(text if separator == "," else text.replace(",", "."))
    except ValueError:
        return math.nan
