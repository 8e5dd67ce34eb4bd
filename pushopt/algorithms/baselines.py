"""The methods that evolved optimisers are compared with.

Each searches until its objective raises an exception, which is how the budget ends it, and draws
from the generator that it is given alone. Their libraries are slow to import, so each does its own.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from pushopt.algorithms.functions import SearchFunction
from pushopt.algorithms.objective import BudgetedObjective, Search
from pushopt.algorithms.scaling import normalised
from pushopt.algorithms.strategies import cma_strategy
from pushopt.usercode.fingerprints import digest, own_fingerprint


@dataclass(frozen=True)
class Baseline:
    name: str
    search: Search

    @property
    def description(self) -> str:
        return " ".join(str(self.search.__doc__).split())

    def algorithm(self) -> SearchFunction:
        search = normalised(self.search)
        code = digest(own_fingerprint(search=search))
        return SearchFunction(name=self.name, hash=code, source=self.name, search=search)


BASELINES: dict[str, Baseline] = {}


def baseline(search: Search) -> Search:
    name = search.__name__.replace("_", "-")
    BASELINES[name] = Baseline(name, search)
    return search


def _starts(fun: BudgetedObjective, rng: Generator) -> Iterator[np.ndarray]:
    """The user's guess if there is one, and then uniform points of the start box, without end."""
    if fun.x0 is not None:
        yield fun.x0
    while True:
        yield rng.uniform(*fun.start_box)


def _strategies(fun: BudgetedObjective, rng: Generator, share: float) -> Iterator[Any]:
    """CMA-ES, restarted with twice the population each time. σ₀ is `share` of the box's width."""
    lower, upper = fun.start_box
    population = 4 + int(3 * math.log(len(lower)))
    bounds = [end.tolist() for end in fun.limits] if np.isfinite(fun.limits).any() else [None, None]
    for start in _starts(fun, rng):
        sigma = share * (upper[0] - lower[0])  # The box is a cube.
        yield cma_strategy(start, sigma, rng, bounds=bounds, popsize=population)
        population *= 2


def _run_cma(fun: BudgetedObjective, rng: Generator, share: float) -> None:
    for strategy in _strategies(fun, rng, share):
        while not strategy.stop():
            points = strategy.ask()
            strategy.tell(points, fun(points).tolist())


@baseline
def g_cma_es(fun: BudgetedObjective, bounds: np.ndarray, budget: int, rng: Generator) -> None:
    """The winner of CEC 2005 (Auger and Hansen): CMA-ES with σ₀ half the box's width, restarted
    with a doubled population."""
    _run_cma(fun, rng, 1 / 2)


@baseline
def cma_es(fun: BudgetedObjective, bounds: np.ndarray, budget: int, rng: Generator) -> None:
    """The same with σ₀ a fifth of the width."""
    _run_cma(fun, rng, 1 / 5)


@baseline
def lq_cma_es(fun: BudgetedObjective, bounds: np.ndarray, budget: int, rng: Generator) -> None:
    """`cma-es` with Hansen's linear-quadratic surrogate, which saves evaluations but is slow."""
    from cma.fitness_models import SurrogatePopulation

    for strategy in _strategies(fun, rng, 1 / 5):
        surrogate = SurrogatePopulation(fun)
        while not strategy.stop():
            points = strategy.ask()
            strategy.tell(points, surrogate(points))
            strategy.inject([surrogate.model.xopt])


@baseline
def dual_annealing(fun: BudgetedObjective, bounds: np.ndarray, budget: int, rng: Generator) -> None:
    """SciPy's generalised simulated annealing with L-BFGS-B, at its defaults, restarted."""
    from scipy import optimize

    for start in _starts(fun, rng):
        optimize.dual_annealing(fun, bounds, x0=start, rng=rng)


@baseline
def differential_evolution(
    fun: BudgetedObjective, bounds: np.ndarray, budget: int, rng: Generator
) -> None:
    """SciPy's, at its defaults (best/1/bin, 15 members per dimension, polished), restarted."""
    from scipy import optimize
    from scipy.stats import qmc

    dim = len(bounds)
    while True:
        design = qmc.LatinHypercube(dim, rng=rng).random(15 * dim)
        members = qmc.scale(design, *fun.start_box)
        # Its default tolerance is relative to the values, so a bias would make it stop early.
        optimize.differential_evolution(fun, bounds, init=members, x0=fun.x0, tol=0, rng=rng)


@baseline
def slsqp(fun: BudgetedObjective, bounds: np.ndarray, budget: int, rng: Generator) -> None:
    """SciPy's sequential quadratic programming with finite differences, restarted."""
    from scipy import optimize

    bounds, options = np.column_stack(fun.limits), {"ftol": 1e-12, "maxiter": 10**6}
    for start in _starts(fun, rng):
        optimize.minimize(fun, start, method="SLSQP", bounds=bounds, options=options)


@baseline
def random_search(fun: BudgetedObjective, bounds: np.ndarray, budget: int, rng: Generator) -> None:
    """Uniform points of the box."""
    fun(next(_starts(fun, rng)))
    while True:
        fun(rng.uniform(bounds[:, 0], bounds[:, 1], (100, len(bounds))))


@baseline
def centre(fun: BudgetedObjective, bounds: np.ndarray, budget: int, rng: Generator) -> None:
    """Evaluates the middle of the start box and stops, which exposes wins that need no search."""
    fun(np.mean(fun.start_box, axis=0))
