"""Running the swarm loop from Python."""

import math
import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import psutil
from numba import types

from pushopt.benchmarks import Instance
from pushopt.compiled.lanes import padded, padded_width
from pushopt.compiled.memory import allocate, table
from pushopt.errors import InputError
from pushopt.interpreter.code import Code
from pushopt.interpreter.machine import Machines
from pushopt.swarm.moves import advance
from pushopt.swarm.optimiser import Optimiser
from pushopt.swarm.state import INSTANCE, OUTCOME, SWARM
from pushopt.swarm.watching import BEHAVIOUR

SWARMS_KEPT = 3  # By each thread: enough to train in 10, 30 and 50-D without allocating.


class Course:
    """Instances of one dimension, laid out once for any number of optimisers to run through."""

    def __init__(self, instances: Sequence[Instance]) -> None:
        self.instances = instances
        self.dim = instances[0].problem.dim
        self.rows = padded(np.array([(i.lower, i.upper, i.scale, i.offset) for i in instances]))
        records = []
        for instance, rows in zip(instances, self.rows, strict=True):
            objective = instance.problem.objective
            call = objective.address, objective.data, objective.repeatable
            view = instance.problem.bounded, instance.gain, instance.bias, table(rows)
            records.append((instance.seed, *call, *view))
        self.records = np.array(records, INSTANCE)
        self.table = table(self.records)


class Outcome(NamedTuple):
    """For each instance, the best error and the units of budget used."""

    errors: np.ndarray
    used: np.ndarray
    curves: np.ndarray  # The best error at each mark.
    behaviour: np.ndarray | None = None  # The fields of BEHAVIOUR, as columns.


class Swarm:
    """Owns the memory of one swarm."""

    def __init__(self, size: int, dim: int) -> None:
        self.machines = Machines(size, dim)
        self.inputs = np.zeros(2)
        self.best_values = np.zeros((1, size))
        self.mapped = allocate((1, padded_width(dim)))
        self.memory = allocate((1,), SWARM)
        self.address = self.memory.ctypes.data
        self.record = self.memory[0]
        self.record["machines"] = table(self.machines.records)
        self.record["best_values"] = table(self.best_values)
        self.record["mapped"] = table(self.mapped)
        self.machines.world["inputs"] = table(self.inputs)
        self.code_field = self.machines.world["code"]


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.swarm = lru_cache(SWARMS_KEPT)(Swarm)
        self.cancelled = threading.Event()


this_thread = _ThreadState()


def run(
    optimiser: Optimiser,
    course: Course,
    budget: int,
    *,
    allowance: float = math.inf,
    marks: Sequence[int] = (),
    watch: bool = False,
) -> Outcome:
    """Run an optimiser once on each instance.

    Once the errors add up to more than `allowance`, the rest are skipped and reported as infinite.
    The best error is also noted after each of the rising numbers of units in `marks`.
    With `watch`, statistics of the moves are gathered.
    """
    swarm, code = this_thread.swarm(optimiser.swarm, course.dim), Code(optimiser.routines)
    outcomes = np.zeros(len(course.records), OUTCOME)
    outcomes["error"] = math.inf
    stops, curves = np.array([[*marks, math.inf]]), np.zeros((len(outcomes), len(marks)))
    behaviour = np.zeros((len(outcomes) * watch, BEHAVIOUR.itemsize // 8))
    draws = optimiser.assignment == "move" and len(optimiser.routines) > 1
    tables = course.table, *map(table, (outcomes, code.routines, stops, curves, behaviour))
    swarm.code_field[:] = code.tables
    swarm.record["orders"] = *tables, budget, draws, optimiser.feedback == "rank", allowance, 0, 0
    over = False
    while not over:
        if this_thread.cancelled.is_set():
            raise CancelledError
        over = advance(swarm.address)
    if marks:  # A run that reached the target early stays there.
        curves = np.where(outcomes["used"][:, None] < marks, outcomes["error"][:, None], curves)
    return Outcome(outcomes["error"], outcomes["used"], curves, behaviour)


def prepare() -> None:
    """Compile or load the engine now, in the thread that can be interrupted."""
    advance.compile((types.int64,))


def check_memory(size: int, dims: Sequence[int], workers: int) -> None:
    """Refuse a swarm whose stacks could outgrow the machine."""
    needed = workers * sum(Machines.bytes_needed(size, dim) for dim in sorted(dims)[-SWARMS_KEPT:])
    installed = psutil.virtual_memory().total
    if needed > installed:
        raise InputError(
            f"a swarm of {size:,} in {max(dims)}-D may need {needed / 1e9:,.1f} GB on {workers} "
            f"worker(s), but this machine has {installed / 1e9:,.1f} GB of memory"
        )
