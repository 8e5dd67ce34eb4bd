"""Keeping every point of a run."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pushopt import limits
from pushopt.benchmarks import Instance
from pushopt.errors import InputError
from pushopt.swarm.memory import InstanceTable, check_memory
from pushopt.swarm.optimiser import Optimiser
from pushopt.swarm.outcomes import Trajectory
from pushopt.swarm.stepper import Stepper


def single_run(optimiser: Optimiser, instance: Instance, budget: int) -> Stepper:
    """A stepper for one run, at exactly this budget, that evaluates each point at once."""
    check_memory(optimiser.swarm, [instance.problem.dim], 1)
    return Stepper(optimiser, InstanceTable([replace(instance, budget_factor=1, batch=1)]), budget)


def record(
    optimiser: Optimiser,
    instance: Instance,
    budget: int,
    after_turn: Callable[[Stepper], None] | None = None,
) -> Trajectory:
    """`after_turn` may look at the swarm's memory once each point has been evaluated."""
    if budget > limits.RECORDED:
        raise InputError(f"a recorded run may have a budget of at most {limits.RECORDED:,}")
    stepper, dim = single_run(optimiser, instance, budget), instance.problem.dim
    points, values = np.empty((budget, dim)), list[float]()
    current = stepper.memory.machines.current_points[:, :dim]
    while not stepper.over:
        stepper.turn()
        points[len(values)] = current[len(values) % optimiser.swarm]
        values.append(stepper.memory.record["value"])
        if after_turn:
            after_turn(stepper)
    return Trajectory(points[: len(values)], np.array(values))
