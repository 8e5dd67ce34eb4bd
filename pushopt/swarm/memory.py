"""The memory of a swarm, and of the instances that it runs on."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import psutil

from pushopt.benchmarks import Instance
from pushopt.benchmarks.objectives import CompiledObjective
from pushopt.compiled.lanes import LANES, padded, padded_width
from pushopt.compiled.memory import allocate, table
from pushopt.errors import InputError
from pushopt.interpreter.machine import Machines
from pushopt.swarm.state import INSTANCE, MEMBER, SWARM

SWARMS_KEPT = 8  # By each thread: enough to train in that many dimensions without allocating.


class InstanceTable:
    """Instances of one dimension, laid out once for any number of optimisers to run through."""

    def __init__(self, instances: Sequence[Instance]) -> None:
        self.instances = instances
        self.dim = instances[0].problem.dim
        self.rows = padded(np.array([_rows(instance) for instance in instances]))
        records = [_record(*pair) for pair in zip(instances, self.rows, strict=True)]
        self.records = np.array(records, INSTANCE)
        self.table = table(self.records)
        self.asks = not self.records["objective"].all()  # Whether a user's function is among them.
        self.largest_batch = int(self.records["batch"].max())
        self.vectorized = self.asks and all(each.problem.objective.vectorized for each in instances)
        self._singles: dict[int, InstanceTable] = {}

    def __getitem__(self, number: int) -> "InstanceTable":
        """A table of one of its instances."""
        if number not in self._singles:
            self._singles[number] = InstanceTable([self.instances[number]])
        return self._singles[number]

    def __reduce__(self) -> tuple[Any, ...]:
        """Its records hold addresses, so a copy is laid out afresh."""
        return InstanceTable, (self.instances,)


def _rows(instance: Instance) -> list[np.ndarray]:
    optional = instance.start, instance.first_step, instance.least_step
    return [
        *(instance.lower, instance.upper, *instance.bounds),
        *(instance.scale, instance.offset, *instance.problem.outer_box),
        *(instance.lower if each is None else each for each in optional),
    ]


def _record(instance: Instance, rows: np.ndarray) -> tuple[Any, ...]:
    problem, objective = instance.problem, instance.problem.objective
    call = (0, 0, False)
    if isinstance(objective, CompiledObjective):
        call = objective.address, objective.data, objective.repeatable
    view = problem.bounded, problem.target, instance.gain, instance.bias, instance.budget_factor
    optional = instance.limits, problem.x0, instance.first_step, instance.least_step
    given = (each is not None for each in optional)
    return instance.seed, *call, *view, instance.batch, *given, table(rows)


class SwarmMemory:
    """Owns all that the SWARM record points to."""

    def __init__(self, size: int, dim: int) -> None:
        self.machines = Machines(size, dim)
        self.inputs = np.zeros(2)
        self.limits = allocate((2, padded_width(dim)))
        self.best_values = np.zeros((1, size))
        self.members = np.zeros(size, MEMBER)
        self.mapped = allocate((1, padded_width(dim)))
        self.trajectory_hash = allocate((1, LANES))
        self._records = allocate((1,), SWARM)
        self.address = self._records.ctypes.data
        self.record = self._records[0]
        self.record["machines"] = table(self.machines.records)
        for name in ("best_values", "trajectory_hash", "mapped", "members"):
            self.record[name] = table(getattr(self, name))
        for name in ("inputs", "limits"):
            self.machines.world[name] = table(getattr(self, name))
        # Views that every run needs, and that are slow to make.
        self.point = self.mapped[0, :dim]  # The one that is asked about.
        self.configuration = self.record["configuration"]
        self.code = self.machines.world["code"]
        self.step_loop = self.machines.world["step_loop"]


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
