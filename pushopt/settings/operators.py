"""Readers for the parts of a search, which are named, or are users' own objects."""

import re
from typing import Any

from pushopt.errors import InputError, quote
from pushopt.settings.supplied import OBJECT, Supplied
from pushopt.settings.values import NAME, Reader, choice
from pushopt.usercode.loading import is_reference

FUNCTION = "Callable[..., object]"


def _is_own(value: object) -> bool:
    if isinstance(value, str):
        return value == OBJECT or is_reference(value.strip())
    return isinstance(value, Supplied) or callable(value)


def _name_or_own(value: Any) -> str | Supplied | None:
    if _is_own(value):
        return Supplied.of(value.strip() if isinstance(value, str) else value)
    if isinstance(value, str) and value.strip().lower().endswith(".py"):
        raise InputError(f"name a function in {quote(value)}, as in file.py:name")
    return NAME(value) if isinstance(value, str) else None


def operator(*names: str) -> Reader:
    """One of `names`, or a function, or `file.py:name`."""

    def read(value: Any) -> str | Supplied | None:
        found = _name_or_own(value)
        return found if isinstance(found, Supplied) or found in names else None

    expected = f"{choice(*names).expected}, or your own function or file.py:name"
    return Reader(read, "NAME|FILE.py:NAME", expected, f"str | {FUNCTION}")


def _read_several(value: Any) -> tuple[str | Supplied | None, ...] | None:
    items: list[Any] = []
    for item in [value] if isinstance(value, str) or _is_own(value) else value:
        for piece in re.split("[,;]", item) if isinstance(item, str) else [item]:
            # Spaces separate names, but a path may have them.
            items += piece.split() if isinstance(piece, str) and not _is_own(piece) else [piece]
    found = tuple(map(_name_or_own, items))
    return found if found and None not in found else None


OPERATORS = Reader(
    _read_several,
    "NAME,...",
    "one or more names, functions or file.py:name",
    f"str | Iterable[str | {FUNCTION}]",
    repeats=True,
)
