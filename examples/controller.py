"""A family of real problems: tuning a PID controller for each of many similar plants.

    pushopt evolve --preset specialist --problem examples/controller.py:plant --budget 100

A plant is two lags and a dead time, and its actuator saturates. The controller must follow a step
in the set point, and then reject a step in the load, without working the actuator too hard.
"""

import numba
import numpy as np

import pushopt

# The proportional, integral and derivative gains, and the weight of the set point in the first.
BOUNDS = [(0, 10), (0, 5), (0, 10), (0, 1)]
STEPS, INTERVAL, FILTER_TIME = 400, 0.1, 0.2


@numba.njit
def cost(x, gain, slow_lag, fast_lag, delay):
    """The integrals of the squared error and of the actuator's squared movement."""
    proportional, integral, derivative, weight = x
    commands = np.zeros(STEPS + delay)
    inner = output = filtered = summed = previous = total = 0.0
    for step in range(STEPS):
        error, rate = 1 - output, (output - filtered) / FILTER_TIME
        filtered += INTERVAL * rate
        summed += INTERVAL * error
        wanted = proportional * (weight - output) + integral * summed - derivative * rate
        commands[step + delay] = command = 5 * np.tanh(wanted / 5)
        load = 0.5 * (step >= STEPS // 2)
        inner += INTERVAL * (gain * (commands[step] - load) - inner) / slow_lag
        output += INTERVAL * (inner - output) / fast_lag
        total += INTERVAL * error**2 + 0.05 * (command - previous) ** 2
        previous = command
    return total


def plant(seed):
    """The problem of tuning the controller of one plant."""
    rng = np.random.default_rng(seed)
    gain, slow_lag, fast_lag = np.exp(rng.uniform(np.log([0.5, 2, 0.4]), np.log([2, 8, 1.6])))
    return pushopt.problem(cost, BOUNDS, args=(gain, slow_lag, fast_lag, rng.integers(3, 13)))
