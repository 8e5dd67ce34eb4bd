"""Where work is done and kept. None of this changes a run's result."""

from dataclasses import dataclass
from pathlib import Path

from pushopt import limits
from pushopt.settings.declaration import Settings, setting
from pushopt.settings.swarm import SWARM
from pushopt.settings.values import PATH, SWITCH, TEXT, integer_in, several

REPEATS = integer_in(1, limits.REPEATS)


@dataclass(frozen=True, kw_only=True)
class Placement(Settings):
    workers: int | None = setting(
        None, integer_in(1, limits.WORKERS), "Cores to use; by default, all of them."
    )
    progress: bool = setting(True, SWITCH, "Show progress on standard error.")


@dataclass(frozen=True, kw_only=True)
class Cluster(Placement):
    scheduler: str | None = setting(None, TEXT, "Address of a Dask scheduler to do the work on.")


@dataclass(frozen=True, kw_only=True)
class RunPlacement(Cluster):
    repeats: int | None = setting(
        None, REPEATS, "Make a batch of this many independent runs, and rank their winners."
    )
    out: Path | None = setting(None, PATH, "The run's folder; by default, a new one under runs/.")
    resume: bool = setting(
        False, SWITCH, "Continue or extend the run in that folder, with the settings stored there."
    )


@dataclass(frozen=True, kw_only=True)
class Crossing(Settings):
    swarms: tuple[int, ...] | None = setting(
        None, several(SWARM), "Swarm sizes. Each function gets a batch with each of them."
    )
    best_repeats: int | None = setting(
        None, REPEATS, "Extend the batch that holds each function's best winner to this many runs."
    )
