"""`minimize`, for a user's own function."""

import inspect
import math
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np

from pushopt import limits
from pushopt.algorithms.baselines import Baseline
from pushopt.algorithms.budget import Over, arena_of, is_inside, play
from pushopt.algorithms.loading import Source
from pushopt.benchmarks.custom import UserObjective
from pushopt.errors import InputError, quote
from pushopt.minimisation.ask_tell import Asker
from pushopt.minimisation.state import PATIENCE, OptimisationState
from pushopt.swarm import Optimiser

# SciPy passes these to every method. A black-box optimiser has no use for them.
DERIVATIVES = {"jac", "hess", "hessp"}


def minimize(
    fun: Callable[..., Any],
    *box: Any,
    bounds: Any = None,
    optimiser: Source | None = None,
    budget: int = 1000,
    seed: int | None = None,
    x0: Any = None,
    args: Any = (),
    callback: Callable[..., Any] | None = None,
    log: str | Path | None = None,
    swarm: int | None = None,
    **from_scipy: Any,
) -> Any:
    """Minimise `fun(x, *args)` in at most `budget` calls: `minimize(fun, bounds, ...)`.

    `bounds` are (low, high) pairs or `scipy.optimize.Bounds`. `optimiser` is anything that
    `evaluate` takes. `x0` is evaluated first. `log` is a file that records each evaluation at once;
    called again, `minimize` replays it and carries on. `callback` follows SciPy's convention, and
    is called after each evaluation.

    Returns SciPy's `OptimizeResult`, with `x_history`, `fun_history` and `seed` too. It is also a
    method for SciPy:

        scipy.optimize.minimize(fun, x0, method=pushopt.minimize, bounds=bounds)
    """
    if "constraints" in from_scipy:  # SciPy is the caller, and it puts x0 second.
        if from_scipy.pop("constraints"):
            raise InputError("pushopt can honour bounds, but no other constraints")
        (x0,), box = box, ()
    if unknown := from_scipy.keys() - DERIVATIVES:
        raise InputError(f"minimize has no option {quote(min(unknown))}; it stops at its budget")
    if len(box) + (bounds is not None) != 1:
        raise InputError("minimize needs the bounds, once: minimize(fun, bounds)")
    objective = UserObjective(fun, args, 0.0, None)
    with closing(
        OptimisationState(box[0] if box else bounds, optimiser, budget, seed, x0, log, swarm)
    ) as campaign:
        stops = _stopper(callback, campaign) if callback else None
        if isinstance(campaign.method, Optimiser):
            _run_swarm(campaign, campaign.method, objective, stops)
        else:
            _run_baseline(campaign, campaign.method, objective, stops)
        return campaign.result(finished=True)


def _stopper(callback: Callable[..., Any], campaign: OptimisationState) -> Callable[[], bool]:
    """A function that gives the callback the best so far, and says whether it asked to stop."""
    from scipy.optimize import OptimizeResult

    parameters: set[str] = set()
    with suppress(ValueError):  # Some built-in functions have no signature.
        parameters = set(inspect.signature(callback).parameters)
    ledger = campaign.ledger

    def stops() -> bool:
        x = ledger.points[ledger.best].copy()
        try:
            if parameters == {"intermediate_result"}:
                result = OptimizeResult(x=x, fun=ledger.best_value, nfev=len(ledger.values))
                answer = callback(intermediate_result=result)
            else:
                answer = callback(x)
        except StopIteration:
            answer = True
        if stopped := answer is True or answer is np.True_:
            campaign.ending = "The callback asked to stop."
        return stopped

    return stops


def _run_swarm(
    campaign: OptimisationState,
    optimiser: Optimiser,
    objective: UserObjective,
    stops: Callable[[], bool] | None,
) -> None:
    asker = Asker(campaign, optimiser)
    if stops and campaign.ledger.only_replayed and stops():
        return
    while (point := asker.point) is not None:
        asker.tell(point, objective(point))
        if stops and stops():
            return
        # The first call was Python's, which has the words for a function that does not fit.
        if objective.compiled and not (stops or campaign.log) and asker.point is not None:
            asker.finish_compiled(objective)


def _run_baseline(
    campaign: OptimisationState,
    baseline: Baseline,
    objective: UserObjective,
    stops: Callable[[], bool] | None,
) -> None:
    ledger, instance, start = campaign.ledger, campaign.instance, campaign.home_start
    out_of_bounds, unit, worst = 0, 0.0, limits.FLOAT
    failure: list[BaseException] = []

    def evaluate(home: np.ndarray) -> float:
        point = campaign.whole(instance.mapped(home))
        if (value := ledger.replayed(point)) is None:
            try:
                if stops and ledger.only_replayed and stops():
                    raise Over
                ledger.record(point, value := objective(point))
                stopped = stops and stops()
            except Exception as error:  # A library on the way out might catch it, or wrap it.
                failure.append(error)
                raise Over from None
            if stopped:
                raise Over
        if len(ledger.values) == campaign.budget:
            raise Over
        return value

    def answer(home: np.ndarray) -> float:
        nonlocal out_of_bounds, unit, worst
        if not is_inside(instance, home):
            if (out_of_bounds := out_of_bounds + 1) == PATIENCE:
                campaign.note_stall()
                raise Over
            return worst
        out_of_bounds = 0
        repeats_start = start is not None and len(ledger.values) == 1 and (home == start).all()
        value = ledger.values[0] if repeats_start else evaluate(home)
        # The libraries have absolute tolerances, so they get values in units of the first.
        if not unit and math.isfinite(value) and value:
            unit = 2.0 ** math.floor(math.log2(abs(value)))
        value = max(value / (unit or 1), -sys.float_info.max) if value == value else math.inf
        worst = max(worst, min(2 * value, sys.float_info.max)) if value < math.inf else worst
        return min(value, worst)

    with suppress(Over):
        if start is not None:
            evaluate(start)
        if play(baseline, answer, arena_of(instance, start)):
            campaign.ending = f"{baseline.name} has nothing more to try."
    if failure:
        raise failure[0]
