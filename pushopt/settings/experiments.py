"""The settings of `evaluate` and `hybrid`."""

from dataclasses import dataclass
from pathlib import Path

from pushopt import limits
from pushopt.errors import InputError
from pushopt.settings.budgets import BUDGETS, Budget
from pushopt.settings.declaration import Settings, group, like, setting
from pushopt.settings.execution import Execution, Launch, Output, local_execution, output
from pushopt.settings.gp import TRIES
from pushopt.settings.supplied import Supplied
from pushopt.settings.swarm import Reading, SwarmSettings
from pushopt.settings.training import RUNS, Measurement, Training, check_problems
from pushopt.settings.values import PATH, SWITCH, choice, integer_in, several


@dataclass(frozen=True, kw_only=True)
class EvaluateOptions(Settings):
    functions: tuple[str, ...] | None = like(Training, "functions")
    dims: tuple[int, ...] = like(Training, "dims")
    problem: tuple[Supplied, ...] | None = like(Training, "problem")
    budget: tuple[Budget, ...] = setting(
        (1000,),
        BUDGETS,
        "Budgets, such as 1e3,1e4, or 100D for 100 evaluations for each dimension. Each is a run "
        "of its own.",
        alias="budgets",
    )
    runs: int = setting(25, RUNS, "Runs for each optimiser, function, dimension and budget.")
    seed: int = like(Training, "seed")
    shifted: bool = setting(
        False, SWITCH, "In each run, move the optimum at random and hide f behind a·f + b."
    )
    resume: bool = setting(False, SWITCH, "Keep the rows in --out, and add only what it lacks.")
    accept_changes: bool = like(Launch, "accept_changes")
    ioh_logs: Path | None = setting(
        None, PATH, "A folder for IOHanalyzer's logs of the BBOB functions."
    )
    output: Output = output("A .parquet or .csv file for the results, a row per run.")
    reading: Reading = group(Reading)
    execution: Execution = group(Execution)

    def check(self) -> None:
        check_problems(self.functions, self.problem)
        if self.resume and (self.output.overwrite or not self.output.out):
            raise InputError("resume keeps the rows of a file, so it needs out, and no overwrite")


@dataclass(frozen=True, kw_only=True)
class HybridOptions(Settings):
    top: tuple[int, ...] | None = setting(
        None,
        several(integer_in(1, limits.POOL)),
        "How many programs to pool; by default, all. Several sizes give a file each.",
    )
    select: str = setting(
        "top",
        choice("top", "greedy"),
        "With top, pool the programs that do best alone. With greedy, add one at a time, "
        "each time the program that improves the pool most.",
    )
    assignment: str = like(SwarmSettings, "assignment")
    tuning: int = setting(
        0,
        TRIES,
        "Rounds of tuning the pool as a whole: the float literals of its programs, and the "
        "constants of an adaptive schedule. A round makes two runs for each instance, and at "
        "least 200.",
    )
    measurement: Measurement = group(Measurement)
    output: Output = output("A .json file for the pool.")
    reading: Reading = group(Reading)
    execution: Execution = local_execution()
