"""The settings of `compare`, `plot` and `report`."""

from dataclasses import dataclass
from pathlib import Path

from pushopt.settings.declaration import Settings, group, setting
from pushopt.settings.execution import Execution, Output, local_execution, output
from pushopt.settings.swarm import Reading
from pushopt.settings.training import Measurement
from pushopt.settings.values import PATH, choice, float_in, several

TABLES = several(choice("means", "order", "tests"))
STYLE = choice("terminal", "markdown", "latex", "csv")
PLOTS = {
    "trajectories": "optimisers, on 2-D functions; animated if the file is a .gif",
    "convergence": "results: median error against evaluations, with quartiles",
    "ranks": "results: mean ranks",
    "progress": "PushGP runs or batches: error and size by generation",
    "winners": "batches or a study: the spread of the winners' errors",
    "profiles": "batches: each winner across functions, as parallel coordinates",
    "pools": "pool files: error against the number of programs",
    "collection": "a quality-diversity run: its members",
    "metrics": "quality-diversity runs or batches: the four metrics by batch",
}


@dataclass(frozen=True, kw_only=True)
class Statistics(Settings):
    published: Path | None = setting(
        None, PATH, "A CSV table of published order statistics, to show beside the results."
    )
    alpha: float = setting(0.05, float_in(0, 1), "Significance level, after Holm's correction.")


@dataclass(frozen=True, kw_only=True)
class CompareOptions(Settings):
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
    statistics: Statistics = group(Statistics)
    output: Output = output("A file for the tables, in place of standard output.")


@dataclass(frozen=True, kw_only=True)
class PlotOptions(Settings):
    colour: str = setting(
        "quality",
        choice("quality", "novelty", "curiosity", "local-quality"),
        "What colours a collection's members.",
        alias="color",
    )
    measurement: Measurement = group(Measurement, defaults={"runs": 15})
    output: Output = output("A .png, .svg, .pdf or .gif file.")
    reading: Reading = group(Reading)


@dataclass(frozen=True, kw_only=True)
class ReportOptions(Settings):
    measurement: Measurement = group(Measurement, defaults={"runs": 30})
    output: Output = output("An .html file.")
    reading: Reading = group(Reading)
    execution: Execution = local_execution()
