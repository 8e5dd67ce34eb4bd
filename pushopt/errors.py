"""The one exception that means "the input is at fault", and help in wording it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib import import_module
from typing import Any


class InputError(ValueError):
    """A setting, program or file cannot be used. The message is one line that names the cause."""


@contextmanager
def error_context(source: object) -> Iterator[None]:
    """Put the file or setting that was being read in front of any InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def optional(module: str, extra: str) -> Any:
    """Import a module that comes with one of the package's extras."""
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f"this needs {module}: in pushopt's folder, pip install '.[{extra}]'"
        ) from None


def quote(value: object) -> str:
    """Show a user's value on one short line."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def suggest(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    nearest = get_close_matches(name[:60], list(known), n=1, cutoff=0)
    return f"the nearest known is '{nearest[0]}'"
