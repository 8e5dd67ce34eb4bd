"""The optimiser in question, and what it is run on."""

import logging
from typing import Any

from pushopt.errors import InputError
from pushopt.evaluation.sources import Source, one_entrant
from pushopt.evaluation.tasks import task_of
from pushopt.runs.trial import Trainer
from pushopt.settings.evaluation import Reading
from pushopt.swarm import Optimiser, check_memory, prepare

FALLBACK = "F9"  # For an optimiser that does not say what it was trained on.

log = logging.getLogger(__name__)


def optimiser_of(source: Source, reading: Reading) -> Optimiser:
    name, method, _ = one_entrant(source, reading)
    if not isinstance(method, Optimiser):
        raise InputError(f"{name} is a baseline, and has no program to look into")
    return method


def trainer_for(
    optimiser: Optimiser, options: Any, workers: int = 1, *, fallback: str | None = FALLBACK
) -> Trainer:
    task = task_of(optimiser, options, fallback)
    if task is None:
        raise InputError("this needs something to run on, so give --functions or --problem")
    if task_of(optimiser, options) is None:
        log.warning(f"Running it on {fallback}. For anything else, give --functions or --problem.")
    trainer = Trainer(task)
    trainer.home_box = optimiser.home_box
    check_memory(optimiser.swarm, (family.dim for family in trainer.families), workers)
    prepare()
    return trainer
