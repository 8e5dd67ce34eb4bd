"""The optimiser in question, and what it is run on."""

import logging

from pushopt.errors import InputError
from pushopt.settings.training import Measurement
from pushopt.swarm import Optimiser, check_memory, prepare
from pushopt.training.fitness import FitnessFunction
from pushopt.training.tasks import task_of

FALLBACK = "F9"  # For an optimiser that does not say what it was trained on.

log = logging.getLogger(__name__)


def fitness_function_for(
    optimiser: Optimiser, options: Measurement, workers: int = 1, *, fallback: str | None = FALLBACK
) -> FitnessFunction:
    task = task_of(optimiser, options, fallback)
    if task is None:
        raise InputError("this needs something to run on, so give --functions or --problem")
    if task_of(optimiser, options) is None:
        log.warning(f"Running it on {fallback}. For anything else, give --functions or --problem.")
    fitness_function = FitnessFunction(task)
    fitness_function.home_box = optimiser.home_box
    check_memory(optimiser.swarm, (family.dim for family in fitness_function.families), workers)
    prepare()
    return fitness_function
