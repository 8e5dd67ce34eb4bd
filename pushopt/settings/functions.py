"""How users name benchmark functions."""

import re
from typing import Any

from pushopt.errors import InputError, quote
from pushopt.settings.values import Reader, items

SUITES = {
    "paper": (1, 9, 12, 13, 14, 15, 18, 21, 24),
    "cec2005": tuple(range(1, 26)),
}


def function_number(name: Any) -> int:
    """12 for `F12`, `f12` or `12`."""
    match = re.fullmatch(r"f?0?([0-9]{1,2})", str(name).strip().lower())
    if not match or int(match[1]) not in SUITES["cec2005"]:
        raise InputError(f"unknown function {quote(name)}; the functions are F1 to F25")
    return int(match[1])


def _read(value: Any) -> tuple[str, ...] | None:
    numbers = [
        number
        for name in items(value)
        for number in SUITES.get(str(name).lower()) or [function_number(name)]
    ]
    return tuple(f"F{number}" for number in dict.fromkeys(numbers)) or None


FUNCTIONS = Reader(_read, "F1,...", "one or more of F1 to F25, paper or cec2005", repeats=True)
