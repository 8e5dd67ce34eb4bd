"""Readers for one setting's value, as typed on a command line, in a TOML file or in Python."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pushopt.errors import InputError, quote


@dataclass(frozen=True)
class Reader:
    """Checks a value and returns it in its standard form."""

    read: Callable[[Any], Any]
    shape: str  # How `--help` shows the value.
    expected: str  # Completes "expected ..." in a message.
    annotation: str  # The type of the Python keyword.
    repeats: bool = False  # Whether a flag that is given twice adds to the value.

    def __call__(self, value: Any) -> Any:
        try:
            result = self.read(value)
        except InputError:
            raise
        except (TypeError, ValueError, OverflowError):
            result = None
        if result is None:
            raise InputError(f"expected {self.expected}, but got {quote(value)}")
        return result


def _number(value: Any) -> float:
    return math.nan if isinstance(value, bool) else float(value)


def integer_in(low: int, high: int) -> Reader:
    """A whole number, which may be written as 1e4."""

    def read(value: Any) -> int | None:
        # In much of the world, 1.000 is a thousand.
        if not _number(value).is_integer() or re.fullmatch(r"[0-9]+\.000", str(value)):
            return None
        # Not by way of a float where that can be helped, as it would round a long seed.
        number = int(value if str(value).isdigit() else float(value))
        return number if low <= number <= high else None

    return Reader(read, "N", f"a whole number from {low:,} to {high:,}", "int")


def float_in(low: float, high: float) -> Reader:
    def read(value: Any) -> float | None:
        return float(value) if low <= _number(value) <= high else None

    return Reader(read, "X", f"a number from {low:g} to {high:g}", "float")


def choice(*names: str) -> Reader:
    def read(value: Any) -> str | None:
        return name if (name := NAME(value)) in names else None

    return Reader(read, "|".join(names), "one of " + ", ".join(names), "str")


def items(value: Any) -> list[Any]:
    """The items of a list, or of a text with commas, semicolons or spaces between them."""
    if isinstance(value, str):
        return re.findall(r"[^\s,;]+", value)
    if isinstance(value, Iterable):
        return [
            item for part in value for item in (items(part) if isinstance(part, str) else [part])
        ]
    return [value]


def several(one: Reader) -> Reader:
    """One value or more. One that is repeated counts once."""

    def read(value: Any) -> tuple[Any, ...] | None:
        return tuple(dict.fromkeys(map(one, items(value)))) or None

    annotation = " | ".join(dict.fromkeys([one.annotation, "str", f"Iterable[{one.annotation}]"]))
    expected = f"one or more, each {one.expected}"
    return Reader(read, f"{one.shape},...", expected, annotation, repeats=True)


def interval(end: Reader, *, empty: bool = False) -> Reader:
    """A lower and an upper end, which may be equal only if `empty`."""

    def read(value: Any) -> tuple[Any, Any] | None:
        low, high = map(end, items(value))
        return (low, high) if low < high or (empty and low == high) else None

    expected = f"a lower and an upper end, each {end.expected}"
    return Reader(read, "LOW,HIGH", expected, f"Sequence[{end.annotation}] | str")


SWITCH = Reader(
    lambda value: {"true": True, "false": False}.get(str(value).lower()),
    "",
    "true or false",
    "bool",
)
WORDS = Reader(
    lambda value: tuple(str(word).lower() for word in items(value)) or None,
    "NAME,...",
    "one or more names",
    "str | Iterable[str]",
    repeats=True,
)
PATH = Reader(
    lambda value: Path(value).expanduser() if str(value) else None,
    "PATH",
    "a path",
    "str | PathLike[str]",
)
TEXT = Reader(
    lambda value: value if isinstance(value, str) and value else None, "TEXT", "some text", "str"
)
NAME = Reader(lambda value: str(value).strip().lower().replace("_", "-"), "NAME", "a name", "str")
