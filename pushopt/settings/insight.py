"""The settings of the commands that show what an optimiser does."""

from dataclasses import dataclass
from pathlib import Path

from pushopt import limits
from pushopt.settings.declaration import again, setting
from pushopt.settings.evaluation import Judging, Output, Reading
from pushopt.settings.placement import Placement
from pushopt.settings.values import PATH, choice, integer_in, several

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
class SimplifyOptions(Placement, Output, Reading, Judging):
    runs: int = again(Judging, "runs", 50)
    tries: int = setting(
        1000, integer_in(0, limits.ROUNDS), "Random deletions to try, per program."
    )
    out: Path | None = setting(None, PATH, "A .json file for the simplified optimiser.")


@dataclass(frozen=True, kw_only=True)
class TraceOptions(Reading, Judging):
    moves: tuple[int, ...] = setting(
        (1,),
        several(integer_in(1, limits.RECORDED)),
        "The moves to trace, counting from 1.",
        alias="move",
    )
    items: int = setting(3, integer_in(1, 4096), "Items to give from the top of each stack.")


@dataclass(frozen=True, kw_only=True)
class ExplainOptions(Placement, Reading, Judging):
    runs: int = again(Judging, "runs", 50)


@dataclass(frozen=True, kw_only=True)
class PlotOptions(Output, Reading, Judging):
    runs: int = again(Judging, "runs", 15)
    colour: str = setting(
        "quality",
        choice("quality", "novelty", "curiosity", "local-quality"),
        "What colours a collection's members.",
        alias="color",
    )
    out: Path | None = setting(None, PATH, "A .png, .svg, .pdf or .gif file.")


@dataclass(frozen=True, kw_only=True)
class ReportOptions(Placement, Output, Reading, Judging):
    runs: int = again(Judging, "runs", 30)
    out: Path | None = setting(None, PATH, "An .html file.")
