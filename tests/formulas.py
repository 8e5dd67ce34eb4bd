"""Working out derived pseudo-code with numbers, to compare it with the engine."""

import numpy as np

from pushopt.analysis.pseudocode.statements import Assign, If

LIMIT = float(np.finfo(np.float32).max)


class RandomError(Exception):
    """The result depends on a draw."""


def clamped(items, place):
    return int(min(max(place, 0), len(items) - 1))


def lifted(items, place):
    items = list(items)
    return [items.pop(clamped(items, place)), *items]


def sunk(items, place):
    place = clamped(items, place)
    return [*items[1 : place + 1], items[0], *items[place + 1 :]]


OTHERS = {
    "if": lambda test, yes, no: np.where(test, yes, no),
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "and": np.logical_and,
    "or": np.logical_or,
    "not": np.logical_not,
    "empty": list,
    "list": lambda *parts: [*parts[:-1], *parts[-1]],
    "item": lambda items, place: items[clamped(items, place)],
    "lifted": lifted,
    "sunk": sunk,
    "after": lambda items, count: items[count:],
}
NUMERIC = {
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
    "dot": np.dot,
    "@": np.dot,
    "norm": np.linalg.norm,
    "log": lambda base, value: np.log(value) / np.log(base),
    "trunc": lambda value: np.clip(np.trunc(value), -(2**31), 2**31 - 1),
    "quotient": lambda a, b: np.where(b == 0, 0, np.trunc(a / b)),
    "component": lambda vector, axis: vector[int(axis)],
}


class Evaluator:
    """`names` has the quantities and variables, and any functions that depend on the run."""

    def __init__(self, names):
        self.names = names
        self.overflowed = False  # The engine limits whole results only, and not a product in one.
        axes = np.arange(names["D"])
        self.functions = {
            "axis": lambda n: abs(n) % len(axes),
            "unit": lambda axis: 1.0 * (axes == axis),
            "filled": lambda value: np.full(len(axes), value),
            "multiplied": lambda a, axis, f: np.where(axes == axis, a * f, a),
            "replaced": lambda a, axis, f: np.where(axes == axis, f, a),
            **NUMERIC,
        }

    def run(self, block):
        for statement in block:
            if isinstance(statement, If):
                self.run(statement.yes if self.value(statement.condition) else statement.no)
            elif isinstance(statement, Assign):
                values = list(map(self.value, statement.values))
                self.names |= zip(map(key, statement.targets), values, strict=True)

    def value(self, part):
        if part.head == "number":
            return part.value
        if part.head in ("name", "local", "older", "depth", "held"):
            return self.names[key(part)]
        operands = list(map(self.value, part.operands))
        if part.head in OTHERS:
            return OTHERS[part.head](*operands)
        function = self.names.get(part.head) or self.functions.get(part.head)
        if function is None and part.is_random:
            raise RandomError
        with np.errstate(all="ignore"):
            result = function(*(np.asarray(each, float) for each in operands))
        self.overflowed |= part.head == "*" and bool((abs(result) > LIMIT).any())
        return np.clip(np.nan_to_num(result), -LIMIT, LIMIT)


def key(part):
    return part.value if part.head == "name" else (part.head, part.value)
