"""The settings of `evolve --preset specialist`, whose search is not PushGP's."""

from dataclasses import dataclass
from typing import Any

from pushopt import limits
from pushopt.errors import InputError
from pushopt.settings.declaration import Settings, Values, like
from pushopt.settings.gp import Breeding, SpecialistOptions, Variation
from pushopt.settings.presets import PRESETS, SPECIALIST
from pushopt.settings.starts import Starts
from pushopt.settings.supplied import Supplied
from pushopt.settings.training import Training
from pushopt.settings.values import integer_in

MOST_BUDGET = 100_000  # The verdict keeps every value of runs that are four times as long.


@dataclass(frozen=True, kw_only=True)
class Specialising(Settings):
    """Everything that decides a specialist. `evolve` has a flag for each."""

    problem: tuple[Supplied, ...] | None = like(Training, "problem")
    budget: int = like(Training, "budget")
    preset: str = like(Training, "preset")
    seed: int = like(Training, "seed")
    runs: int = like(Training, "runs")
    final_runs: int = like(Training, "final_runs")
    generations: int = like(Breeding, "generations")
    population: int = like(Breeding, "population", reader=integer_in(8, limits.POPULATION))
    start_from: Starts = like(Variation, "start_from")
    time: float = like(SpecialistOptions, "time")
    baselines: tuple[str, ...] = like(SpecialistOptions, "baselines")

    @classmethod
    def implied(cls, values: Values) -> dict[str, Any]:
        return PRESETS[SPECIALIST]

    @property
    def is_timed(self) -> bool:
        """Once its time is up, a run records how many generations it made, and is not timed."""
        return self.generations == limits.ROUNDS

    def check(self) -> None:
        if not self.problem:
            raise InputError("a specialist needs a family of problems, as --problem FILE.py:NAME")
        if self.budget > MOST_BUDGET:
            raise InputError(f"budget: a specialist's may be at most {MOST_BUDGET:,}")
