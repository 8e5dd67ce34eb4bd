"""A family of real problems: fitting a damped oscillation to noisy measurements.

`oscillation.toml` has the commands that evolve an optimiser for it.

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
    term = amplitude * np.exp(1j * phase)
    ratio = np.exp((-damping + 2j * np.pi * frequency) * INTERVAL)
    for sample in range(len(out)):
        out[sample] = term.real + level
        term *= ratio
    return out


@numba.njit
def misfit(parameters, data, noise):
    """The decades by which the squared residuals exceed the noise. A perfect fit gives about 0."""
    squares = 0.0
    for sample, predicted in enumerate(model(parameters, np.empty(len(data)))):
        squares += (predicted - data[sample]) ** 2
    return np.log10(squares / len(data) / noise**2)


def fit(seed):
    """The problem of fitting one set of measurements."""
    rng = np.random.default_rng(seed)
    truth = rng.uniform(*BOUNDS.T)
    noise = 0.02 * truth[0]
    data = model(truth, np.empty(SAMPLES)) + rng.normal(0, noise, SAMPLES)
    return pushopt.problem(misfit, BOUNDS, args=(data, noise))
