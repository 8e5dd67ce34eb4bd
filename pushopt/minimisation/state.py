"""One minimisation of a user's function: its box, its budget and what it has seen."""

import secrets
from pathlib import Path
from typing import Any

import numpy as np

from pushopt.algorithms.loading import Source, one_entrant
from pushopt.benchmarks import Instance
from pushopt.benchmarks.custom import problem, read_bounds
from pushopt.errors import InputError, error_context
from pushopt.minimisation.history import History, Log
from pushopt.seeds import derive
from pushopt.settings.swarm import Reading, check_budget
from pushopt.settings.training import BUDGET, read_seed
from pushopt.swarm import Optimiser, check_memory
from pushopt.swarm.shipped import DEFAULT

PATIENCE = 100_000  # Moves out of the box in a row, after which a search is given up.


class OptimisationState:
    """The optimiser works in its home box, on the axes that are not fixed."""

    def __init__(
        self,
        bounds: Any,
        optimiser: Source | None,
        budget: int,
        seed: int | None,
        x0: Any,
        log: str | Path | None,
        swarm: int | None,
    ) -> None:
        self.lower, self.upper = read_bounds(bounds, None if x0 is None else np.size(x0))
        self.x0 = None if x0 is None else self._checked_start(x0)
        with error_context("budget"):
            self.budget: int = BUDGET(budget)
        self.method = one_entrant(
            DEFAULT if optimiser is None else optimiser, Reading.of({"swarm": swarm})
        ).method
        self.free = np.flatnonzero(self.lower < self.upper)
        self.all_free = len(self.free) == len(self.lower)
        if isinstance(self.method, Optimiser):
            check_budget(self.method.swarm, self.budget)
            check_memory(self.method.swarm, [len(self.lower)], 1)
        if not len(self.free):  # There is only one point.
            self.budget, self.free = 1, np.array([0])

        self.log = None if log is None else Log(Path(log))
        try:
            if seed is None:
                seed = (
                    self.log.header.get("seed")
                    if self.log and self.log.header
                    else secrets.randbits(48)
                )
            self.seed = read_seed(seed)
            identity = {"optimiser": self.method.hash, "seed": self.seed}
            given = {
                "box": np.column_stack([self.lower, self.upper]).tolist(),
                "x0": None if self.x0 is None else self.x0.tolist(),
            }
            self.ledger = History(self.log, identity | given, self.budget)
        except BaseException:
            self.close()
            raise

        box = np.column_stack([self.lower, self.upper])[self.free]
        home_box = (
            self.method.home_box if isinstance(self.method, Optimiser) else Optimiser.home_box
        )
        # The campaign supplies the values, so the problem's own function is never called.
        self.instance = Instance.plain(problem(float, box), derive("minimize", self.seed), home_box)
        self.ending = "The budget is used."

    def _checked_start(self, x0: Any) -> np.ndarray:
        try:
            start = np.array(x0, np.float64, ndmin=1)
        except (TypeError, ValueError):
            raise InputError("x0: expected a number for each axis") from None
        if start.shape != self.lower.shape:
            raise InputError(f"x0: expected the shape {self.lower.shape}, but got {start.shape}")
        if len(outside := np.flatnonzero(~((self.lower <= start) & (start <= self.upper)))):
            raise InputError(f"x0: {start[outside[0]]} on axis {outside[0]} is outside the bounds")
        return start

    @property
    def home_start(self) -> np.ndarray | None:
        """x0 in the optimiser's coordinates."""
        if self.x0 is None:
            return None
        instance = self.instance
        scale = np.where(instance.scale > 0, instance.scale, 1)
        return np.clip(
            (self.x0[self.free] - instance.offset) / scale, instance.lower, instance.upper
        )

    def whole(self, free: np.ndarray) -> np.ndarray:
        """A new array for the next point, given its free axes. The first is x0 itself."""
        if self.x0 is not None and not self.ledger.values:
            return self.x0.copy()
        if self.all_free:
            return free.copy()
        point = self.lower.copy()
        point[self.free] = free
        return point

    def note_stall(self) -> None:
        if len(self.ledger.values) < self.budget:
            self.ending = f"Stopped early: {PATIENCE:,} moves in a row were outside the bounds."

    def result(self, *, finished: bool) -> Any:
        from scipy.optimize import OptimizeResult

        ledger = self.ledger
        if not ledger.values:
            raise InputError("there is no result before the first evaluation")
        success = ledger.best_value == ledger.best_value
        message = self.ending if finished else "The search is under way."
        if ledger.replays:
            message += f" The first {ledger.replays:,} values came from the log."
        return OptimizeResult(
            x=ledger.points[ledger.best].copy(),
            fun=ledger.best_value,
            nfev=len(ledger.values),
            success=success,
            status=int(not success),
            message=message if success else "Every value was NaN.",
            seed=self.seed,
            x_history=np.array(ledger.points),
            fun_history=np.array(ledger.values),
        )

    def close(self) -> None:
        if self.log:
            self.log.close()
