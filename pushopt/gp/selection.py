"""Picking parents."""

from random import Random

import numpy as np

from pushopt.settings.gp import Breeding


class Selector:
    """Picks from one generation, given each program's error on each function."""

    def __init__(self, settings: Breeding, errors: np.ndarray) -> None:
        self.settings, self.errors = settings, errors
        self.fitness: list[float] = errors.mean(axis=1).tolist()
        self._margins = np.zeros(errors.shape[1])
        if settings.selection == "epsilon-lexicase":  # La Cava et al., 2016.
            finite = np.nan_to_num(errors)
            self._margins = np.median(abs(finite - np.median(finite, axis=0)), axis=0)
        self._elites = list(map(np.flatnonzero, (errors <= errors.min(axis=0) + self._margins).T))

    def pick(self, rng: Random, child: int) -> int:
        """The index of a parent for child number `child`."""
        if self.settings.selection != "tournament":
            return self._lexicase(rng)
        size, radius = len(self.fitness), self.settings.geography_radius
        places = range(child - radius, child + radius) if radius else range(size)
        entrants = [place % size for place in rng.choices(places, k=self.settings.tournament)]
        return min(entrants, key=self.fitness.__getitem__)

    def _lexicase(self, rng: Random) -> int:
        first, *others = rng.sample(range(len(self._elites)), len(self._elites))
        survivors = self._elites[first]
        for case in others:
            errors = self.errors[survivors, case]
            survivors = survivors[errors <= errors.min() + self._margins[case]]
        return int(survivors[rng.randrange(len(survivors))])
