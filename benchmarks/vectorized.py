"""How much faster `evolve` is when a NumPy objective is vectorised. CPU seconds, on one core."""

import time

import numpy as np
from common import show

import pushopt

SEARCH = {"budget": 300, "runs": 3, "generations": 5, "final_tries": 100, "seed": 1}
TIMES = np.linspace(0, 6, 40)


def ackley(x):
    root, waves = np.sqrt((x**2).mean(axis=-1)), np.cos(2 * np.pi * x).mean(axis=-1)
    return 20 + np.e - 20 * np.exp(-0.2 * root) - np.exp(waves)


def misfit(x, data):
    amplitude, damping, frequency, phase = x.T[..., None]
    curve = amplitude * np.exp(-damping * TIMES) * np.cos(frequency * TIMES + phase)
    return ((curve - data) ** 2).mean(axis=-1)


def epidemic(x, cases):
    """An SIR model, stepped a day at a time."""
    contact, recovery, ill = x.T
    susceptible, total = 1 - ill, 0
    for seen in cases:
        new = contact * susceptible * ill
        susceptible, ill = susceptible - new, ill + new - recovery * ill
        total = total + (new - seen) ** 2
    return total


def problems(vectorized):
    def fit(seed):
        rng = np.random.default_rng(seed)
        data = rng.uniform(1, 4) * np.exp(-0.3 * TIMES) * np.cos(rng.uniform(1, 5) * TIMES)
        bounds = [(0, 5), (0, 1), (0, 6), (-3, 3)]
        return pushopt.problem(misfit, bounds, args=(data,), vectorized=vectorized)

    cases = 0.03 * np.exp(-(((np.arange(60) - 30) / 10) ** 2))
    bounds = [(0, 1), (0, 0.5), (0, 0.01)]
    return {
        "Ackley's function in 10-D": pushopt.problem(
            ackley, [(-9, 11)] * 10, vectorized=vectorized
        ),
        "An epidemic of 60 steps": pushopt.problem(
            epidemic, bounds, args=(cases,), vectorized=vectorized
        ),
        "A factory of curve fits": fit,
    }


def timed(problem, **changes):
    began = time.process_time()
    run = pushopt.evolve(problem=problem, **SEARCH | changes, workers=1, progress=False, out=False)
    return time.process_time() - began, run


if __name__ == "__main__":
    rows = []
    for (name, plain), together in zip(
        problems(False).items(), problems(True).values(), strict=True
    ):
        timed(together, generations=1, population=2, budget=5)  # This loads the engine.
        (slow, one), (quick, other) = timed(plain), timed(together)
        rows.append([name, slow, quick, slow / quick, one.optimiser == other.optimiser])
    show("Evolving", ["objective", "point by point", "vectorised", "ratio", "same winner"], rows)
