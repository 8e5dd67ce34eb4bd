"""Crossover and mutation of whole stages.

A stage is a method of its own, so it still works when it is moved whole.
"""

from collections.abc import Sequence
from random import Random

from pushopt.interpreter.stages import join, split

INSERTED = 0.25  # The share of crossovers that add a stage. The others replace one.
LIKE_FOR_LIKE = 0.8  # The share of replacements that take the place of the most similar stage.


def crossed(rng: Random, parent: Sequence[str], donor: Sequence[str]) -> list[str]:
    """The parent with one of the donor's stages, and if possible one that it does not have."""
    stages, offered = split(parent), split(donor)
    present = set(map(tuple, stages))
    graft = rng.choice([stage for stage in offered if tuple(stage) not in present] or offered)
    if rng.random() < INSERTED:
        stages.insert(rng.randint(0, len(stages)), graft)
        return join(stages)
    places = rng.sample(range(len(stages)), len(stages))
    if rng.random() < LIKE_FOR_LIKE:
        # Relatives have versions of the same stages, and this joins what each has improved.
        atoms = set(graft)
        places.sort(key=lambda place: -_similarity(atoms, set(stages[place])))
    stages[places[0]] = graft
    return join(stages)


def mutated(rng: Random, atoms: Sequence[str]) -> list[str]:
    """With one of its two or more stages deleted, duplicated or moved."""
    stages = split(atoms)
    place = rng.randrange(len(stages))
    change = rng.choice(("delete", "duplicate", "move"))
    stage = stages[place] if change == "duplicate" else stages.pop(place)
    if change != "delete":
        places = [each for each in range(len(stages) + 1) if each != place]
        stages.insert(rng.choice(places), stage)
    return join(stages)


def _similarity(one: set[str], other: set[str]) -> float:
    """The Jaccard index."""
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared or 1)
