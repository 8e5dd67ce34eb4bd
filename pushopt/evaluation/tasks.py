"""What an existing optimiser is judged on."""

from typing import Any

from pushopt.settings.evaluation import Judging
from pushopt.settings.training import Training
from pushopt.swarm import Optimiser

STORED = (
    "functions",
    "dims",
    "budget",
    "budget_spread",
    "fitness",
    "transform",
    "scale_range",
    "offset_range",
)


def task_of(optimiser: Optimiser, options: Judging, fallback: str | None = None) -> Training | None:
    """What the user says, or else what the optimiser was trained on, or else `fallback`."""
    stored: Any = optimiser.provenance.get("settings")
    values = {name: stored.get(name) for name in STORED} if isinstance(stored, dict) else {}
    # A file never makes us run the Python that it names, so a user's problem must be given again.
    if options.problem or (values and stored.get("problem")):
        values["functions"] = None
    values |= {
        name: value for name, value in options.part(Judging).values().items() if value is not None
    }
    if not (values.get("functions") or values.get("problem")):
        if fallback is None:
            return None
        values["functions"] = fallback
    return Training.of(values | {"swarm": optimiser.swarm})
