"""The result of a search that had no folder."""

from copy import deepcopy
from pathlib import Path
from typing import Any

import pyarrow as pa

from pushopt import __version__
from pushopt.errors import InputError, quote
from pushopt.runs.folder import Run
from pushopt.runs.search import Search, Winner, as_stored
from pushopt.swarm import Optimiser


class UnsavedRun(Run):
    """A finished run that is held in memory. It has all that a `Run` has, except a `path`."""

    def __init__(self, search: Search[Any], winner: Winner | None) -> None:
        checkpoint = search.checkpoint()
        self._tables = {
            search.length_setting: checkpoint.history,
            search.state_name: checkpoint.state,
            **checkpoint.views,
        }
        self._optimiser = winner.optimiser if winner else None
        self._record = as_stored(
            {
                "version": __version__,
                **search.record(),
                "length": search.rounds,
                "settings": search.settings_so_far(),
                "finished": search.rounds,
                "result": winner.result if winner else None,
            }
        )

    def __repr__(self) -> str:
        return f"<a run of {self._record['search']}, held in memory>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, UnsavedRun) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self._optimiser)

    @property
    def path(self) -> Path:
        raise InputError("this run has no folder; use its .optimiser, or make it with out=FOLDER")

    @property
    def started(self) -> bool:
        return True

    @property
    def record(self) -> dict[str, Any]:
        return deepcopy(self._record)

    @property
    def has_optimiser(self) -> bool:
        return self._optimiser is not None

    @property
    def optimiser(self) -> Optimiser:
        self._check_optimiser()
        assert self._optimiser
        return self._optimiser

    def _check_optimiser(self) -> None:
        if not self.has_optimiser:
            raise InputError("this run holds no optimiser")

    def has(self, table: str) -> bool:
        return table in self._tables

    def table(self, name: str) -> pa.Table:
        if not self.has(name):
            raise InputError(f"this run has no table {quote(name)}, only {', '.join(self._tables)}")
        return self._tables[name]
