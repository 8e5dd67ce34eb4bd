"""Programs as flat lists, varied by uniform addition and deletion (Helmuth et al., 2018).

An instruction that takes a float usually comes and goes with a literal of its own, so that the
other instructions keep theirs.
"""

import math
from collections.abc import Sequence
from random import Random

from pushopt.gp.variation import Variator
from pushopt.interpreter import Program
from pushopt.interpreter.instructions import INSTRUCTIONS
from pushopt.interpreter.program import Tokens, float_token, is_float

WITH_LITERAL = 0.9
TAKES_FLOAT = frozenset(
    name for name, declared in INSTRUCTIONS.items() if "float" in declared.takes
)
CHANGED_LITERALS = 3  # By one perturbation, on average.
DEVIATION = 0.35  # Of the logarithm of the factor that each is changed by.


class LinearVariator(Variator):
    def program(self, random: Random) -> Program:
        settings = self.settings
        size = random.randint(1, min(settings.random_points, settings.max_points))
        atoms: list[str] = []
        while len(atoms) < size:
            atoms += self._gene(random)
        return _flat(atoms[-size:])

    def mutate(self, random: Random, parent: Program) -> Program:
        atoms, rate = list(parent.tokens[1:-1]), self.settings.umad_rate
        if any(map(is_float, atoms)) and random.random() * 100 < self.settings.perturbation:
            return _flat(_perturbed(random, atoms))
        while (child := _flat(atoms)) == parent:
            for place in range(len(atoms), -1, -1):
                if random.random() < rate:
                    atoms[place:place] = self._gene(random)
            for place in range(len(atoms) - 1, -1, -1):
                if place < len(atoms) and random.random() < rate / (1 + rate):
                    _delete(random, atoms, place)
        return self._fitting(child, parent)

    def crossover(self, random: Random, parent: Program, donor: Program) -> Program:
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
        here, there = random.choice(cuts)
        return self._fitting(Program(first[:here] + second[there:]), parent)

    def shorten(self, random: Random, program: Program) -> Program:
        return shorten_flat(random, program)

    def _gene(self, random: Random) -> Tokens:
        atom = self.atom(random)
        if atom in TAKES_FLOAT and "float.erc" in self.names and random.random() < WITH_LITERAL:
            return self.float_literal(random), atom
        return (atom,)


def shorten_flat(random: Random, program: Program) -> Program:
    """One try at simplification: delete an instruction or two."""
    atoms = list(program.tokens[1:-1])
    for _ in range(random.choice((1, 1, 2))):
        if atoms:
            _delete(random, atoms, random.randrange(len(atoms)))
    return _flat(atoms)


def _flat(atoms: Sequence[str]) -> Program:
    return Program(("(", *atoms, ")"))


def _delete(random: Random, atoms: list[str], place: int) -> None:
    """Remove an atom, and usually its literal or its instruction too."""
    for first in (place - 1, place):
        pair = atoms[first : first + 2] if first >= 0 else []
        paired = len(pair) == 2 and is_float(pair[0]) and pair[1] in TAKES_FLOAT
        if paired and random.random() < WITH_LITERAL:
            del atoms[first : first + 2]
            return
    del atoms[place]


def _perturbed(random: Random, atoms: list[str]) -> list[str]:
    places = [place for place, atom in enumerate(atoms) if is_float(atom)]
    for place in random.choices(places, k=random.randint(1, 2 * CHANGED_LITERALS - 1)):
        atoms[place] = float_token(float(atoms[place]) * math.exp(random.gauss(0, DEVIATION)), 3)
    return atoms


GENOMES = {"tree": Variator, "linear": LinearVariator}
