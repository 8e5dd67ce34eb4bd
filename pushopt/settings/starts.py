"""The setting `start_from`: what a search begins with, in place of random programs alone."""

import os
import re
from collections.abc import Iterable, Mapping
from hashlib import sha256
from typing import Any, NotRequired, TypedDict

from pushopt.errors import InputError
from pushopt.settings.supplied import OBJECT
from pushopt.settings.values import Reader

NONE = "none"


class StartingPrograms(TypedDict):
    """Programs of one source that ran with the same settings."""

    name: str
    hash: str
    settings: dict[str, Any]  # Those that the source states. Bare program text states none.
    programs: list[str]
    others: NotRequired[list[str]]  # From a run's population, collection or ranking, best first.


class Start(dict[str, Any]):
    """One `source` as the user named it and, once that is read, the `optimisers` that it held.

    It is a dict so that a run's settings store it whole. So the run never needs the source again,
    and its settings can repeat it even after the source has changed.
    """

    given: Any = None  # What to read.

    def __str__(self) -> str:
        return str(self["source"])

    @property
    def is_read(self) -> bool:
        return "optimisers" in self

    @property
    def optimisers(self) -> list[StartingPrograms]:
        return list(self["optimisers"])


Starts = tuple[Start, ...] | str  # The text is `NONE`.


def listed_starts(starts: Starts) -> tuple[Start, ...]:
    return () if isinstance(starts, str) else starts


def _read_starts(value: Any) -> Starts | None:
    several = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
    items = [piece for item in (value if several else [value]) for piece in _pieces(item)]
    if any(isinstance(item, str) and item.lower() == NONE for item in items):
        if len(items) > 1:
            raise InputError("none cannot be given with anything else")
        return NONE
    # The same source counts once.
    return tuple({str(start): start for start in map(_start, items)}.values()) or NONE


def _pieces(item: Any) -> list[Any]:
    """Commas separate sources, but not in the name of a file or a member. Spaces never do."""
    if not isinstance(item, str) or is_program_text(item) or os.path.exists(item):  # noqa: PTH110
        return [item]
    # In `run@x=0.1,y=0.2`, the comma comes before another descriptor.
    parts = re.split(r"[,;](?![\w -]+=[^,;/]+(?:[,;]|$))" if "@" in item else "[,;]", item)
    if not (pieces := [piece.strip() for piece in parts if piece.strip()]):
        raise ValueError
    return pieces


def is_program_text(source: str) -> bool:
    return source.lstrip().startswith(("(", "#")) and not os.path.exists(source)  # noqa: PTH110


def _start(item: Any) -> Start:
    if isinstance(item, Start):
        return item
    if isinstance(item, Mapping):
        if not (isinstance(item.get("source"), str) and _is_stored(item.get("optimisers"))):
            raise ValueError
        return Start(item)
    start = Start(source=_label(item))
    start.given = item
    return start


def _is_stored(optimisers: Any) -> bool:
    kinds = {"name": str, "hash": str, "settings": dict, "programs": list, "others": list}
    return bool(optimisers) and all(
        isinstance(({"others": []} | each).get(key), kind) and each.get("programs")
        for each in optimisers
        for key, kind in kinds.items()
    )


def _label(item: Any) -> str:
    """A path, or for an object some text that tells it from other objects."""
    try:
        return str(os.fspath(item))
    except InputError:  # A run that has no folder.
        item = item.optimiser
    except TypeError:
        pass
    return f"{OBJECT} {getattr(item, 'hash', None) or text_hash(str(item))}"


def text_hash(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:16]


STARTS = Reader(
    _read_starts,
    "SOURCE,...",
    "none, or one or more optimisers, runs or programs",
    "object",
    repeats=True,
)
