"""Running the Python that a user names."""

import importlib
import importlib.util
import sys
from hashlib import sha256
from pathlib import Path
from types import ModuleType
from typing import Any

from pushopt.errors import InputError, quote, suggest
from pushopt.usercode.failures import is_library, users_code

# The files that have been run, by the name of their module. Other processes cannot import these.
LOADED: dict[str, ModuleType] = {}


def is_reference(text: str) -> bool:
    """Whether a text has the form `file.py:name` or `module:name`."""
    home, _, name = text.rpartition(":")
    is_module = all(part.isidentifier() for part in home.split("."))
    return name.isidentifier() and (home.lower().endswith(".py") or is_module)


def load(text: str) -> Any:
    """The object `file.py:name` or `module:name`."""
    if not is_reference(text):
        raise InputError("expected file.py:name or module:name")
    home, _, name = text.rpartition(":")
    names = vars(load_module(home))
    if name not in names:
        raise InputError(f"{home} has no name {quote(name)}; {suggest(name, names)}")
    return names[name]


def load_module(home: str) -> ModuleType:
    """Run `file.py` as it is now, or import `module`. What lies beside it can be imported too."""
    path = Path(home).expanduser().resolve()
    is_file = path.suffix.lower() == ".py"
    if is_file and not path.is_file():
        raise InputError(f"there is no file {home}")
    if (folder := str(path.parent if is_file else Path.cwd())) not in sys.path:
        sys.path.append(folder)
    if not is_file:
        return importlib.import_module(home)
    module = ModuleType(_module_name(path))
    module.__file__ = str(path)
    sys.modules[module.__name__] = LOADED[module.__name__] = module
    # Not by `import`, which would reuse the bytecode of a file that was edited within a second.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def load_plugin(home: str) -> None:
    """Run a file or import a module, for the instructions that it declares."""
    with users_code(f"the plugin {home}"):
        load_module(home)


def loaded_files() -> list[ModuleType]:
    """The modules that `load_module` has made from files."""
    return [module for name, module in LOADED.items() if sys.modules.get(name) is module]


def neighbours() -> list[ModuleType]:
    """The user's modules that another machine is unlikely to have.

    They were imported from beside a loaded file, from beside the script, or from this folder.
    """
    homes = [_source(module) for module in (*loaded_files(), sys.modules["__main__"])]
    folders = {Path.cwd(), *(path.parent for path in homes if path)}
    return [
        module
        for name, module in sys.modules.copy().items()
        if "." not in name  # A package stands for the modules inside it.
        and (path := _source(module))
        and module.__name__ == name
        and (path.parent if hasattr(module, "__path__") else path).parent in folders
    ]


def _source(module: object) -> Path | None:
    """A module's file, if it is Python that the user wrote."""
    names = getattr(module, "__dict__", {})
    file = names.get("__file__")
    if not file and (folders := list(names.get("__path__", ()))):  # It has no __init__.py.
        file = str(Path(folders[0], "__init__.py"))
    is_users = isinstance(file, str) and file.lower().endswith(".py") and not is_library(file)
    return Path(str(file)).resolve() if is_users else None


def _module_name(path: Path) -> str:
    """The name that `import` would give the file, unless that belongs to another module.

    numba's `cache=True` stores this name, and imports it when the cache is next read.
    """
    name = path.stem
    if name in LOADED:
        return name
    if name.isidentifier() and name not in sys.modules:
        found = importlib.util.find_spec(name)
        if found is None or found.origin == str(path):
            return name
    return f"_pushopt_file_{sha256(bytes(path)).hexdigest()[:12]}"
