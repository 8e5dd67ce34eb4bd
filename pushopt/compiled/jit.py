"""The project's decorators for numba.

Compiled code allocates nothing, so reference counting is off. There is no `fastmath`: NaN checks
stay, and sums are added in the order written.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS = {"_nrt": False, "error_model": "numpy"}
PACKAGE = Path(__file__).parents[1]
# A kernel is compiled again when a file changes in its own folder, in `compiled`, or in a folder
# that is listed for it here. Folders inside those do not count.
CALLS_INTO = dict.fromkeys(
    ("interpreter", "interpreter/blocks", "swarm"), ("interpreter", "interpreter/instructions")
)

log = logging.getLogger(__name__)


def inline(function: Function) -> Function:
    """Let compiled code call `function`, whose body is then copied into the caller."""
    return register_jitable(forceinline=True, no_cfunc_wrapper=True, **OPTIONS)(function)


def outline(function: Function) -> Function:
    """As `inline`, for a long function with many callers: LLVM decides whether to copy it."""
    return register_jitable(no_cfunc_wrapper=True, **OPTIONS)(function)


def entry(function: Callable[..., Any]) -> Any:
    """Compile `function` at its first call from Python, once per machine. It frees the GIL."""
    dispatcher = numba.njit(nogil=True, **OPTIONS)(function)
    with suppress(RuntimeError):  # No folder is writable, so every process compiles.
        dispatcher._cache = _SourceCache(function)
    return dispatcher


def c_address(kernel: Any, *argument_types: Any) -> int:
    """Compile a kernel now, and return the address at which it can be called as a C function."""
    kernel.compile(argument_types)
    return int(numba.types.CompileResultWAP(kernel.overloads[argument_types]).address)


class _SourceCache(FunctionCache):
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

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba's version first loads all its typing rules, which takes 0.2 s and is needed only to
        # compile.
        try:
            compiled = self._load_overload(signature, context)
        except (EOFError, UnpicklingError):  # A power cut can leave a file half written.
            compiled = None
            self.flush()
        if compiled is None:
            _announce_compiling()
        return compiled


@cache
def _announce_compiling() -> None:
    log.info("Compiling the engine. This happens once, and may take a minute or two.")


@cache
def _digest(folder: str) -> str:
    folders = (PACKAGE / name for name in ("compiled", folder, *CALLS_INTO.get(folder, ())))
    paths = sorted({path for each in folders for path in each.glob("*.py")})
    return sha256(
        b"".join(path.read_bytes() for path in [PACKAGE / "limits.py", *paths])
    ).hexdigest()
