"""Programs as flat lists, varied by uniform addition and deletion (Helmuth et al., 2018).

An instruction that takes a float is usually added and deleted together with a literal. Otherwise it
would take the literal of another instruction, and one change would upset the whole program.
"""

import math
from collections.abc import Sequence
from random import Random

from pushopt.gp.variation import Variator
from pushopt.interpreter import Program
from pushopt.interpreter.instructions import INSTRUCTIONS
from pushopt.interpreter.program import Tokens, float_token, is_float

WITH_LITERAL = 0.9  # The chance that an instruction and its literal come or go together.
CHANGED_LITERALS = 3  # By one perturbation, on average.
DEVIATION = 0.35  # Of the logarithm of the factor that each is changed by.


class LinearVariator(Variator):
    def program(self, rng: Random) -> Program:
        settings = self.settings
        size = rng.randint(1, min(settings.random_points, settings.max_points))
        atoms: list[str] = []
        while len(atoms) < size:
            atoms += self._gene(rng)
        return _flat(atoms[-size:])

    def mutate(self, rng: Random, parent: Program) -> Program:
        atoms, rate = list(parent.tokens[1:-1]), self.settings.umad_rate
        if any(map(is_float, atoms)) and rng.random() * 100 < self.settings.perturbation:
            return _flat(_perturbed(rng, atoms))
        while (child := ("(", *atoms, ")")) == parent.tokens:
            for place in range(len(atoms), -1, -1):
                if rng.random() < rate:
                    atoms[place:place] = self._gene(rng)
            for place in range(len(atoms) - 1, -1, -1):
                if place < len(atoms) and rng.random() < rate / (1 + rate):
                    _delete(rng, atoms, place)
        return self._fitting(child, parent)

    def crossover(self, rng: Random, parent: Program, donor: Program) -> Program:
        """The parent up to an instruction that both have, and the donor from there on."""
        first, second = parent.tokens, donor.tokens
        cuts = [
            (here, there)
            for here, token in enumerate(first)
            if token in INSTRUCTIONS
            for there, other in enumerate(second)
            if other == token
        ]
        if not cuts:
            return parent
        here, there = rng.choice(cuts)
        return self._fitting(first[:here] + second[there:], parent)

    def shorten(self, rng: Random, program: Program) -> Program:
        return shorten_flat(rng, program)

    def _gene(self, rng: Random) -> Tokens:
        atom = self.atom(rng)
        if takes_float(atom) and "float.erc" in self.names and rng.random() < WITH_LITERAL:
            return self.float_literal(rng), atom
        return (atom,)


def takes_float(token: str) -> bool:
    return token in INSTRUCTIONS and "float" in INSTRUCTIONS[token].takes


def shorten_flat(rng: Random, program: Program) -> Program:
    """One try at simplification: delete an instruction or two."""
    atoms = list(program.tokens[1:-1])
    for _ in range(rng.choice((1, 1, 2))):
        if atoms:
            _delete(rng, atoms, rng.randrange(len(atoms)))
    return _flat(atoms)


def _flat(atoms: Sequence[str]) -> Program:
    return Program(("(", *atoms, ")"))


def _delete(rng: Random, atoms: list[str], place: int) -> None:
    """Remove an atom, and usually its literal or its instruction too."""
    for first in (place - 1, place):
        pair = atoms[first : first + 2] if first >= 0 else []
        paired = len(pair) == 2 and is_float(pair[0]) and takes_float(pair[1])
        if paired and rng.random() < WITH_LITERAL:
            del atoms[first : first + 2]
            return
    del atoms[place]


def _perturbed(rng: Random, atoms: list[str]) -> list[str]:
    places = [place for place, atom in enumerate(atoms) if is_float(atom)]
    for place in rng.choices(places, k=rng.randint(1, 2 * CHANGED_LITERALS - 1)):
        atoms[place] = float_token(float(atoms[place]) * math.exp(rng.gauss(0, DEVIATION)), 3)
    return atoms
