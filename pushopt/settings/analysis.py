"""The settings of `show`, `simplify`, `trace` and `explain`."""

from dataclasses import dataclass

from pushopt import limits
from pushopt.settings.declaration import Settings, group, setting, when
from pushopt.settings.execution import Execution, Output, local_execution, output
from pushopt.settings.swarm import Reading
from pushopt.settings.training import Measurement
from pushopt.settings.values import SWITCH, choice, integer_in, several


@dataclass(frozen=True, kw_only=True)
class ShowOptions(Settings):
    pseudocode: bool = setting(
        False, SWITCH, "Give the programs as assignments and formulas, and nothing else."
    )
    format: str = setting(
        "text", choice("text", "latex"), "The form of the pseudo-code.", when("pseudocode")
    )
    reading: Reading = group(Reading)


@dataclass(frozen=True, kw_only=True)
class SimplifyOptions(Settings):
    tries: int = setting(
        1000, integer_in(0, limits.ROUNDS), "Random deletions to try, per program."
    )
    measurement: Measurement = group(Measurement, defaults={"runs": 50})
    output: Output = output("A .json file for the simplified optimiser.")
    reading: Reading = group(Reading)
    execution: Execution = local_execution()


@dataclass(frozen=True, kw_only=True)
class TraceOptions(Settings):
    moves: tuple[int, ...] = setting(
        (1,),
        several(integer_in(1, limits.RECORDED)),
        "The moves to trace, counting from 1.",
        alias="move",
    )
    items: int = setting(
        3, integer_in(1, 4096), "How many items to show from the top of each stack."
    )
    measurement: Measurement = group(Measurement, without=["runs"])
    reading: Reading = group(Reading)


@dataclass(frozen=True, kw_only=True)
class ExplainOptions(Settings):
    effort: int = setting(
        50_000_000,
        integer_in(1, 10**15),
        "About how many evaluations to spend on pricing the parts. To keep to it, each problem "
        "gets fewer runs, and then the highest dimensions are left out.",
    )
    measurement: Measurement = group(Measurement, defaults={"runs": 50})
    reading: Reading = group(Reading)
    execution: Execution = local_execution()
