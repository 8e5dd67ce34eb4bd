"""One line for whatever goes wrong inside a user's code."""

import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from pushopt.errors import InputError

PACKAGE = Path(__file__).parents[1]


@contextmanager
def users_code(subject: str) -> Iterator[None]:
    """Name what goes wrong in a user's code, and where. The original is kept as the cause."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from error.__cause__
    except (Exception, SystemExit) as error:
        frames = [
            frame
            for frame in traceback.extract_tb(error.__traceback__)
            if not (frame.filename.startswith("<") or is_library(frame.filename))
        ]
        place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
        reason = " ".join(str(error).split())[:300]
        raise InputError(f"{subject} raised {type(error).__name__}: {reason}{place}") from error


@cache
def is_library(filename: str) -> bool:
    """Whether a source file is part of Python, of an installed package, or of pushopt."""
    path = Path(filename)
    if filename.startswith("<frozen") or {"site-packages", "dist-packages"} & set(path.parts):
        return True
    return path.is_relative_to(PACKAGE) or path.is_relative_to(sysconfig.get_path("stdlib"))
