"""The problems that the optimiser `everyday` was evolved on; `everyday.toml` has the settings.

Each is a random textbook landscape. Its value is the number of decades above 1e-10, so that a mean
treats easy and hard landscapes alike. Rank feedback cannot tell a value from its logarithm.
"""

from functools import partial

import numba
import numpy as np

import pushopt

KINDS = 6


@numba.njit
def decades(x, kind, centre, matrix):
    value = previous = 0.0
    for row in range(len(x)):
        z = 0.0
        for column in range(len(x)):
            z += matrix[row, column] * (x[column] - centre[column])
        if kind <= 2:  # A bowl.
            value += z * z
        elif kind == 3:  # A cone.
            value += abs(z)
        elif kind == 4:  # Rosenbrock's valley.
            value += 100 * (previous * previous + 2 * previous - z) ** 2 * (row > 0) + z * z
        else:  # Rastrigin's ripples.
            value += z * z + 10 * (1 - np.cos(2 * np.pi * z))
        previous = z
    return np.log10(1 + value * 1e10)


def landscape(dim, seed):
    rng = np.random.default_rng(seed)
    kind = int(rng.integers(KINDS))
    matrix = np.eye(dim)
    if rng.random() < 0.5:
        matrix = np.linalg.qr(rng.normal(size=(dim, dim))).Q
    if kind in (1, 2):
        matrix = matrix * 10 ** rng.uniform(0, kind, (dim, 1))
    args = kind, rng.uniform(-4, 4, dim), np.ascontiguousarray(matrix)
    return pushopt.problem(decades, [(-5, 5)] * dim, args=args, minimum=0)


problems = {f"landscapes-{dim}": partial(landscape, dim) for dim in (2, 5, 12)}
