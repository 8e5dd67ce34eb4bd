"""Crossover and mutation of programs as trees."""

from collections.abc import Callable, Sequence
from random import Random

from pushopt.gp.random_code import RandomCode
from pushopt.gp.simplification import shorten
from pushopt.interpreter import Program
from pushopt.interpreter.program import Tokens, count_points

RANDOM_SHARE = 0.2  # Of the first programs that are not given, when some are.
VARIATION_TRIES = 10  # To make a first program that is not a copy of a given one.


class Variator(RandomCode):
    # Whether children must be made one after another, in the search's own thread.
    serial = False

    def first(self, rng: Random, starts: Sequence[Program], place: int) -> Program:
        """A program of the first generation: a given one, a variation of one, or a random one."""
        if place < len(starts):
            return starts[place]
        if not starts or rng.random() < RANDOM_SHARE:
            return self.program(rng)
        parent = starts[place % len(starts)]
        for _ in range(VARIATION_TRIES):
            if (child := self.vary(rng, parent, lambda: rng.choice(starts))) != parent:
                break
        return child

    def vary(self, rng: Random, parent: Program, mate: Callable[[], Program]) -> Program:
        """A child by mutation or by crossover, in their ratio. Only crossover calls for a mate."""
        settings = self.settings
        if rng.random() * (settings.crossover + settings.mutation) < settings.mutation:
            return self.mutate(rng, parent)
        return self.crossover(rng, parent, mate())

    def crossover(self, rng: Random, parent: Program, donor: Program) -> Program:
        """The parent, with one of its points replaced by one of the donor's."""
        if not donor.size:
            return parent
        graft = donor.subtree(self._point(rng, donor))
        return self._replaced(parent, self._point(rng, parent), graft)

    def mutate(self, rng: Random, parent: Program) -> Program:
        """The parent, with one of its points replaced by random code."""
        point = self._point(rng, parent)
        if self.settings.mutation_mode == "fair":
            old = count_points(parent.subtree(point))
            reach = max(1, int(self.settings.fair_range * old))
            points = max(1, old + rng.randint(-reach, reach))
        else:
            points = rng.randrange(self.settings.random_points)
        return self._replaced(parent, point, self.code(rng, points))

    def shorten(self, rng: Random, program: Program) -> Program:
        """One try at simplification."""
        return shorten(rng, program, self.settings.flatten)

    def _point(self, rng: Random, program: Program) -> int:
        if not program.size:
            return 0
        if self.settings.node_selection == "uniform":
            return rng.choice(program.points)
        drawn = rng.choices(program.points, k=self.settings.node_tournament)
        return max(drawn, key=lambda point: count_points(program.subtree(point)))

    def _replaced(self, parent: Program, point: int, code: Tokens) -> Program:
        """An empty parent has no point to replace, so the code becomes its only item."""
        child = parent.spliced(point, code) if parent.size else ("(", *code, ")")
        return self._fitting(child, parent)

    def _fitting(self, child: Tokens, parent: Program) -> Program:
        """A child that is over the size limit gives way to its parent."""
        return Program(child) if count_points(child) - 1 <= self.settings.max_points else parent
