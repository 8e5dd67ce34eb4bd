"""The settings of the quality-diversity loop."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pushopt import limits
from pushopt.errors import InputError
from pushopt.settings.declaration import Condition, Settings, group, like, setting, when
from pushopt.settings.execution import Launch
from pushopt.settings.gp import Finishing, Variation, folder_or_none
from pushopt.settings.operators import OPERATORS, operator
from pushopt.settings.supplied import Supplied
from pushopt.settings.training import Training
from pushopt.settings.values import choice, float_in, integer_in

BINS = integer_in(1, limits.CELLS)
WINDOW = integer_in(0, 1000)
BATCH_SIZE = integer_in(1, limits.POPULATION)
SELECTOR_NAMES = (
    *("none", "random", "fitness", "novelty", "curiosity"),
    *("pop-fitness", "pop-novelty", "pop-curiosity", "pareto", "nslc"),
)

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
        "A child may replace an archive's member though it has this share less novelty or less "
        "quality, if it gains a larger share of the other.",
        IN_AN_ARCHIVE,
    )
    neighbours: int = setting(
        15,
        integer_in(1, 1000),
        "Novelty is the mean distance to this many nearest members.",
        ANY_ARCHIVE,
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
    selector: str | Supplied = setting(
        "curiosity",
        operator(*SELECTOR_NAMES),
        f"How parents are picked: {', '.join(SELECTOR_NAMES)}, or your own function "
        "(loop, rng, count) that returns their ids.",
    )
    batches: int = setting(
        50, integer_in(1, limits.ROUNDS), "Batches, counting the two random ones."
    )
    batch_size: int = setting(200, BATCH_SIZE, "Children in a batch.")
    bins: int = setting(12, BINS, "Bins on each axis of a grid.", ON_A_GRID)
    window: int = setting(
        1,
        WINDOW,
        "A grid's novelty counts the filled cells within this many on each axis.",
        ON_A_GRID,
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
    descriptors: tuple[str | Supplied, ...] = setting(
        ("step-size", "axes-changed"),
        OPERATORS,
        "Two or more of step-size, improvement, axes-changed, coverage, spread, earliness, the "
        "performance on a function such as F9, and your own functions (file.py:name), which take "
        "an Observation and return a number from 0 to 1.",
    )
    reassessments: int = setting(
        40, integer_in(0, limits.POPULATION), "Members that are evaluated again after each batch."
    )
    variation: Variation = group(Variation)
    finishing: Finishing = group(Finishing)

    def check(self) -> None:
        if self.variation.crossover + self.variation.mutation == 0:
            raise InputError("quality-diversity needs some crossover or mutation")


@dataclass(frozen=True, kw_only=True)
class IlluminateOptions(Settings):
    section = Diversity.section

    task: str = setting(
        "programs",
        choice("programs", "arm"),
        "Search for optimisers (programs), or for poses of the robot arm of Cully and Demiris "
        "(arm), with their settings as the defaults.",
    )
    search: ProgramIllumination = group(ProgramIllumination)
    out: Path | Literal[False] | None = folder_or_none()
    launch: Launch = group(Launch, without=["out"])
