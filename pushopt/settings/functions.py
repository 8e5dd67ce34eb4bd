"""How users name benchmark functions.

`benchmarks/catalogue.py` makes them. Only their names are here, so that `--help` needs no NumPy.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from pushopt.errors import InputError, quote, suggest
from pushopt.settings.supplied import Supplied
from pushopt.settings.values import Reader
from pushopt.usercode.loading import is_reference

SUITES = {
    "paper": [f"F{number}" for number in (1, 9, 12, 13, 14, 15, 18, 21, 24)],
    "cec2005": [f"F{number}" for number in range(1, 26)],
    "bbob": [f"BBOB{number}" for number in range(1, 25)],
    "unseen": [f"F{number}" for number in (4, 5, 7, 8, 11, *range(15, 26))],
    "generated": [
        *("bowl", "trough", "valley", "crease", "ripples", "rugged"),
        *("basins", "blend", "noisy", "terraced", "remote"),
    ],
    "practical": [
        *("lopsided", "bend", "kinks", "corner", "plateau", "stairs", "penalty", "fit"),
        *("separable", "coupled", "wells", "rough", "integers", "guess", "unbounded", "inexact"),
    ],
    "cec2011": [f"CEC2011-F{number}" for number in range(1, 23)],
    "cec2017": [f"CEC2017-F{number}" for number in range(1, 31) if number != 2],  # Withdrawn.
    "ma-bbob": ["MA-BBOB"],
}
# The training functions that have one basin, and no noise or steps. Any other counts as rugged.
SMOOTH = frozenset(
    (
        *("F1", "F2", "F3", "F5", "F6", "bowl", "trough", "valley", "crease", "lopsided", "bend"),
        *("kinks", "corner", "plateau", "penalty", "fit", "unbounded"),
    )
)
TABLES = re.compile(r"ma[-_]?bbob:(.+)", re.IGNORECASE)  # A folder of MA-BBOB's instance tables.
LABEL = re.compile(r"\(suite[^()]*\)")


class OwnSuite(str):
    """A user's suite among the names of functions. As text it is only a label: `(suite NAME)`.

    That label is all that files store, so reading one never runs the Python that it names.
    """

    given: Supplied | Path | None = None  # A suite, or a folder of tables. None if read back.

    @classmethod
    def of(cls, given: Supplied | Path) -> Self:
        name = given.resolve().name if isinstance(given, Path) else given.name
        suite = cls("(suite {})".format(re.sub(r"\W", "-", name)) if name else "(suite)")
        suite.given = given
        return suite


def _key(word: Any) -> str:
    """What the spellings of one name share: `bbob_f01` and `BBOB1` both give `bbob1`."""
    word = str(word).strip().lower()
    if match := re.fullmatch(r"(bbob|cec\d{4}|)[-_]?f?0?([0-9]{1,2})(?:\.0)?", word):
        return f"{match[1]} {match[2]}"
    return re.sub("[-_]", "", word)


MEANINGS = {_key(name): [name] for names in SUITES.values() for name in names}
MEANINGS |= {_key(suite): names for suite, names in SUITES.items()}


def function_number(name: Any) -> int:
    """Of a CEC 2005 function: 12 for `F12`, `f12` or `12`."""
    key = _key(name)
    if not (key.startswith(" ") and key in MEANINGS):
        raise InputError(f"unknown function {quote(name)}; there are F1 to F25")
    return int(key)


def _standard_names(word: Any) -> list[str]:
    """The function that a word names, or those of a suite."""
    if found := MEANINGS.get(key := _key(word)):
        return found
    if str(word).lower().endswith(".py"):
        raise InputError(f"name a suite in {quote(word)}, as in file.py:name")
    if " " in key and (names := SUITES.get(key.partition(" ")[0] or "cec2005")):
        hint = f"there are {names[0]} to {names[-1]}" + ", without F2" * ("cec2017" in key)
    else:
        hint = suggest(str(word).lower(), [*SUITES, *SUITES["generated"], *SUITES["practical"]])
    raise InputError(f"unknown function {quote(word)}; {hint}")


def _entries(value: Any) -> Iterator[str]:
    if isinstance(value, OwnSuite):
        yield value
    elif isinstance(value, Mapping) or hasattr(value, "functions"):
        yield OwnSuite.of(Supplied.of(value))
    elif isinstance(value, str):
        for piece in map(str.strip, re.split("[,;]", value)):
            if LABEL.fullmatch(piece):
                yield OwnSuite(piece)
            elif match := TABLES.fullmatch(piece):
                yield OwnSuite.of(Path(match[1]).expanduser())
            elif is_reference(piece):
                yield OwnSuite.of(Supplied(piece))
            else:  # Spaces separate names, though a path may have them.
                yield from (name for word in piece.split() for name in _standard_names(word))
    elif isinstance(value, Iterable) and not isinstance(value, bytes):
        yield from (entry for item in value for entry in _entries(item))
    else:
        yield from _standard_names(value)


def _read(value: Any) -> tuple[str, ...] | None:
    # A name counts once, but two suites may share a label.
    found = {id(each) if isinstance(each, OwnSuite) else each: each for each in _entries(value)}
    return tuple(found.values()) or None


FUNCTIONS = Reader(_read, "F1,...", "one or more functions or suites", "object", repeats=True)
