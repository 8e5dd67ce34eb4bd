"""A log of `minimize`, as plots and reports see it."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pushopt.errors import InputError, error_context
from pushopt.minimisation.log import read_log
from pushopt.report.layout import Table, shown

MOST_LISTED = 20  # Failures in a report.


def is_log(source: object) -> bool:
    """A log may have any name, so its first line tells, if its ending does not."""
    if not isinstance(source, str | os.PathLike):
        return False
    path = Path(source).expanduser()
    if path.suffix.lower() == ".jsonl" or not os.path.isfile(path):  # noqa: PTH113
        return path.suffix.lower() == ".jsonl"
    with path.open("rb") as file:
        return b'"pushopt-log"' in file.read(200)


@dataclass(frozen=True)
class LoggedSearch:
    """Its evaluations, in the order in which the search was told them."""

    name: str
    header: dict[str, Any]
    kinds: dict[str, str | list[Any]]  # Of each variable: such as "log real", or its choices.
    points: list[list[Any]]
    values: np.ndarray
    violations: np.ndarray

    @classmethod
    def read(cls, source: str | os.PathLike[str]) -> "LoggedSearch":
        path = Path(source).expanduser()
        header, entries, _ = read_log(path)
        with error_context(path):
            if header is None or not entries:
                raise InputError(
                    "it has no evaluations" if path.exists() else "there is no such file"
                )
            numbered = [
                (line if each.n is None else each.n, each) for line, each in enumerate(entries)
            ]
            entries = [entry for _, entry in sorted(numbered, key=lambda pair: pair[0])]
            try:
                named = header.get("variables")
                kinds = named or {f"x[{axis}]": "real" for axis in range(len(entries[0].x))}
                points = [
                    [entry.x[name] for name in named] if named else entry.x for entry in entries
                ]
                for kind, column in zip(kinds.values(), zip(*points, strict=True), strict=True):
                    list(map(kind.index if isinstance(kind, list) else float, column))
            except (LookupError, TypeError, ValueError, AttributeError):
                raise InputError("its points do not fit the variables in its header") from None
        values, violations = np.array([(entry.f, entry.violation) for entry in entries]).T
        return cls(path.name, header, kinds, points, values, violations)

    @property
    def noisy(self) -> bool:
        return bool(self.header.get("noisy"))

    @property
    def failed(self) -> np.ndarray:
        return ~np.isfinite(self.values)

    @property
    def infeasible(self) -> np.ndarray:
        return ~self.failed & ~(self.violations <= 0)

    @property
    def good(self) -> np.ndarray:
        return ~self.failed & ~self.infeasible

    @property
    def best_so_far(self) -> np.ndarray:
        """Infinite until there is a feasible value."""
        return np.minimum.accumulate(np.where(self.good, self.values, np.inf))

    @property
    def best(self) -> int | None:
        """The place of the lowest feasible value."""
        return int(self.best_so_far.argmin()) if self.good.any() else None

    def facts(self) -> list[tuple[str, str]]:
        facts = [
            ("optimiser", shown(self.header.get("optimiser_name", self.header.get("optimiser")))),
            ("seed", str(self.header.get("seed"))),
            ("evaluations", shown(len(self.values))),
            ("failed", shown(int(self.failed.sum()))),
            ("infeasible", shown(int(self.infeasible.sum()))),
        ]
        if self.best is None:
            return [*facts, ("best value", "none: no evaluation was both feasible and finite")]
        text = f"{self.values[self.best]:.10g}, at evaluation {self.best + 1:,}"
        if self.noisy:
            text += ". The function is noisy, so this is the luckiest draw, and no estimate"
        return [*facts, ("lowest value" if self.noisy else "best value", text)]

    def point_table(self, place: int) -> Table:
        """With every digit, so that it can be copied."""
        rows = [[name, _exact(x)] for name, x in zip(self.kinds, self.points[place], strict=True)]
        return Table(f"Evaluation {place + 1:,}", ["variable", "value"], rows)

    def failure_table(self) -> Table:
        places = np.flatnonzero(self.failed).tolist()
        rows = [[i + 1, str(self.values[i]), *self.points[i]] for i in places[:MOST_LISTED]]
        title = f"{len(places):,} gave no finite value"
        title += f"; these are the first {MOST_LISTED}" * (len(places) > MOST_LISTED)
        return Table(title, ["evaluation", "value", *self.kinds], rows)


def _exact(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)
