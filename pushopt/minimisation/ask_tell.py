"""Ask and tell: an evolved optimiser with one point outstanding."""

from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numba
import numpy as np

from pushopt.algorithms.loading import Source
from pushopt.benchmarks.custom import UserObjective, as_number
from pushopt.errors import InputError
from pushopt.minimisation.state import PATIENCE, OptimisationState
from pushopt.swarm import InstanceTable, Optimiser
from pushopt.swarm.driver import serve
from pushopt.swarm.job import Job, Swarm
from pushopt.swarm.moves import advance
from pushopt.swarm.state import ASKING, OVER, PAUSED


class Asker:
    """Drives the swarm of a campaign. `point` is the one outstanding, or None at the end."""

    def __init__(self, campaign: OptimisationState, optimiser: Optimiser) -> None:
        self.campaign, self.ledger = campaign, campaign.ledger
        self.swarm = Swarm(optimiser.swarm, len(campaign.free))
        self.job = Job(self.swarm, optimiser, InstanceTable([campaign.instance]), campaign.budget)
        self.swarm.configuration["patience"] = PATIENCE
        if (start := campaign.home_start) is not None:
            self.swarm.configuration["keeps_start"] = True
            self.swarm.machines.current_points[0, : len(start)] = start
        self.point: np.ndarray | None = None
        self._settle(PAUSED)

    def tell(self, point: np.ndarray, value: float) -> None:
        self.ledger.record(point, value)
        self._settle(advance(self.swarm.address, True, value))

    def _settle(self, status: int) -> None:
        """Go on until the swarm asks for a value that the log does not have."""
        while status != OVER:
            value = None
            if status == ASKING:
                self.point = self.campaign.whole(self.swarm.point)
                if not self.ledger.logged:
                    return
                value = self.ledger.replayed(self.point)
                self.swarm.machines.history["budget"] = self.ledger.next_budget
            status = advance(self.swarm.address, value is not None, value or 0.0)
        self.point = None
        self.campaign.note_stall()

    def finish_compiled(self, objective: UserObjective) -> None:
        """Do the rest of the run with a compiled function, without coming back for each value."""
        campaign, status = self.campaign, ASKING
        while status != OVER:
            room = min(campaign.budget - len(self.ledger.values), objective.calls_at_once)
            points = np.tile(campaign.lower, (room, 1))
            values = np.empty(room)
            count = np.zeros(1, int)
            args = points, values, count, campaign.free, objective.args
            recording = UserObjective(_recording(objective.function), args, 0.0, None)
            recording.calls_at_once = room
            status = serve(self.swarm, recording)
            objective.calls_at_once = recording.calls_at_once
            self.ledger.extend(points[: count[0]], values[: count[0]])
        self._settle(OVER)


@lru_cache(maxsize=64)
def _recording(function: Any) -> Any:
    @numba.njit(nogil=True)
    def recorded(x: Any, points: Any, values: Any, count: Any, free: Any, args: Any) -> Any:
        for axis in range(len(x)):
            points[count[0], free[axis]] = x[axis]
        value = values[count[0]] = function(points[count[0]].copy(), *args)
        count[0] += 1
        return value

    return recorded


class AskTell:
    """An evolved optimiser for an objective that runs elsewhere. It asks what `minimize` would.

        search = AskTell(bounds, budget=200, seed=1)
        while not search.done:
            search.tell(measure(search.ask()))
        search.result.x

    With a `log`, use it in a `with` block, or it holds the log until it is done.
    """

    def __init__(
        self,
        bounds: Any,
        *,
        optimiser: Source | None = None,
        budget: int = 1000,
        seed: int | None = None,
        x0: Any = None,
        log: str | Path | None = None,
        swarm: int | None = None,
    ) -> None:
        self._campaign = campaign = OptimisationState(
            bounds, optimiser, budget, seed, x0, log, swarm
        )
        self._asked = False
        try:
            if not isinstance(campaign.method, Optimiser):
                raise InputError(
                    f"{campaign.method.name} is a baseline, and those have no ask and tell"
                )
            self._asker = Asker(campaign, campaign.method)
        except BaseException:
            campaign.close()
            raise
        self._close_if_done()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if not self.done:
            self._asker.point, self._campaign.ending = None, "The search was closed."
        self._campaign.close()

    def _close_if_done(self) -> None:
        if self.done:
            self._campaign.close()

    @property
    def done(self) -> bool:
        return self._asker.point is None

    @property
    def result(self) -> Any:
        """SciPy's OptimizeResult, for the evaluations so far."""
        return self._campaign.result(finished=self.done)

    def ask(self) -> np.ndarray:
        """The next point. Until `tell`, it is the same one."""
        if self._asker.point is None:
            raise InputError("the search is over, so there is no more to ask")
        self._asked = True
        return self._asker.point.copy()

    def tell(self, value: float) -> None:
        """The value of the point that was asked."""
        if not self._asked or self._asker.point is None:
            raise InputError("tell needs a point from ask")
        self._asker.tell(self._asker.point, as_number(value))
        self._asked = False
        self._close_if_done()
