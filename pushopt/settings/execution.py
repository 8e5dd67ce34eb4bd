"""Where work is done, and where its result goes. None of this changes the result."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pushopt import limits
from pushopt.settings.declaration import Condition, Settings, group, setting, when
from pushopt.settings.values import PATH, SWITCH, TEXT, integer_in

REPEATS = integer_in(1, limits.REPEATS)
WORKERS = integer_in(1, limits.WORKERS)


@dataclass(frozen=True, kw_only=True)
class Execution(Settings):
    section = "Execution"

    workers: int | None = setting(None, WORKERS, "Cores to use; by default, all of them.")
    progress: bool = setting(True, SWITCH, "Show progress on standard error.")
    scheduler: str | None = setting(None, TEXT, "Address of a Dask scheduler to do the work on.")


@dataclass(frozen=True, kw_only=True)
class Output(Settings):
    section = "Output"

    out: Path | None = setting(None, PATH, "A file for the result.")
    overwrite: bool = setting(
        False,
        SWITCH,
        "Replace the output if it exists.",
        Condition("out", lambda values: bool(values["out"] or values.get("ioh_logs"))),
    )


@dataclass(frozen=True, kw_only=True)
class Launch(Settings):
    """How a search is started."""

    section = "Output"

    out: Path | None = setting(None, PATH, "The run's folder; by default, a new one under runs/.")
    resume: bool = setting(
        False, SWITCH, "Continue or extend the run in that folder, with the settings stored there."
    )
    accept_changes: bool = setting(
        False,
        SWITCH,
        "Resume although your code has changed. Give this only if it computes the same values.",
        when("resume"),
    )
    repeats: int | None = setting(
        None, REPEATS, "Make a batch of this many independent runs, and rank their winners."
    )
    execution: Execution = group(Execution)


def local_execution() -> Any:
    """The field of a command that cannot use a cluster."""
    return group(Execution, without=["scheduler"])


def output(help: str) -> Any:
    """The field of a command that writes a file, which `help` describes."""
    return group(Output, help={"out": help})
