"""Running the swarm loop to the end, and answering it when it asks for values."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from ctypes import CFUNCTYPE, c_bool, c_double, c_int64
from functools import cache
from typing import Any

import numba
import numpy as np
from numba import types

from pushopt.benchmarks.custom import UserObjective
from pushopt.compiled.jit import c_address
from pushopt.swarm.job import SWARMS_KEPT, InstanceTable, Job, Outcome, Swarm
from pushopt.swarm.moves import advance
from pushopt.swarm.optimiser import Optimiser
from pushopt.swarm.state import ASKING, OVER, PAUSED

SERVING_SECONDS = 0.05  # Between pauses, with a user's function.


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.idle_swarms: dict[tuple[int, int], Swarm] = {}
        self.cancelled = threading.Event()


this_thread = _ThreadState()


def run(
    optimiser: Optimiser, instance_table: InstanceTable, budget: int, **options: Any
) -> Outcome:
    """Run an optimiser once on each instance. `options` are those of a Job."""
    # A swarm in use is off the shelf, in case a user's function runs another.
    shelf, key = this_thread.idle_swarms, (optimiser.swarm, instance_table.dim)
    job = Job(
        shelf.pop(key) if key in shelf else Swarm(*key),
        optimiser,
        instance_table,
        budget,
        **options,
    )
    status = PAUSED
    while status != OVER:
        if this_thread.cancelled.is_set():
            raise CancelledError
        if instance_table.asks:
            objective: Any = instance_table.instances[
                job.swarm.configuration["run"]
            ].problem.objective
            status = serve(job.swarm, objective)
        else:
            status = advance(job.swarm.address, False, 0.0)
    shelf[key] = job.swarm
    if len(shelf) > SWARMS_KEPT:
        del shelf[next(iter(shelf))]
    outcome = job.outcome()
    for instance, error in (
        zip(instance_table.instances, outcome.errors, strict=True) if instance_table.asks else ()
    ):
        instance.problem.check_error(error)
    return outcome


def serve(swarm: Swarm, objective: UserObjective) -> int:
    """Answer a swarm with a user's function for a moment, or until its run ends."""
    began, most = time.perf_counter(), objective.calls_at_once
    with objective.blamed():
        if objective.compiled:
            call = objective.function, objective.args, objective.minimum
            status = _compiled_answer(prepare(), swarm.address, swarm.point, *call, most)
        else:
            status = _answer(advance, swarm.address, swarm.point, objective, (), 0.0, most)
    if time.perf_counter() - began > SERVING_SECONDS:
        objective.calls_at_once = max(1, most // 2)
    elif status == ASKING:
        objective.calls_at_once = 2 * most
    return int(status)


def _answer(
    engine: Any,
    address: int,
    point: np.ndarray,
    function: Any,
    args: Any,
    minimum: float,
    most: int,
) -> int:
    status = engine(address, False, 0.0)
    while status == ASKING and most:
        status, most = engine(address, True, function(point, *args) - minimum), most - 1
    return status


# Compiled for each of the user's compiled functions. It has the engine by address, so that is not.
_compiled_answer = numba.njit(nogil=True)(_answer)


@cache
def prepare() -> Callable[[int, bool, float], int]:
    """Compile or load the engine now, in the thread that can be interrupted."""
    address = c_address(advance, types.int64, types.boolean, types.float64)
    return CFUNCTYPE(c_int64, c_int64, c_bool, c_double)(address)
