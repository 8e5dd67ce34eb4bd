"""Reading users' text, and writing files so that a crash leaves the old one or the new one."""

import json
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from hashlib import sha256
from pathlib import Path
from tempfile import gettempdir
from typing import Any, BinaryIO

from pushopt import __version__, limits
from pushopt.errors import InputError, quote

# The current format of each kind of file that has moved past version 1. Its reader must go on
# reading the earlier versions: `check_stamp` tells it which one it has.
FORMAT_VERSIONS: dict[str, int] = {
    "checkpoint": 2,
    "log": 2,
    "results": 2,
    "optimiser": 2,
}

# Each lock that is held, with the id of its process, because a forked child inherits this set.
_held_locks: set[tuple[int, Path]] = set()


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
    """A file to write, which takes the place of `path` once it is whole and on the disk.

    If `path` is a symbolic link, the file that it points to is replaced. A file that exists keeps
    its permissions, and nobody but the owner can read the new content until it is whole.
    """
    target = _resolved(path)
    draft = _hidden_beside(target, "draft")
    try:
        _check_regular(path)
        old = target.stat() if target.exists() else None
        draft.unlink(missing_ok=True)  # One left by a crash may have wider permissions.
        with open(draft, "xb", opener=partial(os.open, mode=0o600 if old else 0o666)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if old:
            _copy_permissions(old, draft)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def locked(path: Path, *, folder: bool = False) -> Iterator[None]:
    """Keep other writers away from a file or a `folder`, whichever of its names they use.

    This makes the folder that the lock lies in, and so shows that it can be written to.
    """
    target = _resolved(path)
    lock_paths = [target / ".lock" if folder else _hidden_beside(target, "lock")]
    with ExitStack() as stack:
        try:
            if target.is_file() and (found := target.stat()).st_nlink > 1:
                # Hard links have nothing in common but the file's number on its device.
                name = f"pushopt-{found.st_dev}-{found.st_ino}.lock"
                lock_paths.append(Path(gettempdir(), name))
            for lock_path in lock_paths:
                stack.enter_context(_holding(lock_path, path))
        except OSError as error:
            raise InputError(f"cannot write to {path}: {error.strerror}") from None
        yield


@contextmanager
def claimed_output(
    path: Path, overwrite: bool, inputs: Iterable[str | os.PathLike[str]] = ()
) -> Iterator[None]:
    """Make sure, before any work, that a file may and can be written, and lock it.

    `inputs` are the files that the work reads. The output may not be one of them, even with
    `overwrite`. An input that names no file, such as a built-in optimiser, is passed over.

    Nor may it be a Python file. No result is one, and any might be read by the work: a problem, a
    suite, a plugin, or a module that one of those imports.
    """
    _check_regular(path)
    for source in inputs:
        with suppress(OSError):
            if _resolved(path).samefile(source):
                raise InputError(f"the output {path} is the input {source}; choose another name")
    if _resolved(path).suffix.lower() == ".py":
        raise InputError(f"the output {path} is a Python file; choose another name")
    with locked(path):
        if _resolved(path).exists() and not overwrite:
            raise InputError(f"{path} already exists; use --overwrite, or choose another name")
        yield


@contextmanager
def _holding(lock_path: Path, subject: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout  # It imports asyncio, which `--help` can do without.

    lock = FileLock(lock_path, blocking=False, thread_local=False)
    key = os.getpid(), lock_path
    lock_path.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock.acquire()
    except Timeout:
        if key in _held_locks:
            raise InputError(
                f"this process is already working on {subject}; "
                "finish or close whatever opened it earlier"
            ) from None
        raise InputError(f"another process is working on {subject}") from None
    _held_locks.add(key)
    try:
        yield
    finally:
        _held_locks.discard(key)
        with suppress(OSError):  # Windows cannot remove an open file; there the release does.
            lock_path.unlink()
        lock.release()


def _resolved(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `Path.resolve` raises RuntimeError on a loop of links.


def _hidden_beside(path: Path, suffix: str) -> Path:
    """The name of a file's draft or lock. A long name is hashed, to leave room for the suffix."""
    name = os.fsencode(path.name)
    return path.parent / f".{path.name if len(name) <= 100 else sha256(name).hexdigest()}.{suffix}"


def _check_regular(path: Path) -> None:
    """Refuse to put a file in the place of a folder, a device or a pipe."""
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return
    except OSError as error:
        raise InputError(f"cannot write to {path}: {error.strerror}") from None
    if not stat.S_ISREG(mode):
        what = "a folder" if stat.S_ISDIR(mode) else "a device or a pipe"
        raise InputError(f"{path} is {what}, not a file")


def _copy_permissions(old: os.stat_result, draft: Path) -> None:
    mode, new = stat.S_IMODE(old.st_mode), draft.stat()
    if new.st_gid != old.st_gid:
        try:
            os.chown(draft, -1, old.st_gid)
        except OSError:  # What the old group was allowed must not pass to another group.
            mode &= ~stat.S_IRWXG
    if new.st_uid != old.st_uid:
        with suppress(OSError):  # Only an administrator can give a file away.
            os.chown(draft, old.st_uid, -1)
    with suppress(PermissionError):  # Some file systems, such as FAT, have no permissions.
        draft.chmod(mode)


def format_version(kind: str) -> int:
    """The version in which files of this kind are written."""
    return FORMAT_VERSIONS.get(kind, 1)


def stamp(kind: str) -> dict[str, Any]:
    """What every stored file says about itself."""
    return {
        "format": f"pushopt-{kind}",
        "format_version": format_version(kind),
        "version": __version__,
    }


def check_stamp(found: object, kind: str) -> int:
    """Refuse a file of another kind, or from a newer pushopt. Returns its format version."""
    if not isinstance(found, dict) or found.get("format") != f"pushopt-{kind}":
        raise InputError(f"not a pushopt {kind} file")
    version = found.get("format_version")
    if type(version) is not int or version < 1:
        raise InputError(f"its format version is {quote(version)}, which is not a version number")
    if version > format_version(kind):
        raise InputError(
            f"its format version is {version}, but pushopt {__version__} "
            f"reads up to version {format_version(kind)}; upgrade pushopt"
        )
    return version


def write_json(path: Path, kind: str, content: dict[str, Any]) -> None:
    with replacing(path) as file:
        file.write(json.dumps(stamp(kind) | content, indent=2, default=str).encode() + b"\n")


def read_json(path: Path, kind: str, *, keep: str = "") -> dict[str, Any]:
    """A file's content without its stamp, but for the key `keep`, such as "format_version"."""
    text = read_text(path)
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON: {error}") from None
    check_stamp(content, kind)
    return {key: value for key, value in content.items() if key == keep or key not in stamp(kind)}
