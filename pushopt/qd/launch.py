"""From a user's settings to a run on programs or on the arm."""

from pathlib import Path
from typing import Unpack

from pushopt.errors import InputError
from pushopt.qd.programs import ProgramIlluminator
from pushopt.qd.search import ArmSearch
from pushopt.runs.folder import Run
from pushopt.runs.launch import launch
from pushopt.runs.settings_files import gather
from pushopt.settings.declaration import spelled
from pushopt.settings.execution import Launch
from pushopt.settings.keywords import IlluminateKeywords
from pushopt.settings.qd import ArmIllumination, IlluminateOptions
from pushopt.settings.signatures import takes


@takes(IlluminateOptions)
def illuminate(file: str | Path | None = None, **settings: Unpack[IlluminateKeywords]) -> Run:
    """Run a quality-diversity search. The keywords are the flags of `pushopt qd`:

    run = illuminate(function="F12", container="grid", selector="curiosity", batches=50)
    """
    values = gather(IlluminateOptions, file, settings)
    task, out = values.pop("task", None), values.get("out")
    if task is None and out and Run(out).started:
        task = "arm" if Run(out).record.get("search") == ArmSearch.name else "programs"
    if task != "arm":
        return launch(ProgramIlluminator, values)
    if others := values.keys() - {*ArmIllumination.declared(), *Launch.declared()}:
        raise InputError(f"{spelled(min(others))} has no meaning for the arm")
    return launch(ArmSearch, values)
