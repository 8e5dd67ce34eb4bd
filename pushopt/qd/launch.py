"""From a user's settings to a run on programs or on the arm."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Unpack

from pushopt.errors import InputError
from pushopt.qd.loop import QualityDiversity
from pushopt.qd.programs import ProgramIlluminator
from pushopt.qd.search import ArmSearch, Illuminator
from pushopt.runs.folder import Run
from pushopt.runs.launch import launch
from pushopt.runs.settings_files import gather
from pushopt.settings.declaration import spelled
from pushopt.settings.execution import Launch
from pushopt.settings.keywords import IlluminateKeywords
from pushopt.settings.qd import ArmIllumination, IlluminateOptions
from pushopt.settings.signatures import takes


@takes(IlluminateOptions)
def illuminate(
    file: str | Path | None = None,
    *,
    callback: Callable[[QualityDiversity], object] | None = None,
    **settings: Unpack[IlluminateKeywords],
) -> Run:
    """Collect good optimisers that differ in behaviour, by quality-diversity search.

    The run is saved in the folder `out`, or in a new one under `runs/`. With `out=False`, nothing
    is written. For genomes of your own, use `pushopt.qd.QualityDiversity`.

    Parameters
    ----------
    file : str or path, optional
        Settings as TOML. The keywords override it.
    callback : callable, optional
        Called after each batch with the `pushopt.qd.QualityDiversity` loop, which it should only
        read. If it returns True or raises StopIteration, that batch is the last.

    Returns
    -------
    Run
        Its table "collection" has the members, best first, and its `optimiser` is the winner.

    Examples
    --------
    >>> small = dict(function="F1", dim=2, budget=50, batch_size=10, final_tries=5, progress=False)
    >>> run = pushopt.illuminate(**small, batches=3, out=False)
    >>> run.table("collection").column_names[:4]
    ['program', 'quality', 'step_size', 'axes_changed']
    """
    values = gather(IlluminateOptions, file, settings)
    task, out = values.pop("task", None), values.get("out")
    if task is None and out and Run(out).started:
        task = "arm" if Run(out).record.get("search") == ArmSearch.name else "programs"
    others = values.keys() - {*ArmIllumination.declared(), *Launch.declared()}
    if task == "arm" and others:
        raise InputError(f"{spelled(min(others))} has no meaning for the arm")
    kind: type[Illuminator[Any]] = ArmSearch if task == "arm" else ProgramIlluminator
    return launch(kind, values, callback, lambda search: search.loop)
