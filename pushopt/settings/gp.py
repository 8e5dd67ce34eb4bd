"""The settings of PushGP. The defaults are those of Lones (2021)."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from pushopt import limits
from pushopt.errors import InputError
from pushopt.settings.declaration import Condition, Settings, Values, group, like, setting, when
from pushopt.settings.execution import REPEATS, Execution, Launch
from pushopt.settings.functions import OwnSuite
from pushopt.settings.language import FLOAT_LITERALS
from pushopt.settings.operators import operator
from pushopt.settings.presets import SPECIALIST
from pushopt.settings.starts import NONE, STARTS, Starts
from pushopt.settings.supplied import Supplied
from pushopt.settings.swarm import SWARM
from pushopt.settings.training import Training
from pushopt.settings.values import PATH, WORDS, choice, float_in, integer_in, several

PERCENT = float_in(0, 100)
TRIES = integer_in(0, limits.ROUNDS)
EDITS = replace(
    float_in(1, 100),
    read=lambda value: float_in(0, 0).read(value) if float(value) < 1 else PERCENT.read(value),
    expected="0, or a number from 1 to 100",
)

TREES, LINEAR = when("genome", "tree"), when("genome", "linear")
MUTATING = when("mutation")
TOURNAMENTS = when("selection", "tournament")
# Variation is shared with quality-diversity search, which has a selector and no generations.
PARENTS = Condition("a selector other than none", lambda values: values.get("selector") != "none")
VARYING = Condition(
    "some crossover or mutation", lambda values: bool(values["crossover"] or values["mutation"])
)
RATES = Condition(
    "genome tree or linear, since your own variation makes every child",
    lambda values: isinstance(values["genome"], str) or values.get("reproduction") == "pushgp",
)
NESTED = Condition("genome tree", lambda values: values["genome"] != "linear")
SIMPLIFYING = Condition(
    "some simplification or final-tries",
    lambda values: bool(
        values["final_tries"] or (values.get("simplification") and values["simplification_tries"])
    ),
)
TUNABLE = Condition(
    f"{FLOAT_LITERALS.text}, or start-from",
    lambda values: (
        not values["tuning"] or values["start_from"] != NONE or FLOAT_LITERALS.holds(values)
    ),
)
FEWEST_PAIRS = 100  # Of runs, in a round of tuning.
FEWEST_EDITING_ROUNDS = 20  # In fewer, no edit could be tried and then confirmed.
EDITABLE = Condition(
    f"a tuning of {FEWEST_EDITING_ROUNDS} rounds or more",
    lambda values: not values["tuning_edits"] or values["tuning"] >= FEWEST_EDITING_ROUNDS,
)


def _several_runs(values: Values) -> bool:
    functions = values["functions"] or ()
    # What a user's problem or suite holds is not known until it is loaded.
    if values["problem"] or any(isinstance(each, OwnSuite) for each in functions):
        return True
    count = 1 if "swarms" in values else len(functions)  # A study trains on one at a time.
    return bool(values["runs"] * len(values["dims"]) * count > 1)


RACING = Condition(
    "more than one run in a generation",
    lambda values: values["heats"] == 1 or _several_runs(values),
)


@dataclass(frozen=True, kw_only=True)
class Variation(Settings):
    section = "Variation"

    start_from: Starts = setting(
        NONE,
        STARTS,
        "Begin with these programs and variations of them, beside some random ones: optimisers by "
        "name or file, pools, runs, batches, collections, or files of program text. The settings "
        "that they ran with become the defaults. none overrides a preset's start.",
    )
    instructions: tuple[str, ...] = setting(
        ("paper",),
        WORDS,
        "What random code is made of. Name single instructions, or the sets paper, lean, extended "
        "and all. registered.float and the like are OptoPsh's instructions for one stack. An "
        "instruction that is named twice is drawn twice as often.",
    )
    genome: str | Supplied = setting(
        "tree",
        operator("tree", "linear"),
        "How programs are varied. tree replaces parts of nested lists. linear adds and deletes "
        "instructions anywhere in a flat list (UMAD). Or give your own function "
        "(parent, mate, rng) that returns a child.",
        alias="variation",
    )
    max_points: int = setting(
        100,
        integer_in(1, limits.POINTS),
        "Largest size of a program, counting each instruction, literal and inner list.",
    )
    random_points: int = setting(50, integer_in(1, limits.POINTS), "Largest size of random code.")
    float_resolution: float = setting(
        0.01, float_in(1e-12, 1e12), "Spacing of random float literals.", FLOAT_LITERALS
    )
    crossover: float = setting(
        70.0, PERCENT, "Percentage of children made by crossover.", PARENTS, RATES
    )
    mutation: float = setting(
        20.0, PERCENT, "Percentage of children made by mutation.", PARENTS, RATES
    )
    mutation_mode: str = setting(
        "uniform",
        choice("uniform", "fair"),
        "The code that mutation puts into a tree has any size (uniform), or about the size of "
        "the code that it replaces (fair).",
        TREES,
        PARENTS,
        MUTATING,
    )
    fair_range: float = setting(
        0.3,
        float_in(0, 10),
        "How far the new size may be from the old in fair mutation, as a share of the old.",
        TREES,
        PARENTS,
        MUTATING,
        when("mutation_mode", "fair"),
    )
    umad_rate: float = setting(
        0.04,
        float_in(1e-3, 1),
        "Chance that mutation adds an instruction at each place of a linear genome. It deletes "
        "as many, on average.",
        LINEAR,
        PARENTS,
        MUTATING,
        Condition("edits 0", lambda values: not values["edits"]),
    )
    edits: float = setting(
        0.0,
        EDITS,
        "Mean number of changes in one mutation of a linear genome, whatever its length. Each adds "
        "or deletes an instruction with its literals, or rescales a literal. 0 uses umad-rate.",
        LINEAR,
        PARENTS,
        MUTATING,
    )
    perturbation: float = setting(
        35.0,
        PERCENT,
        "Percentage of a linear genome's mutations that only rescale a few float literals.",
        FLOAT_LITERALS,
        LINEAR,
        PARENTS,
        MUTATING,
    )
    node_selection: str = setting(
        "uniform",
        choice("uniform", "size-tournament"),
        "A tree is varied at a random subtree (uniform), or at the largest among several "
        "random ones (size-tournament).",
        PARENTS,
        VARYING,
        TREES,
    )
    node_tournament: int = setting(
        2,
        integer_in(1, 1000),
        "Subtrees in a size tournament.",
        PARENTS,
        VARYING,
        TREES,
        when("node_selection", "size-tournament"),
    )
    flatten: float = setting(
        20.0,
        PERCENT,
        "Percentage of a tree's simplification tries that remove a pair of brackets. The others "
        "delete code.",
        NESTED,
        SIMPLIFYING,
    )


@dataclass(frozen=True, kw_only=True)
class Finishing(Settings):
    section = "The winner"

    final_tries: int = setting(
        1000,
        TRIES,
        "Simplification tries for the winner. If they are enough to try deleting each instruction "
        "of a linear genome once, that is done instead.",
    )
    tuning: int = setting(
        0,
        TRIES,
        "Rounds of tuning the winner's float literals, before and after it is simplified. A round "
        "makes two runs for each instance of a generation, and at least 200.",
        TUNABLE,
    )
    tuning_edits: int = setting(
        0,
        integer_in(0, 1000),
        "How many insertions and deletions are on trial at once while the winner is tuned. Those "
        "that prove to help are kept.",
        LINEAR,
        EDITABLE,
    )


@dataclass(frozen=True, kw_only=True)
class Breeding(Settings):
    section = "Generations"

    generations: int = setting(
        50, integer_in(1, limits.ROUNDS), "Generations, counting the first one."
    )
    population: int = setting(200, integer_in(1, limits.POPULATION), "Programs in a generation.")
    heats: int = setting(
        1,
        integer_in(1, 20),
        "Divide a generation's runs into this many heats, with at least one run in each. After "
        "each heat, the worse half of the programs make no more runs.",
        RACING,
    )
    selection: str | Supplied = setting(
        "tournament",
        operator("tournament", "lexicase", "epsilon-lexicase"),
        "How parents are picked: tournament, lexicase, epsilon-lexicase, or your own function "
        "(errors, rng, count) that returns their indices. Each run is a lexicase case or, with ten "
        "functions or more, each function is.",
    )
    tournament: int = setting(
        5, integer_in(1, limits.POPULATION), "Programs in a tournament.", TOURNAMENTS
    )
    geography_radius: int = setting(
        0,
        integer_in(0, limits.POPULATION),
        "The parents of the i-th child come from within this many places of i in the "
        "population; 0 is off.",
        TOURNAMENTS,
    )
    reproduction: str = setting(
        "pushgp",
        choice("pushgp", "standard"),
        "pushgp makes each child by one of crossover, mutation, simplification and copying. "
        "standard copies the best program, makes all other children by crossover or mutation, and "
        "may then simplify any of them.",
    )
    simplification: float = setting(5.0, PERCENT, "Percentage of children that are simplified.")
    simplification_tries: int = setting(
        20, TRIES, "Simplification tries for a child.", when("simplification")
    )


@dataclass(frozen=True, kw_only=True)
class Evolution(Settings):
    """Everything that decides the result of a PushGP run."""

    training: Training = group(Training)
    breeding: Breeding = group(Breeding)
    variation: Variation = group(Variation)
    finishing: Finishing = group(Finishing)

    def check(self) -> None:
        crossover, mutation = self.variation.crossover, self.variation.mutation
        simplification = self.breeding.simplification
        if self.breeding.reproduction == "standard":
            if crossover + mutation == 0:
                raise InputError("standard reproduction needs some crossover or mutation")
        elif crossover + mutation + simplification > 100 + 1e-9:
            raise InputError(
                f"crossover ({crossover:g}), mutation ({mutation:g}) and simplification "
                f"({simplification:g}) add up to more than 100"
            )


@dataclass(frozen=True, kw_only=True)
class SpecialistOptions(Settings):
    section = "Specialists"

    time: float = setting(
        120.0,
        float_in(1e-3, 1e7),
        "Seconds to search for a specialist, before the verdict. The run records how many "
        "generations that came to, and giving that number instead repeats it exactly.",
        when("preset", SPECIALIST),
        Condition(
            "generations to be left out", lambda values: values["generations"] == limits.ROUNDS
        ),
    )
    baselines: tuple[str, ...] = setting(
        ("bobyqa", "slsqp", "l-bfgs-b", "nelder-mead", "lq-cma-es", "dual-annealing"),
        WORDS,
        "Those that the verdict compares a specialist with.",
        when("preset", SPECIALIST),
    )


def folder_or_none() -> Any:
    """The field `out` of a search that can also run without a folder."""
    reader = replace(
        PATH,
        read=lambda value: False if value is False else PATH.read(value),
        annotation=f"{PATH.annotation} | bool",
    )
    help = f"{Launch.declared()['out'].help} In Python, False keeps the run in memory."
    return like(Launch, "out", reader=reader, help=help)


@dataclass(frozen=True, kw_only=True)
class EvolveOptions(Settings):
    search: Evolution = group(Evolution)
    specialist: SpecialistOptions = group(SpecialistOptions)
    out: Path | Literal[False] | None = folder_or_none()
    launch: Launch = group(Launch, without=["out"])


@dataclass(frozen=True, kw_only=True)
class PushGPOptions(Settings):
    search: Evolution = group(Evolution)
    workers: int | None = like(Execution, "workers")
    progress: bool = like(
        Execution, "progress", default=False, help="Show the progress of `run` on standard error."
    )


@dataclass(frozen=True, kw_only=True)
class StudyDesign(Settings):
    section = "Study"

    swarms: tuple[int, ...] | None = setting(
        None, several(SWARM), "Swarm sizes. Each function gets a batch with each of them."
    )
    best_repeats: int | None = setting(
        None,
        REPEATS,
        "Then extend the batch that holds each function's best winner to this many runs.",
        Condition(
            "to be more than repeats",
            lambda values: values["best_repeats"] > (values["repeats"] or 1),
        ),
    )


@dataclass(frozen=True, kw_only=True)
class StudyOptions(Settings):
    design: StudyDesign = group(StudyDesign)
    search: Evolution = group(Evolution)
    launch: Launch = group(Launch)
