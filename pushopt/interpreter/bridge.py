"""Compiles a user's instruction to a C function that takes the address of a machine.

The checks and the pops come from the generator of the engine's own switch. The user's function sees
only numbers and NumPy arrays, with their indices checked, so it cannot reach the machine's memory.
"""

import inspect
import logging
import re
from collections.abc import Callable
from ctypes import CFUNCTYPE, c_double, c_int64, c_void_p, cast
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types
from numba.extending import intrinsic, overload_method, register_jitable

from pushopt.compiled.jit import c_address
from pushopt.compiled.memory import Record, call_at, record_at
from pushopt.compiled.random import STREAM, normal, uniform
from pushopt.errors import InputError
from pushopt.interpreter import stacks
from pushopt.interpreter.dispatch import PUSH, Generator, Value
from pushopt.interpreter.instructions import Instruction
from pushopt.interpreter.machine import MACHINE

# numba never frees the arrays of a function that raises, so failures cannot go on for ever.
MOST_FAILURES = 10_000

log = logging.getLogger(__name__)


class Rng(NamedTuple):
    """A member's random stream, with two of the methods of NumPy's Generator."""

    stream: Record


RNG = types.NamedUniTuple(numba.from_dtype(STREAM), 1, Rng)


def _add_method(name: str, draw: Callable[[Record], float]) -> None:
    def one(rng, size=None):  # type: ignore[no-untyped-def]
        return draw(rng.stream)

    def many(rng, size=None):  # type: ignore[no-untyped-def]
        return np.array([draw(rng.stream) for _ in range(size)])

    # numba compares the three signatures, annotations included.
    @overload_method(types.NamedUniTuple, name)
    def choose(rng, size=None):  # type: ignore[no-untyped-def]
        if rng != RNG:
            return None
        return many if isinstance(size, types.Integer) else one if _is_none(size) else None


def _is_none(kind: object) -> bool:
    return kind is None or isinstance(kind, types.NoneType | types.Omitted)


_add_method("random", uniform)
_add_method("standard_normal", normal)

# For each thing that a function can be given: its type, and how to make it from the machine and
# from the item that was popped. A popped row is free, so the function may write to its array.
ARGUMENTS = {
    "boolean": (types.boolean, register_jitable(lambda machine, item: item != 0)),
    "integer": (types.int64, register_jitable(lambda machine, item: np.int64(item))),
    "float": (types.float64, register_jitable(lambda machine, item: item)),
    "vector": (
        types.float64[::1],
        register_jitable(lambda machine, item: numba.carray(item, machine.world.dim)),
    ),
}
# The same for the parameters that are filled in by name.
OFFERED = {
    "dim": (types.int64, register_jitable(lambda machine: machine.world.dim)),
    "rng": (RNG, register_jitable(lambda machine: Rng(machine.rng))),
}


@register_jitable
def _push_array(machine: Record, array: np.ndarray) -> None:
    if len(array) != machine.world.dim:
        raise ValueError
    components = array.astype(np.float64)  # A copy, as it may be a view of the row to be filled.
    vector = stacks.new_vector(machine)
    for axis in range(len(components)):
        vector[axis] = stacks.saturate(components[axis])


_PUSH = {
    "boolean": PUSH["boolean"],
    "integer": register_jitable(lambda machine, x: stacks.push_integer(machine, np.float64(x))),
    "float": register_jitable(lambda machine, x: stacks.push_float(machine, np.float64(x))),
    "vector": _push_array,
}


class Compiled:
    """Keeps alive the code at `address`."""

    def __init__(self, declared: Instruction) -> None:
        self.name, self._failures = declared.name, 0
        self._on_failure = CFUNCTYPE(c_double, c_int64)(self._count_failure)
        perform = _performer(declared, _compiled_body(declared))
        on_failure = cast(self._on_failure, c_void_p).value

        @numba.njit
        def attempt(address: int) -> None:
            perform(record_at(address, MACHINE))

        @numba.njit
        def guarded(address: int) -> float:
            try:
                attempt(address)
            except Exception:  # An exception cannot pass through a C function.
                call_at(on_failure, (address,))
            return 0.0

        self._function = guarded
        self._address = c_address(guarded, types.int64)

    @property
    def address(self) -> int:
        if self._failures > MOST_FAILURES:
            raise InputError(
                f"the instruction {self.name} has raised an exception, or returned a vector of the "
                f"wrong length, over {MOST_FAILURES:,} times; make it accept any arguments"
            )
        return self._address

    def _count_failure(self, machine: int) -> float:
        self._failures += 1
        if self._failures == 1:
            log.warning(
                f"The instruction {self.name} raised an exception, or returned a vector of the "
                "wrong length. Whenever it does, it pushes nothing."
            )
        return 0.0


def _in_order(declared: Instruction, popped: list[Any], offered: Callable[[str], Any]) -> list[Any]:
    """Something for each parameter of the user's function."""
    items, names = iter(popped), inspect.signature(declared.function).parameters
    return [offered(name) if name in OFFERED else next(items) for name in names]


def _compiled_body(declared: Instruction) -> Any:
    popped = [ARGUMENTS[stack][0] for stack in declared.takes]
    kinds = tuple(_in_order(declared, popped, lambda name: OFFERED[name][0]))
    body = numba.njit(boundscheck=True, error_model="numpy")(declared.function)
    try:
        body.compile(kinds)
    except Exception as error:  # Not all that numba raises is a NumbaError.
        raise InputError(f"numba cannot compile it: {_one_line(error)}") from error
    if re.search("numba_get_(np|py)_random_state", body.inspect_llvm(kinds)):
        raise InputError(
            "the run's seed does not fix np.random or random, so add a parameter rng and use "
            "rng.random() or rng.standard_normal()"
        )
    result = body.overloads[kinds].signature.return_type
    is_vector = isinstance(result, types.Array) and result.ndim == 1
    element = result.dtype if is_vector else result
    is_real = isinstance(element, types.Boolean | types.Integer | types.Float)
    fits = isinstance(element, types.Boolean) if declared.gives == "boolean" else is_real
    if not fits or is_vector != (declared.gives == "vector"):
        raise InputError(f"its effect pushes one {declared.gives}, but it returns {result}")
    return body


def _one_line(error: Exception) -> str:
    """The cause and the place, from one of numba's long messages."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    lines = [line for line in lines if not line.startswith("Failed in nopython")] or ["?"]
    cause = " ".join(lines[: 1 + lines[0].endswith(":")])
    cause = re.sub(r"Function\(<.*?>\) found for signature: >>> ", "", cause)[:200]
    if cause.startswith("Untyped global name") and "function" in cause:
        cause += "; compile that function with numba.njit"
    places = re.findall(r'File "(.*)", line (\d+)', text)
    return cause + (f" ({Path(places[-1][0]).name}, line {places[-1][1]})" if places else "")


def _performer(declared: Instruction, body: Any) -> Any:
    """An intrinsic that performs the instruction on a machine."""
    push = _PUSH[declared.gives]
    compute_and_push = register_jitable(lambda machine, given: push(machine, body(*given)))

    class Adapter(Generator):
        def compute(self, declared: Instruction, arguments: list[Value]) -> None:
            popped = [
                self.call(ARGUMENTS[stack][1], self.machine, item)
                for stack, item in zip(declared.takes, arguments, strict=True)
            ]
            given = _in_order(
                declared, popped, lambda name: self.call(OFFERED[name][1], self.machine)
            )
            kind = types.Tuple([value.kind for value in given])
            packed = self.context.make_tuple(self.builder, kind, [value.code for value in given])
            self.call(compute_and_push, self.machine, Value(packed, kind))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        machine, done = Value(arguments[0], signature.args[0]), builder.append_basic_block("done")
        Adapter(context, builder, machine, None).instruction(declared, done)
        builder.position_at_end(done)

    return intrinsic(lambda typing, machine: (types.none(machine), generate))
