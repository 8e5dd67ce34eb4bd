"""Compiling or loading the kernels that a swarm runs on."""

from collections.abc import Callable, Iterable
from ctypes import CFUNCTYPE, c_bool, c_double, c_int64
from functools import cache
from typing import Any

from numba import types

from pushopt.compiled.cache import compiling_aside
from pushopt.compiled.jit import c_address
from pushopt.interpreter.blocks.kernel import serve
from pushopt.interpreter.code import BLOCKS
from pushopt.interpreter.kernels import SIGNATURE, step_kernel
from pushopt.swarm.moves import advance


def prepare(tokens: Iterable[str]) -> int:
    """Get ready to run these instructions. Returns the address of their step loop.

    A search calls this before it starts its threads, since only the main one can be interrupted.
    """
    atoms = frozenset(tokens)
    return _load(step_kernel(atoms), not BLOCKS.isdisjoint(atoms))


@cache
def _load(step_loop: Any, with_blocks: bool) -> int:
    *others, largest = (step_loop, serve) if with_blocks else (step_loop,)
    with compiling_aside(largest, SIGNATURE):
        engine_address()
        for kernel in others:
            c_address(kernel, *SIGNATURE)
    c_address(largest, *SIGNATURE)
    return c_address(step_loop, *SIGNATURE)


def engine_address() -> int:
    """Of the swarm loop."""
    return c_address(advance, types.int64, types.boolean, types.float64)


@cache
def c_engine() -> Callable[[int, bool, float], int]:
    """The swarm loop as a C function, which compiled code can take as an argument."""
    return CFUNCTYPE(c_int64, c_int64, c_bool, c_double)(engine_address())
