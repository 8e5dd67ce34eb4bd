"""The settings of `evaluate`, `compare` and `hybrid`."""

from dataclasses import dataclass
from pathlib import Path

from pushopt import limits
from pushopt.errors import InputError
from pushopt.settings.declaration import Settings, again, setting
from pushopt.settings.functions import FUNCTIONS
from pushopt.settings.placement import Cluster, Placement
from pushopt.settings.problems import Supplied
from pushopt.settings.swarm import ASSIGNMENT, SWARM
from pushopt.settings.training import BUDGET, DIMENSIONS, RUNS, Seeded, Subjects
from pushopt.settings.values import PATH, SWITCH, choice, float_in, integer_in, several

TABLES = several(choice("means", "order", "tests"))
STYLE = choice("terminal", "markdown", "latex", "csv")


@dataclass(frozen=True, kw_only=True)
class Grid(Subjects):
    budget: tuple[int, ...] = setting(
        (1000,),
        several(BUDGET),
        "Budgets, such as 1e3,1e4. Each is a run of its own.",
        alias="budgets",
    )
    runs: int = setting(25, RUNS, "Runs for each optimiser, function, dimension and budget.")
    shifted: bool = setting(
        False, SWITCH, "In each run, move the optimum at random and hide f behind a·f + b."
    )


@dataclass(frozen=True, kw_only=True)
class Reading(Settings):
    swarm: int | None = setting(
        None, SWARM, "Swarm size. Bare program text needs it; it overrides a stored one."
    )
    dialect: str = setting(
        "pushopt",
        choice("pushopt", "optopsh"),
        "With optopsh, instructions that did nothing there become exec.noop in bare program text.",
    )


@dataclass(frozen=True, kw_only=True)
class Output(Settings):
    overwrite: bool = setting(False, SWITCH, "Replace the output if it exists.")


@dataclass(frozen=True, kw_only=True)
class EvaluateOptions(Cluster, Output, Reading, Grid):
    """All that `evaluate` takes."""

    out: Path | None = setting(
        None, PATH, "A .parquet or .csv file for the results, a row per run."
    )
    ioh_logs: Path | None = setting(
        None, PATH, "A folder for IOHanalyzer's logs of the BBOB functions."
    )
    resume: bool = setting(False, SWITCH, "Keep the rows in that file, and add only what it lacks.")

    def check(self) -> None:
        super().check()
        if self.resume and (self.overwrite or not self.out):
            raise InputError("resume keeps the rows of a file, so it needs out, and no overwrite")


@dataclass(frozen=True, kw_only=True)
class Testing(Settings):
    published: Path | None = setting(
        None, PATH, "A CSV table of published order statistics, to show beside the results."
    )
    alpha: float = setting(0.05, float_in(0, 1), "Significance level, after Holm's correction.")


@dataclass(frozen=True, kw_only=True)
class CompareOptions(Output, Testing):
    """All that the command `compare` takes."""

    table: tuple[str, ...] | None = setting(
        None,
        TABLES,
        "Which tables to give; by default, all. A CSV file holds means and order, or tests.",
    )
    format: str | None = setting(
        None,
        STYLE,
        "By default, what the output's ending says (.md, .tex or .csv), or else terminal.",
    )
    out: Path | None = setting(None, PATH, "A file for the tables, in place of standard output.")


@dataclass(frozen=True, kw_only=True)
class Judging(Seeded):
    """What to run an existing optimiser on."""

    functions: tuple[str, ...] | None = setting(
        None, FUNCTIONS, "Functions to use; by default, those of training.", alias="function"
    )
    dims: tuple[int, ...] | None = setting(
        None, DIMENSIONS, "Dimensions to use; by default, those of training.", alias="dim"
    )
    problem: tuple[Supplied, ...] | None = again(Subjects, "problem", None)
    budget: int | None = setting(None, BUDGET, "Budget to use; by default, that of training.")
    runs: int = setting(
        100,
        RUNS,
        "Instances of each problem to measure on. Over four problems share the runs of four.",
    )


@dataclass(frozen=True, kw_only=True)
class Pooling(Judging):
    top: tuple[int, ...] | None = setting(
        None,
        several(integer_in(1, limits.POOL)),
        "How many programs to pool; by default, all. Several sizes give a file each.",
    )
    select: str = setting(
        "top",
        choice("top", "greedy"),
        "Take the best programs, or add one by one whichever helps the pool most.",
    )
    assignment: str = setting(
        "move", ASSIGNMENT, "Draw a program for every move, or deal one to each member."
    )


@dataclass(frozen=True, kw_only=True)
class HybridOptions(Placement, Output, Reading, Pooling):
    """All that `hybrid` takes."""

    out: Path | None = setting(None, PATH, "A .json file for the pool.")
