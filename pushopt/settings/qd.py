"""The settings of the quality-diversity loop."""

from dataclasses import dataclass

from pushopt import limits
from pushopt.errors import InputError
from pushopt.settings.declaration import Settings, again, setting
from pushopt.settings.gp import Variation
from pushopt.settings.placement import RunPlacement
from pushopt.settings.training import Seeded, Training
from pushopt.settings.values import NAME, WORDS, choice, float_in, integer_in

BINS = integer_in(1, limits.CELLS)
WINDOW = integer_in(0, 1000)
BATCH_SIZE = integer_in(1, limits.POPULATION)


@dataclass(frozen=True, kw_only=True)
class Spacing(Settings):
    distance: float = setting(
        0.01, float_in(1e-9, 1e3), "Least distance between an archive's members."
    )
    epsilon: float = setting(
        0.1,
        float_in(0, 1),
        "Share of novelty or quality that a child may give up for more of the other.",
    )
    neighbours: int = setting(
        15, integer_in(1, 1000), "Members that an archive's novelty is measured to."
    )
    clearance: float = setting(
        1.0,
        float_in(0, 1),
        "An archive rejects a child with two members within this share of the distance.",
    )


@dataclass(frozen=True, kw_only=True)
class Illumination(Spacing, Seeded):
    container: str = setting("grid", choice("grid", "archive"), "What holds the collection.")
    selector: str = setting(
        "curiosity",
        NAME,
        "How parents are picked: none, random, fitness, novelty, curiosity, pop-fitness, "
        "pop-novelty, pop-curiosity, pareto or nslc.",
    )
    batches: int = setting(
        50, integer_in(1, limits.ROUNDS), "Batches, counting the two random ones."
    )
    batch_size: int = setting(200, BATCH_SIZE, "Children in a batch.")
    bins: int = setting(12, BINS, "Bins on each axis of a grid.")
    window: int = setting(1, WINDOW, "Cells on each side that count in a grid's novelty.")


@dataclass(frozen=True, kw_only=True)
class ArmIllumination(Illumination):
    """The defaults of Cully and Demiris (2018)."""

    batches: int = again(Illumination, "batches", 50_000)
    bins: int = again(Illumination, "bins", 100)
    window: int = again(Illumination, "window", 3)


@dataclass(frozen=True, kw_only=True)
class ProgramIllumination(Variation, Illumination, Training):
    distance: float = again(Spacing, "distance", 0.06)
    descriptors: tuple[str, ...] = setting(
        ("step-size", "axes-changed"),
        WORDS,
        "Two or more of step-size, improvement, axes-changed, coverage, spread, earliness, and "
        "the performance on a function such as F9.",
    )
    reassessments: int = setting(
        40, integer_in(0, limits.POPULATION), "Members that are evaluated again after each batch."
    )

    def check(self) -> None:
        super().check()
        if self.crossover + self.mutation == 0:
            raise InputError("quality-diversity needs some crossover or mutation")


@dataclass(frozen=True, kw_only=True)
class IlluminateOptions(RunPlacement, ProgramIllumination):
    """All that `qd` takes."""

    task: str = setting(
        "programs",
        choice("programs", "arm"),
        "Search for optimisers, or do the paper's test task, whose defaults are the paper's.",
    )
