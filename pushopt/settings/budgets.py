"""Budgets that may be written for each dimension, as `100D`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pushopt.settings.training import BUDGET
from pushopt.settings.values import Reader, several


@dataclass(frozen=True)
class PerDimension:
    """So many evaluations for each dimension of a problem."""

    factor: int

    def __str__(self) -> str:
        return f"{self.factor}D"


Budget = int | PerDimension


def _read(value: Any) -> Budget | None:
    if not str(value).lower().endswith("d"):
        return BUDGET.read(value)
    factor = BUDGET.read(str(value)[:-1])
    return factor and PerDimension(factor)


BUDGETS = several(
    Reader(_read, "N|ND", f"{BUDGET.expected}, perhaps with D after it, as in 100D", "float")
)


def in_dimension(budgets: Iterable[Budget], dim: int) -> list[int]:
    """The distinct numbers of evaluations that some budgets come to."""
    numbers = (each.factor * dim if isinstance(each, PerDimension) else each for each in budgets)
    return list(dict.fromkeys(numbers))
