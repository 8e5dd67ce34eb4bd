"""What a command line needs, beside an optimiser's name, to load it as it was loaded here."""

import os
import shlex
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from pushopt.algorithms.evolved import Evolved
from pushopt.algorithms.protocol import Algorithm
from pushopt.benchmarks.many_affine import TABLE_FILES
from pushopt.interpreter.outside import OUTSIDE
from pushopt.settings.functions import OwnSuite
from pushopt.settings.swarm import Reading

# Ends the flags of a row whose `problem` names a user's suite, and so belongs after this flag.
ON_SUITE = "--functions"


class Origin(NamedTuple):
    source: str  # Empty if no command can name it.
    flags: str  # Quoted for a POSIX shell.

    def on_suite(self) -> "Origin":
        return self._replace(flags=f"{self.flags} {ON_SUITE}".lstrip())


def origin_of(algorithm: Algorithm, reading: Reading) -> Origin:
    if not isinstance(algorithm, Evolved):
        return Origin(algorithm.source, "")
    routines = algorithm.optimiser.routines
    words = plugin_flags(token for program, _ in routines for token in program.tokens)
    if words is None:
        return Origin("", "")
    if reading.swarm:
        words += ["--swarm", str(reading.swarm)]
    if reading.dialect != Reading.dialect:
        words += ["--dialect", reading.dialect]
    return Origin(algorithm.source, shlex.join(words))


def suite_sources(functions: Sequence[str] | None) -> set[str]:
    """How the user's own suites among some functions were named, as their rows have it."""
    given = (each.given for each in functions or () if isinstance(each, OwnSuite))
    return {f"ma-bbob:{each}" if isinstance(each, Path) else str(each) for each in given}


def suite_files(functions: Sequence[str] | None) -> list[str]:
    """The instance tables that some functions are read from."""
    given = (each.given for each in functions or () if isinstance(each, OwnSuite))
    return [str(each / name) for each in given if isinstance(each, Path) for name in TABLE_FILES]


def plugin_flags(names: Iterable[object]) -> list[str] | None:
    """The flags that declare the user's instructions among `names`.

    It is None if one was declared in the running script or a notebook, which no flag can load.
    """
    bodies = (OUTSIDE[name].declared.function for name in OUTSIDE.keys() & names)
    files = sorted({Path(body.__code__.co_filename).resolve() for body in bodies})
    script = Path(getattr(sys.modules["__main__"], "__file__", "")).resolve()
    if any(file == script or not file.is_file() for file in files):
        return None
    here = Path.cwd()
    paths = (file.relative_to(here) if file.is_relative_to(here) else file for file in files)
    return [word for path in paths for word in ("--plugin", os.fspath(path))]
