"""What every algorithm offers."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from pushopt.benchmarks import Instance, Problem
from pushopt.swarm import Outcome, Trajectory

PATIENCE = 100_000  # Points out of bounds in a row, after which ask and tell gives a search up.


class SearchSpace(NamedTuple):
    """Where ask and tell searches, in the coordinates of the points that it gives."""

    start_box: tuple[np.ndarray, np.ndarray]  # Finite. It sets the scale of each axis.
    limits: tuple[np.ndarray, np.ndarray]  # The bounds, which may be infinite.
    x0: np.ndarray | None = None
    sigma0: np.ndarray | None = None  # The deviation of the first steps from x0.
    least_step: np.ndarray | None = None  # Above 0 on the axes that hold integers.

    @property
    def widths(self) -> np.ndarray:
        """Of the start box, for dividing by: none is 0 or infinite."""
        halves = self.start_box[1] / 2 - self.start_box[0] / 2
        return np.where(halves > 0, 2 * np.minimum(halves, sys.float_info.max / 2), 1)


class Proposer(ABC):
    """An algorithm under way, by ask and tell. The caller keeps the budget.

    The usual order is `ask`, `tell`, `ask`, ... To have several points outstanding, `set_aside`
    each before the next `ask`, and give the ticket that this returns to `tell`.
    """

    ending = ""  # Why it has stopped for good, once it has.

    @abstractmethod
    def ask(self) -> np.ndarray | None:
        """The next point, valid until the next call. None if it has ended or needs values."""

    @abstractmethod
    def set_aside(self) -> Any:
        """A ticket for the point that was last asked."""

    @abstractmethod
    def tell(
        self, value: float, ticket: Any = None, violation: float = 0.0, free: bool = False
    ) -> None:
        """A point's value, and how far it is outside its constraints. A `free` one cost nothing."""

    def ask_many(self, most: int) -> tuple[np.ndarray, Any]:
        """Up to `most` points, as rows, and their tickets."""
        points, tickets = [], list[Any]()
        while len(tickets) < most and (point := self.ask()) is not None:
            points.append(point.copy())
            tickets.append(self.set_aside())
        return np.array(points), tickets

    def tell_many(self, values: np.ndarray, tickets: Any) -> None:
        """The values of those points."""
        for value, ticket in zip(values.tolist(), tickets, strict=True):
            self.tell(value, ticket)

    def inform(  # noqa: B027
        self, point: np.ndarray, value: float, violation: float = 0.0, free: bool = False
    ) -> None:
        """The same for a point that was never asked."""

    def plan_for(self, budget: int) -> None:  # noqa: B027
        """Change the budget that it paces itself by, if it can."""

    def serve(  # noqa: B027
        self, function: Callable[..., float | None], args: tuple[Any, ...], *, compiled: bool
    ) -> None:
        """If it can, ask and tell by itself for a moment, or until `function` gives None."""

    def close(self) -> None:  # noqa: B027
        """Let go of whatever it holds."""


@dataclass(frozen=True, kw_only=True)
class Algorithm(ABC):
    name: str
    hash: str  # Equal for algorithms that do the same, whatever their names.
    source: str = ""  # How a command line names it. Empty if it was given as an object.
    bare: bool = False  # Whether it was read from bare program text, which `--dialect` is for.

    takes_foreign_points: ClassVar[bool] = False  # Whether `Proposer.inform` has any effect.
    needs_one_thread: ClassVar[bool] = False  # Whether all calls of a Proposer must come from one.

    @property
    def swarm(self) -> int:
        """How many members take turns to move, or 0 if it is no swarm."""
        return 0

    @property
    def compiled(self) -> bool:
        """Whether it frees the GIL, so that threads can share its runs."""
        return False

    def check(self, budget: int, dims: Iterable[int], workers: int) -> None:  # noqa: B027
        """Refuse runs that it cannot make."""

    def prepare(self) -> None:  # noqa: B027
        """Do any compiling now, in the thread that can be interrupted."""

    @abstractmethod
    def instance(self, problem: Problem, seed: int) -> Instance:
        """A problem as this algorithm meets it."""

    @abstractmethod
    def run(self, instances: Sequence[Instance], budget: int) -> Outcome:
        """Run once on each instance, and note the improvements. Every point uses a unit."""

    @abstractmethod
    def record(self, instance: Instance, budget: int) -> Trajectory:
        """Every point of one run."""

    @abstractmethod
    def start(self, space: SearchSpace, budget: int, seed: int) -> Proposer:
        """Begin a search by ask and tell."""
