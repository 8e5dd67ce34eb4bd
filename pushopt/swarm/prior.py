"""What a specialist knows of its family of problems before a run begins."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pushopt import limits
from pushopt.compiled.lanes import padded
from pushopt.errors import InputError, quote
from pushopt.interpreter.machine import MOST_SHAPED

LEAST_SCALE = 1e-12


@dataclass(frozen=True, kw_only=True)
class Prior:
    """Where an optimiser starts, and the shape of its first steps. Lengths are shares of the box.

    The random step has this shape again after every restart, and quasi-Newton steps and the model
    take their first metric from it. An optimiser with a prior runs only in that many dimensions.

    Parameters
    ----------
    start : sequence of float
        The first point, from 0 at an axis's lower bound to 1 at its upper. A user's x0 wins.
    scales : sequence of float
        The deviation of the first steps on each axis, from 1e-12 to 1.
    correlations : matrix, optional
        Those of the first steps, in at most 128 dimensions. By default there are none.

    Examples
    --------
    >>> from dataclasses import replace
    >>> prior = pushopt.Prior(start=[0.75, 0.5], scales=[0.1, 0.01])
    >>> informed = replace(pushopt.Optimiser.load("strategy"), prior=prior)
    >>> pushopt.minimize(np.sum, [(0, 8)] * 2, optimiser=informed, budget=10).x_history[0]
    array([6., 4.])
    """

    start: tuple[float, ...]
    scales: tuple[float, ...]
    correlations: tuple[tuple[float, ...], ...] | None = None

    def __post_init__(self) -> None:
        # Compiled code trusts these, so nothing wrong may get past here.
        dim = len(self.start) if isinstance(self.start, list | tuple | np.ndarray) else 0
        if not 1 <= dim <= limits.DIMENSIONS:
            raise InputError(f"start: expected a number for each axis, but got {quote(self.start)}")
        for name, least in ("start", 0), ("scales", LEAST_SCALE):
            object.__setattr__(self, name, tuple(self._read(name, (dim,), least).tolist()))
        if self.correlations is not None:
            if dim > MOST_SHAPED:
                raise InputError(f"correlations: there may be at most {MOST_SHAPED} axes")
            matrix = self._read("correlations", (dim, dim), -1)
            object.__setattr__(self, "correlations", tuple(map(tuple, matrix.tolist())))
            if (matrix != matrix.T).any() or (matrix.diagonal() != 1).any():
                raise InputError("correlations: expected a symmetric matrix with 1 on its diagonal")
        try:
            self.rows  # noqa: B018
        except np.linalg.LinAlgError:
            raise InputError("correlations: the matrix is not positive definite") from None

    def _read(self, name: str, shape: tuple[int, ...], least: float) -> np.ndarray:
        given = getattr(self, name)
        try:
            array = np.array(given, np.float64)
        except (TypeError, ValueError, OverflowError):
            array = np.zeros(0)
        if array.shape != shape or not ((least <= array) & (array <= 1)).all():
            count = " × ".join(map(str, shape))
            raise InputError(
                f"{name}: expected {count} numbers from {least:g} to 1, but got {quote(given)}"
            )
        return array

    @classmethod
    def of(cls, stored: object) -> "Prior":
        """From what `values` gave."""
        if not isinstance(stored, dict) or stored.keys() - {"correlations"} != {"start", "scales"}:
            raise InputError("expected an object with start, scales and perhaps correlations")
        return cls(**stored)

    def values(self) -> dict[str, Any]:
        """As an optimiser's file holds it."""
        return {"start": self.start, "scales": self.scales, "correlations": self.correlations}

    @property
    def size(self) -> float:
        """That of the first steps: the root mean square of `scales`."""
        return float(np.sqrt(np.mean(np.square(self.scales))))

    @cached_property
    def rows(self) -> np.ndarray:
        """As the engine reads it: see `PRIOR_START` in `interpreter.machine`."""
        scales, size = np.array(self.scales), self.size
        shape: Any = [] if self.correlations is None else np.linalg.cholesky(self.correlations).T
        return padded(np.array([self.start, np.full(len(scales), size), scales / size, *shape]))

    def __getstate__(self) -> dict[str, Any]:
        """A copy of `rows` might not begin on a cache line, so it is made again."""
        return self.values()

    def check_dimension(self, dim: int) -> None:
        """Refuse a problem that is not of its family's dimension."""
        if dim != len(self.start):
            raise InputError(
                f"this optimiser is a specialist for problems with {len(self.start)} free axes, "
                f"but this one has {dim}"
            )
