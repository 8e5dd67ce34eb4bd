"""What a search trains its programs on."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from pushopt import limits
from pushopt.errors import InputError
from pushopt.settings.declaration import Settings, setting
from pushopt.settings.functions import FUNCTIONS
from pushopt.settings.language import Language
from pushopt.settings.presets import PRESET_TASK, PRESETS
from pushopt.settings.problems import PROBLEMS, Supplied
from pushopt.settings.swarm import Membership
from pushopt.settings.values import SWITCH, choice, float_in, integer_in, interval, several

DIMENSIONS = several(integer_in(1, limits.DIMENSIONS))
BUDGET = integer_in(1, limits.BUDGET)
RUNS = integer_in(1, limits.RUNS)
FEWEST_FINAL_RUNS = 50


@dataclass(frozen=True, kw_only=True)
class Seeded(Settings):
    seed: int = setting(1, integer_in(0, 2**63 - 1), "Fixes every result.")


@dataclass(frozen=True, kw_only=True)
class Transformation(Settings):
    transform: bool = setting(True, SWITCH, "Scale, move and flip the axes afresh for every run.")
    scale_range: tuple[float, float] = setting(
        (0.5, 2.0), interval(float_in(1e-6, 1e6), empty=True), "Range of each axis's scale."
    )
    offset_range: tuple[float, float] = setting(
        (-0.5, 0.5),
        interval(float_in(-1e6, 1e6), empty=True),
        "Range of each axis's offset, as a share of its unscaled width.",
    )


@dataclass(frozen=True, kw_only=True)
class Subjects(Seeded):
    functions: tuple[str, ...] | None = setting(
        None,
        FUNCTIONS,
        "F1 to F25, BBOB1 to BBOB24, a generated family, or the suite paper, cec2005, unseen, "
        "bbob or generated.",
        alias="function",
    )
    dims: tuple[int, ...] = setting(
        (10,), DIMENSIONS, "Dimensions of those functions.", alias="dim"
    )
    problem: tuple[Supplied, ...] | None = setting(
        None, PROBLEMS, "A problem of your own, a list of them, or a factory.", alias="problems"
    )

    @property
    def problems(self) -> int:
        """How many are named, with each function counted in each dimension."""
        return len(self.functions or ()) * len(self.dims) + len(self.problem or ())

    def check(self) -> None:
        super().check()
        if not (self.functions or self.problem):
            raise InputError("functions must be given, such as --function F1, or else a --problem")


@dataclass(frozen=True, kw_only=True)
class Task(Subjects):
    budget: int = setting(1000, BUDGET, "Starting points and moves in one optimisation run.")
    budget_spread: float = setting(
        1.0,
        float_in(1, 1000),
        "Each run's budget is drawn from within this factor of the one given.",
    )
    fitness: str = setting(
        "error",
        choice("error", "gain"),
        "Score a run by its error, or by the decades that it gains, which treats functions alike.",
    )
    runs: int = setting(
        10, RUNS, "Optimisation runs that score a program, per function and dimension."
    )
    final_runs: int = setting(
        50,
        RUNS,
        "Fresh runs per function and dimension that choose the winner, and as many again that "
        "give its reported error. There must be 50 in all.",
    )


@dataclass(frozen=True, kw_only=True)
class Training(Language, Transformation, Membership, Task):
    preset: str = setting(
        "paper",
        choice(*PRESETS),
        "Defaults for the other settings: the paper's method, or a search for general optimisers.",
    )

    @classmethod
    def implied(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        preset = PRESETS[values.get("preset", cls.preset)]
        own = {declared.name for declared in fields(cls)}
        implied = cls.read({name: preset[name] for name in own & preset.keys()})
        if "problem" in values or values.get("functions") not in (None, implied.get("functions")):
            return {name: implied[name] for name in implied.keys() - PRESET_TASK}
        return implied

    def check(self) -> None:
        super().check()
        if (count := self.final_runs * self.problems) < FEWEST_FINAL_RUNS:
            raise InputError(
                f"final-runs: a winner is chosen on {FEWEST_FINAL_RUNS} runs or more, not {count}"
            )
        check_budget(self.swarm, self.budget)


def check_budget(swarm: int, budget: int) -> None:
    if swarm > budget:
        raise InputError(
            f"a swarm of {swarm:,} is larger than the budget of {budget:,}, "
            "and every starting point uses one unit"
        )


def measure(fitness: str | None) -> str:
    """The word for a program's figure under a kind of fitness."""
    return "score" if fitness == "gain" else "error"
