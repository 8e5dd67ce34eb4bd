"""Write pushopt/benchmarks/cec2005.npz from the constants in optproblems 1.3."""

from pathlib import Path

import numpy as np
from optproblems import cec2005

TARGET = Path(__file__).parents[1] / "pushopt" / "benchmarks" / "cec2005.npz"

arrays = {"shift_12": [cec2005.F12.alpha], "a_12": cec2005.F12.a, "b_12": cec2005.F12.b}
arrays["a_5"] = cec2005.F5.A
for number in (1, 2, 3, 5, 6, 7, 8, 9, 11, 13, 14, 15, 18, 20, 21, 24):
    arrays[f"shift_{number}"] = np.atleast_2d(getattr(cec2005, f"F{number}").offsets)
for number in (3, 7, 8, 10, 11, 14, 16, 18, 21, 22, 24):
    stem = "matrix" if number < 15 else "matrices"
    for dim in (2, 10, 30, 50):
        matrices = getattr(getattr(cec2005, f"F{number}"), f"{stem}{dim}D")
        arrays[f"rotation_{number}_{dim}"] = np.reshape(matrices, (-1, dim, dim))

np.savez_compressed(TARGET, **{name: np.array(value, float) for name, value in arrays.items()})
