"""The project's decorators for numba.

Compiled code allocates nothing, so reference counting is off. There is no `fastmath`: NaN checks
stay, and sums are added in the order written. It passes every argument, and by position.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import numba
from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from pushopt.compiled.cache import SourceCache
from pushopt.compiled.pipeline import KernelCompiler, compile_helper

Function = TypeVar("Function", bound=Callable[..., Any])


def inline(function: Function) -> Function:
    """Let compiled code call `function`, whose body is then copied into the caller."""
    return _helper(function, "alwaysinline")


def outline(function: Function) -> Function:
    """As `inline`, but it is never copied. For a long function, or one that is seldom called."""
    return _helper(function, "noinline")


def entry(function: Callable[..., Any]) -> Any:
    """Compile `function` at its first call from Python, once per machine. It frees the GIL."""
    dispatcher = numba.njit(
        nogil=True, _nrt=False, error_model="numpy", pipeline_class=KernelCompiler
    )(function)
    with suppress(RuntimeError):  # No folder is writable, so every process compiles.
        dispatcher._cache = SourceCache(function)
    return dispatcher


@cache
def c_address(kernel: Any, *argument_types: Any) -> int:
    """Compile a kernel now, and return the address at which it can be called as a C function."""
    kernel.compile(argument_types)
    return int(types.CompileResultWAP(kernel.overloads[argument_types]).address)


def _helper(function: Function, attribute: str) -> Function:
    """Tell numba how to type and to make a call. It is translated once for each set of types."""
    compiled = cache(lambda kinds: compile_helper(function, kinds, attribute))

    class Typing(AbstractTemplate):
        key = function

        def generic(self, kinds: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            return None if keywords else compiled(tuple(map(types.unliteral, kinds))).signature

    infer_global(function, types.Function(Typing))

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        callee = compiled(signature.args)
        context.add_linking_libs([callee.library])
        if numba.config.BOUNDSCHECK:
            return context.call_internal(builder, callee.fndesc, signature, arguments)
        # Without bounds checks a helper raises nothing, so its status need not be looked at.
        return context.call_internal_no_propagate(builder, callee.fndesc, signature, arguments)[1]

    return function
