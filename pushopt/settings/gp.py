"""The settings of PushGP. The defaults are those of Lones (2021)."""

from dataclasses import dataclass

from pushopt import limits
from pushopt.errors import InputError
from pushopt.settings.declaration import Settings, setting
from pushopt.settings.placement import Crossing, RunPlacement
from pushopt.settings.training import Training
from pushopt.settings.values import WORDS, choice, float_in, integer_in

PERCENT = float_in(0, 100)
TRIES = integer_in(0, limits.ROUNDS)
TOURNAMENT = integer_in(1, limits.POPULATION)


@dataclass(frozen=True, kw_only=True)
class Variation(Settings):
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
        "uniform", choice("uniform", "fair"), "A tree's new code has any size, or about the old's."
    )
    fair_range: float = setting(
        0.3, float_in(0, 10), "How far fair mutation may change a size, as a share of it."
    )
    umad_rate: float = setting(
        0.04, float_in(1e-3, 1), "Chance of an addition at each place of a linear genome."
    )
    perturbation: float = setting(
        35.0, PERCENT, "Percentage of a linear genome's mutations that only rescale literals."
    )
    node_selection: str = setting(
        "uniform",
        choice("uniform", "size-tournament"),
        "A tree is varied at a random point, or at the largest of several.",
    )
    node_tournament: int = setting(2, integer_in(1, 1000), "Points in a size tournament.")
    flatten: float = setting(
        20.0,
        PERCENT,
        "Percentage of a tree's simplification tries that flatten a list, not delete.",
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
    tournament: int = setting(5, TOURNAMENT, "Programs in a tournament.")
    geography_radius: int = setting(
        0,
        integer_in(0, limits.POPULATION),
        "Child i's tournaments draw from within this distance of i; 0 is off.",
    )
    reproduction: str = setting(
        "pushgp",
        choice("pushgp", "standard"),
        "pushgp makes each child in one way, and clones the rest. standard keeps one elite, varies "
        "every other child, and may then simplify it.",
    )
    simplification: float = setting(5.0, PERCENT, "Percentage of children that are simplified.")
    simplification_tries: int = setting(20, TRIES, "Simplification tries for a child.")


@dataclass(frozen=True, kw_only=True)
class Evolution(Variation, Breeding, Training):
    """Everything that decides the result of a PushGP run."""

    def check(self) -> None:
        super().check()
        varied = self.crossover + self.mutation
        if self.reproduction == "standard":
            if varied == 0:
                raise InputError("standard reproduction needs some crossover or mutation")
        elif varied + self.simplification > 100 + 1e-9:
            raise InputError(
                f"crossover ({self.crossover:g}), mutation ({self.mutation:g}) and simplification "
                f"({self.simplification:g}) add up to more than 100"
            )


@dataclass(frozen=True, kw_only=True)
class EvolveOptions(RunPlacement, Evolution):
    """All that `evolve` takes."""


@dataclass(frozen=True, kw_only=True)
class StudyOptions(EvolveOptions, Crossing):
    """All that `study` takes."""
