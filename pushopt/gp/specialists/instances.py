"""The instances of a user's family: those to train on, and those that are held back."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from pushopt.benchmarks import Problem
from pushopt.benchmarks.families import Family, families
from pushopt.errors import InputError
from pushopt.seeds import derive
from pushopt.settings.supplied import Supplied

HELD_BACK = 4  # One in this many of a list's problems.
FEWEST_LISTED = 8


class Draw(NamedTuple):
    """An instance. It is made where it is run, and the seed also fixes the runs on it."""

    family: Family
    seed: int

    def problem(self) -> Problem:
        return self.family.make(self.seed, self.seed % 10**6)


class Instances:
    """A factory makes a new instance for every draw. A list's problems are drawn in turn."""

    def __init__(self, supplied: Sequence[Supplied], seed: int) -> None:
        self.seed, self.families = seed, families(None, (), supplied)
        first = self.families[0]
        for family in self.families:
            if family.dim != first.dim:
                raise InputError(
                    f"a specialist's problems must all have the same axes, but {first.name} has "
                    f"{first.dim} and {family.name} has {family.dim}"
                )
            if ((sample := family.sample).lower == sample.upper).any():
                raise InputError(
                    f"{family.name} has a fixed axis; leave it out, or give a dict of variables"
                )
        fixed = [each for each in self.families if _is_one_problem(each)]
        factories = [each for each in self.families if each not in fixed]
        # A problem that is listed twice could be both trained on and held back.
        listed = list({each.fingerprint: each for each in fixed}.values())
        if not factories and len(listed) < FEWEST_LISTED:
            raise InputError(
                f"a specialist needs a family: a list of {FEWEST_LISTED} problems or more, or a "
                f"factory whose problems differ with the seed; got only {len(listed)} distinct"
            )
        Random(derive("held back", seed)).shuffle(listed)
        count, self.is_finite = len(listed) // HELD_BACK, not factories
        self._held_back, self._training = factories + listed[:count], factories + listed[count:]

    def training(self, count: int, *purpose: str | int, distinct: bool = False) -> list[Draw]:
        """With `distinct`, a short list gives fewer."""
        sources = self._training
        order = Random(derive(self.seed, *purpose)).sample(sources, len(sources))
        return self._draws(order, count, distinct, *purpose)

    def held_back(self, count: int) -> list[Draw]:
        return self._draws(self._held_back, count, True, "verdict")

    def _draws(
        self, sources: list[Family], count: int, distinct: bool, *purpose: str | int
    ) -> list[Draw]:
        count = min(count, len(sources)) if distinct and self.is_finite else count
        return [
            Draw(sources[number % len(sources)], derive("specialist", self.seed, *purpose, number))
            for number in range(count)
        ]


def _is_one_problem(family: Family) -> bool:
    """A factory that ignores its seed counts too, since no instance of it would be unseen."""
    first = family.sample
    others = (family.make(seed, seed) for seed in range(1, 6))
    return all(other is first or other == first for other in others)
