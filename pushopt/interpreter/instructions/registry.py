"""How an instruction is declared.

    @instruction("T.+", "T T -> T", each=("integer", "float", "vector"))
    def add(a, b):
        \"\"\"a + b.\"\"\"

The effect lists what is popped and passed to the function, deepest first, and where its result is
pushed. `axis` is an integer n that arrives as |n| mod D, and `(vector)` is read but not popped.
`needs` lists what must be there as well, for the function to take by itself. Leading parameters
named in SUPPLIED are filled in. The docstring goes to the reference page.

A function that gives a vector computes a block of components (see `compiled.lanes`) from the same
block of its vector arguments, unless it is declared `whole` and returns a row to be copied.
"""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pushopt.compiled.jit import Function, inline

SUPPLIED = (
    "machine",
    "history",  # The swarm keeps one only if a program has an instruction that asks for it.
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
    needs: tuple[str, ...]
    takes: tuple[str, ...]
    gives: str
    by_component: bool

    @property
    def description(self) -> str:
        return " ".join(str(self.function.__doc__).split())

    @property
    def family(self) -> str:
        """The stack that it belongs to."""
        return self.name.partition(".")[0] if "." in self.name else self.gives

    @property
    def asks_for(self) -> list[str]:
        return [name for name in inspect.signature(self.function).parameters if name in SUPPLIED]

    @property
    def controls(self) -> bool:
        """Whether it reads or changes exec."""
        return "exec" in self.needs or self.name == "exec.flush"


INSTRUCTIONS: dict[str, Instruction] = {}


def instruction(
    name: str,
    effect: str = "->",
    *,
    needs: str = "",
    each: Sequence[str] = ("T",),
    whole: bool = False,
) -> Callable[[Function], Function]:
    """Declare the instruction `name`, once for each stack that T stands for."""

    def declare(function: Function) -> Function:
        if all(function is not known.function for known in INSTRUCTIONS.values()):
            inline(function)
        for stack in each:
            takes, gives = effect.replace("T", stack).split("->")
            declared = Instruction(
                name=name.replace("T", stack),
                opcode=len(INSTRUCTIONS) + 1,  # 0 is a list.
                function=function,
                needs=tuple(needs.replace("T", stack).split()),
                takes=tuple(takes.split()),
                gives=gives.strip(),
                by_component=gives.strip() == "vector" and not whole,
            )
            INSTRUCTIONS[declared.name] = declared
        return function

    return declare
