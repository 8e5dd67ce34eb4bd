"""Arithmetic, logic and conversion. Integers arrive as 32 bits and are worked on in 64."""

import math

import numpy as np

from pushopt.compiled import trigonometry
from pushopt.compiled.lanes import Lanes
from pushopt.compiled.memory import Record
from pushopt.compiled.random import below, uniform
from pushopt.interpreter.instructions.registry import NUMBERS, instruction

ARITHMETIC = (*NUMBERS, "vector")


@instruction("T.erc", "-> T", each=NUMBERS, formula="literal")
def constant(literal: float) -> float:
    """A number written in the program. In an instruction set, the name stands for a random one."""
    return literal


@instruction("T.+", "T T -> T", each=ARITHMETIC, formula="a + b")
def add(a: Lanes, b: Lanes) -> Lanes:
    """a + b."""
    return a + b


@instruction("T.-", "T T -> T", each=ARITHMETIC, formula="a - b")
def subtract(a: Lanes, b: Lanes) -> Lanes:
    """a − b."""
    return a - b


@instruction("T.*", "T T -> T", each=ARITHMETIC, formula="a * b")
def multiply(a: Lanes, b: Lanes) -> Lanes:
    """a × b."""
    return a * b


@instruction("T./", "T T -> T", each=("float", "vector"), formula="a / b")
def divide(a: Lanes, b: Lanes) -> Lanes:
    """a / b. A division by zero gives ±LIMIT, and 0 / 0 gives 0."""
    return a / b


@instruction("integer./", "integer integer -> integer", formula="quotient(a, b)")
def quotient(a: int, b: int) -> float:
    """a / b, rounded towards 0; 0 when b is 0."""
    return a / b if b else 0.0


@instruction("integer.%", "integer integer -> integer", formula="rem(a, b)")
def integer_remainder(a: int, b: int) -> int:
    """The remainder of a / b, with the sign of a; 0 when b is 0."""
    return a - b * int(a / b) if b else 0


@instruction("float.%", "float float -> float", formula="rem(a, b)")
def remainder(a: float, b: float) -> float:
    """The remainder of a / b, with the sign of a; 0 when b is 0."""
    return np.fmod(a, b)


@instruction("T.min", "T T -> T", each=NUMBERS, formula="min(a, b)")
def minimum(a: float, b: float) -> float:
    """The smaller of a and b."""
    return a if a < b else b


@instruction("T.max", "T T -> T", each=NUMBERS, formula="max(a, b)")
def maximum(a: float, b: float) -> float:
    """The larger of a and b."""
    return a if a > b else b


@instruction("T.pow", "T T -> T", each=NUMBERS, formula="a ** b")
def power(a: float, b: float) -> float:
    """a to the power b."""
    return math.pow(np.float64(a), np.float64(b))


@instruction("T.log", "T T -> T", each=NUMBERS, formula="log(a, b)")
def logarithm(a: float, b: float) -> float:
    """The logarithm of b to the base a, ln b / ln a."""
    return math.log(b) / math.log(a)


@instruction("T.ln", "T -> T", each=NUMBERS, formula="ln(a)")
def natural_logarithm(a: float) -> float:
    """The natural logarithm of a."""
    return math.log(a)


@instruction("T.abs", "T -> T", each=NUMBERS, formula="abs(a)")
def absolute(a: float) -> float:
    """The absolute value of a."""
    return abs(a * 1)


@instruction("T.neg", "T -> T", each=NUMBERS, formula="-a")
def negate(a: float) -> float:
    """−a."""
    return a * -1


@instruction("float.sin", "float -> float", formula="sin(a)")
def sine(a: float) -> float:
    """sin a, with a in radians."""
    return trigonometry.sine(a)


@instruction("float.cos", "float -> float", formula="cos(a)")
def cosine(a: float) -> float:
    """cos a, with a in radians."""
    return trigonometry.cosine(a)


@instruction("float.tan", "float -> float", formula="tan(a)")
def tangent(a: float) -> float:
    """tan a, with a in radians."""
    return trigonometry.tangent(a)


@instruction("float.exp", "float -> float", formula="exp(a)")
def exponential(a: float) -> float:
    """e to the power a."""
    return math.exp(a)


@instruction("T.=", "T T -> boolean", each=("boolean", *NUMBERS), formula="a == b")
def equal(a: float, b: float) -> bool:
    """Whether a equals b."""
    return a == b


@instruction("T.<", "T T -> boolean", each=NUMBERS, formula="a < b")
def less(a: float, b: float) -> bool:
    """Whether a is less than b."""
    return a < b


@instruction("T.>", "T T -> boolean", each=NUMBERS, formula="a > b")
def greater(a: float, b: float) -> bool:
    """Whether a is greater than b."""
    return a > b


@instruction("true", "-> boolean", formula="True")
def true() -> bool:
    """True."""
    return True


@instruction("false", "-> boolean", formula="False")
def false() -> bool:
    """False."""
    return False


@instruction("boolean.and", "boolean boolean -> boolean", formula="a and b")
def both(a: bool, b: bool) -> bool:
    """Whether a and b are both true."""
    return a & b


@instruction("boolean.or", "boolean boolean -> boolean", formula="a or b")
def either(a: bool, b: bool) -> bool:
    """Whether a or b is true, or both."""
    return a | b


@instruction("boolean.xor", "boolean boolean -> boolean", formula="a != b")
def exactly_one(a: bool, b: bool) -> bool:
    """Whether exactly one of a and b is true."""
    return a ^ b


@instruction("boolean.not", "boolean -> boolean", formula="not a")
def opposite(a: bool) -> bool:
    """Whether a is false."""
    return not a


@instruction("boolean.fromT", "T -> boolean", each=NUMBERS, formula="a != 0")
def is_nonzero(a: float) -> bool:
    """Whether a is not zero."""
    return a != 0


@instruction("T.fromboolean", "boolean -> T", each=NUMBERS, formula="1 if a else 0")
def from_boolean(a: bool) -> int:
    """1 for true and 0 for false."""
    return int(a)


@instruction("float.frominteger", "integer -> float", formula="a")
def from_integer(a: float) -> float:
    """a, as a float."""
    return a


@instruction("integer.fromfloat", "float -> integer", formula="trunc(a)")
def from_float(a: float) -> float:
    """a, rounded towards 0."""
    return a


@instruction("boolean.rand", "-> boolean", formula="uniform(0, 1) < 0.5")
def coin(machine: Record) -> bool:
    """True or false, each with probability ½."""
    return uniform(machine.rng) < 0.5


@instruction(
    "integer.rand", "-> integer", formula="random_integer(integer_low, integer_high, integer_step)"
)
def random_integer(machine: Record) -> int:
    """A uniform draw from `--integer-range`, by default −10 to 9."""
    routine = machine.routine
    choice = below(machine.rng, routine.integer_choices)
    return routine.integer_low + routine.integer_step * choice


@instruction("float.rand", "-> float", formula="uniform(float_low, float_high)")
def random_float(machine: Record) -> float:
    """A uniform draw from `--float-range`, by default [0, 1)."""
    return machine.routine.float_low + machine.routine.float_width * uniform(machine.rng)
