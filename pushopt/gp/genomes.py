"""The variation that the setting `genome` asks for: of trees, of flat lists, or a user's own."""

from collections.abc import Callable
from random import Random
from typing import Protocol

import numpy as np

from pushopt.errors import InputError, quote
from pushopt.gp.linear import LinearVariator
from pushopt.gp.variation import Variator
from pushopt.interpreter import Program, parse
from pushopt.interpreter.instruction_sets import instruction_set
from pushopt.interpreter.outside import outside_digests
from pushopt.runs.operators import Operator, Operators
from pushopt.settings import gp
from pushopt.settings.language import Language
from pushopt.usercode.failures import users_code


class Variation(Protocol):
    """A function that makes a child, to be given as `variation` to `evolve` or `illuminate`.

    It takes the place of crossover and mutation. A child of more than `max_points` is replaced by
    its parent. The first programs are random trees, unless it has a method `create(rng)` that
    returns one.

    Parameters
    ----------
    parent, mate : Program
        Two programs that were selected. It need not use the mate.
    rng : numpy.random.Generator
        The only source of chance that it should use.

    Returns
    -------
    Program or str
        The child, or its text.

    Examples
    --------
    >>> def join(parent, mate, rng):
    ...     return f"({parent} {mate})"
    >>> search = pushopt.gp.PushGP(function="F1", dim=2, budget=50, population=10, variation=join)
    >>> len(search.run(2).table("population"))
    10
    """

    def __call__(
        self, parent: Program, mate: Program, rng: np.random.Generator, /
    ) -> Program | str: ...


class OwnVariator(Variator):
    """Calls a user's `Variation`, and checks what it returns."""

    serial = True

    def __init__(self, settings: gp.Variation, language: Language, operator: Operator) -> None:
        super().__init__(settings, language)
        self.operator = operator

    def program(self, rng: Random) -> Program:
        if not hasattr(self.operator.copy, "create"):
            return super().program(rng)
        with users_code(self.operator.subject):
            program = _checked(self.operator.copy.create(_generator(rng)))
            if program.size > self.settings.max_points:
                raise InputError(f"it created {program.size} points, which is over max-points")
        return program

    def vary(self, rng: Random, parent: Program, mate: Callable[[], Program]) -> Program:
        child = self.operator(parent, mate(), _generator(rng))
        with users_code(self.operator.subject):
            return self._fitting(_checked(child).tokens, parent)


def make_variator(settings: gp.Variation, language: Language, operators: Operators) -> Variator:
    """Also notes users' own instructions, so that a run is not resumed with edited ones."""
    for name, digest in outside_digests(instruction_set(settings.instructions)).items():
        operators.fingerprints[f"instruction {name}"] = digest
    if isinstance(settings.genome, str):
        return {"tree": Variator, "linear": LinearVariator}[settings.genome](settings, language)
    return OwnVariator(settings, language, operators.add("variation", settings.genome))


def _generator(rng: Random) -> np.random.Generator:
    return np.random.default_rng(rng.getrandbits(63))


def _checked(program: object) -> Program:
    if not isinstance(program, Program | str):
        raise InputError(f"expected it to return a program or its text, but got {quote(program)}")
    return parse(str(program))
