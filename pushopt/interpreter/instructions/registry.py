"""How a built-in instruction is declared. Users' own are declared with `interpreter.outside`.

    @instruction("T.+", "T T -> T", each=("integer", "float", "vector"), formula="a + b")
    def add(a, b):
        \"\"\"a + b.\"\"\"

The effect lists what is popped and passed to the function, deepest first, and where its result is
pushed. `axis` is an integer n that arrives as |n| mod D, and `(vector)` is read but not popped.
Leading parameters named in SUPPLIED are filled in. The docstring goes to the reference page.

`needs` lists other items that must be there, which the function changes in place. If it pops or
pushes by itself, `overall` states the whole effect for the reference page, as in
"float?:f -> vector". There, `(T)` must be there and stays, `T?` is optional, `D×T` is D items, and
`:f` gives an item the name that the docstring uses.

A function that gives a vector computes a block of components (see `compiled.lanes`) from the same
block of its vector arguments, unless it is declared `whole` and returns a row to be copied.

`formula` is what pseudo-code shows, in Python's syntax. It may use the names of the popped items,
and the quantities and functions in `analysis/pseudocode/vocabulary.py`. Semicolons separate parts:

    a + f * (b - a)             As the last part, what is pushed. `None` pushes nothing.
    size = size * exp(f)        A change to the history.
    'restart if {size < f}'     An action in words, which may change any of the history.
    has_parent = True           A fact for the formulas of later instructions. It is not shown.
    a b -> b a                  A new order for the top of its stack. Exec's is the running order.
    skip(1) if c else skip(0)   Other changes to a stack. `analysis/pseudocode/flow.py` has them.
"""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pushopt.compiled.jit import Function, inline
from pushopt.errors import InputError

SUPPLIED = (
    "machine",
    "history",  # The swarm keeps one only if a program has an instruction that asks for it.
    "shared",  # What the building blocks have learnt. An instruction that asks for it is one.
    "stack",  # The one that the instruction's name begins with.
    "literal",  # The number written in the program.
    "start",  # The first component of the block.
)

NUMBERS = ("integer", "float")
DATA = ("boolean", "integer", "float", "vector")


@dataclass(frozen=True)
class Instruction:
    name: str
    opcode: int
    function: Callable[..., Any]
    takes: tuple[str, ...]
    gives: str
    asks_for: tuple[str, ...]  # Its parameters that are in SUPPLIED.
    needs: tuple[str, ...] = ()
    by_component: bool = False
    overall: str = ""
    formula: str = ""  # A user's instruction has none, and is shown as a call.

    @property
    def description(self) -> str:
        return " ".join(str(self.function.__doc__).split())

    @property
    def family(self) -> str:
        """The stack that it belongs to."""
        return self.name.partition(".")[0] if "." in self.name else self.gives

    @property
    def is_block(self) -> bool:
        """Whether it is one of the building blocks in `interpreter.blocks`."""
        return "shared" in self.asks_for

    @property
    def controls(self) -> bool:
        """Whether it reads or changes exec."""
        return "exec" in self.needs or self.name == "exec.flush"

    @property
    def stack_effect(self) -> tuple[list[str], list[str]]:
        """All that it pops and all that it pushes, in the notation of `overall`."""
        if self.overall:
            pops, pushes = self.overall.split("->")
            return pops.split(), pushes.split()
        names = list(inspect.signature(self.function).parameters)[len(self.asks_for) :]
        arguments = [
            "integer:n" if kind == "axis" else f"{kind}:{name}"
            for kind, name in zip(self.takes, names, strict=True)
        ]
        return [*self.needs, *arguments], [*self.needs, *self.gives.split()]


# Every instruction that a program may use: the built-in ones, and then any that users declare.
INSTRUCTIONS: dict[str, Instruction] = {}
BUILT_IN: dict[str, Instruction] = {}


def instruction(
    name: str,
    effect: str = "->",
    *,
    formula: str = "",
    needs: str = "",
    overall: str = "",
    each: Sequence[str] = ("T",),
    whole: bool = False,
) -> Callable[[Function], Function]:
    """Declare the instruction `name`, once for each stack that T stands for."""

    def declare(function: Function) -> Function:
        if not str(function.__module__).startswith("pushopt.interpreter."):
            # The cached engine would not have it.
            raise InputError(f"{name}: outside pushopt, declare it with @pushopt.instruction")
        assert formula, f"{name} needs a formula for its pseudo-code"
        if all(function is not known.function for known in INSTRUCTIONS.values()):
            inline(function)
        parameters = inspect.signature(function).parameters
        for stack in each:
            takes, gives = effect.replace("T", stack).split("->")
            declared = Instruction(
                name=name.replace("T", stack),
                opcode=len(BUILT_IN) + 1,  # 0 is a list.
                function=function,
                takes=tuple(takes.split()),
                gives=gives.strip(),
                asks_for=tuple(parameter for parameter in parameters if parameter in SUPPLIED),
                needs=tuple(needs.replace("T", stack).split()),
                by_component=gives.strip() == "vector" and not whole,
                overall=overall.replace("T", stack),
                formula=formula,
            )
            INSTRUCTIONS[declared.name] = BUILT_IN[declared.name] = declared
        return function

    return declare
