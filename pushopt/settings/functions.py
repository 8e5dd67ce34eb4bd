"""How users name benchmark functions."""

import re
from typing import Any

from pushopt.errors import InputError, quote, suggest
from pushopt.settings.values import Reader, items

SUITES = {
    "paper": [f"F{number}" for number in (1, 9, 12, 13, 14, 15, 18, 21, 24)],
    "cec2005": [f"F{number}" for number in range(1, 26)],
    "bbob": [f"BBOB{number}" for number in range(1, 25)],
    "unseen": [f"F{number}" for number in (4, 5, 7, 8, 11, *range(15, 26))],
    "generated": [
        *("bowl", "trough", "valley", "crease", "ripples", "rugged"),
        *("basins", "blend", "noisy", "terraced", "remote"),
    ],
}


def function_number(name: Any) -> int:
    """12 for `F12`, `f12` or `12`."""
    match = re.fullmatch(r"f?0?([0-9]{1,2})(?:\.0)?", str(name).strip().lower())
    if not match or f"F{match[1]}" not in SUITES["cec2005"]:
        raise InputError(f"unknown function {quote(name)}; there are F1 to F25 and BBOB1 to BBOB24")
    return int(match[1])


def function_name(word: Any) -> str:
    """The standard name of a CEC 2005 or BBOB function, or of a generated family."""
    name = str(word).strip().lower()
    if name in SUITES["generated"]:
        return name
    if match := re.fullmatch(r"bbob[-_]?f?0?([0-9]{1,2})", name):
        if f"BBOB{match[1]}" not in SUITES["bbob"]:
            raise InputError(
                f"unknown function {quote(word)}; the BBOB functions are BBOB1 to BBOB24"
            )
        return f"BBOB{match[1]}"
    if name.isalpha():
        raise InputError(
            f"unknown function {quote(word)}; {suggest(name, [*SUITES, *SUITES['generated']])}"
        )
    return f"F{function_number(word)}"


def _read(value: Any) -> tuple[str, ...] | None:
    names = (SUITES.get(str(word).lower()) or [function_name(word)] for word in items(value))
    return tuple(dict.fromkeys(name for group in names for name in group)) or None


FUNCTIONS = Reader(
    _read,
    "F1,...",
    "one or more of F1 to F25, or a suite",
    "str | int | Iterable[str | int]",
    repeats=True,
)
