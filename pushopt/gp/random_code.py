"""The instruction set, and random code made from it."""

import math
from collections.abc import Sequence
from random import Random

from pushopt.errors import InputError, blame
from pushopt.interpreter import Program
from pushopt.interpreter.instructions import INSTRUCTIONS
from pushopt.interpreter.program import Tokens, float_token, instruction_name
from pushopt.settings.gp import Variation
from pushopt.settings.language import Language

# A small set of what moves a point or sizes a step. Those named twice are drawn twice as often.
LEAN = """
    vector.best vector.best vector.current vector.+ vector.+ vector.- vector.- vector.* vector.scale
    vector.scale vector.between vector.wrand vector.wrand vector.urand vector.dim+ vector.mag
    vector.dup vector.swap vector.rot vector.pop vector.yankdup
    float.+ float.- float.* float./ float.pow float.exp float.ln float.neg float.tan float.rand
    float.rand float.erc float.dup float.swap float.pop float.fromboolean float.frominteger
    integer.rand integer.erc integer.pop exec.if exec.iflt
"""
# No length or position here is in the units of x, and no value is in those of f.
EXTENDED = """
    vector.leader vector.elite vector.mean vector.centre vector.centre vector.clip vector.clip
    vector.step vector.step vector.jitter vector.nudge vector.scatter
    vector.between vector.between vector.cross vector.either
    step.fade step.success step.progress step.pace step.length step.axes step.stretch step.trend
    step.mirror step.coast step.restart
    float.taper float.taper float.bytime float.bytime float.bybudget float.bybudget float.bydim
    float.bydim float.stride float.erc
"""
# By file, since the order of importing must not decide what a seed draws.
DECLARED = sorted(INSTRUCTIONS.values(), key=lambda declared: declared.function.__module__)
SETS = {
    "paper": [declared.name for declared in DECLARED if declared.paper],
    "lean": LEAN.split(),
    "extended": EXTENDED.split(),
}


def instruction_set(words: Sequence[str]) -> list[str]:
    """The instructions that a user's names, sets and families stand for."""
    groups = SETS | {"all": [declared.name for declared in DECLARED]}
    for declared in DECLARED:
        if declared.paper or declared.name not in SETS["extended"]:  # As in OptoPsh.
            groups.setdefault(f"registered.{declared.family}", []).append(declared.name)
    with blame("instructions"):
        return [name for word in words for name in groups.get(word) or [instruction_name(word)]]


class RandomCode:
    def __init__(self, settings: Variation, language: Language) -> None:
        self.settings = settings
        self.names = instruction_set(settings.instructions)
        self.integers = language.integers
        # The float literals are the resolution times these.
        ends = (round(end / settings.float_resolution, 9) for end in language.float_range)
        self.low, self.high = map(math.ceil, ends)
        if self.low == self.high and "float.erc" in self.names:
            raise InputError("no multiple of float-resolution lies in float-range")

    def atom(self, random: Random) -> str:
        name = random.choice(self.names)
        if name == "integer.erc":
            return str(random.choice(self.integers))
        return self.float_literal(random) if name == "float.erc" else name

    def float_literal(self, random: Random) -> str:
        return float_token(
            random.randrange(self.low, self.high) * self.settings.float_resolution, 15
        )

    def code(self, random: Random, points: int) -> Tokens:
        """An atom if `points` is 1, or else a list with that many points, counting itself."""
        if points == 1:
            return (self.atom(random),)
        parts, left = [], points - 1
        while left > 0:
            parts.append(random.randint(1, left))
            left -= parts[-1]
        random.shuffle(parts)
        return ("(", *(token for part in parts for token in self.code(random, part)), ")")

    def program(self, random: Random) -> Program:
        largest = min(self.settings.random_points, self.settings.max_points)
        return Program(self.code(random, 1 + random.randint(1, largest)))
