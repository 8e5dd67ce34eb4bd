"""Families of problems: what a setting names, and what makes the problem of each run."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from pushopt.benchmarks import many_affine
from pushopt.benchmarks.catalogue import SUITE_OF
from pushopt.benchmarks.custom import box_problem
from pushopt.benchmarks.objectives import UserObjective
from pushopt.benchmarks.problem import Problem
from pushopt.benchmarks.suites import Maker, Suite
from pushopt.errors import InputError, quote
from pushopt.settings.functions import OwnSuite
from pushopt.settings.supplied import Supplied, is_pair
from pushopt.usercode.failures import users_code


@dataclass(frozen=True, eq=False)
class Family:
    """One function in one dimension. `maker(seed, run)` gives the problem of a run."""

    name: str
    dim: int
    maker: Callable[[int, int], Problem]
    source: str = ""  # How the user named it, if it is their own.
    code: tuple[object, ...] = ()  # The user's code behind it, for its fingerprint.

    def make(self, seed: int, run: int) -> Problem:
        made = self.maker(seed, run)
        if made.dim != self.dim:
            raise InputError(
                f"the problems of {self.name} must all have {self.dim} axes, but one has {made.dim}"
            )
        return made

    @property
    def sample(self) -> Problem:
        return self.make(0, 1)

    @cached_property
    def fingerprint(self) -> str:
        return self.sample.fingerprint(*self.code)

    @cached_property
    def compiled(self) -> bool:
        """Whether its runs free the GIL."""
        return self.sample.objective.frees_gil

    @cached_property
    def vectorized(self) -> bool:
        return self.sample.objective.vectorized

    @cached_property
    def known_minimum(self) -> bool:
        return not math.isnan(self.sample.target)


def families(
    functions: Sequence[str] | None, dims: Sequence[int], supplied: Sequence[Supplied] | None = None
) -> list[Family]:
    """The named functions in each dimension, and then the user's problems, in their own."""
    members = [member for entry in functions or () for member in _members(entry)]
    found = [each.family(dim) for dim in dims for each in members if not each.suite.own_dims]
    found += [each.family(None) for each in members if each.suite.own_dims]
    for each in supplied or ():
        with users_code(f"the problem {each}"):
            found += [replace(one, source=each.text) for one in _supplied(each.value, each.name)]
    seen: dict[tuple[str, int], int] = {}
    for index, family in enumerate(found):
        count = seen[family.name, family.dim] = seen.get((family.name, family.dim), 0) + 1
        if count > 1:
            found[index] = replace(family, name=f"{family.name}-{count}")
    return found


def check_dimensions(functions: Sequence[str] | None, dims: Sequence[int]) -> None:
    """Refuse a dimension that a built-in function lacks, without loading or making anything."""
    for name, dim in product(functions or (), dims):
        if name in SUITE_OF:
            SUITE_OF[name].check_dimension(name, dim)


class _Member(NamedTuple):
    """One function of a suite."""

    suite: Suite
    name: str
    source: str = ""  # How the user named the suite, if it is their own.

    def family(self, dim: int | None) -> Family:
        suite, name, source = self
        make = suite.functions[name]
        maker = partial(_from_suite, make, name, suite.seeded, dim)
        if dim is None:
            dim = maker(0, 1).dim
        suite.check_dimension(name, dim)
        return Family(name, dim, maker, source, code=(make,) if source else ())


def _members(entry: str) -> list[_Member]:
    if not isinstance(entry, OwnSuite):
        return [_Member(SUITE_OF[entry], entry)]
    if entry.given is None:
        raise InputError(f"functions: {entry} is not stored, so it must be given again")
    if isinstance(entry.given, Path):
        suite, source = many_affine.from_tables(entry.given), f"ma-bbob:{entry.given}"
    else:
        source = entry.given.text
        with users_code(f"the suite {source}"):
            value = entry.given.value
            suite = Suite(value) if isinstance(value, Mapping) else value
            if not isinstance(suite, Suite):
                raise InputError(f"expected a pushopt.Suite, but got {quote(value)}")
    return [_Member(suite, name, source) for name in suite.functions]


def _from_suite(
    make: Maker, name: str, seeded: bool, dim: int | None, seed: int, run: int
) -> Problem:
    with users_code(f"the function {name}"):
        return _returned_problem(make(dim, seed if seeded else run))


def _supplied(value: Any, name: str | None) -> list[Family]:
    """The families in a problem, a (function, bounds) pair, a factory, or a list or dict."""
    if isinstance(value, Problem) or is_pair(value):
        one = _as_problem(value)
        code = (one.objective, one.x0) if isinstance(one.objective, UserObjective) else ()
        return [Family(name or one.name, one.dim, partial(_the_same, one), code=code)]
    if isinstance(value, Suite):
        raise InputError("it is a suite, so give it as functions")
    if callable(value):
        name = name or str(getattr(value, "__name__", "problem")).strip("<>")
        maker = partial(_from_factory, value, name)
        return [Family(name, maker(0, 1).dim, maker, code=(value,))]
    if isinstance(value, dict) and value:
        return [family for key, each in value.items() for family in _supplied(each, str(key))]
    if isinstance(value, list | tuple) and value:
        return [family for each in value for family in _supplied(each, None)]
    raise InputError(f"expected a problem, a list of them or a factory, but got {quote(value)}")


def _as_problem(value: Any) -> Problem:
    return value if isinstance(value, Problem) else box_problem(*value)


def _the_same(one: Problem, seed: int, run: int) -> Problem:
    return one


def _from_factory(factory: Callable[[int], Any], name: str, seed: int, run: int) -> Problem:
    # A bare objective is easily given by mistake, so the message says what it was taken for.
    with users_code(f"{name}, called with a seed as a factory of problems,"):
        # Every library's generator takes a seed of 32 bits.
        return _returned_problem(factory(seed % 2**32))


def _returned_problem(made: Any) -> Problem:
    if not (isinstance(made, Problem) or is_pair(made)):
        raise InputError(f"it returned {quote(made)}, not a problem")
    return _as_problem(made)
