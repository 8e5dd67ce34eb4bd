"""Picking parents."""

from random import Random

import numpy as np

from pushopt.settings.gp import Breeding


class Selector:
    """Picks from one generation, given each program's error on each function."""

    def __init__(self, settings: Breeding, errors: np.ndarray) -> None:
        self.settings, self.errors = settings, errors
        self.fitness: list[float] = errors.mean(axis=1).tolist()
        self._elites = [np.flatnonzero(column == column.min()) for column in errors.T]

    def pick(self, random: Random, child: int) -> int:
        """The index of a parent for child number `child`."""
        if self.settings.selection == "lexicase":
            return self._lexicase(random)
        size, radius = len(self.fitness), self.settings.geography_radius
        places = range(child - radius, child + radius) if radius else range(size)
        entrants = [place % size for place in random.choices(places, k=self.settings.tournament)]
        return min(entrants, key=self.fitness.__getitem__)

    def _lexicase(self, random: Random) -> int:
        first, *others = random.sample(range(len(self._elites)), len(self._elites))
        survivors = self._elites[first]
        for case in others:
            errors = self.errors[survivors, case]
            survivors = survivors[errors == errors.min()]
        return int(survivors[random.randrange(len(survivors))])
