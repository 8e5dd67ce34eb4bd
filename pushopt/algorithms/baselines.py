"""The methods that evolved optimisers are compared with.

Each searches until its objective raises an exception, which is how the budget ends it, and draws
from the generator that it is given alone. Their libraries are slow to import, so each does its own.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import numpy as np

from pushopt.algorithms.strategies import cma_strategy

Objective = Callable[[np.ndarray], float]


@dataclass(frozen=True)
class SearchSpace:
    """Where a baseline searches."""

    lower: np.ndarray  # Of the start box.
    upper: np.ndarray
    bounded: bool
    outer_box: tuple[np.ndarray, np.ndarray]  # For a method that cannot do without bounds.
    rng: np.random.Generator
    start: np.ndarray | None = None

    def starts(self) -> Iterator[np.ndarray]:
        """The start if there is one, and then uniform points of the start box, without end."""
        if self.start is not None:
            yield self.start
        while True:
            yield self.rng.uniform(self.lower, self.upper)

    @property
    def limits(self) -> np.ndarray:
        """The outer box, as SciPy takes it."""
        return np.column_stack(self.outer_box)


@dataclass(frozen=True)
class Baseline:
    name: str
    search: Callable[[Objective, SearchSpace], None]

    @property
    def hash(self) -> str:
        return sha256(self.name.encode()).hexdigest()[:16]

    @property
    def description(self) -> str:
        return " ".join(str(self.search.__doc__).split())


BASELINES: dict[str, Baseline] = {}


def baseline(
    search: Callable[[Objective, SearchSpace], None],
) -> Callable[[Objective, SearchSpace], None]:
    name = search.__name__.replace("_", "-")
    BASELINES[name] = Baseline(name, search)
    return search


def _strategies(space: SearchSpace, share: float) -> Iterator[Any]:
    """CMA-ES, restarted with twice the population each time. σ₀ is `share` of the box's width."""
    population = 4 + int(3 * math.log(len(space.lower)))
    width = space.upper[0] - space.lower[0]  # The box is a cube.
    bounds = [space.lower.tolist(), space.upper.tolist()] if space.bounded else [None, None]
    for start in space.starts():
        yield cma_strategy(start, share * width, space.rng, bounds=bounds, popsize=population)
        population *= 2


def _run_cma(objective: Objective, space: SearchSpace, share: float) -> None:
    for strategy in _strategies(space, share):
        while not strategy.stop():
            points = strategy.ask()
            strategy.tell(points, [objective(point) for point in points])


@baseline
def g_cma_es(objective: Objective, space: SearchSpace) -> None:
    """The winner of CEC 2005 (Auger and Hansen): CMA-ES with σ₀ half the box's width, restarted
    with a doubled population."""
    _run_cma(objective, space, 1 / 2)


@baseline
def cma_es(objective: Objective, space: SearchSpace) -> None:
    """The same with σ₀ a fifth of the width."""
    _run_cma(objective, space, 1 / 5)


@baseline
def lq_cma_es(objective: Objective, space: SearchSpace) -> None:
    """`cma-es` with Hansen's linear-quadratic surrogate, which saves evaluations but is slow."""
    from cma.fitness_models import SurrogatePopulation

    for strategy in _strategies(space, 1 / 5):
        surrogate = SurrogatePopulation(objective)
        while not strategy.stop():
            points = strategy.ask()
            strategy.tell(points, surrogate(points))
            strategy.inject([surrogate.model.xopt])


@baseline
def dual_annealing(objective: Objective, space: SearchSpace) -> None:
    """SciPy's generalised simulated annealing with L-BFGS-B, at its defaults, restarted."""
    from scipy import optimize

    for start in space.starts():
        optimize.dual_annealing(objective, space.limits, x0=start, rng=space.rng)


@baseline
def differential_evolution(objective: Objective, space: SearchSpace) -> None:
    """SciPy's, at its defaults (best/1/bin, 15 members per dimension, polished), restarted."""
    from scipy import optimize
    from scipy.stats import qmc

    dim = len(space.lower)
    while True:
        design = qmc.LatinHypercube(dim, rng=space.rng).random(15 * dim)
        members = qmc.scale(design, space.lower, space.upper)
        # Its default tolerance is relative to the values, so a bias would make it stop early.
        optimize.differential_evolution(
            objective, space.limits, init=members, x0=space.start, tol=0, rng=space.rng
        )


@baseline
def slsqp(objective: Objective, space: SearchSpace) -> None:
    """SciPy's sequential quadratic programming with finite differences, restarted."""
    from scipy import optimize

    bounds, options = space.limits if space.bounded else None, {"ftol": 1e-12, "maxiter": 10**6}
    for start in space.starts():
        optimize.minimize(objective, start, method="SLSQP", bounds=bounds, options=options)


@baseline
def random_search(objective: Objective, space: SearchSpace) -> None:
    """Uniform points of the box."""
    objective(next(space.starts()))
    while True:
        for point in space.rng.uniform(*space.outer_box, (100, len(space.lower))):
            objective(point)


@baseline
def centre(objective: Objective, space: SearchSpace) -> None:
    """Evaluates the middle of the start box and stops, which exposes wins that need no search."""
    objective((space.lower + space.upper) / 2)
