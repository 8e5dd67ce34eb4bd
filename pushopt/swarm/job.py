"""The memory of a swarm, and of the runs that it is ordered to make."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import psutil

from pushopt.benchmarks import Instance
from pushopt.benchmarks.problem import Objective
from pushopt.compiled.lanes import LANES, padded, padded_width
from pushopt.compiled.memory import allocate, table
from pushopt.errors import InputError
from pushopt.interpreter.code import Code
from pushopt.interpreter.machine import Machines
from pushopt.interpreter.steps import NO_END
from pushopt.swarm.behaviour import BEHAVIOUR
from pushopt.swarm.optimiser import Optimiser
from pushopt.swarm.state import CONFIGURATION, INSTANCE, OUTCOME, SWARM

QUOTA = 5_000_000  # At worst, about a tenth of a second.
SWARMS_KEPT = 4  # By each thread: enough to train in that many dimensions without allocating.


class InstanceTable:
    """Instances of one dimension, laid out once for any number of optimisers to run through."""

    def __init__(self, instances: Sequence[Instance]) -> None:
        self.instances = instances
        self.dim = instances[0].problem.dim
        rows = [(i.lower, i.upper, i.scale, i.offset, *i.problem.outer_box) for i in instances]
        self.rows = padded(np.array(rows))
        records = []
        for instance, own_rows in zip(instances, self.rows, strict=True):
            problem, objective = instance.problem, instance.problem.objective
            call = (0, 0, False)
            if isinstance(objective, Objective):
                call = objective.address, objective.data, objective.repeatable
            view = problem.bounded, problem.target, instance.gain, instance.bias
            records.append((instance.seed, *call, *view, instance.budget_factor, table(own_rows)))
        self.records = np.array(records, INSTANCE)
        self.table = table(self.records)
        self.asks = not self.records["objective"].all()


class Outcome(NamedTuple):
    """For each instance, the best error and the units of budget used."""

    errors: np.ndarray
    used: np.ndarray
    curves: np.ndarray  # The best error at each mark.
    behaviour: np.ndarray | None = None  # The fields of BEHAVIOUR, as columns.
    hashes: np.ndarray | None = None  # A checksum of the points that were proposed.


class Swarm:
    """Owns the memory of one swarm."""

    def __init__(self, size: int, dim: int) -> None:
        self.machines = Machines(size, dim)
        self.inputs = np.zeros(2)
        self.best_values = np.zeros((1, size))
        self.mapped = allocate((1, padded_width(dim)))
        self.point = self.mapped[0, :dim]  # The one that is asked about.
        self.trajectory_hash = allocate((1, LANES))
        self.memory = allocate((1,), SWARM)
        self.address = self.memory.ctypes.data
        self.record = self.memory[0]
        self.configuration = self.record["configuration"]
        self.record["machines"] = table(self.machines.records)
        self.record["best_values"] = table(self.best_values)
        self.record["trajectory_hash"] = table(self.trajectory_hash)
        self.record["mapped"] = table(self.mapped)
        self.machines.world["inputs"] = table(self.inputs)
        self.code_field = self.machines.world["code"]


class Job:
    """Orders a swarm to run an optimiser once on each instance, and keeps alive what that needs.

    Once the errors add up to more than `cutoff`, the rest are skipped and reported as infinite.
    The best error is also noted after each of the rising numbers of units in `marks`. With `watch`,
    statistics of the moves are gathered, and with `trails` a checksum of the points.
    """

    def __init__(
        self,
        swarm: Swarm,
        optimiser: Optimiser,
        instance_table: InstanceTable,
        budget: int,
        *,
        cutoff: float = math.inf,
        checkpoints: Sequence[int] = (),
        watch: bool = False,
        hashes: bool = False,
    ) -> None:
        self.swarm, self.instance_table, self.code = swarm, instance_table, Code(optimiser.routines)
        count = len(instance_table.records)
        self.outcomes = np.zeros(count, OUTCOME)
        self.outcomes["error"] = math.inf
        self.checkpoints, self.curves = (
            np.array([[*checkpoints, math.inf]]),
            np.zeros((count, len(checkpoints))),
        )
        self.behaviour = np.zeros((count * watch, BEHAVIOUR.itemsize // 8))
        swarm.code_field[:] = self.code.tables
        configuration = {
            "instances": instance_table.table,
            "outcomes": table(self.outcomes),
            "routines": table(self.code.routines),
            "checkpoints": table(self.checkpoints),
            "curves": table(self.curves),
            "behaviour": table(self.behaviour),
            "budget": budget,
            "draws": optimiser.assignment == "move" and len(optimiser.routines) > 1,
            "ranks": optimiser.feedback == "rank",
            "recalls": self.code.recalls,
            "hashes": hashes,
            "cutoff": cutoff,
            "quota": QUOTA,
            "fuel": NO_END,
        }
        swarm.record["configuration"] = tuple(
            configuration.get(name, 0) for name in CONFIGURATION.names or ()
        )

    def outcome(self) -> Outcome:
        errors, used, curves = self.outcomes["error"], self.outcomes["used"], self.curves
        if curves.size:  # A run that reached the target early stays there.
            curves = np.where(used[:, None] < self.checkpoints[:, :-1], errors[:, None], curves)
        return Outcome(errors, used, curves, self.behaviour, self.outcomes["trajectory_hash"])


def check_memory(size: int, dims: Iterable[int], workers: int) -> None:
    """Refuse a swarm whose stacks could outgrow the machine."""
    largest = sorted(set(dims))[-SWARMS_KEPT:]
    needed = workers * sum(Machines.bytes_needed(size, dim) for dim in largest)
    installed = psutil.virtual_memory().total
    if needed > installed:
        raise InputError(
            f"a swarm of {size:,} in {largest[-1]}-D may need {needed / 1e9:,.1f} GB on {workers} "
            f"worker(s), but this machine has {installed / 1e9:,.1f} GB of memory"
        )
