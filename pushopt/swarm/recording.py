"""Looking at a run while it goes: after every turn, or after every step."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pushopt import limits
from pushopt.benchmarks import Instance
from pushopt.errors import InputError
from pushopt.swarm.job import InstanceTable, Job, Swarm, check_memory
from pushopt.swarm.moves import advance
from pushopt.swarm.optimiser import Optimiser
from pushopt.swarm.state import ASKING, OVER


class Trajectory(NamedTuple):
    """A row for each unit of budget. The members take turns, so row i is member i mod size's."""

    points: np.ndarray  # In the optimiser's coordinates.
    values: np.ndarray  # NaN out of bounds.


class SlowRun:
    """One run of the real engine, which stops after each turn."""

    def __init__(self, optimiser: Optimiser, instance: Instance, budget: int) -> None:
        check_memory(optimiser.swarm, [instance.problem.dim], 1)
        self.instance, self.swarm = instance, Swarm(optimiser.swarm, instance.problem.dim)
        self.job = Job(
            self.swarm, optimiser, InstanceTable([replace(instance, budget_factor=1)]), budget
        )
        self.swarm.configuration["quota"] = 0
        self.over = False

    def advance(self) -> None:
        """Go on to the end of the turn, or until the fuel in the orders is used."""
        status = advance(self.swarm.address, False, 0.0)
        if status == ASKING:
            objective: Any = self.instance.problem.objective
            with objective.blamed():
                status = advance(self.swarm.address, True, objective(self.swarm.point))
        self.over = status == OVER

    def turns(self) -> Iterator[int]:
        """The number of each turn, once it has been taken."""
        turn = 0
        while not self.over:
            self.advance()
            yield turn
            turn += 1


def record(optimiser: Optimiser, instance: Instance, budget: int) -> Trajectory:
    dim = instance.problem.dim
    if budget > limits.RECORDED:
        raise InputError(f"a recorded run may have a budget of at most {limits.RECORDED:,}")
    run, points, values = SlowRun(optimiser, instance, budget), np.empty((budget, dim)), []
    current = run.swarm.machines.current_points[:, :dim]
    for turn in run.turns():
        points[turn] = current[turn % optimiser.swarm]
        values.append(run.swarm.record["value"])
    return Trajectory(points[: len(values)], np.array(values))
