"""`pushopt.problem`: a problem to train or evaluate on, stated as it would be to `minimize`."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from pushopt.benchmarks import Problem, custom
from pushopt.benchmarks.objectives import as_number
from pushopt.benchmarks.posed import PosedProblem
from pushopt.errors import InputError, error_context, quote
from pushopt.minimisation.calls import Call
from pushopt.minimisation.constraints import margins_at, read_constraints, violation
from pushopt.minimisation.encoding import Encoding
from pushopt.minimisation.evaluators import all_at_once
from pushopt.swarm.feedback import INFEASIBLE, MOST_VIOLATION, penalised


class Decoder:
    """A user's function as one of search coordinates. It is not called at an infeasible point."""

    def __init__(self, call: Call, encoding: Encoding, constraints: Any, vectorized: bool) -> None:
        # A Call knows its process, which would make the fingerprint differ at every resume.
        self.function, self.args, self.vectorized = call.function, call.args, vectorized
        self.encoding, self.constraints = encoding, read_constraints(constraints, encoding)

    def _outside(self, row: np.ndarray) -> float:
        return violation(margins_at(self.constraints, lambda: self.encoding.argument(row)))

    def of_point(self, point: np.ndarray) -> float:
        if outside := self._outside(row := self.encoding.decode(point)):
            return penalised(math.nan, outside)
        return self.of_argument(self.encoding.argument(row))

    def of_argument(self, x: Any) -> float:
        if self.vectorized:
            return float(all_at_once(Call(self.function, self.args), [x])[0])
        return as_number(self.function(x, *self.args))

    def of_points(self, points: np.ndarray) -> np.ndarray:
        rows = [self.encoding.decode(point) for point in points]
        values = np.array([penalised(0.0, self._outside(row)) for row in rows])
        if len(feasible := np.flatnonzero(values == 0)):
            arguments = [self.encoding.argument(rows[place]) for place in feasible]
            values[feasible] = all_at_once(Call(self.function, self.args), arguments)
        return values


@dataclass(frozen=True, eq=False, kw_only=True)
class EncodedProblem(PosedProblem):
    """A problem with variables or constraints. Its box and its points are in search coordinates."""

    decoder: Decoder = field(repr=False)
    stated: dict[str, Any] = field(repr=False)  # The keywords that give it to `minimize`.

    least_infeasible = INFEASIBLE / MOST_VIOLATION / 10


def problem(
    fun: Callable[..., Any],
    bounds: Any,
    *,
    args: Any = (),
    minimum: float | None = None,
    name: str | None = None,
    x0: Any = None,
    integrality: ArrayLike | None = None,
    constraints: Any = None,
    vectorized: bool | Literal["stacked"] = False,
) -> Problem:
    """A problem of your own, to train or evaluate on. `minimize` takes it too.

    Parameters
    ----------
    fun : callable
        `fun(x, *args)` is minimised. If it is compiled with `numba.njit`, and takes an array with
        no integer axes or constraints, runs are wholly compiled.
    bounds : sequence of (low, high), scipy.optimize.Bounds, or dict
        Finite, for each axis. With a dict of `Real`, `Integer` and `Choice`, `fun` gets a dict.
    args : tuple
        Further arguments. Each run of a compiled function gets its own copy of every writeable
        array among them, so make a large table read-only.
    minimum : float, optional
        With it, results are errors and a run stops at 1e-8. Without it, they are values.
    name : str, optional
        For tables. By default, the function's.
    x0 : array_like or dict, optional
        A first guess. Evolved optimisers and local methods start there.
    integrality : array_like of bool, optional
        The axes of an array that hold integers.
    constraints : dict, LinearConstraint, NonlinearConstraint or a list of them, optional
        Inequalities, as in SciPy. `fun` is called only where they hold. Elsewhere the value is
        1e200 times the violation, and outside `minimize` such a point uses a unit of budget.
    vectorized : bool or "stacked"
        Whether `fun` takes an array with a row for each of several points, or a dict of arrays,
        and gives a value for each. Runs on this problem then advance in step, and share its calls.
        With "stacked", each of `args` has a row for each point too, so runs on all problems with
        this function can share a call.

    Returns
    -------
    Problem

    Examples
    --------
    >>> cone = pushopt.problem(np.linalg.norm, [(-1, 2)] * 4, minimum=0, name="cone")
    >>> cone([0, 0, 0, 2])
    2.0
    >>> bowl = pushopt.problem(lambda x: (x**2).sum(axis=1), [(-1, 2)] * 2, vectorized=True)
    >>> bowl([[0, 1], [2, 2]])
    array([1., 8.])
    """
    name = custom.name_of(fun, name)
    shared: dict[str, Any] = {"minimum": minimum, "name": name, "vectorized": vectorized}
    if not isinstance(bounds, Mapping) and integrality is None and constraints is None:
        return custom.box_problem(fun, bounds, args=args, x0=x0, **shared)
    if not callable(fun):
        raise InputError(f"the objective must be a function, but is {quote(fun)}")
    if vectorized == "stacked":
        raise InputError("with variables or constraints, vectorized may be True but not stacked")
    encoding = Encoding(bounds, integrality)
    for axis in np.flatnonzero(np.isinf(encoding.lower) | np.isinf(encoding.upper)).tolist():
        raise InputError(f"bounds: {encoding.axis_name(axis)} needs two finite ends")
    call = Call(fun, args if isinstance(args, tuple) else (args,))
    decoder, space = (
        Decoder(call, encoding, constraints, bool(vectorized)),
        encoding.space(None, None),
    )
    function = decoder.of_points if vectorized else decoder.of_point
    plain = custom.box_problem(function, np.column_stack(space.limits), **shared)
    if x0 is not None:
        with error_context("x0"):
            plain = replace(plain, x0=encoding.encode(encoding.row(x0)))
    return EncodedProblem(
        **{key: value for key, value in vars(plain).items() if not key.startswith("_")},
        least_step=space.least_step,
        decoder=decoder,
        stated={"bounds": bounds, "x0": x0, "integrality": integrality, "constraints": constraints},
    )
