"""Keeping kernels on disk, so that each is compiled once on a machine."""

import logging
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import numba
from numba.core.caching import FunctionCache

PACKAGE = Path(__file__).parents[1]
# A kernel is compiled again when a file changes in its own folder, in `compiled`, or in a folder
# that is listed for it here. Folders inside those do not count.
CALLS_INTO = {
    "interpreter": ("interpreter/instructions",),
    "interpreter/blocks": ("interpreter", "interpreter/instructions"),
    "swarm": ("interpreter",),
}
TORN = (EOFError, UnpicklingError)  # A power cut can leave a file half written.

log = logging.getLogger(__name__)


class SourceCache(FunctionCache):
    """A disk cache that notices an edit to any file that a kernel may call into.

    numba's own watches only the kernel's file, and has no public way to add to its key. This class
    extends a private one, which is why pyproject.toml has an upper bound on numba.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._folder = "/".join(function.__module__.split(".")[1:-1])

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        digest = _digest(self._folder)
        return *super()._index_key(signature, codegen), digest, numba.config.BOUNDSCHECK

    def lacks(self, signature: Any, context: Any) -> bool:
        key = self._index_key(signature, context.codegen())
        try:
            return key not in self._cache_file._load_index()
        except TORN:
            return False  # `load_overload` mends it.

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba's version first loads all its typing rules, which takes 0.2 s and is needed only to
        # compile.
        try:
            compiled = self._load_overload(signature, context)
        except TORN:
            compiled = None
            self.flush()
        if compiled is None:
            _announce_compiling()
        return compiled


@contextmanager
def compiling_aside(kernel: Any, signature: tuple[Any, ...]) -> Iterator[None]:
    """Let another process put a kernel in the cache, while the `with` block compiles other ones.

    numba compiles one thing at a time in each process. If the other process fails, this one
    compiles the kernel when it is needed, as it would have done anyway.
    """
    store = kernel._cache
    if not (isinstance(store, SourceCache) and store.lacks(signature, kernel.targetctx)):
        yield
        return
    _announce_compiling()
    kinds = "".join(f"numba.{kind}, " for kind in signature)
    # Looking for garbage, meanwhile or on the way out, would only make this process wait longer.
    code = (
        f"import gc, os; gc.disable(); import numba, {kernel.__module__} as module; "
        f"module.{kernel.__name__}.compile(({kinds})); os._exit(0)"
    )
    silent: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with ExitStack() as stack:
        with suppress(OSError):  # An embedded Python may have no executable.
            words, path = [sys.executable, "-P", "-c", code], {"PYTHONPATH": str(PACKAGE.parent)}
            stack.enter_context(subprocess.Popen(words, env=os.environ | path, **silent))
        yield


@cache
def _announce_compiling() -> None:
    log.info("Compiling the engine. This happens once, and takes a few seconds.")


@cache
def _digest(folder: str) -> str:
    folders = (PACKAGE / name for name in ("compiled", folder, *CALLS_INTO.get(folder, ())))
    paths = sorted({path for each in folders for path in each.glob("*.py")})
    return sha256(
        b"".join(path.read_bytes() for path in [PACKAGE / "limits.py", *paths])
    ).hexdigest()
