"""The settings of the quality-diversity loop."""

from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Literal

from pushopt import limits
from pushopt.errors import InputError
from pushopt.settings.declaration import Condition, Settings, group, like, setting, when
from pushopt.settings.execution import Launch
from pushopt.settings.gp import Finishing, Variation, folder_or_none
from pushopt.settings.operators import OPERATORS, operator
from pushopt.settings.supplied import OBJECT, Supplied
from pushopt.settings.training import Training
from pushopt.settings.values import NAME, Reader, choice, float_in, integer_in
from pushopt.usercode.loading import is_reference

BINS = integer_in(1, limits.CELLS)
WINDOW = integer_in(0, 1000)
CENTROIDS = integer_in(1, 100_000)
BATCH_SIZE = integer_in(1, limits.POPULATION)
SELECTOR_NAMES = (
    *("none", "random", "fitness", "novelty", "curiosity"),
    *("pop-fitness", "pop-novelty", "pop-curiosity", "pareto", "nslc"),
)

TASK_NAMES = ("arm", "hexapod-turn", "hexapod-gait", "sphere")
DATA_PREFIX = "data."  # Of the columns that hold a user's own data.
OWN_EMITTER = "tracking-es"

ON_A_GRID = when("container", "grid")
IN_AN_ARCHIVE = when("container", "archive")
ANY_ARCHIVE = Condition(
    "container archive or selector nslc",
    lambda values: values["container"] == "archive" or values["selector"] == "nslc",
)
ANY_BUT_A_GRID = Condition(
    "container archive or cvt, or selector nslc",
    lambda values: values["container"] != "grid" or values["selector"] == "nslc",
)
WITH_AN_EMITTER = Condition("an emitter", lambda values: values["emitter"] != "none")
WITH_VARIATION = Condition(
    "an emitter-share below 1",
    lambda values: values.get("emitter", "none") == "none" or values["emitter_share"] < 1,
)


def _read_task(value: Any) -> str | Supplied | None:
    if not isinstance(value, str):
        return (
            Supplied.of(value)
            if isinstance(value, Supplied) or hasattr(value, "evaluate")
            else None
        )
    if value == OBJECT or is_reference(value.strip()):
        return Supplied(value.strip())
    return NAME(value) if NAME(value) in ("programs", *TASK_NAMES) else None


def _read_emitter(value: Any) -> str | Supplied | None:
    if isinstance(value, str) and value != OBJECT:
        return NAME(value) if NAME(value) in ("none", OWN_EMITTER) else value or None
    return fspath(value) if isinstance(value, PathLike) else Supplied.of(value)


TASK = Reader(
    _read_task,
    "NAME|FILE.py:NAME",
    f"one of programs, {', '.join(TASK_NAMES)}, or your own Task or file.py:name",
    "object",
)
EMITTER = Reader(_read_emitter, "OPTIMISER", "an optimiser, or none", "object")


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
        "Novelty is the mean distance to this many nearest members. In a CVT, it counts the "
        "filled cells among this many.",
        ANY_BUT_A_GRID,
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

    container: str = setting("grid", choice("grid", "archive", "cvt"), "What holds the collection.")
    selector: str | Supplied = setting(
        "curiosity",
        operator(*SELECTOR_NAMES),
        f"How parents are picked: {', '.join(SELECTOR_NAMES)}, or your own function "
        "(loop, rng, count) that returns their ids.",
        WITH_VARIATION,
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
    cells: int = setting(1000, CENTROIDS, "Cells of a CVT.", when("container", "cvt"))
    spacing: Spacing = group(Spacing)


@dataclass(frozen=True, kw_only=True)
class LineSteps(Settings):
    section = "Line variation"

    line_step: float = setting(
        0.2,
        float_in(0, 10),
        "The deviation along the line to the mate, as a share of the distance to it.",
        when("vary", "line"),
        WITH_VARIATION,
    )
    noise_step: float = setting(
        0.01,
        float_in(0, 10),
        "The deviation of each gene, as a share of its range.",
        when("vary", "line"),
        WITH_VARIATION,
    )


@dataclass(frozen=True, kw_only=True)
class Emission(Settings):
    section = "Emitters"

    emitter_share: float = setting(
        1.0,
        float_in(1e-6, 1),
        "The share of each batch that the emitter makes. Variation makes the rest.",
        WITH_AN_EMITTER,
    )
    emitter_points: int = setting(
        18,
        BATCH_SIZE,
        "The most points that one run of the optimiser adds to a batch. As many runs go on at once "
        "as it takes to fill the share.",
        WITH_AN_EMITTER,
    )
    emitter_budget: int = setting(
        1440,
        integer_in(2, 1_000_000),
        "Evaluations after which a run ends, and another starts.",
        WITH_AN_EMITTER,
    )
    emitter_step: float = setting(
        0.03,
        float_in(1e-12, 1),
        "The deviation of a run's first steps, as a share of each gene's range.",
        WITH_AN_EMITTER,
    )
    emitter_tournament: int = setting(
        100,
        BATCH_SIZE,
        "A run starts from the member that is farthest above its threshold, among this many "
        "random ones.",
        WITH_AN_EMITTER,
    )
    threshold_rate: float = setting(
        0.5,
        float_in(0, 1),
        "The share of the way that a cell's threshold rises towards a quality that beats it.",
        WITH_AN_EMITTER,
    )


@dataclass(frozen=True, kw_only=True)
class RealGenes(Settings):
    """How children are made on a task whose genes are real numbers."""

    section = Diversity.section

    vary: str = setting(
        "own",
        choice("own", "line"),
        "For tasks other than programs: the task's own variation, or line variation.",
        WITH_VARIATION,
    )
    emitter: str | Supplied = setting(
        "none",
        EMITTER,
        f"For tasks other than programs: an optimiser that climbs the improvement to the "
        f"collection. It is {OWN_EMITTER}, or any that `evaluate` takes, such as cma-es.",
    )
    line: LineSteps = group(LineSteps)
    emission: Emission = group(Emission)


@dataclass(frozen=True, kw_only=True)
class TaskIllumination(Settings):
    """Everything that decides a run on a task other than programs. A task has its own defaults."""

    task: str | Supplied = setting("arm", TASK, "")  # Runs on the arm did not always store it.
    diversity: Diversity = group(Diversity)
    genes: RealGenes = group(RealGenes)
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
        "Two or more of step-size, improvement, axes-changed, coverage, spread, earliness, "
        "ruggedness, dimensions, the performance on a function such as F9, and your own functions "
        "(file.py:name), which take an Observation and return a number from 0 to 1.",
    )
    quality: str = setting(
        "error",
        choice("error", "score"),
        "A program's quality is how far it lowers the logarithm of the mean error, or the mean "
        "score. Scores weigh several functions alike, and need their minima.",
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

    task: str | Supplied = setting(
        "programs",
        TASK,
        f"What to collect: optimisers (programs), or solutions of {', '.join(TASK_NAMES)} or your "
        "own Task (file.py:name). Each of those has its own defaults.",
    )
    search: ProgramIllumination = group(ProgramIllumination)
    genes: RealGenes = group(RealGenes)
    out: Path | Literal[False] | None = folder_or_none()
    launch: Launch = group(Launch, without=["out"])
