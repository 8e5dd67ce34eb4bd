"""How users name their own problems: `file.py:name`, `module:name`, or the object itself."""

from typing import Any

from pushopt.settings.values import Reader

OBJECT = "(given in Python)"


class Supplied:
    """It is stored as its text. Once loaded, it travels to other processes by value."""

    def __init__(self, given: Any) -> None:
        self.text = given if isinstance(given, str) else OBJECT
        self.value = None if isinstance(given, str) else given

    def __str__(self) -> str:
        return self.text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Supplied) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)

    @property
    def name(self) -> str | None:
        return None if self.text == OBJECT else self.text.rpartition(":")[2]


def is_pair(value: Any) -> bool:
    """Whether a value is a function with its bounds."""
    if not (isinstance(value, tuple) and len(value) == 2 and callable(value[0])):
        return False
    bounds = value[1]
    return not (callable(bounds) or isinstance(bounds, dict | str | Supplied) or is_pair(bounds))


def _read(value: Any) -> tuple[Supplied, ...] | None:
    several = isinstance(value, list | tuple) and not is_pair(value)
    given = value if several else [value]
    return tuple(each if isinstance(each, Supplied) else Supplied(each) for each in given) or None


PROBLEMS = Reader(_read, "FILE.py:NAME", "one or more problems", repeats=True)
