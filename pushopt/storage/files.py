"""Reading users' text, and writing files so that a crash leaves the old one or the new one."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from pushopt import __version__, limits
from pushopt.errors import InputError

FORMAT_VERSION = 1


def read_text(path: Path) -> str:
    """The text of a UTF-8 file. The caller's `error_context` names the file."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limits.FILE_CHARACTERS + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError("not UTF-8 text; save it as UTF-8") from None
    if len(text) > limits.FILE_CHARACTERS:
        raise InputError(f"a text file may have at most {limits.FILE_CHARACTERS:,} characters")
    return text


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` once it is whole and on the disk."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def locked(lock_path: Path, subject: Path) -> Iterator[None]:
    """Make a lock's folder, show that it can be written to, and keep other processes away."""
    from filelock import FileLock, Timeout  # It imports asyncio, which `--help` can do without.

    lock = FileLock(lock_path, blocking=False)
    try:
        lock_path.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"another process is working on {subject}") from None
    except OSError as error:
        raise InputError(f"cannot write to {subject}: {error.strerror}") from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows cannot remove an open file; there the release does.
            lock_path.unlink()
        lock.release()


@contextmanager
def claimed_output(path: Path, overwrite: bool) -> Iterator[None]:
    """Make sure, before any work, that a file may and can be written."""
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a file")
    with locked(path.with_name(f".{path.name}.lock"), path):
        if path.exists() and not overwrite:
            raise InputError(f"{path} already exists; use --overwrite, or choose another name")
        yield


def stamp(kind: str) -> dict[str, Any]:
    """What every stored file says about itself."""
    return {"format": f"pushopt-{kind}", "format_version": FORMAT_VERSION, "version": __version__}


def check_stamp(found: Any, kind: str) -> None:
    if not isinstance(found, dict) or found.get("format") != f"pushopt-{kind}":
        raise InputError(f"not a pushopt {kind} file")
    if found.get("format_version") != FORMAT_VERSION:
        raise InputError(
            f"its format version is {found.get('format_version')!r}, but pushopt {__version__} "
            f"reads version {FORMAT_VERSION}; upgrade pushopt"
        )


def write_json(path: Path, kind: str, content: dict[str, Any]) -> None:
    with replacing(path) as file:
        file.write(json.dumps(stamp(kind) | content, indent=2, default=str).encode() + b"\n")


def read_json(path: Path, kind: str, *, keep: str = "") -> dict[str, Any]:
    text = read_text(path)
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON: {error}") from None
    check_stamp(content, kind)
    return {key: value for key, value in content.items() if key == keep or key not in stamp(kind)}
