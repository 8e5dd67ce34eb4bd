"""How much faster `evolve` is when a NumPy objective is vectorised. CPU seconds, on one core.

Point by point, the same function is called with one row.
"""

import time

import numpy as np
from common import show

import pushopt

SEARCH = {"budget": 200, "generations": 3, "final_tries": 30, "seed": 1}
UNSIMPLIFIED = SEARCH | {"simplification": 0, "final_tries": 0}
SPECIALIST = {"preset": "specialist", "budget": 100, "generations": 17, "seed": 1}
SPECIALIST |= {"final_runs": 2, "baselines": "nelder-mead"}
WEEKS = np.arange(15)


def ackley(x):
    root, waves = np.sqrt((x**2).mean(axis=1)), np.cos(2 * np.pi * x).mean(axis=1)
    return 20 + np.e - 20 * np.exp(-0.2 * root) - np.exp(waves)


def epidemic(x, cases):
    """The misfit of an SIR model that is stepped a week at a time."""
    contact, recovery, ill = x.T
    susceptible, total = 1 - ill, 0
    for seen in cases.T:
        new = contact * susceptible * ill
        susceptible, ill = susceptible - new, ill + new - recovery * ill
        total = total + (new - seen) ** 2
    return total


def stated(function, bounds, args, vectorized):
    if vectorized:
        return pushopt.problem(function, bounds, args=args, vectorized=vectorized)
    # A problem's name is among the things that its instances are seeded from.
    return pushopt.problem(lambda x: function(x[None], *args)[0], bounds, name=function.__name__)


def one_function(vectorized):
    return stated(ackley, [(-9, 11)] * 10, (), vectorized)


def outbreaks(vectorized):
    def outbreak(seed):
        height, peak = np.random.default_rng(seed).uniform((0.05, 5), (0.15, 10))
        cases = height * np.exp(-(((WEEKS - peak) / 3) ** 2))
        return stated(epidemic, [(0, 1.5), (0, 1), (0, 0.05)], (cases,), vectorized)

    return outbreak


def timed(problem, settings):
    began = time.process_time()
    run = pushopt.evolve(problem=problem, **settings, workers=1, progress=False, out=False)
    return time.process_time() - began, run.optimiser


if __name__ == "__main__":
    # These two load the engine.
    timed(one_function(True), SEARCH | {"generations": 1, "population": 2, "budget": 5})
    timed(outbreaks(True), SPECIALIST | {"generations": 1, "runs": 1})
    rows = []
    for name, make, settings, modes in (
        ("One epidemic fit", lambda mode: outbreaks(mode)(1), SEARCH, [True]),
        ("A factory of epidemic fits", outbreaks, SEARCH, ["stacked", True]),
        ("The same, with no simplification", outbreaks, UNSIMPLIFIED, [True]),
        ("The same, for a specialist", outbreaks, SPECIALIST, [True]),
        ("Ackley's function in 10-D", one_function, SEARCH, [True]),
    ):
        slow, winner = timed(make(False), settings)
        for mode in modes:
            quick, other = timed(make(mode), settings)
            rows.append([name, str(mode), slow, quick, slow / quick, str(winner == other)])
    columns = "objective", "vectorized", "point by point", "vectorised", "ratio", "same winner"
    show("Evolving", columns, rows, 2)
