"""The settings of PushGP. The defaults are those of Lones (2021)."""

from dataclasses import dataclass

from pushopt import limits
from pushopt.errors import InputError
from pushopt.settings.declaration import Settings, group, setting, when
from pushopt.settings.execution import REPEATS, Launch
from pushopt.settings.swarm import SWARM
from pushopt.settings.training import Training
from pushopt.settings.values import WORDS, choice, float_in, integer_in, several

PERCENT = float_in(0, 100)
TRIES = integer_in(0, limits.ROUNDS)

TREES, LINEAR = when("genome", "tree"), when("genome", "linear")
MUTATING = when("mutation")
TOURNAMENTS = when("selection", "tournament")


@dataclass(frozen=True, kw_only=True)
class Variation(Settings):
    section = "Variation"

    instructions: tuple[str, ...] = setting(
        ("paper",),
        WORDS,
        "What random code is made of: instructions, the sets paper, lean, extended and all, or "
        "registered.T for OptoPsh's of a stack. One that is named twice is drawn twice as often.",
    )
    genome: str = setting(
        "tree",
        choice("tree", "linear"),
        "Programs are nested lists, or flat ones that gain and lose instructions anywhere (UMAD).",
    )
    max_points: int = setting(100, integer_in(1, limits.POINTS), "Largest size of a program.")
    random_points: int = setting(50, integer_in(1, limits.POINTS), "Largest size of random code.")
    float_resolution: float = setting(
        0.01, float_in(1e-12, 1e12), "Spacing of random float literals."
    )
    crossover: float = setting(70.0, PERCENT, "Percentage of children made by crossover.")
    mutation: float = setting(20.0, PERCENT, "Percentage of children made by mutation.")
    mutation_mode: str = setting(
        "uniform",
        choice("uniform", "fair"),
        "A tree's new code has any size, or about the old's.",
        TREES,
        MUTATING,
    )
    fair_range: float = setting(
        0.3,
        float_in(0, 10),
        "How far fair mutation may change a size, as a share of it.",
        TREES,
        MUTATING,
        when("mutation_mode", "fair"),
    )
    umad_rate: float = setting(
        0.04,
        float_in(1e-3, 1),
        "Chance of an addition at each place of a linear genome.",
        LINEAR,
        MUTATING,
    )
    perturbation: float = setting(
        35.0,
        PERCENT,
        "Percentage of a linear genome's mutations that only rescale literals.",
        LINEAR,
        MUTATING,
    )
    node_selection: str = setting(
        "uniform",
        choice("uniform", "size-tournament"),
        "A tree is varied at a random point, or at the largest of several.",
        TREES,
    )
    node_tournament: int = setting(
        2,
        integer_in(1, 1000),
        "Points in a size tournament.",
        TREES,
        when("node_selection", "size-tournament"),
    )
    flatten: float = setting(
        20.0,
        PERCENT,
        "Percentage of a tree's simplification tries that flatten a list, not delete.",
        TREES,
    )
    probe: float = setting(
        10.0,
        float_in(1e-3, 100),
        "Programs that move exactly alike in this percentage of their runs share a score.",
    )
    final_tries: int = setting(1000, TRIES, "Simplification tries for the winner.")
    tuning: int = setting(
        0,
        TRIES,
        "Rounds of CMA-ES on the winner's float literals, before and after it is simplified.",
    )


@dataclass(frozen=True, kw_only=True)
class Breeding(Settings):
    section = "Generations"

    generations: int = setting(
        50, integer_in(1, limits.ROUNDS), "Generations, counting the random one."
    )
    population: int = setting(200, integer_in(1, limits.POPULATION), "Programs in a generation.")
    heats: int = setting(
        1,
        integer_in(1, 20),
        "Parts that a generation's runs are raced in. Half of the programs leave after each.",
    )
    selection: str = setting(
        "tournament",
        choice("tournament", "lexicase", "epsilon-lexicase"),
        "How parents are picked. Lexicase takes each function as one case.",
    )
    tournament: int = setting(
        5, integer_in(1, limits.POPULATION), "Programs in a tournament.", TOURNAMENTS
    )
    geography_radius: int = setting(
        0,
        integer_in(0, limits.POPULATION),
        "Child i's tournaments draw from within this distance of i; 0 is off.",
        TOURNAMENTS,
    )
    reproduction: str = setting(
        "pushgp",
        choice("pushgp", "standard"),
        "pushgp makes each child in one way, and clones the rest. standard keeps one elite, varies "
        "every other child, and may then simplify it.",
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
class EvolveOptions(Settings):
    search: Evolution = group(Evolution)
    launch: Launch = group(Launch)


@dataclass(frozen=True, kw_only=True)
class StudyDesign(Settings):
    section = "Study"

    swarms: tuple[int, ...] | None = setting(
        None, several(SWARM), "Swarm sizes. Each function gets a batch with each of them."
    )
    best_repeats: int | None = setting(
        None, REPEATS, "Extend the batch that holds each function's best winner to this many runs."
    )


@dataclass(frozen=True, kw_only=True)
class StudyOptions(Settings):
    design: StudyDesign = group(StudyDesign)
    search: Evolution = group(Evolution)
    launch: Launch = group(Launch)
