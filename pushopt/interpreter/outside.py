"""Instructions that users declare, outside the package.

The engine is never compiled again for them, so its cache cannot hold the wrong code. Each is
compiled alone (see `bridge`), and a program's tables carry the address that the engine is to call.
"""

import inspect
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from types import FunctionType

import cloudpickle

from pushopt.compiled.jit import Function
from pushopt.errors import InputError, error_context, quote
from pushopt.interpreter.bridge import OFFERED, Compiled
from pushopt.interpreter.instructions import BUILT_IN, CALL_OUTSIDE, INSTRUCTIONS, Instruction
from pushopt.interpreter.instructions.registry import DATA
from pushopt.interpreter.program import Program
from pushopt.usercode.failures import users_code
from pushopt.usercode.fingerprints import digest, fingerprint

_NAME = re.compile(r"(?!registered\.)[a-z][a-z0-9_]*\.[a-z0-9_.+*/%<=>-]+")


@dataclass(frozen=True)
class Outside:
    """A user's instruction, in a form that can be sent to another process."""

    declared: Instruction
    digest: str  # Of its effect, its code, and the values that the code reads.

    @cached_property
    def compiled(self) -> Compiled:
        with error_context(f"the instruction {self.declared.name}"):
            return Compiled(self.declared)

    def __reduce__(self) -> tuple[type["Outside"], tuple[Instruction, str]]:
        return Outside, (self.declared, self.digest)  # An address is valid in one process only.


OUTSIDE: dict[str, Outside] = {}  # The latest declaration of each name.
_EVER_DECLARED: dict[str, Outside] = {}  # By digest. A run under way may still call an old one.


def instruction(name: str, effect: str) -> Callable[[Function], Function]:
    """Declare a Push instruction of your own, as a decorator of the function that computes it.

    The function is compiled at once with numba, so it may use what `numba.njit` allows. It gets
    the popped items, deepest first: a vector as a NumPy array of D floats, and the others as plain
    numbers. Before those it may have the parameters `dim`, which is D, and `rng`, which has
    `random(size=None)` and `standard_normal(size=None)` and follows the run's seed.

    Programs can use the instruction from then on. Random programs use it only if it is named in
    `instructions`, as in `instructions="paper,vector.midpoint"`. Declaring the name again replaces
    the function. On the command line, `--plugin file.py` runs a file of declarations.

    Parameters
    ----------
    name : str
        Two words joined by a dot, such as "vector.midpoint". A built-in name is refused.
    effect : str
        The stacks that are popped, then "->", then the one stack that takes the result. The stacks
        are boolean, integer, float and vector.

    Returns
    -------
    callable
        A decorator, which returns the function unchanged.

    Examples
    --------
    >>> @pushopt.instruction("vector.midpoint", "vector vector -> vector")
    ... def midpoint(a, b):
    ...     return 0.5 * (a + b)
    >>> pushopt.interpreter.execute("(vector.midpoint)", vector=[[0, 2], [4, 4]]).vector
    [[2.0, 3.0]]
    """
    name = _checked_name(name)
    with error_context(f"the instruction {name}"):
        takes, gives = _read_effect(effect)

    def declare(function: Function) -> Function:
        with users_code(f"the instruction {name}"):
            body = _snapshot(getattr(function, "py_func", function))  # It may be numba's already.
            _check_parameters(body, takes)
            code = digest([name, takes, gives, fingerprint(body=body)])
        # It counts as asking for the machine, since it may draw random numbers.
        outside = Outside(Instruction(name, CALL_OUTSIDE, body, takes, gives, ("machine",)), code)
        _ = _EVER_DECLARED.get(code, outside).compiled  # A fault shows now, and not in mid-run.
        register(outside)
        return function

    return declare


def register(outside: Outside) -> None:
    """Let programs in this process use an instruction. It is compiled when one first does."""
    outside = _EVER_DECLARED.setdefault(outside.digest, outside)
    OUTSIDE[outside.declared.name] = outside
    INSTRUCTIONS[outside.declared.name] = outside.declared


def outside_digests(code: Program | Iterable[str]) -> dict[str, str]:
    """A digest of each user's instruction in a program or among some names. Built-in ones have
    none."""
    names = code.tokens if isinstance(code, Program) else code
    return {name: OUTSIDE[name].digest for name in sorted(OUTSIDE.keys() & names)}


def _checked_name(name: str) -> str:
    if isinstance(name, str) and name.lower() in BUILT_IN:
        raise InputError(f"the instruction {name} is built in, so choose another name")
    if not (isinstance(name, str) and _NAME.fullmatch(name.lower())):
        raise InputError(
            f"expected an instruction's name, such as 'vector.midpoint', but got {quote(name)}"
        )
    return name.lower()


def _read_effect(effect: str) -> tuple[tuple[str, ...], str]:
    before, _, after = str(effect).lower().replace(",", " ").partition("->")
    takes, gives = tuple(before.split()), after.strip()
    if not {*takes, gives} <= {*DATA}:
        raise InputError(
            f"expected an effect such as 'vector float -> vector', with one result and only the "
            f"stacks {', '.join(DATA)}, but got {quote(effect)}"
        )
    return takes, gives


def _check_parameters(body: FunctionType, takes: tuple[str, ...]) -> None:
    parameters = inspect.signature(body).parameters
    if any(each.kind > each.POSITIONAL_OR_KEYWORD for each in parameters.values()):
        raise InputError("its function may have no *args, **kwargs or keyword-only parameters")
    if (count := len(parameters.keys() - OFFERED.keys())) != len(takes):
        raise InputError(
            f"its effect pops {len(takes)} item(s), but its function has {count} parameter(s) "
            f"beside {' and '.join(OFFERED)}"
        )


def _snapshot(function: object) -> FunctionType:
    """A copy of a function, with the values that its globals have now.

    numba reads globals when it compiles. A worker compiles later, and must read the same values.
    """
    if not isinstance(function, FunctionType):
        raise InputError(f"expected a function, but got {quote(function)}")
    # cloudpickle stores only the name of a function that it can import. It cannot import this one.
    unnamed = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    copy = cloudpickle.loads(cloudpickle.dumps(unnamed))
    copy.__code__ = function.__code__  # cloudpickle drops the file's name, which messages give.
    return copy
