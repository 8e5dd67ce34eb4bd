"""Many runs that advance in step, so that a vectorised function gets their points in one call.

The runs that can share a call are mostly those of different programs, which the searches score in
separate tasks. So `map_in_step` makes each task a coroutine, which waits in `run` until every other
task is waiting there too or has ended.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from functools import partial
from typing import Any, TypeVar

import numpy as np
from greenlet import getcurrent, greenlet

from pushopt.benchmarks.vectorized import SharedCall
from pushopt.interpreter.machine import Machines
from pushopt.swarm import many
from pushopt.swarm.loading import engine_address
from pushopt.swarm.memory import InstanceTable, SwarmMemory
from pushopt.swarm.optimiser import Optimiser
from pushopt.swarm.outcomes import Outcome
from pushopt.swarm.state import ASKING
from pushopt.swarm.stepper import Stepper, this_thread

Task = TypeVar("Task")
Result = TypeVar("Result")

MOST_IN_STEP = 256  # Runs, and so rows in one call.
MOST_BYTES = 2**28  # That the stacks of those runs may come to use.


class _Coroutine(greenlet):
    """A task of `map_in_step`."""


class _Request:
    """The runs that one call of `run` asks for, and the outcomes of those that have been made."""

    def __init__(
        self, optimiser: Optimiser, instances: InstanceTable, budget: int, options: dict[str, Any]
    ) -> None:
        self.optimiser, self.instances, self.budget = optimiser, instances, budget
        self.cutoff, self.options = options.pop("cutoff", math.inf), options
        self._counted: list[Outcome] = []
        self._early: dict[int, Outcome] = {}
        # How many groups its runs fall into. Each group has its own calls of the function.
        self.groups = len({self.objective(n).kind for n in range(len(instances.instances))})

    def objective(self, number: int) -> Any:
        return self.instances.instances[number].problem.objective

    def note(self, number: int, outcome: Outcome) -> None:
        """Runs count in their order, whichever ends first, so the cutoff skips the usual ones."""
        self._early[number] = outcome
        while len(self._counted) in self._early and not self.is_cut_off:
            instance = self.instances.instances[len(self._counted)]
            self._counted.append(self._early.pop(len(self._counted)))
            if (error := float(self._counted[-1].errors[0])) > instance.problem.target:
                self.cutoff -= error

    @property
    def is_cut_off(self) -> bool:
        return bool(self._counted) and self.cutoff < 0

    def outcome(self) -> Outcome:
        skipped = len(self.instances.instances) - len(self._counted)
        errors, used, improvements, behaviour, hashes = zip(*self._counted, strict=True)
        if improvements[0] is not None:
            for number, records in enumerate(improvements):
                records["run"] = number

        def joined(parts: Sequence[np.ndarray], filler: float = 0) -> np.ndarray:
            return np.concatenate([*parts, *[np.full_like(parts[0], filler)] * skipped])

        noted = None if improvements[0] is None else np.concatenate(improvements)
        return Outcome(
            joined(errors, math.inf), joined(used), noted, joined(behaviour), joined(hashes)
        )


def run(optimiser: Optimiser, instances: InstanceTable, budget: int, **options: Any) -> Outcome:
    """Run an optimiser once on each instance. `options` are those of a Stepper."""
    if not instances.vectorized:
        return Stepper(optimiser, instances, budget, **options).finish()
    request, current = _Request(optimiser, instances, budget, options), getcurrent()
    if isinstance(current, _Coroutine):
        current.parent.switch(request)
    else:
        _serve([request])
    return request.outcome()


def map_in_step(function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
    """The result of each task. The runs that they make on vectorised problems share their calls."""
    results: list[Any] = [None] * len(tasks)
    for first in range(0, len(tasks), MOST_IN_STEP):
        places = range(len(tasks))[first : first + MOST_IN_STEP]
        ready = {place: _Coroutine(partial(function, tasks[place])) for place in places}
        waiting: dict[int, _Coroutine] = {}
        while ready:
            for place, coroutine in ready.items():
                results[place] = coroutine.switch()  # Until it has ended, this is its request.
            waiting |= {place: each for place, each in ready.items() if not each.dead}
            # Requests that need many calls are left for later, so that more tasks can join them.
            fewest = min((results[place].groups for place in waiting), default=0)
            served = [place for place in waiting if results[place].groups == fewest]
            _serve([results[place] for place in served])
            ready = {place: waiting.pop(place) for place in served}
    return results


def _serve(requests: Sequence[_Request]) -> None:
    alike = defaultdict(list)
    for request in requests:
        for number in range(len(request.instances.instances)):
            shape = request.optimiser.swarm, request.instances.dim
            alike[request.objective(number).kind, shape].append((request, number))
    for (_, shape), runs in alike.items():
        most = min(MOST_IN_STEP, max(1, MOST_BYTES // Machines.bytes_needed(*shape)))
        while runs := [(request, number) for request, number in runs if not request.is_cut_off]:
            _make_runs(runs[:most], shape)
            del runs[:most]


def _make_runs(runs: list[tuple[_Request, int]], shape: tuple[int, int]) -> None:
    # The memory is taken off the shelf while in use, since a user's function may run other swarms.
    spare = this_thread.spare.pop(shape, [])
    spare += [SwarmMemory(*shape) for _ in range(len(runs) - len(spare))]
    steppers = [
        Stepper(each.optimiser, each.instances[number], each.budget, memory=memory, **each.options)
        for (each, number), memory in zip(runs, spare, strict=False)
    ]
    objectives = [request.objective(number) for request, number in runs]
    with objectives[0].explained():
        _advance_together(steppers, objectives[0].shared_with(objectives))
    for (request, number), stepper in zip(runs, steppers, strict=True):
        request.note(number, stepper.outcome())
    this_thread.spare = {shape: spare}


def _advance_together(steppers: list[Stepper], call: SharedCall) -> None:
    engine, dim, values = engine_address(), steppers[0].instances.dim, np.zeros(0)
    addresses = np.array([stepper.memory.address for stepper in steppers])
    statuses = np.empty(len(steppers), np.int64)
    while steppers and not this_thread.cancelled.is_set():
        points = np.empty((len(steppers), dim))  # A new one, which the function may keep.
        if many.advance_each(engine, addresses, values, points, statuses):
            for place in np.flatnonzero(statuses != ASKING):
                statuses[place] = steppers[place].go_on(statuses[place])
                points[place] = steppers[place].point
            asking = np.flatnonzero(statuses == ASKING)
            steppers = [steppers[place] for place in asking]
            addresses, statuses, points = addresses[asking], statuses[asking], points[asking]
            call = call.only(asking)
        if steppers:
            values = call(points)
    if this_thread.cancelled.is_set():
        raise CancelledError
