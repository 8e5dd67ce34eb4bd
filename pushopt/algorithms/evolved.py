"""An evolved optimiser as an algorithm."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pushopt import swarm
from pushopt.algorithms.protocol import PATIENCE, Algorithm, Proposer, SearchSpace
from pushopt.benchmarks import Instance, Problem
from pushopt.benchmarks.custom import box_problem
from pushopt.settings.swarm import check_budget
from pushopt.swarm import InstanceTable, Optimiser, Outcome, Stepper, Trajectory
from pushopt.swarm.recording import record


@dataclass(frozen=True, kw_only=True)
class Evolved(Algorithm):
    optimiser: Optimiser
    takes_foreign_points = True

    @property
    def swarm(self) -> int:
        return self.optimiser.swarm

    @property
    def compiled(self) -> bool:
        return True

    def check(self, budget: int, dims: Iterable[int], workers: int) -> None:
        check_budget(self.swarm, budget)
        swarm.check_memory(self.swarm, dims, workers)

    def prepare(self) -> None:
        swarm.prepare(self.optimiser.tokens)

    def instance(self, problem: Problem, seed: int) -> Instance:
        return Instance.plain(problem, seed, self.optimiser.home_box)

    def run(self, instances: Sequence[Instance], budget: int) -> Outcome:
        return swarm.run(self.optimiser, InstanceTable(instances), budget, improvements=True)

    def record(self, instance: Instance, budget: int) -> Trajectory:
        return record(self.optimiser, instance, budget)

    def start(self, space: SearchSpace, budget: int, seed: int) -> Proposer:
        # The caller supplies the values, so the problem's own function is never called.
        box = box_problem(float, np.column_stack(space.start_box))
        instance = self.instance(replace(box, outer_box=space.limits, x0=space.x0), seed)
        scale = np.where(instance.scale, instance.scale, 1)
        # Measured from the start box, so that a bound which is one of its sides stays so exactly.
        (low, high), (lowest, highest) = space.start_box, space.limits
        with np.errstate(over="ignore"):
            below, above = (low - lowest) / scale, (highest - high) / scale
        wider = below.any() or above.any()
        limits = (instance.lower - below, instance.upper + above) if wider else None
        first, least = (
            None if step is None else step / scale for step in (space.sigma0, space.least_step)
        )
        instance = replace(instance, limits=limits, first_step=first, least_step=least)
        return SwarmProposer(self.optimiser, instance, budget)


class SwarmProposer(Proposer):
    """Every value that is told makes the swarm's program run, and so propose one more point.

    After a late value, nobody has asked for that point yet. If the next value is late too, a
    program with a history has its point dropped: it can propose a better one once it has learnt
    from both. Any other program keeps its state on its stacks, and must see each of its points
    evaluated, so the point is kept for a later `ask`.
    """

    def __init__(self, optimiser: Optimiser, instance: Instance, budget: int) -> None:
        self._instance = instance
        self._stepper = Stepper(optimiser, InstanceTable([instance]), budget, patience=PATIENCE)
        self._x0 = instance.problem.x0
        self._kept: deque[tuple[np.ndarray, np.ndarray]] = deque()  # Points and their tickets.

    def ask(self) -> np.ndarray | None:
        if self._kept:
            return self._kept[0][0]
        if self._stepper.ask():
            if self._x0 is not None:  # The first point is x0, but mapping it has rounded it.
                self._stepper.point[:], self._x0 = self._x0, None
            return self._stepper.point
        self.ending = f"Stopped early: {PATIENCE:,} moves in a row were outside the bounds."
        return None

    def set_aside(self) -> np.ndarray:
        return self._kept.popleft()[1] if self._kept else self._stepper.set_aside()

    def tell(
        self, value: float, ticket: Any = None, violation: float = 0.0, free: bool = False
    ) -> None:
        if ticket is not None or self._kept:
            ticket = self.set_aside() if ticket is None else ticket
            self._keep_unasked()
            self._stepper.take_up(ticket)
        if violation or free:
            self._stepper.qualify(violation, free=free)
        self._stepper.tell(value)

    def ask_many(self, most: int) -> tuple[np.ndarray, Any]:
        if self._kept or self._x0 is not None or not most:
            return super().ask_many(most)
        return self._stepper.ask_many(most)

    def tell_many(self, values: np.ndarray, tickets: Any) -> None:
        if self._stepper.starting or not self._stepper.code.recalls:  # Points may have to be kept.
            super().tell_many(values, tickets)
        elif len(values):
            self._stepper.tell_many(values, np.asarray(tickets))

    def inform(
        self, point: np.ndarray, value: float, violation: float = 0.0, free: bool = False
    ) -> None:
        self.ask()  # The first member must have started.
        self._keep_unasked()
        self._stepper.take_up_foreign(self._instance.unmapped(point))
        self._stepper.qualify(violation, free=free)
        self._stepper.tell(value)

    def _keep_unasked(self) -> None:
        stepper = self._stepper
        has_room = len(self._kept) < len(stepper.memory.machines.records)
        if stepper.asking and (stepper.starting or (has_room and not stepper.code.recalls)):
            self._kept.append((stepper.point.copy(), stepper.set_aside()))

    def plan_for(self, budget: int) -> None:
        self._stepper.ask()
        self._stepper.plan_for(budget)

    def serve(
        self, function: Callable[..., float | None], args: tuple[Any, ...], *, compiled: bool
    ) -> None:
        if not self._kept:
            self._stepper.serve(function, args, 0.0, compiled=compiled, may_decline=True)
