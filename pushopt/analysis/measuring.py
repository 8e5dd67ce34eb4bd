"""The problems that an optimiser is run on."""

import logging

from pushopt.errors import InputError
from pushopt.settings.training import Measurement, Training
from pushopt.swarm import Optimiser, check_memory, prepare
from pushopt.training.fitness import FitnessFunction
from pushopt.training.tasks import task_of

FALLBACK = "F9"  # For an optimiser that does not say which functions it was trained on.

log = logging.getLogger(__name__)


def task_or_fallback(optimiser: Optimiser, options: Measurement) -> Training:
    """As `task_of`. If that finds nothing to run, a benchmark stands in, with a warning."""
    if task := task_of(optimiser, options):
        return task
    if optimiser.prior:
        raise InputError("a specialist runs only on its own family, so give that as --problem")
    functions = (optimiser.trained_on and optimiser.trained_on.functions) or (FALLBACK,)
    log.warning(
        f"Running it on {', '.join(functions)}. For anything else, give --functions or --problem."
    )
    task = task_of(optimiser, options, functions)
    assert task
    return task


def fitness_function_for(
    optimiser: Optimiser, options: Measurement, workers: int = 1, *, fallback: bool = True
) -> FitnessFunction:
    """The problems to run it on, once they are known to fit in memory, with the engine compiled."""
    task = (task_or_fallback if fallback else task_of)(optimiser, options)
    if task is None:
        raise InputError("this needs something to run on, so give --functions or --problem")
    fitness_function = FitnessFunction(task)
    fitness_function.home_box = optimiser.home_box
    check_memory(optimiser.swarm, (family.dim for family in fitness_function.families), workers)
    prepare(optimiser.tokens)
    return fitness_function
