"""Picking parents."""

from random import Random
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from pushopt.errors import InputError, quote
from pushopt.runs.operators import Operator
from pushopt.settings.gp import Breeding


class Selection(Protocol):
    """A function that picks parents, to be given as `selection` to `evolve`.

    It is called once for each generation after the first.

    Parameters
    ----------
    errors : numpy.ndarray
        A row for each program and a column for each case; lower is better. A case is one run or,
        with ten functions or more, the mean on one function.
    rng : numpy.random.Generator
        The only source of chance that it should use.
    count : int
        How many to pick: a parent and then a mate for each child in turn.

    Returns
    -------
    array of int
        `count` rows of `errors`. A row may be picked any number of times.

    Examples
    --------
    >>> def best_five(errors, rng, count):
    ...     return rng.choice(np.argsort(errors.mean(axis=1))[:5], count)
    >>> small = dict(function="F1", dim=2, budget=50, population=10, final_tries=5)
    >>> pushopt.evolve(**small, generations=3, selection=best_five, progress=False).is_finished
    True
    """

    def __call__(
        self, errors: np.ndarray, rng: np.random.Generator, count: int, /
    ) -> ArrayLike: ...


class Parents(Protocol):
    """Picks from one generation. Each method returns an index for child number `child`."""

    def parent(self, rng: Random, child: int) -> int: ...

    def mate(self, rng: Random, child: int) -> int: ...


class Tournaments:
    """The fittest of a few programs that are drawn at random."""

    def __init__(self, settings: Breeding, fitness: np.ndarray) -> None:
        self.settings = settings
        self.fitness: list[float] = fitness.tolist()

    def parent(self, rng: Random, child: int) -> int:
        size, radius = len(self.fitness), self.settings.geography_radius
        places = range(child - radius, child + radius) if radius else range(size)
        drawn = [place % size for place in rng.choices(places, k=self.settings.tournament)]
        return min(drawn, key=self.fitness.__getitem__)

    mate = parent


class Lexicase:
    """Takes the cases in a random order, and at each keeps only the programs that are best on it.

    With `epsilon` (La Cava et al., 2016), it also keeps those that are within the case's median
    absolute deviation of the best.
    """

    def __init__(self, errors: np.ndarray, *, epsilon: bool) -> None:
        self.errors, self._margins = errors, np.zeros(errors.shape[1])
        if epsilon:
            finite = np.nan_to_num(errors)
            self._margins = np.median(abs(finite - np.median(finite, axis=0)), axis=0)
        self._elites = list(map(np.flatnonzero, (errors <= errors.min(axis=0) + self._margins).T))

    def parent(self, rng: Random, child: int) -> int:
        first, *others = rng.sample(range(len(self._elites)), len(self._elites))
        survivors = self._elites[first]
        for case in others:
            if len(survivors) == 1:
                break
            errors = self.errors[survivors, case]
            survivors = survivors[errors <= errors.min() + self._margins[case]]
        return int(survivors[rng.randrange(len(survivors))])

    mate = parent


class OwnParents:
    """Those that a user's `Selection` picks."""

    def __init__(self, selection: Operator, errors: np.ndarray, seed: int) -> None:
        size = len(errors)
        picked = selection(errors.copy(), np.random.default_rng(seed), 2 * size)
        try:
            rows = np.asarray(picked)
        except ValueError:  # It is ragged.
            rows = np.zeros(0)
        are_integers = rows.shape == (2 * size,) and rows.dtype.kind in "iu"
        if not (are_integers and rows.min() >= 0 and rows.max() < size):
            raise InputError(
                f"{selection.subject}: expected it to return {2 * size} whole numbers from 0 to "
                f"{size - 1}, but got {' '.join(quote(picked).split())}"
            )
        self.rows: list[int] = rows.tolist()

    def parent(self, rng: Random, child: int) -> int:
        return self.rows[2 * child]

    def mate(self, rng: Random, child: int) -> int:
        return self.rows[2 * child + 1]
