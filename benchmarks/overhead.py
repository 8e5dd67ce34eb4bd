"""What `minimize` adds to each evaluation, beside cma and SciPy."""

import contextlib
from dataclasses import replace
from functools import partial

import cma
import numba
import numpy as np
from common import seconds, show
from scipy import optimize

import pushopt
from pushopt import swarm
from pushopt.evaluation.shipped import SHIPPED
from pushopt.runs.trial import Trainer, Trial
from pushopt.settings.training import Training

BUDGET = 20_000


class Spent(Exception):
    pass


def bowl(x):
    return np.dot(x, x)


compiled_bowl = numba.njit(lambda x: (x * x).sum())


def until_spent(search):
    """Restart a library's method until it has made the budget's calls."""
    left = iter(range(BUDGET))

    def counted(x):
        if next(left, None) is None:
            raise Spent
        return bowl(x)

    with contextlib.suppress(Spent):
        while True:
            search(counted)


def ask_and_tell(bounds):
    search = pushopt.AskTell(bounds, budget=BUDGET, seed=1)
    while not search.done:
        search.tell(bowl(search.ask()))


def microseconds(dim):
    bounds, start = [(-5, 5)] * dim, np.ones(dim)
    options = {"bounds": [-5, 5], "verbose": -10}
    methods = {
        "the objective alone": lambda: [bowl(start) for _ in range(BUDGET)],
        "pushopt.minimize": lambda: pushopt.minimize(bowl, bounds, budget=BUDGET, seed=1),
        "pushopt.AskTell": lambda: ask_and_tell(bounds),
        "pushopt.minimize, compiled objective": lambda: pushopt.minimize(
            compiled_bowl, bounds, budget=BUDGET, seed=1
        ),
        "cma": lambda: until_spent(
            lambda f: cma.CMAEvolutionStrategy(start, 2, options).optimize(f)
        ),
        "SciPy's dual_annealing": lambda: until_spent(lambda f: optimize.dual_annealing(f, bounds)),
        "SciPy's differential_evolution": lambda: until_spent(
            lambda f: optimize.differential_evolution(f, bounds)
        ),
        "SciPy's Nelder-Mead": lambda: until_spent(
            lambda f: optimize.minimize(f, start, method="Nelder-Mead", bounds=bounds)
        ),
    }
    return {name: seconds(method, 2) / BUDGET * 1e6 for name, method in methods.items()}


small, large = microseconds(10), microseconds(100)
show(
    "Microseconds for an evaluation",
    ["", "10-D", "100-D"],
    [[name, small[name], large[name]] for name in small],
)

rows = []
for function, size in (("F1", 1), ("F12", 1), ("F9", 25)):
    [course] = Trial(Trainer(Training.of({"function": function})), 200, "watch").courses
    optimiser = replace(pushopt.Optimiser.load(SHIPPED["everyday"]), swarm=size)
    plain, watched = (
        seconds(partial(swarm.run, optimiser, course, 1000, **options), 7)
        for options in ({}, {"watch": True, "marks": range(100, 1001, 100)})
    )
    rows.append([function, size, plain / 200e-6, f"{watched / plain - 1:.0%}"])
show("The cost of gathering descriptors", ["function", "swarm", "ns for a move", "extra"], rows)
