"""A user's own data about each solution, as more columns of the store."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pushopt.errors import InputError, quote
from pushopt.settings.qd import DATA_PREFIX


def data_in(columns: Mapping[str, Any]) -> dict[str, Any]:
    """Those of some columns that hold a user's data, under the user's names."""
    return {
        name.removeprefix(DATA_PREFIX): column
        for name, column in columns.items()
        if name.startswith(DATA_PREFIX)
    }


def read_data(count: int, data: Any, earlier: Mapping[str, np.ndarray] | None) -> dict[str, Any]:
    """The checked columns for `count` solutions. They must match any `earlier` data."""
    data = {} if data is None else data
    if not (isinstance(data, Mapping) and all(isinstance(name, str) for name in data)):
        raise InputError(f"data: expected a dict of arrays by name, but got {quote(data)}")
    if earlier is not None and data.keys() != earlier.keys():
        raise InputError(
            f"data: expected the names {sorted(earlier)} as before, but got {quote(sorted(data))}"
        )
    columns = {}
    for name, values in data.items():
        try:
            column = np.array(values)
        except ValueError:
            column = np.array(None)
        if column.dtype.kind not in "biufU" or column.shape[:1] != (count,):
            raise InputError(
                f"data: expected {quote(name)} to be {count} numbers, texts or arrays of one shape"
            )
        if column.dtype == np.uint64:
            # A checkpoint gives whole numbers back as int64, and the two types mix into floats.
            if (column > np.iinfo(np.int64).max).any():
                raise InputError(
                    f"data: {quote(name)} has a number of 2⁶³ or more; give it as text"
                )
            column = column.astype(np.int64)
        if earlier is not None and _form(column) != _form(earlier[name]):
            raise InputError(f"data: {quote(name)} has another shape or type than it had before")
        columns[DATA_PREFIX + name] = column
    return columns


def _form(column: np.ndarray) -> tuple[tuple[int, ...], bool]:
    return column.shape[1:], column.dtype.kind == "U"
