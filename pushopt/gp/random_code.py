"""The instruction set, and random code made from it."""

import math
from random import Random

from pushopt.errors import InputError
from pushopt.interpreter import Program
from pushopt.interpreter.instruction_sets import instruction_set
from pushopt.interpreter.program import Tokens, float_token
from pushopt.settings.gp import Variation
from pushopt.settings.language import Language


class RandomCode:
    def __init__(self, settings: Variation, language: Language) -> None:
        self.settings = settings
        self.names = instruction_set(settings.instructions)
        self.integers = language.integers
        # A float literal is the resolution times an integer from `low` up to `high`.
        ends = (round(end / settings.float_resolution, 9) for end in language.float_range)
        self.low, self.high = map(math.ceil, ends)
        if self.low == self.high and "float.erc" in self.names:
            raise InputError("no multiple of float-resolution lies in float-range")

    def atom(self, rng: Random) -> str:
        name = rng.choice(self.names)
        if name == "integer.erc":
            return str(rng.choice(self.integers))
        return self.float_literal(rng) if name == "float.erc" else name

    def float_literal(self, rng: Random) -> str:
        return float_token(rng.randrange(self.low, self.high) * self.settings.float_resolution, 15)

    def code(self, rng: Random, points: int) -> Tokens:
        """An atom if `points` is 1, or else a list with that many points, counting itself."""
        if points == 1:
            return (self.atom(rng),)
        parts, left = [], points - 1
        while left > 0:
            parts.append(rng.randint(1, left))
            left -= parts[-1]
        rng.shuffle(parts)
        return ("(", *(token for part in parts for token in self.code(rng, part)), ")")

    def program(self, rng: Random) -> Program:
        largest = min(self.settings.random_points, self.settings.max_points)
        return Program(self.code(rng, 1 + rng.randint(1, largest)))
