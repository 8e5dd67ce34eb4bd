"""What an existing optimiser is measured on."""

import math
from collections.abc import Sequence
from dataclasses import replace

from pushopt.errors import InputError
from pushopt.settings.functions import SUITES
from pushopt.settings.training import SCALABLE_FUNCTIONS, STORED, Measurement, Training
from pushopt.swarm import Optimiser
from pushopt.swarm.task import TrainingTask
from pushopt.training.fitness import FitnessFunction

# With more than this many problems, each gets fewer runs, so that the total stays at 4 × runs.
FULL_PROBLEMS = 4
GENERAL_FUNCTIONS = (*SUITES["generated"],), (*SUITES["generated"], *SUITES["practical"])


def task_record(fitness_function: FitnessFunction, genome: object) -> TrainingTask:
    """What an optimiser keeps of the fitness function that chose it."""
    settings = fitness_function.settings
    return TrainingTask(
        **{name: getattr(settings, name) for name in STORED},
        own_problems=tuple(map(str, settings.problem or ())) or None,
        genome="linear" if genome == "linear" else "tree",
        measure=fitness_function.measure,
    )


def task_of(
    optimiser: Optimiser, options: Measurement, fallback: Sequence[str] | None = None
) -> Training | None:
    """The task that the user gives, or else that of its training, or else the `fallback` functions.

    Whatever the user leaves unsaid, such as the budget, is as it was in training.
    """
    trained = optimiser.trained_on or TrainingTask()
    if trained.functions in GENERAL_FUNCTIONS and (options.functions or options.problem):
        # The dimensions and budgets of a general optimiser's training suit only its own families.
        trained = TrainingTask()
    values = {name: getattr(trained, name) for name in STORED}
    if options.budget:
        values["budget_spread"] = values["budget_per_dim"] = None
    # Reading a file never runs the Python that it names, so a user's problem must be given again.
    if options.problem or trained.own_problems:
        values["functions"] = None
    if options.problem:
        # Fitness by gain needs a minimum, which the problem may lack.
        values["fitness"] = values["anytime"] = None
    values |= {name: value for name, value in options.values().items() if value is not None}
    if not (values["functions"] or values.get("problem")):
        if not fallback:
            return None
        values["functions"] = fallback
    if options.dims and not SCALABLE_FUNCTIONS.holds(values):
        raise InputError("dims has no effect on CEC 2011's problems, which have their own")
    task = Training.of(values | {"swarm": optimiser.swarm})
    return replace(task, runs=min(task.runs, math.ceil(task.runs * FULL_PROBLEMS / task.problems)))
