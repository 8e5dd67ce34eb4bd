"""What an existing optimiser is judged on."""

import math
from dataclasses import replace
from typing import Any

from pushopt.settings.functions import SUITES
from pushopt.settings.training import STORED, Measurement, Training, measure
from pushopt.swarm import Optimiser

FULL_PROBLEMS = 4  # More than this many share the runs of this many.


def task_of(
    optimiser: Optimiser, options: Measurement, fallback: str | None = None
) -> Training | None:
    """What the user says, or else what the optimiser was trained on, or else `fallback`."""
    stored = trained_with(optimiser)
    generated = stored.get("functions") in (SUITES["generated"], tuple(SUITES["generated"]))
    if generated and (options.functions or options.problem):
        stored = {}  # Its dimensions and budgets suit only its own families.
    values = {name: stored.get(name) for name in STORED}
    if options.budget:
        values["budget_spread"] = None
    # A file never makes us run the Python that it names, so a user's problem must be given again.
    if options.problem or stored.get("problem"):
        values["functions"] = None
    if options.problem:
        values["fitness"] = None  # A gain needs a minimum, which it may lack.
    values |= {name: value for name, value in options.values().items() if value is not None}
    if not (values.get("functions") or values.get("problem")):
        if fallback is None:
            return None
        values["functions"] = fallback
    task = Training.of(values | {"swarm": optimiser.swarm})
    return replace(task, runs=min(task.runs, math.ceil(task.runs * FULL_PROBLEMS / task.problems)))


def measure_of(optimiser: Optimiser) -> str:
    """What the figures of its training are called."""
    return measure(trained_with(optimiser).get("fitness"))


def trained_with(optimiser: Optimiser) -> dict[str, Any]:
    """The settings in its provenance, unchecked."""
    stored = optimiser.provenance.get("settings")
    return stored if isinstance(stored, dict) else {}
