"""A search's settings from a file, as TOML or as one of OptoPsh's parameter files."""

import tomllib
from pathlib import Path
from typing import Any

from pushopt.errors import InputError, error_context
from pushopt.optopsh.parameters import read_parameters, translate
from pushopt.settings.declaration import Settings, Values
from pushopt.storage.files import read_text


def gather(options: type[Settings], file: str | Path | None, given: Values) -> dict[str, Any]:
    """The values in a settings file, if there is one, overridden by those given."""
    given = options.read(given)
    if file is None:
        return given
    path = Path(file).expanduser()
    from_optopsh = path.suffix.lower() == ".pushgp"
    with error_context(file):
        stored = options.read(translate(read_parameters(path)) if from_optopsh else read_toml(path))
    # A setting that has no effect is refused later. Two kinds are dropped here instead: one that
    # would have applied but for a flag, and any in OptoPsh's files, which must list every key.
    excused = set(options.unused(stored | given))
    if not from_optopsh:
        excused -= options.unused(stored).keys()
    return {name: value for name, value in stored.items() if name not in excused} | given


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid TOML: {error}") from None
