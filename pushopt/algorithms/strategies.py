"""CMA-ES from the `cma` package, kept away from global state and from the disk."""

import math
from collections.abc import Iterable
from itertools import count
from typing import Any

import numpy as np
from numpy.random import Generator

from pushopt.algorithms.calibration import ROUNDING, Calibrated, StaleUnit
from pushopt.algorithms.scaling import FIRST_STEP, CubeObjective

FIRST_MODEL_POINTS = 5  # The surrogate evaluates this many before it fits anything.
MODEL_SPREAD = 1e3  # A linear model's step is its slope. CMA-ES shortens one that is too long.


def cma_strategy(start: np.ndarray, sigma: float, rng: Generator, **options: Any) -> Any:
    """One that draws from `rng` alone."""
    import cma  # It imports matplotlib.

    options |= {
        "randn": lambda *shape: rng.standard_normal(shape),
        "AdaptSigma": cma.sigma_adaptation.CMAAdaptSigmaCSA,  # From 300-D, its default is unseeded.
        "seed": math.nan,  # Any number would reseed NumPy's global generator.
        "verbose": -10,  # Nothing less stops it from reading and writing files.
    }
    if len(start) == 1:
        options["maxstd_boundrange"] = math.inf  # Its cap on σ fails in one dimension.
    return cma.CMAEvolutionStrategy(start, sigma, options)


def _strategy(
    fun: CubeObjective, start: np.ndarray, sigma: float, rng: Generator, **options: Any
) -> Any:
    """One for a baseline: within the limits, and with no absolute tolerance on values."""
    steps = fun.first_steps(start, sigma)
    if steps.min() < steps.max():
        options["CMA_stds"] = steps / steps.max()
    if np.isfinite(fun.limits).any():
        options["bounds"] = [end.tolist() for end in fun.limits]
    return cma_strategy(start, steps.max(), rng, tolfun=0, tolfunhist=0, **options)


def _tell(strategy: Any, points: list[np.ndarray], values: list[float]) -> None:
    strategy.tell(points, values)
    strategy.opts["tolfun"] = ROUNDING * math.ulp(min(values))  # Only rounding may stop it.


def _run(strategy: Any, fun: CubeObjective) -> int:
    """Returns the number of evaluations."""
    while not strategy.stop():
        points = strategy.ask()
        _tell(strategy, points, fun(np.array(points)).tolist())
    return int(strategy.countevals)


def _usual_population(dim: int) -> int:
    return 4 + int(3 * math.log(dim))


def ipop(fun: CubeObjective, starts: Iterable[np.ndarray], sigma: float, rng: Generator) -> None:
    """Each restart doubles the population."""
    for restarts, start in enumerate(starts):
        _run(_strategy(fun, start, sigma, rng, popsize=_usual_population(fun.dim) << restarts), fun)


def bipop(fun: CubeObjective, rng: Generator) -> None:
    """Runs with a doubling population alternate with small, local ones (Hansen, 2009).

    `cma.fmin2` has this too, but draws from NumPy's global generator.
    """
    starts, usual = fun.starts(rng, middle=False), _usual_population(fun.dim)
    spent_small = _run(_strategy(fun, next(starts), FIRST_STEP, rng), fun)
    spent_large = 0
    for doublings in count(1):
        last = _run(_strategy(fun, next(starts), FIRST_STEP, rng, popsize=usual << doublings), fun)
        spent_large += last
        while spent_small < spent_large:
            population = int(usual * 2 ** (doublings * rng.random() ** 2))
            sigma = FIRST_STEP * 0.01 ** rng.random()
            small = _strategy(fun, next(starts), sigma, rng, popsize=population, maxfevals=last / 2)
            spent_small += _run(small, fun)


def lq_ipop(fun: CubeObjective, starts: Iterable[np.ndarray], rng: Generator) -> None:
    """With a linear-quadratic surrogate, and the options of its author's entry (Hansen, 2019)."""
    from cma.recombination_weights import RecombinationWeights

    for restarts, start in enumerate(starts):
        population = _usual_population(fun.dim) << restarts
        strategy = _strategy(
            fun,
            start,
            FIRST_STEP,
            rng,
            popsize=population,
            CMA_recombination_weights=RecombinationWeights(population, 0.7),
            conditioncov_alleviate=[math.inf, math.inf],  # It would change the model's coordinates.
        )
        while not strategy.stop():
            _run_with_a_model(strategy, fun)


def _run_with_a_model(strategy: Any, fun: CubeObjective) -> None:
    """Until the strategy stops, or the model's unit is stale."""
    from cma.fitness_models import SurrogatePopulation

    objective, points = Calibrated(fun), strategy.ask()
    objective.calibrate(np.array(points[:FIRST_MODEL_POINTS]), MODEL_SPREAD)
    surrogate = SurrogatePopulation(objective)
    while True:
        try:
            _tell(strategy, points, surrogate(points))
        except StaleUnit:
            _tell(strategy, points, objective.raw.values(np.array(points)))
            return
        if strategy.stop():
            return
        strategy.inject([surrogate.model.xopt])
        points = strategy.ask()
