"""Telling whether code has changed, by what it is: its bytecode and all the data that it can reach.

A fingerprint has a digest for each named part, such as a function, a global or an argument. That
lets a message say what changed. It also lets us leave out what the code changes by itself, such as
a counter or a work array: take a fingerprint before and after a call, and keep what is `unchanged`.
Comments, docstrings and line numbers do not count.
"""

import ctypes
import inspect
import json
import pickle
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from hashlib import sha256
from random import Random
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from pushopt.usercode.failures import PACKAGE, is_library

Parts = dict[str, str]

PLAIN = (type(None), bool, int, float, complex, str, bytes, range, type(...))
LONGEST_NAME = 80  # What lies deeper belongs to the part that holds it.
MOST_NAMED_ITEMS = 1000  # A larger container is one part.
# Ends a message about code that has changed.
CHANGED = (
    "if the edit does not alter its values, give --accept-changes (accept_changes=True); "
    "otherwise start afresh"
)
GENERATORS = (np.random.Generator, np.random.RandomState, Random)
METHODS = (FunctionType, staticmethod, classmethod, property)


def fingerprint(**roots: Any) -> Parts:
    """The parts of some objects. Of the libraries that they use, only names count."""
    return _Walk(into_pushopt=False).parts(roots)


def own_fingerprint(**roots: Any) -> Parts:
    """The same for code that is pushopt's own, such as a baseline."""
    return _Walk(into_pushopt=True).parts(roots)


def unchanged(first: Parts, *later: Parts) -> Parts:
    """The parts that are the same in all these fingerprints."""
    return {
        name: value
        for name, value in first.items()
        if all(other.get(name) == value for other in later)
    }


def digest(content: Any) -> str:
    """A short digest of a fingerprint, or of anything else that JSON can hold."""
    return sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def matches(one: str | None, other: str | None) -> bool:
    """Whether two stored digests stand for the same thing.

    That of a user's problem is `values-code`. Files of format 1 have only the first half, so then
    only that is compared.
    """
    if one is None or other is None:
        return one is other
    return all(a == b for a, b in zip(one.split("-"), other.split("-"), strict=False))


class _Walk:
    """Visits each object once. It keeps its own stack, as users' data may be nested deeply."""

    def __init__(self, *, into_pushopt: bool) -> None:
        self.into_pushopt = into_pushopt
        self.seen: dict[int, Any] = {}  # It holds the objects, so that no id is used again.
        self.roots: list[Any] = []

    def parts(self, roots: Mapping[str, Any]) -> Parts:
        hashes: dict[str, Any] = defaultdict(sha256)
        self.roots, stack = list(roots.values()), list(roots.items())
        while stack:
            name, value = stack.pop()
            if type(value) in PLAIN:
                text = value if isinstance(value, bytes) else _plain_text(value).encode()
                hashes[name].update(b"%d %s" % (len(text), text))
            elif id(value) not in self.seen:
                self.seen[id(value)] = value
                for label, inner in self.contents(value):
                    path = label if label[:1].isidentifier() else name + label
                    stack.append((path if len(path) <= LONGEST_NAME else name, inner))
        return {name: found.hexdigest()[:16] for name, found in hashes.items()}

    def contents(self, value: Any) -> Iterator[tuple[str, Any]]:
        """What an object is made of. Each label is a name, or else extends the object's own."""
        if isinstance(value, FunctionType):
            yield from self.function(value)
        elif isinstance(value, CodeType):
            yield "", [value.co_code, value.co_names, list(value.co_consts)]
        elif isinstance(value, ModuleType):
            yield "", value.__name__
        elif isinstance(value, type):
            yield "", value.__qualname__
            for kind in filter(self.is_users, value.__mro__):
                for name, member in vars(kind).items():
                    if isinstance(member, METHODS) or not name.startswith("_"):
                        yield f"{kind.__name__}.{name}", member
        elif isinstance(value, MethodType):
            yield "", [value.__func__, value.__self__]
        elif isinstance(value, property):
            yield "", value.fget
        elif isinstance(value, np.ndarray) and type(value) is np.ndarray and value.dtype != object:
            yield "", f"{value.dtype} {value.shape} {sha256(value.tobytes()).hexdigest()}"
        elif type(value) in (list, tuple, set, frozenset, dict):
            yield from _items(value)
        elif type(value) in GENERATORS:  # One part, since a draw changes only some of its state.
            yield "", pickle.dumps(value)
        elif isinstance(value, ctypes.CDLL):  # The rest of it is addresses.
            yield "", value._name
        elif "__wrapped__" in dir(value):  # By numba, or by a cache.
            yield "", value.__wrapped__
        else:
            yield from _state(value)

    def function(self, function: FunctionType) -> Iterator[tuple[str, Any]]:
        code, is_users = function.__code__, self.is_users(function)
        if is_users or any(function is root for root in self.roots):
            # A function's first constant is its docstring, or None if it has none.
            constants = [each for each in code.co_consts if each not in (None, function.__doc__)]
            yield f"the code of {code.co_qualname}", [code.co_code, list(code.co_names), constants]
        else:
            yield "", f"{function.__module__}.{function.__qualname__}"
        yield "", [function.__defaults__, function.__kwdefaults__]
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # The variable has no value yet.
                yield name, cell.cell_contents
        names = sorted(_names_in(code)) if is_users else []
        for name in names:
            if name in function.__globals__:
                yield name, (found := function.__globals__[name])
                if isinstance(found, ModuleType) and self.is_users(found):
                    yield from ((f"{name}.{n}", vars(found)[n]) for n in names if n in vars(found))

    def is_users(self, value: FunctionType | ModuleType | type) -> bool:
        if isinstance(value, FunctionType):
            filename = value.__code__.co_filename
        else:
            module = value if inspect.ismodule(value) else sys.modules.get(value.__module__)
            if module is None or module.__name__ == "__main__":
                return True
            if not (filename := getattr(module, "__file__", "")):
                return False
        return not is_library(filename) or (self.into_pushopt and str(PACKAGE) in filename)


def _plain_text(value: Any) -> str:
    return hex(value) if type(value) is int else ascii(value)  # Python refuses huge decimals.


def _names_in(code: CodeType) -> set[str]:
    """The globals and attributes that some code names, in its inner functions too."""
    inner = (_names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)


def _items(container: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(container, dict):
        named = len(container) <= MOST_NAMED_ITEMS
        yield "", len(container)
        for key, value in container.items():
            yield f".{key}" if named and isinstance(key, str) else "", [key, value]
        return
    # The order of a set differs between processes.
    items = sorted(container, key=repr) if isinstance(container, set | frozenset) else container
    if isinstance(container, tuple) and len(items) <= MOST_NAMED_ITEMS:
        yield from ((f"[{place}]", item) for place, item in enumerate(items))
    elif all(type(item) is float for item in items):
        yield "", np.array(items, float).tobytes()
    else:
        yield from (("", item) for item in items)
    yield "", len(items)


def _state(value: Any) -> Iterator[tuple[str, Any]]:
    """What `copy` would rebuild an object from, or else how it describes itself."""
    yield "", type(value)
    try:
        recipe = value.__reduce_ex__(4)
    except Exception:  # Whatever holds a handle refuses, each in its own way.
        yield "", re.sub("0x[0-9a-f]+", "", repr(value))
        return
    for piece in [recipe] if isinstance(recipe, str) else recipe:
        yield "", list(piece) if isinstance(piece, Iterator) else piece
