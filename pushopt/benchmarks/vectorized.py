"""Users' functions that take a row for each of several points."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pushopt.benchmarks.objectives import UserObjective, as_numbers
from pushopt.errors import InputError, quote

STACKED = "stacked"


class SharedCall(NamedTuple):
    """The call that some runs share. `stacked` and `minima` have a row for each run."""

    function: Callable[..., Any]
    args: tuple[Any, ...]
    stacked: list[np.ndarray]
    minima: np.ndarray

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """The function may keep the points, or change them."""
        values = self.function(points, *self.args, *self.stacked)
        return np.asarray(as_numbers(values, len(points)) - self.minima)

    def only(self, runs: np.ndarray) -> "SharedCall":
        stacked = [each[runs] for each in self.stacked]
        return self._replace(stacked=stacked, minima=self.minima[runs])


class VectorizedObjective(UserObjective):
    """It gets its arguments as they are, so only runs on the same problem can share a call."""

    vectorized = True

    def __init__(self, function: Callable[..., Any], args: Any, minimum: float, name: str) -> None:
        super().__init__(function, args, minimum, name)
        self.compiled = False  # The engine calls a compiled function with one point.

    @property
    def kind(self) -> Hashable:
        """Equal for objectives that can share a call."""
        return self

    def shared_with(self, objectives: Sequence[UserObjective]) -> SharedCall:
        """For runs on these objectives, which are all of its kind."""
        return SharedCall(self.function, self.args, [], np.full(len(objectives), self.minimum))

    def __call__(self, point: np.ndarray) -> float:
        return float(self.shared_with([self])(point[None].copy())[0])

    def over(self, points: np.ndarray, noise: object) -> np.ndarray:
        if not len(points):
            return np.zeros(0)
        with self.explained():
            return self.shared_with([self] * len(points))(points.copy())


class StackedObjective(VectorizedObjective):
    """Each argument has a row for each point too, so a family's instances can share a call."""

    def __init__(self, function: Callable[..., Any], args: Any, minimum: float, name: str) -> None:
        super().__init__(function, args, minimum, name)
        try:
            arrays = tuple(map(np.asarray, self.args))
        except ValueError:
            arrays = (np.array(None),)
        if any(each.dtype.kind not in "biufc" for each in arrays):
            raise InputError(f"args: only numbers and arrays can be stacked, but got {quote(args)}")
        self.args = arrays

    @property
    def kind(self) -> Hashable:
        return id(self.function), *((each.shape, each.dtype) for each in self.args)

    def shared_with(self, objectives: Sequence[UserObjective]) -> SharedCall:
        columns = zip(*(each.args for each in objectives), strict=True)
        minima = np.array([each.minimum for each in objectives])
        return SharedCall(self.function, (), [np.array(each) for each in columns], minima)


def objective_class(vectorized: object) -> type[UserObjective]:
    if vectorized not in (False, True, STACKED):
        raise InputError(
            f'vectorized: expected False, True or "{STACKED}", but got {quote(vectorized)}'
        )
    if vectorized == STACKED:
        return StackedObjective
    return VectorizedObjective if vectorized else UserObjective
