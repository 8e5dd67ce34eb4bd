"""The step loop, compiled once for each of three groups of instructions.

Most programs have only OptoPsh's instructions or only the extended ones. So a first run waits for
half of them to compile, and the loop's switch is the smaller for it. Every kernel can call the
building blocks and users' instructions, which are compiled apart. Each returns 1.0 for true, since
`call_at` expects a float.
"""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from numba import types

from pushopt.compiled.jit import entry
from pushopt.compiled.memory import record_at
from pushopt.interpreter.dispatch import switches
from pushopt.interpreter.instruction_sets import EXTENDED, IN_OPTOPSH
from pushopt.interpreter.instructions import BUILT_IN
from pushopt.interpreter.machine import MACHINE
from pushopt.interpreter.steps import run_steps

SIGNATURE = types.int64, types.int64  # A machine's address, and a number. Also of the blocks.

_EVERY = frozenset(name for name, declared in BUILT_IN.items() if not declared.is_block)
_EXTENDED = {*EXTENDED.split(), "integer.erc", "vector.best", "vector.current"}
_optopsh_data, _optopsh_control = switches(IN_OPTOPSH)
_extended_data, _extended_control = switches(_EXTENDED)
_every_data, _every_control = switches(_EVERY)


@entry
def _run_optopsh(address: int, fuel: int) -> float:
    return 1.0 * run_steps(record_at(address, MACHINE), fuel, _optopsh_data, _optopsh_control)


@entry
def _run_extended(address: int, fuel: int) -> float:
    return 1.0 * run_steps(record_at(address, MACHINE), fuel, _extended_data, _extended_control)


@entry
def _run_every(address: int, fuel: int) -> float:
    return 1.0 * run_steps(record_at(address, MACHINE), fuel, _every_data, _every_control)


class _Group(NamedTuple):
    kernel: Any
    lacks: frozenset[str]


def _group(kernel: Any, names: Iterable[str]) -> _Group:
    return _Group(kernel, _EVERY.difference(names))


_GROUPS = (
    _group(_run_optopsh, IN_OPTOPSH),
    _group(_run_extended, _EXTENDED),
    _group(_run_every, _EVERY),
)


def step_kernel(tokens: Collection[str]) -> Any:
    """One that has all these instructions: one that is loaded already, or else the smallest."""
    able = [kernel for kernel, lacks in _GROUPS if lacks.isdisjoint(tokens)]
    return next((kernel for kernel in able if kernel.overloads), able[0])
