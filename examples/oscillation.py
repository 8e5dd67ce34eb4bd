"""A family of real problems: fitting a damped oscillation to noisy measurements.

    pushopt evolve --problem examples/oscillation.py:fit --budget 500 --runs 20 --out runs/fit
    pushopt evaluate runs/fit cma-es --problem examples/oscillation.py:fit --budget 500 --runs 100

The model is y = amplitude × exp(−damping × t) × cos(2π × frequency × t + phase) + level. A wrong
frequency gives a false minimum, so this is hard for local methods.
"""

import numba
import numpy as np

import pushopt

BOUNDS = np.array([(0.2, 5), (0, 1), (0.2, 3), (-np.pi, np.pi), (-2, 2)])
SAMPLES, INTERVAL = 40, 0.15


@numba.njit
def model(parameters, out):
    amplitude, damping, frequency, phase, level = parameters
    # Sampled at even times, the oscillation is a geometric series of complex numbers.
    term, ratio = (
        amplitude * np.exp(1j * phase),
        np.exp((-damping + 2j * np.pi * frequency) * INTERVAL),
    )
    for sample in range(len(out)):
        out[sample] = term.real + level
        term *= ratio
    return out


@numba.njit
def unexplained(parameters, data):
    """The share of the data's variance that the model leaves unexplained."""
    squares = 0.0
    for sample, predicted in enumerate(model(parameters, np.empty(len(data)))):
        squares += (predicted - data[sample]) ** 2
    return squares / len(data) / data.var()


def fit(seed):
    """The problem of fitting one set of measurements."""
    random = np.random.default_rng(seed)
    truth = random.uniform(*BOUNDS.T)
    data = model(truth, np.empty(SAMPLES)) + random.normal(0, 0.02 * truth[0], SAMPLES)
    return pushopt.problem(unexplained, BOUNDS, args=data)
