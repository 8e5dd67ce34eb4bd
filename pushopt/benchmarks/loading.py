"""Running the Python that a user names."""

import importlib
import runpy
import sys
from pathlib import Path
from typing import Any

from pushopt.errors import InputError, quote, suggest
from pushopt.settings.problems import OBJECT


def load(text: str) -> Any:
    """The object `file.py:name` or `module:name`."""
    if text == OBJECT:
        raise InputError("it is not stored, so it must be given again")
    home, _, name = text.rpartition(":")
    if not home or not name.isidentifier():
        raise InputError("expected file.py:name or module:name")
    path = Path(home).expanduser()
    is_file = path.suffix.lower() == ".py"
    if is_file and not path.is_file():
        raise InputError(f"there is no file {home}")
    # As for a script, what lies beside it can be imported.
    if (folder := str(path.resolve().parent if is_file else Path.cwd())) not in sys.path:
        sys.path.append(folder)
    names = runpy.run_path(str(path)) if is_file else vars(importlib.import_module(home))
    if name not in names:
        raise InputError(f"{home} has no name {quote(name)}; {suggest(name, names)}")
    return names[name]
