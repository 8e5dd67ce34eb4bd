"""A function to minimise, with its box."""

import math
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pushopt import limits
from pushopt.benchmarks.objectives import Objective, noise_stream
from pushopt.errors import InputError, quote
from pushopt.usercode.fingerprints import digest, fingerprint, unchanged

TARGET = 1e-8  # CEC 2005 stops a run at this error.


@dataclass(frozen=True, eq=False)
class Problem:
    """A function to minimise, with its box. Call it on a point, or on a batch of points.

    `pushopt.problem` and `pushopt.benchmarks.cec2005` make one.

    Attributes
    ----------
    name : str
    dim : int
    lower, upper : numpy.ndarray
        The corners of the start box.
    bounded : bool
        Whether points must stay in the start box.
    bias : float
        The minimum value if that is known, and otherwise 0.
    optimum : numpy.ndarray or None
        Where the minimum is, if that is known.
    x0 : numpy.ndarray or None
        A first guess.

    Examples
    --------
    >>> f = pushopt.benchmarks.cec2005(9, 10)
    >>> f(f.optimum) == f.bias == -330
    True
    """

    name: str
    objective: Objective = field(repr=False)  # It leaves out the bias.
    lower: np.ndarray = field(repr=False)
    upper: np.ndarray = field(repr=False)
    # A box that holds the optimum, for methods that cannot do without bounds.
    outer_box: tuple[np.ndarray, np.ndarray] = field(repr=False)
    bias: float
    bounded: bool = True
    target: float = TARGET  # A run stops at this error. It is NaN if the minimum is not known.
    native: bool = False  # Whether optimisers meet it in its own coordinates, as CEC 2005 asks.
    optimum: np.ndarray | None = field(default=None, repr=False)
    x0: np.ndarray | None = field(default=None, repr=False)
    noise_seed: int = field(default=0, repr=False)  # Of direct calls. A run has its own.
    _noise: np.ndarray = field(init=False, repr=False)

    least_infeasible = math.inf  # No value from here up is a feasible point's.

    def __post_init__(self) -> None:
        # Compiled code trusts these lengths.
        if not isinstance(self.objective, Objective):
            raise InputError(f"objective: got {quote(self.objective)}; use pushopt.problem")
        dim = getattr(self.objective, "dim", np.size(self.lower))
        points = self.lower, self.upper, *self.outer_box, self.optimum, self.x0
        if not 1 <= dim <= limits.DIMENSIONS or any(
            each is not None and getattr(each, "shape", None) != (dim,) for each in points
        ):
            raise InputError(f"a problem's corners and points must be arrays of the shape ({dim},)")
        object.__setattr__(self, "_noise", noise_stream(self.noise_seed))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Problem) and fingerprint(it=self) == fingerprint(it=other)

    def __hash__(self) -> int:
        return hash((self.name, self.dim))

    @property
    def dim(self) -> int:
        return len(self.lower)

    def __call__(self, x: ArrayLike) -> Any:
        points = np.asarray(x, np.float64)
        if points.ndim not in (1, 2) or points.shape[-1] != self.dim:
            raise InputError(
                f"x: expected the shape ({self.dim},) or (n, {self.dim}), but got {points.shape}"
            )
        values = self.objective.over(points.reshape(-1, self.dim), self._noise)
        return values + self.bias if points.ndim == 2 else values.item() + self.bias

    def check_error(self, error: float) -> None:
        """A minimum that is stated too high would end runs early, and pass for a perfect result."""
        if self.target == TARGET and error < -1e-6 * max(1, abs(self.bias)):
            found = f"{error + self.bias:g}, below its stated minimum of {self.bias:g}"
            raise InputError(f"the problem {self.name} has a value of {found}")

    def fingerprint(self, *code: object) -> str:
        """A digest that changes if the problem does, or the user's `code` behind it.

        Its first half covers the box and the values at three fixed points, to six digits, so that
        another CPU's rounding does not change it. Values can hide a change behind noise, a penalty
        or a large constant. So with `code` there is a second half, for its bytecode and data.
        """
        shares = (np.arange(1, 3 * self.dim + 1) * 0.618034 % 1).reshape(3, -1)
        points = np.clip(self.lower * (1 - shares) + self.upper * shares, self.lower, self.upper)
        before = fingerprint(problem=code)
        values = self.objective.over(points, noise_stream(0))
        between = fingerprint(problem=code)
        again = self.objective.over(points, noise_stream(0))
        steady = values[values == again]  # A noisy value says nothing.
        numbers = " ".join(f"{number:.6g}" for number in (*self.lower, *self.upper, *steady))
        by_values = sha256(numbers.encode()).hexdigest()[:16]
        if not code:
            return by_values
        # A work array shows itself only if the last call is at another point than before.
        self.objective.over(points[:1], noise_stream(0))
        parts = unchanged(before, between, fingerprint(problem=code))
        return f"{by_values}-{digest([parts, [f'{value:.11g}' for value in steady]])}"
