"""Arithmetic, logic and conversion. Integers arrive as 32 bits and are worked on in 64."""

import math

import numpy as np

from pushopt.compiled import trigonometry
from pushopt.compiled.lanes import Lanes
from pushopt.compiled.memory import Record
from pushopt.compiled.random import below, uniform
from pushopt.interpreter.instructions.registry import NUMBERS, instruction

ARITHMETIC = (*NUMBERS, "vector")


@instruction("T.erc", "-> T", each=NUMBERS)
def constant(literal: float) -> float:
    """A number written in the program. In an instruction set, the name stands for a random one."""
    return literal


@instruction("T.+", "T T -> T", each=ARITHMETIC)
def add(a: Lanes, b: Lanes) -> Lanes:
    """a + b."""
    return a + b


@instruction("T.-", "T T -> T", each=ARITHMETIC)
def subtract(a: Lanes, b: Lanes) -> Lanes:
    """a − b."""
    return a - b


@instruction("T.*", "T T -> T", each=ARITHMETIC)
def multiply(a: Lanes, b: Lanes) -> Lanes:
    """a × b."""
    return a * b


@instruction("T./", "T T -> T", each=("float", "vector"))
def divide(a: Lanes, b: Lanes) -> Lanes:
    """a / b. A division by zero gives ±LIMIT, and 0 / 0 gives 0."""
    return a / b


@instruction("integer./", "integer integer -> integer")
def quotient(a: int, b: int) -> float:
    """a / b, rounded towards 0; 0 when b is 0."""
    return a / b if b else 0.0


@instruction("integer.%", "integer integer -> integer")
def integer_remainder(a: int, b: int) -> int:
    """The remainder of a / b, with the sign of a; 0 when b is 0."""
    return a - b * int(a / b) if b else 0


@instruction("float.%", "float float -> float")
def remainder(a: float, b: float) -> float:
    """The remainder of a / b, with the sign of a; 0 when b is 0."""
    return np.fmod(a, b)


@instruction("T.min", "T T -> T", each=NUMBERS)
def minimum(a: float, b: float) -> float:
    """The smaller of a and b."""
    return a if a < b else b


@instruction("T.max", "T T -> T", each=NUMBERS)
def maximum(a: float, b: float) -> float:
    """The larger of a and b."""
    return a if a > b else b


@instruction("T.pow", "T T -> T", each=NUMBERS)
def power(a: float, b: float) -> float:
    """a to the power b."""
    return math.pow(np.float64(a), np.float64(b))


@instruction("T.log", "T T -> T", each=NUMBERS)
def logarithm(a: float, b: float) -> float:
    """The logarithm of b to the base a, ln b / ln a."""
    return math.log(b) / math.log(a)


@instruction("T.ln", "T -> T", each=NUMBERS)
def natural_logarithm(a: float) -> float:
    """The natural logarithm of a."""
    return math.log(a)


@instruction("T.abs", "T -> T", each=NUMBERS)
def absolute(a: float) -> float:
    """The absolute value of a."""
    return abs(a * 1)


@instruction("T.neg", "T -> T", each=NUMBERS)
def negate(a: float) -> float:
    """−a."""
    return a * -1


@instruction("float.sin", "float -> float")
def sine(a: float) -> float:
    """sin a, with a in radians."""
    return trigonometry.sine(a)


@instruction("float.cos", "float -> float")
def cosine(a: float) -> float:
    """cos a, with a in radians."""
    return trigonometry.cosine(a)


@instruction("float.tan", "float -> float")
def tangent(a: float) -> float:
    """tan a, with a in radians."""
    return trigonometry.tangent(a)


@instruction("float.exp", "float -> float")
def exponential(a: float) -> float:
    """e to the power a."""
    return math.exp(a)


@instruction("T.=", "T T -> boolean", each=("boolean", *NUMBERS))
def equal(a: float, b: float) -> bool:
    """Whether a equals b."""
    return a == b


@instruction("T.<", "T T -> boolean", each=NUMBERS)
def less(a: float, b: float) -> bool:
    """Whether a is less than b."""
    return a < b


@instruction("T.>", "T T -> boolean", each=NUMBERS)
def greater(a: float, b: float) -> bool:
    """Whether a is greater than b."""
    return a > b


@instruction("true", "-> boolean")
def true() -> bool:
    """True."""
    return True


@instruction("false", "-> boolean")
def false() -> bool:
    """False."""
    return False


@instruction("boolean.and", "boolean boolean -> boolean")
def both(a: bool, b: bool) -> bool:
    """Whether a and b are both true."""
    return a & b


@instruction("boolean.or", "boolean boolean -> boolean")
def either(a: bool, b: bool) -> bool:
    """Whether a or b is true, or both."""
    return a | b


@instruction("boolean.xor", "boolean boolean -> boolean")
def exactly_one(a: bool, b: bool) -> bool:
    """Whether exactly one of a and b is true."""
    return a ^ b


@instruction("boolean.not", "boolean -> boolean")
def opposite(a: bool) -> bool:
    """Whether a is false."""
    return not a


@instruction("boolean.fromT", "T -> boolean", each=NUMBERS)
def is_nonzero(a: float) -> bool:
    """Whether a is not zero."""
    return a != 0


@instruction("T.fromboolean", "boolean -> T", each=NUMBERS)
def from_boolean(a: bool) -> int:
    """1 for true and 0 for false."""
    return int(a)


@instruction("float.frominteger", "integer -> float")
def from_integer(a: float) -> float:
    """a, as a float."""
    return a


@instruction("integer.fromfloat", "float -> integer")
def from_float(a: float) -> float:
    """a, rounded towards 0."""
    return a


@instruction("boolean.rand", "-> boolean")
def coin(machine: Record) -> bool:
    """True or false, each with probability ½."""
    return uniform(machine.rng) < 0.5


@instruction("integer.rand", "-> integer")
def random_integer(machine: Record) -> int:
    """A uniform draw from `--integer-range`, by default −10 to 9."""
    routine = machine.routine
    choice = below(machine.rng, routine.integer_choices)
    return routine.integer_low + routine.integer_step * choice


@instruction("float.rand", "-> float")
def random_float(machine: Record) -> float:
    """A uniform draw from `--float-range`, by default [0, 1)."""
    return machine.routine.float_low + machine.routine.float_width * uniform(machine.rng)
