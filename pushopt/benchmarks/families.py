"""Families of problems: what a setting names, and what makes the problem of each run."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from pushopt.benchmarks import bbob, generated
from pushopt.benchmarks.cec2005_suite import cec2005, check_dimension
from pushopt.benchmarks.custom import problem
from pushopt.benchmarks.objectives import UserObjective
from pushopt.benchmarks.problem import Problem
from pushopt.errors import InputError, quote
from pushopt.settings.supplied import Supplied, is_pair
from pushopt.usercode.failures import users_code


@dataclass(frozen=True, eq=False)
class Family:
    """`maker(seed, run)` gives a problem. It can be sent to another process."""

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
    def known_minimum(self) -> bool:
        return not math.isnan(self.sample.target)


def families(
    functions: Sequence[str] | None, dims: Sequence[int], supplied: Sequence[Supplied] | None = None
) -> list[Family]:
    """The named functions in each dimension, and then the user's problems, in their own."""
    found = [_named(function, dim) for dim in dims for function in functions or ()]
    for each in supplied or ():
        with users_code(f"the problem {each}"):
            found += [replace(one, source=each.text) for one in _supplied(each.value, each.name)]
    seen: dict[tuple[str, int], int] = {}
    for index, family in enumerate(found):
        count = seen[family.name, family.dim] = seen.get((family.name, family.dim), 0) + 1
        if count > 1:
            found[index] = replace(family, name=f"{family.name}-{count}")
    return found


def _named(function: str, dim: int) -> Family:
    if function.startswith(bbob.PREFIX):
        bbob.check_dimension(dim)
        return Family(function, dim, partial(bbob.make, function, dim))
    if function in generated.RECIPES:
        generated.check_dimension(function, dim)
        return Family(function, dim, partial(generated.make, function, dim))
    check_dimension(function, dim)
    return Family(function, dim, partial(_make_cec2005, function, dim))


def _make_cec2005(function: str, dim: int, seed: int, run: int) -> Problem:
    return cec2005(function, dim)


def _supplied(value: Any, name: str | None) -> list[Family]:
    """The families in a problem, a (function, bounds) pair, a factory, or a list or dict."""
    if isinstance(value, Problem) or is_pair(value):
        one = _as_problem(value)
        code = (one.objective, one.x0) if isinstance(one.objective, UserObjective) else ()
        return [Family(name or one.name, one.dim, partial(_the_same, one), code=code)]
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
    return value if isinstance(value, Problem) else problem(*value)


def _the_same(one: Problem, seed: int, run: int) -> Problem:
    return one


def _from_factory(factory: Callable[[int], Any], name: str, seed: int, run: int) -> Problem:
    # A bare objective is easily given by mistake, so the message says what it was taken for.
    with users_code(f"{name}, called with a seed as a factory of problems,"):
        made = factory(seed % 2**32)  # Every library's generator takes such a seed.
        if not (isinstance(made, Problem) or is_pair(made)):
            raise InputError(f"it returned {quote(made)}, not a problem")
        return _as_problem(made)
