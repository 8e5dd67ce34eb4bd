"""Settings files: TOML, or one of OptoPsh's parameter files."""

import tomllib
from pathlib import Path
from typing import Any

from pushopt.errors import InputError
from pushopt.optopsh.parameters import read_parameters, translate
from pushopt.storage.files import read_text


def read_settings(path: Path) -> dict[str, Any]:
    """A file's settings by name, still unchecked."""
    if path.suffix.lower() == ".pushgp":
        return translate(read_parameters(path))
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid TOML: {error}") from None
