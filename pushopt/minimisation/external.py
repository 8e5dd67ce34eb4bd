"""A program as the function to minimise. No shell is involved, so values stay text."""

import hashlib
import logging
import math
import os
import re
import shlex
import shutil
import subprocess
import sys
import threading
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, Self

from pushopt.errors import InputError, quote
from pushopt.minimisation import watchdog
from pushopt.usercode.fingerprints import Parts, digest

FIRST_FAILURES = 5  # If this many fail before any succeeds, the command itself is likely wrong.
TAIL_BYTES = 4096  # Only this much of the end of its output is read.

log = logging.getLogger(__name__)


class Failure(Exception):
    """Why a call gave no value."""


class ExternalProgram:
    """Each call runs the command, with `{name}` replaced by the value of that variable.

    Calls may come from several threads. Leaving the `with` block kills whatever is still running.
    """

    def __init__(self, words: Sequence[str], names: Collection[str], timeout: float | None) -> None:
        self.words, self.timeout = words, timeout
        self._placeholder = re.compile(r"\{(" + "|".join(map(re.escape, names)) + r")\}")
        used = {name for word in words for name in self._placeholder.findall(word)}
        if not (self._placeholder.search(words[0]) or shutil.which(words[0])):
            raise InputError(_why_missing(words[0]))
        if unused := [name for name in names if name not in used]:
            raise InputError(
                f"the command never uses the variable {unused[0]}: add {{{unused[0]}}}"
            )
        self._lock = threading.Lock()
        self._failures, self._succeeded = 0, False

    def __enter__(self) -> Self:
        # In a session of its own, a Ctrl-C or a kill that is meant for our group does not reach it.
        self._watchdog = subprocess.Popen(
            [sys.executable, "-I", "-S", watchdog.__file__],
            stdin=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )
        return self

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._watchdog.communicate()

    def fingerprint(self) -> Parts:
        """The command's words, and the content of each file among them."""
        parts = {"the command": digest(list(self.words))}
        for word in filter(os.path.isfile, (shutil.which(self.words[0]) or "", *self.words[1:])):
            with Path(word).open("rb") as file:
                parts[word] = hashlib.file_digest(file, "sha256").hexdigest()[:16]
        return parts

    def __call__(self, point: Mapping[str, Any]) -> float:
        words = [self._placeholder.sub(lambda at: _text(point[at[1]]), word) for word in self.words]
        try:
            value = self._run(words)
        except Failure as failure:
            with self._lock:
                self._failures += 1
                if self._watchdog.returncode is not None:  # We have killed it ourselves.
                    return math.nan
                if self._failures >= FIRST_FAILURES and not self._succeeded:
                    raise InputError(
                        f"the first {FIRST_FAILURES} calls of this run all failed; "
                        f"{shlex.join(words)} {failure}"
                    ) from None
            log.warning(f"Failed: {shlex.join(words)} {failure}")
            return math.nan
        self._succeeded = True
        return value

    def _run(self, words: list[str]) -> float:
        # Files, unlike pipes, neither fill up nor stay open in the program's own children.
        with TemporaryFile() as output, TemporaryFile() as errors:
            process = self._start(words, output, errors)
            try:
                status = process.wait(self.timeout)
            except subprocess.TimeoutExpired:
                raise Failure(f"took more than {self.timeout:g} s") from None
            finally:
                watchdog.kill_group(process.pid)
                process.wait()
                with self._lock:
                    self._tell_watchdog(f"-{process.pid}")
            if status:
                how = f"was killed by signal {-status}" if status < 0 else f"exited with {status}"
                said = _last_line(errors) or _last_line(output)
                raise Failure(f"{how}: {said[:200]}" if said else how)
            return _number(_last_line(output))

    def _start(
        self, words: list[str], output: IO[bytes], errors: IO[bytes]
    ) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._watchdog.returncode is not None:
                raise Failure("was not started")
            try:
                # As the leader of a group, it can be killed together with all that it starts.
                process = subprocess.Popen(
                    words,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=errors,
                    start_new_session=True,
                )
            except (OSError, ValueError) as error:
                raise Failure(f"could not be started: {error}") from None
            self._tell_watchdog(f"+{process.pid}")
        return process

    def _tell_watchdog(self, line: str) -> None:
        if self._watchdog.stdin and self._watchdog.returncode is None:
            self._watchdog.stdin.write(f"{line}\n".encode())


def _why_missing(program: str) -> str:
    if program.startswith("-"):
        return f"there is no option {quote(program)}"
    if shutil.which(f"./{program}"):
        return f"the program {quote(program)} is not on the PATH; write ./{program}"
    why = "is not executable" if os.path.exists(program) else "is not found"  # noqa: PTH110
    return f"the program {quote(program)} {why}"


def _text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _last_line(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - TAIL_BYTES))
    lines = file.read().decode("utf-8-sig", "replace").strip().splitlines()
    return lines[-1].strip() if lines else ""


def _number(line: str) -> float:
    try:
        if not math.isnan(value := float(line)):
            return value
    except ValueError:
        pass
    raise Failure(f"ended with the line {quote(line)}, not a number" if line else "printed nothing")
