"""The settings of the quality-diversity loop."""

from dataclasses import dataclass

from pushopt import limits
from pushopt.errors import InputError
from pushopt.settings.declaration import Condition, Settings, group, like, setting, when
from pushopt.settings.execution import Launch
from pushopt.settings.gp import Variation
from pushopt.settings.training import Training
from pushopt.settings.values import NAME, WORDS, choice, float_in, integer_in

BINS = integer_in(1, limits.CELLS)
WINDOW = integer_in(0, 1000)
BATCH_SIZE = integer_in(1, limits.POPULATION)

ON_A_GRID = when("container", "grid")
IN_AN_ARCHIVE = when("container", "archive")
ANY_ARCHIVE = Condition(
    "container archive or selector nslc",
    lambda values: values["container"] == "archive" or values["selector"] == "nslc",
)


@dataclass(frozen=True, kw_only=True)
class Spacing(Settings):
    section = "Archive"

    distance: float = setting(
        0.01, float_in(1e-9, 1e3), "Least distance between an archive's members.", ANY_ARCHIVE
    )
    epsilon: float = setting(
        0.1,
        float_in(0, 1),
        "Share of novelty or quality that a child may give up for more of the other.",
        IN_AN_ARCHIVE,
    )
    neighbours: int = setting(
        15, integer_in(1, 1000), "Members that an archive's novelty is measured to.", ANY_ARCHIVE
    )
    clearance: float = setting(
        1.0,
        float_in(0, 1),
        "An archive rejects a child that has two members within clearance × distance of it.",
        IN_AN_ARCHIVE,
    )


@dataclass(frozen=True, kw_only=True)
class Diversity(Settings):
    section = "Quality-diversity"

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
    bins: int = setting(12, BINS, "Bins on each axis of a grid.", ON_A_GRID)
    window: int = setting(
        1, WINDOW, "Cells on each side that count in a grid's novelty.", ON_A_GRID
    )
    spacing: Spacing = group(Spacing)


@dataclass(frozen=True, kw_only=True)
class ArmIllumination(Settings):
    """Everything that decides a run on the arm. The defaults are Cully and Demiris's (2018)."""

    diversity: Diversity = group(Diversity, defaults={"batches": 50_000, "bins": 100, "window": 3})
    seed: int = like(Training, "seed")


@dataclass(frozen=True, kw_only=True)
class ProgramIllumination(Settings):
    """Everything that decides the result of a search for programs."""

    section = Diversity.section

    training: Training = group(Training)
    diversity: Diversity = group(Diversity, defaults={"distance": 0.06})
    descriptors: tuple[str, ...] = setting(
        ("step-size", "axes-changed"),
        WORDS,
        "Two or more of step-size, improvement, axes-changed, coverage, spread, earliness, and "
        "the performance on a function such as F9.",
    )
    reassessments: int = setting(
        40, integer_in(0, limits.POPULATION), "Members that are evaluated again after each batch."
    )
    variation: Variation = group(Variation)

    def check(self) -> None:
        if self.variation.crossover + self.variation.mutation == 0:
            raise InputError("quality-diversity needs some crossover or mutation")


@dataclass(frozen=True, kw_only=True)
class IlluminateOptions(Settings):
    section = Diversity.section

    task: str = setting(
        "programs",
        choice("programs", "arm"),
        "Search for optimisers, or do the paper's test task, whose defaults are the paper's.",
    )
    search: ProgramIllumination = group(ProgramIllumination)
    launch: Launch = group(Launch)
