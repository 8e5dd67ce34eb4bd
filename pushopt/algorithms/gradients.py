"""One run of SciPy's quasi-Newton methods, with each finite-difference gradient as one batch."""

import math
import sys

import numpy as np

from pushopt.algorithms.calibration import Calibrated
from pushopt.algorithms.scaling import EDGE

EPSILON = sys.float_info.epsilon
STEP = math.sqrt(EPSILON)  # SciPy's own.
WIDE_STEP = 1e-4  # For values with so large an offset that STEP barely changes them.
CLEAR = 1000  # A difference is told from rounding by this many units in the last place.
ENDLESS = 10**9
# SLSQP takes the identity for its first Hessian, so the unit of f sets the length of its steps.
# It is shown a moderate slope for its opening iterations, whose steps should stay in the box, and
# then a steep one, since it soon corrects steps that are too long but not those that are too short.
OPENING_SLOPE, OPENING_ITERATIONS, LATER_SLOPE = 10.0, 4, 1e4
L_BFGS_B_SLOPE = 10.0


class ForwardDifferences:
    """The value and gradient of an objective. The latest of each is remembered."""

    def __init__(self, objective: Calibrated) -> None:
        self.objective, self.step = objective, STEP
        self._value, self._gradient = (b"", 0.0), (b"", np.zeros(0))

    def begin(self, start: np.ndarray, slope: float) -> bool:
        """Choose the unit that gives `start` about this slope. False if it has none."""
        objective = self.objective
        if not math.isfinite(objective.raw.prefetch(start[None])[0]):
            return False
        for self.step in STEP, WIDE_STEP:
            points = np.vstack([start, start + np.diag(self._steps(start))])
            if objective.calibrate(points, slope, 1 / self.step) > CLEAR * math.ulp(objective.best):
                self.gradient(start)
                # This step balances the errors of rounding and of curvature.
                self.step = STEP * math.sqrt(max(1, abs(objective.best) / objective.span))
                return True
        return False

    def _steps(self, x: np.ndarray) -> np.ndarray:
        steps = self.step * np.maximum(1, abs(x) / EDGE)
        return np.where(x + steps > self.objective.fun.limits[1], -steps, steps)

    def value(self, x: np.ndarray) -> float:
        if self._value[0] != (key := x.tobytes()):
            self._value = key, self.objective(x)
        return self._value[1]

    def gradient(self, x: np.ndarray) -> np.ndarray:
        if self._gradient[0] != (key := x.tobytes()):
            value, steps = self.value(x), self._steps(x)
            rises = np.array(self.objective.each(x + np.diag(steps))) - value
            # So large a jump is the edge of a penalty, and says nothing about the slope.
            rises[abs(rises) > self.objective.size] = 0
            self._gradient = key, rises / steps
        return self._gradient[1].copy()


def slsqp_run(objective: Calibrated, start: np.ndarray, iterations: int = ENDLESS) -> None:
    from scipy import optimize

    differences = ForwardDifferences(objective)

    def descend(x: np.ndarray, factor: float, iterations: int) -> np.ndarray:
        found: np.ndarray = optimize.minimize(
            lambda x: factor * differences.value(x),
            x,
            jac=lambda x: factor * differences.gradient(x),
            method="SLSQP",
            bounds=optimize.Bounds(*objective.fun.limits),
            options={"ftol": 1e-11, "maxiter": iterations},
        ).x
        return found

    if differences.begin(start, OPENING_SLOPE):
        x = descend(start, 1, OPENING_ITERATIONS)
        descend(x, LATER_SLOPE / OPENING_SLOPE, iterations)


def l_bfgs_b_run(objective: Calibrated, start: np.ndarray, iterations: int = ENDLESS) -> None:
    from scipy import optimize

    differences = ForwardDifferences(objective)
    if differences.begin(start, L_BFGS_B_SLOPE):
        optimize.minimize(
            differences.value,
            start,
            jac=differences.gradient,
            method="L-BFGS-B",
            bounds=optimize.Bounds(*objective.fun.limits),
            # Its `ftol` is relative to the value, offset included, so only rounding may stop it.
            options={"ftol": EPSILON, "gtol": 0, "maxiter": iterations, "maxfun": ENDLESS},
        )
