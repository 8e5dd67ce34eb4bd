"""CMA-ES from the `cma` package, kept away from global state and from the disk."""

import math
from typing import Any

import numpy as np


def cma_strategy(start: np.ndarray, sigma: float, rng: np.random.Generator, **options: Any) -> Any:
    """One that draws from `random` alone."""
    import cma  # It imports matplotlib.

    options |= {
        "randn": lambda *shape: rng.standard_normal(shape),
        "AdaptSigma": cma.sigma_adaptation.CMAAdaptSigmaCSA,  # From 300-D, its default is unseeded.
        "seed": math.nan,  # Any number would reseed NumPy's global generator.
        "verbose": -10,  # Nothing less stops it from reading and writing files.
    }
    if len(start) == 1:
        options["maxstd_boundrange"] = math.inf  # Its cap on σ fails in one dimension.
    return cma.CMAEvolutionStrategy(start, sigma, options)
