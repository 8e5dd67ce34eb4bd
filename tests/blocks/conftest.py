from dataclasses import replace

import numpy as np
import pytest
from helpers import watched

from pushopt.benchmarks import Instance
from pushopt.swarm import InstanceTable, Optimiser, run


def _points(text, function, dim, budget, *, seed=1, x0=None, batch=1, swarm=1):
    problem, seen = watched(function, dim)
    problem = replace(problem, x0=None if x0 is None else np.asarray(x0, float))
    instance = replace(Instance.plain(problem, seed), batch=batch)
    optimiser = Optimiser.from_text(f"({text})", feedback="rank", swarm=swarm)
    run(optimiser, InstanceTable([instance]), budget)
    return np.array(seen)


@pytest.fixture
def points():
    """The points that a program evaluates in [−5, 5]. It stops at a value of 1e-8 or less.

    The first is x0 or a random point, which is placed before the program runs.
    """
    return _points


@pytest.fixture
def bowl():
    """Makes a rotated quadratic with the minimum 1, and gives its Hessian and its optimum too."""

    def make(dim, condition=100.0, seed=0):
        rng = np.random.default_rng(seed)
        axes, _ = np.linalg.qr(rng.standard_normal((dim, dim)))
        hessian = axes @ np.diag(np.geomspace(1, condition, dim)) @ axes.T
        optimum = rng.uniform(-2, 2, dim)
        return lambda x: 1 + 0.5 * (x - optimum) @ hessian @ (x - optimum), hessian, optimum

    return make
