"""The settings of `compare`, `plot` and `report`."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from pushopt.errors import InputError
from pushopt.settings.budgets import BUDGETS, Budget
from pushopt.settings.declaration import Settings, Values, group, like, setting, spelled
from pushopt.settings.execution import Execution, Output, local_execution, output
from pushopt.settings.supplied import Supplied
from pushopt.settings.swarm import Reading
from pushopt.settings.training import Measurement
from pushopt.settings.values import PATH, SWITCH, WORDS, choice, float_in, several

TABLES = several(choice("targets", "aocc", "ranks", "means", "order", "tests"))
STYLE = choice("terminal", "markdown", "latex", "csv")

CHOOSING = ("functions", "dims", "problem", "budget")
MEASURING = (*CHOOSING, "runs", "seed")
READING = ("swarm", "dialect")


class PlotKind(NamedTuple):
    description: str
    settings: tuple[str, ...] = ()  # Those that have an effect on it, beside the output's.


PLOTS = {
    "trajectories": PlotKind(
        "optimisers, on 2-D functions; animated if the file is a .gif",
        (*CHOOSING, "seed", *READING),
    ),
    "convergence": PlotKind("results, or logs of minimize: the best so far", CHOOSING),
    "ecdf": PlotKind("results: the share of COCO's targets, by evaluations", CHOOSING),
    "ranks": PlotKind("results: mean ranks", CHOOSING),
    "critical-difference": PlotKind("results: which mean ranks differ", (*CHOOSING, "alpha")),
    "progress": PlotKind("PushGP runs or batches: error and size by generation"),
    "winners": PlotKind("batches or a study: the spread of the winners' errors"),
    "profiles": PlotKind("batches: each winner across functions", MEASURING),
    "pools": PlotKind("pool files: error against the number of programs", (*MEASURING, *READING)),
    "collection": PlotKind("a quality-diversity run: its members", ("colour",)),
    "metrics": PlotKind("quality-diversity runs or batches: the four metrics by batch"),
    "walk": PlotKind("members of a hexapod run, such as runs/gait@17: the path and the footfalls"),
}


@dataclass(frozen=True, kw_only=True)
class Filter(Settings):
    section = "Which results"

    functions: tuple[str, ...] | None = like(Measurement, "functions", help="Only these functions.")
    # Even functions that have their own dimensions can be chosen by them.
    dims: tuple[int, ...] | None = like(
        Measurement, "dims", help="Only these dimensions.", conditions=()
    )
    problem: tuple[Supplied, ...] | None = like(
        Measurement, "problem", help="Only this problem, as `evaluate` got it or as tables name it."
    )
    budget: tuple[Budget, ...] | None = setting(
        None,
        BUDGETS,
        "Only these budgets, such as 1e3 or 10D,100D. Other tools' runs are cut at them.",
        alias="budgets",
    )


@dataclass(frozen=True, kw_only=True)
class Statistics(Settings):
    published: Path | None = setting(
        None,
        PATH,
        "A CSV table of published order statistics or shares of targets, to show beside results.",
    )
    alpha: float = setting(0.05, float_in(0, 1), "Significance level, for a family of tests.")
    only: Filter = group(Filter)


@dataclass(frozen=True, kw_only=True)
class Formatting(Settings):
    spread: bool = setting(False, SWITCH, "Give each mean error with ± its standard deviation.")
    significance: bool = setting(
        False, SWITCH, "Mark with † each mean error that is significantly worse than the best."
    )
    entrants: tuple[str, ...] | None = setting(
        None,
        WORDS,
        "Of published shares, also show the entrants whose names contain one of these words.",
    )


@dataclass(frozen=True, kw_only=True)
class CompareOptions(Settings):
    table: tuple[str, ...] | None = setting(
        None, TABLES, "Which tables to give; by default, all that apply, or for CSV the means."
    )
    format: str | None = setting(
        None,
        STYLE,
        "By default, what the output's ending says (.md, .tex or .csv), or else terminal.",
    )
    formatting: Formatting = group(Formatting)
    statistics: Statistics = group(Statistics)
    output: Output = output("A file for the tables, in place of standard output.")


@dataclass(frozen=True, kw_only=True)
class Viewing(Settings):
    """Functions, dimensions and budgets choose among results, or say what to run optimisers on."""

    budget: tuple[Budget, ...] | None = like(
        Filter,
        "budget",
        help="For results, the budgets to show, such as 1e3 or 10D,100D. For optimisers, the "
        "budget to use; by default, that of training.",
    )
    dims: tuple[int, ...] | None = like(
        Filter,
        "dims",
        help="For results, the dimensions to show. For optimisers, the dimensions to use; by "
        "default, those of training.",
    )
    alpha: float = like(Statistics, "alpha")
    measurement: Measurement = group(Measurement, without=["budget", "dims"], defaults={"runs": 15})
    reading: Reading = group(Reading)

    def __post_init__(self) -> None:
        super().__post_init__()
        measurement = replace(self.measurement, dims=self.dims)
        if self.budget and isinstance(budget := self.budget[0], int):
            measurement = replace(measurement, budget=budget)
        object.__setattr__(self, "measurement", measurement)

    @property
    def only(self) -> Filter:
        return Filter.split(self.values())[0]

    def check_can_run(self) -> None:
        """Refuse a budget or dimensions that could choose among results, but cannot be run."""
        Measurement.from_user(self.measurement.values())
        if self.budget and self.budget != (self.measurement.budget,):
            raise InputError("budget: to run an optimiser, give one number of evaluations")


@dataclass(frozen=True, kw_only=True)
class PlotOptions(Viewing, Settings):  # Only a direct subclass of Settings gets typed keywords.
    colour: str = setting(
        "quality",
        choice("quality", "novelty", "curiosity", "local-quality"),
        "What colours a collection's members.",
        alias="color",
    )
    output: Output = output("A .png, .svg, .pdf or .gif file.")


@dataclass(frozen=True, kw_only=True)
class ReportOptions(Viewing, Settings):
    measurement: Measurement = group(Measurement, without=["budget", "dims"], defaults={"runs": 30})
    published: Path | None = like(Statistics, "published")
    output: Output = output("An .html file.")
    execution: Execution = local_execution()


def refuse_idle(kind: type[Settings], given: Values, usable: Collection[str], subject: str) -> None:
    """Refuse a setting that was given, but is not `usable` for this subject."""
    for name in kind.read(given):
        if name not in (*usable, *Output.declared(), *Execution.declared()):
            raise InputError(f"{spelled(name)} has no effect on {subject}")
