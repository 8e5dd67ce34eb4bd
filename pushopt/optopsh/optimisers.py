"""OptoPsh's programs as optimisers, with the settings in the parameter file beside them."""

import re
from pathlib import Path
from typing import Any

from pushopt.benchmarks.cec2005_suite import start_box
from pushopt.errors import InputError, error_context
from pushopt.interpreter.code import Routine
from pushopt.optopsh.parameters import read_parameters, training_of
from pushopt.optopsh.programs import as_optopsh_ran, find_programs
from pushopt.settings.functions import SUITES
from pushopt.settings.language import Language
from pushopt.settings.swarm import SwarmSettings
from pushopt.swarm import Optimiser
from pushopt.swarm.task import TrainingTask


def import_optimiser(
    text: str, path: Path, swarm: int | None
) -> tuple[Optimiser, list[float] | None] | None:
    """The optimiser in a file's text, and each program's fitness if it is a pool file.

    Returns None if the text is not from OptoPsh. `swarm` overrides the parameter file.
    """
    found = find_programs(text)
    if not found:
        return None
    programs, parameters = as_optopsh_ran(found.programs, path), parameters_beside(path)
    # However a program was evolved, it can be run: only its swarm and language must make sense.
    with error_context(parameters.name):
        settings: dict[str, Any] = {}
        if parameters.exists():
            settings = training_of(read_parameters(parameters))
        language, _ = Language.split(settings)
        swarm = swarm or SwarmSettings.read({"swarm": settings.get("swarm")}).get("swarm")
    if swarm is None:
        raise InputError("this file does not say its swarm size, so give one with --swarm")
    if found.step_limit:
        language = language.changed(step_limit=found.step_limit)
    task = TrainingTask.salvaged(settings, swarm)
    first = task.functions[0] if task and task.functions else None
    optimiser = Optimiser(
        routines=tuple(Routine(program, language) for program in programs),
        swarm=swarm,
        home_box=start_box(first) if first and first in SUITES["cec2005"] else Optimiser.home_box,
        trained_on=task,
        provenance={"source": path.name},
    )
    return optimiser, found.fitness


def parameters_beside(path: Path) -> Path:
    """Where OptoPsh's scripts keep the parameters that a file's programs were evolved with."""
    return path.with_name("_params.pushgp")


def logs_in(folder: Path) -> list[Path]:
    """The output logs of one of OptoPsh's batches, in the order of their numbers."""
    logs = (
        path for path in folder.iterdir() if re.fullmatch(r"output[0-9]*\.txt", path.name.lower())
    )
    return sorted(logs, key=lambda path: (len(path.name), path.name))
