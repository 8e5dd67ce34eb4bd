"""Users' own objects as settings: given as they are, or as `file.py:name` or `module:name`."""

from dataclasses import dataclass, field
from typing import Any

from pushopt.errors import InputError
from pushopt.settings.values import Reader
from pushopt.usercode.loading import load

OBJECT = "(given in Python)"  # What a run stores in place of an object that has no name.


@dataclass(unsafe_hash=True)
class Supplied:
    """It is stored as its text. Once loaded, its object travels with it to other processes."""

    text: str
    _value: Any = field(default=None, compare=False, repr=False)

    @classmethod
    def of(cls, given: Any) -> "Supplied":
        if isinstance(given, Supplied):
            return given
        return cls(given) if isinstance(given, str) else cls(OBJECT, given)

    def __str__(self) -> str:
        return self.text

    @property
    def name(self) -> str | None:
        return None if self.text == OBJECT else self.text.rpartition(":")[2]

    @property
    def value(self) -> Any:
        """The object. Reading this runs the file that `text` names, once."""
        if self._value is None:
            if self.text == OBJECT:
                raise InputError("it is not stored, so it must be given again")
            self._value = load(self.text)
        return self._value


def is_pair(value: Any) -> bool:
    """Whether a value is a function with its bounds."""
    if not (isinstance(value, tuple) and len(value) == 2 and callable(value[0])):
        return False
    bounds = value[1]
    return not (callable(bounds) or isinstance(bounds, dict | str | Supplied) or is_pair(bounds))


def _read_problems(value: Any) -> tuple[Supplied, ...] | None:
    several = isinstance(value, list | tuple) and not is_pair(value)
    return tuple(map(Supplied.of, value if several else [value])) or None


PROBLEMS = Reader(_read_problems, "FILE.py:NAME", "one or more problems", "object", repeats=True)
