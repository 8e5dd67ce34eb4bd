"""Formulas as graphs, with the constants worked out.

Equal expressions are one object, so a value that is used twice is easy to find.
"""

import math
import operator
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from pushopt import limits
from pushopt.analysis.pseudocode.vocabulary import CHANGING, DRAWS

DEEPEST = 100  # Expressions are walked by recursion.


class UnderivableError(Exception):
    """Why a program cannot be written as formulas."""


@dataclass(frozen=True, eq=False)
class Expression:
    """`head` is an operator, a function of the vocabulary, or one of these, with its `value`:

    number     the number or boolean
    name       a quantity's name
    words      a sentence, with {} in the place of each operand
    call       the name of a user's instruction
    older      a stack's name: the list of what earlier moves left on it, from the top down
    depth      the same, for the length of that list
    held       None: the number of vectors when the move begins
    kept       None: its operand, as it was before a change to the history
    local      the letter and the number of a variable of the pseudo-code
    list       None: the operands but the last are items, and the last is the list that follows them
    empty      None: a list with no items
    """

    head: str
    operands: tuple["Expression", ...]
    value: Any
    tag: Hashable  # It tells apart two draws, or a quantity before and after a change.
    reads: frozenset[str]  # The quantities in it that may change during a move.
    height: int
    is_random: bool  # Whether it has a draw in it.


_MADE: WeakValueDictionary[Hashable, Expression] = WeakValueDictionary()


def make(head: str, *operands: Expression, value: Any = None, tag: Hashable = None) -> Expression:
    key = head, operands, repr(value), tag  # 1, 1.0 and True are equal, but do not print alike.
    if (known := _MADE.get(key)) is not None:
        return known
    height = 1 + max((each.height for each in operands), default=0)
    if height > DEEPEST:
        raise UnderivableError(f"a formula would be nested over {DEEPEST} deep")
    own = {value} & CHANGING.keys() if head == "name" else ()
    reads = frozenset(own).union(*(each.reads for each in operands))
    is_random = head in DRAWS or head == "call" or any(each.is_random for each in operands)
    made = _MADE[key] = Expression(head, operands, value, tag, reads, height, is_random)
    return made


def number(value: float) -> Expression:
    return make("number", value=value)


def name(text: str, version: int = 0) -> Expression:
    return make("name", value=text, tag=version)


ZEROS = make("filled", number(0))


def uses(roots: Iterable[Expression]) -> Counter[Expression]:
    """How often each part occurs. The parts of a part that occurs twice still count once."""
    counts: Counter[Expression] = Counter()
    waiting = list(roots)
    while waiting:
        part = waiting.pop()
        counts[part] += 1
        if counts[part] == 1:
            waiting += part.operands
    return counts


ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "**": np.power,
    "neg": np.negative,
    "abs": np.abs,
    "min": np.minimum,
    "max": np.maximum,
    "rem": np.fmod,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "exp": np.exp,
    "ln": np.log,
    "sqrt": np.sqrt,
    "log": lambda a, b: np.log(b) / np.log(a),
    "trunc": lambda a: np.clip(np.trunc(a), -limits.INTEGER - 1, limits.INTEGER),
    "quotient": lambda a, b: np.where(b == 0, 0, np.trunc(a / b)),
}
LOGIC: dict[str, Callable[..., Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "not": np.logical_not,
    "and": np.logical_and,
    "or": np.logical_or,
}


def calculate(head: str, *values: Any) -> Any:
    """An operator's result, as a stack would hold it."""
    if head in LOGIC:
        return LOGIC[head](*values)
    with np.errstate(all="ignore"):
        result = ARITHMETIC[head](*(np.asarray(each, float) for each in values))
    return np.clip(np.where(np.isnan(result), 0.0, result), -limits.FLOAT, limits.FLOAT)


def combine(head: str, *operands: Expression) -> Expression:
    """As `make`, but with whatever is constant worked out."""
    constants = [each.value if each.head == "number" else None for each in operands]
    if None not in constants and (head in ARITHMETIC or head in LOGIC):
        result = calculate(head, *constants)
        return number(bool(result) if head in LOGIC else float(result))
    if head == "if" and constants[0] is not None:
        return operands[1 if constants[0] else 2]
    if head in ("and", "or") and constants != [None, None]:
        fixed, other = operands if constants[0] is not None else operands[::-1]
        return other if bool(fixed.value) == (head == "and") else fixed
    if head in ("==", "!=") and any(isinstance(each, bool) for each in constants):
        fixed, other = operands if constants[0] is not None else operands[::-1]
        return other if fixed.value == (head == "==") else combine("not", other)
    if head in ("<", "<=") and operands[0].head == "uniform" and constants[1] is not None:
        low, high = (each.value for each in operands[0].operands)
        if not low < constants[1] < high:
            return number(constants[1] >= high)
    if head in ("+", "-") and operands[1] is ZEROS:
        return operands[0]
    if head in ("neg", "not") and operands[0].head == head:
        return operands[0].operands[0]
    if head in ("*", "@", "/", "**") and constants[1] == 1:
        return operands[0]
    if head in ("+", "-") and constants[1] == 0:
        return operands[0]
    if head == "*" and constants[0] is not None:
        return _scaled(operands[1], constants[0])
    if head == "*" and constants[1] is not None:
        return _scaled(operands[0], constants[1])
    if head == "/" and constants[1] and leading_factor(operands[0]) is not None:
        return _scaled(operands[0], 1 / constants[1])
    return make(head, *operands)


def leading_factor(product: Expression) -> float | None:
    """The constant that a product begins with, as 2 in 2 × a × b."""
    while product.head == "*":
        product = product.operands[0]
    return product.value if product.head == "number" else None


def _scaled(product: Expression, factor: float) -> Expression:
    """So 10 × (0.4 × a) becomes 4 × a, unless a constant is so extreme that it may saturate."""
    leading = leading_factor(product)
    if leading and factor and max(abs(math.log10(abs(each))) for each in (leading, factor)) < 12:
        if product.head == "number":
            return number(product.value * factor)
        return combine("*", _scaled(product.operands[0], factor), product.operands[1])
    return product if factor == 1 else make("*", number(factor), product)
