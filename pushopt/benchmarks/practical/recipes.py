"""The practical families. No formula or constant of a test suite is used."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from pushopt.benchmarks.generated import EDGE
from pushopt.benchmarks.posed import PosedProblem, least_step
from pushopt.benchmarks.practical.draws import Draws
from pushopt.benchmarks.practical.fits import SAMPLES, Curve, Fit
from pushopt.benchmarks.practical.kernels import MOST_DIMENSIONS, Description, as_matrix
from pushopt.benchmarks.practical.terms import Term
from pushopt.benchmarks.practical.wells import Wells
from pushopt.benchmarks.practical.wrappers import Gridded, Penalised, Rise
from pushopt.benchmarks.suites import Suite

FARTHEST = 20 * EDGE  # Without bounds, the optimum is within this of x0 on every axis.
# The bounds of each parameter of a part. The times run from 0 to 1.
PARAMETERS = {
    Curve.DECAY: ((0, 10), (0, 40)),
    Curve.UPTAKE: ((0, 10), (0.005, 2)),
    Curve.PEAK: ((0, 10), (0, 1), (0.03, 0.4)),
    Curve.RISE: ((0, 10), (0, 1), (0.02, 0.3)),
    Curve.WAVE: ((0, 10), (1, 30), (-4, 4)),
}


def lopsided(draws: Draws) -> Description:
    return draws.perhaps_reshaped(draws.smooth(3, 1000), 0.4)


def bend(draws: Draws) -> Description:
    """Each steep direction has its floor on a curve, along one of a few shallow directions."""
    rng, dim = draws.rng, draws.dim
    shallow = draws.one_of([1, 1, max(1, dim // 4), dim // 2])
    steep = np.arange(dim) >= shallow
    # With many steep directions for each shallow one, each bends less.
    size = steep * draws.between(0.3, 2) * np.sqrt(shallow / steep.sum())
    share = rng.random()
    bends = [
        np.arange(dim) % shallow,
        size * share * 0.4 * rng.standard_normal(dim),
        size * (1 - share) * 2 * rng.standard_normal(dim),
        draws.several(0.3, 1.2),
    ]
    weight = np.where(steep, draws.between(5, 100), 1) ** 2 * draws.stretch(1, 10)
    term = draws.one_of([Term.QUARTIC, Term.QUARTIC, Term.SOFT])
    made = draws.terms(term, draws.mixing(), weight=weight, a=1)
    return draws.perhaps_reshaped(replace(made, bends=np.array(bends)), 0.2)


def kinks(draws: Draws) -> Description:
    if draws.chance(0.25):  # A norm has one kink, at its tip.
        bowl = draws.terms(Term.QUARTIC, draws.mixing(), draws.stretch(1, 100), a=1)
        return draws.reshaped(bowl, Rise.POWER, 1, 0.5)
    matrix = draws.observations() if draws.chance(0.5) else draws.mixing(0.4)
    matrix, count = draws.stretch(1, 20)[:, None] * matrix, matrix.shape[1]
    lean = draws.several(draws.between(0.03, 1), 1, count)
    made = draws.terms(Term.HINGE, matrix, draws.signs(count), draws.between(1, 100), lean)
    return replace(made, warps=draws.warps() if draws.chance(0.5) else None)


def corner(draws: Draws) -> Description:
    """The slopes make it a bowl whose centre is outside the box, or nearly a plane."""
    nearly_linear = draws.chance(0.35)
    pressed = draws.some_axes(1 if nearly_linear else draws.rng.uniform(0.2, 0.9))
    draws.optimum[pressed] = EDGE * draws.signs()[pressed]
    made = draws.smooth(1, 50)
    slope = draws.typical(made.compiled(draws.dim)) / (EDGE * draws.dim)
    slope *= draws.between(3, 1000) if nearly_linear else draws.between(0.02, 2)
    return replace(made, slopes=slope * pressed * draws.stretch(1, 30))


def plateau(draws: Draws) -> Description:
    if draws.chance(0.35):  # Each term levels off by itself.
        scale, weight = draws.between(0.4, 3) * draws.stretch(1, 5), draws.between(1, 1000)
        return draws.terms(Term.SATURATING, draws.mixing(0.5), scale, weight)
    if draws.chance(0.5):
        return draws.reshaped(draws.smooth(1, 30), Rise.RATIO, draws.between(1e-3, 0.1))
    return draws.reshaped(draws.smooth(1, 10), Rise.CEILING, draws.between(0.015, 0.3))


def stairs(draws: Draws) -> Description:
    if draws.chance(0.5):  # Values with 3 to 7 digits, as in a text file or in 32 bits.
        precision = 2.0 ** -draws.one_of([10, 13, 17, 23, 23])
        return draws.reshaped(
            draws.smooth(1, 100), Rise.DIGITS, draws.between(1e-5, 0.1), precision
        )
    scale, weight = draws.between(0.7, 30), draws.stretch(1, 300)
    tilt = draws.between(1e-4, 0.1) * draws.chance(0.5)
    return draws.terms(Term.STAIRS, draws.mixing(0.8), scale, weight, tilt)


def inexact(draws: Draws) -> Description:
    """As from a solver with a tolerance, or a short simulation: values have 2 to 10 good digits."""
    made = draws.one_of([lopsided, lopsided, bend, corner, fit])(draws)
    return draws.reshaped(made, Rise.JITTER, draws.between(1e-4, 0.1), draws.between(1e-10, 1e-2))


def penalty(draws: Draws) -> Description:
    rng, dim = draws.rng, draws.dim
    if draws.chance(0.4):
        cost = draws.waves(None, funnel=True).compiled(dim)
    else:
        cost = draws.smooth(1, 10, rotated=0.1).compiled(dim)
    count, slope = (
        draws.one_of(range(1, min(dim, 5) + 1)),
        draws.typical(cost) / (EDGE * np.sqrt(dim)),
    )
    normals = rng.standard_normal((count, dim))
    if draws.chance(0.5):  # A total, such as a demand that must be met.
        normals[0] = rng.uniform(0.8, 1.2, dim)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    curvatures = draws.several(0.01, 0.2, count) / np.sqrt(dim) * (rng.random(count) < 0.4)
    squared, multipliers = draws.chance(0.6), slope * draws.several(0.05, 1, count)
    steepness = slope * (draws.between(3, 3000) if squared else draws.between(2, 200))
    if draws.chance(0.3):  # The first is an equation.
        multipliers[0] = np.inf if squared else steepness
    return Penalised(cost, draws.optimum, normals, curvatures, multipliers, steepness, squared)


def fit(draws: Draws) -> Description:
    dim, curve = draws.dim, draws.one_of(list(Curve))
    parts = -(-dim // len(PARAMETERS[curve]))
    low, high = np.tile(PARAMETERS[curve], (parts, 1)).T
    # Bounds are often generous, so that true amplitudes, rates and widths lie near the lower end.
    shares = draws.several(draws.between(0.02, 0.3), 0.95, len(low))
    if curve in (Curve.PEAK, Curve.RISE, Curve.WAVE):
        shares[1::3] = draws.rng.uniform(0.1, 0.9, parts)
    draws.optimum = EDGE * (2 * shares[:dim] - 1)
    axes = np.array([(low + high) / 2, (high - low) / (2 * EDGE)])
    axes[0, dim:] = (low + shares * (high - low))[dim:]
    times = (np.arange(SAMPLES) + draws.rng.random(SAMPLES)) / SAMPLES
    times **= 2 if curve in (Curve.DECAY, Curve.UPTAKE) else 1
    if draws.chance(0.25):
        draws.guess(0.2, 2)
    made = Fit(curve, draws.one_of([1, 2, 2, 3, 4]), axes, times, draws.optimum)
    return draws.reshaped(made, Rise.POWER, 1, draws.one_of([1, 1, 1, 0.5]))


def separable(draws: Draws) -> Description:
    return draws.waves(None, funnel=draws.chance(0.5))


def coupled(draws: Draws) -> Description:
    matrix = draws.groups() if draws.chance(0.4) else draws.neighbours(draws.between(0.05, 0.6))
    return draws.waves(matrix, funnel=draws.chance(0.6))


def wells(draws: Draws) -> Description:
    rng, dim, count = draws.rng, draws.dim, round(draws.between(4, 40))
    matrix = draws.mixing(0.8) * draws.stretch(1, 20)
    matrix /= np.linalg.norm(matrix) * EDGE  # Two random points are now about 1 apart.
    centres = (rng.uniform(-EDGE, EDGE, (count, dim)) - draws.optimum) @ matrix
    steepness = draws.several(0.5, 2, count * dim).reshape(count, dim)
    steepness *= draws.several(0.7, 1.4, count)[:, None]
    # In few dimensions the wells are close, and high floors would leave them no basins.
    floors = rng.uniform(0.1, 1, count) * draws.between(0.03, 0.3) * count ** (-2 / dim)
    centres[0] = floors[0] = 0
    made = Wells(draws.optimum, as_matrix(matrix), centres, steepness, floors)
    return draws.reshaped(made, draws.one_of([Rise.POWER, Rise.RATIO]), draws.between(0.2, 2))


def rough(draws: Draws) -> Description:
    """Ripples of period 1 / f make local minima out to about |z| = πfb / 2."""
    frequency = draws.between(1, 300)
    if draws.chance(0.5):
        a, b = draws.between(0.7, 10) / frequency, 0.0
    else:
        a, b = 0.0, draws.between(1, min(100, 3 * frequency)) / frequency**2
    frequencies, weight = frequency * draws.several(0.6, 1.6), draws.stretch(1, 1000)
    made = draws.terms(Term.ROUGH, draws.mixing(0.8), 1, weight, a, b, frequencies)
    return draws.perhaps_reshaped(replace(made, warps=draws.warps(0.2)), 0.2)


def integers(draws: Draws) -> Description:
    """Each integer has a cell of the same width, as in `minimize`."""
    whole = draws.some_axes(draws.one_of([0.25, 0.5, 0.8, 1]))
    levels = np.rint(draws.several(2, draws.between(5, 200)))
    cells = 2 * EDGE / levels
    first = cells / 2 - EDGE
    draws.optimum[whole] = (first + cells * np.floor(draws.rng.random(draws.dim) * levels))[whole]
    draws.least_step = cells * least_step(whole)
    made = draws.smooth(1, 20, 0.4) if draws.chance(0.7) else coupled(draws)
    return Gridded(made.compiled(draws.dim), cells * whole, first, -first)


def guess(draws: Draws) -> Description:
    made = draws.one_of([lopsided, lopsided, bend, corner, plateau, rough, coupled, wells])(draws)
    draws.guess(0.01, 1.5)
    _perhaps_first_step(draws)
    return made


def unbounded(draws: Draws) -> Description:
    """As in `minimize`, the start box lies around x0. It need not hold the optimum."""
    draws.optimum = np.clip(draws.offset(0.03, 12), -FARTHEST / 2, FARTHEST / 2)
    draws.x0, endless = np.zeros(draws.dim), np.full(draws.dim, np.inf)
    draws.limits = -endless, endless
    if draws.chance(0.3):  # Some quantities cannot be negative.
        floors = np.minimum(-EDGE, 1.5 * draws.optimum)
        draws.limits = np.where(draws.some_axes(0.5), floors, -np.inf), endless
    _perhaps_first_step(draws)
    if draws.chance(0.4):
        return draws.one_of([bend, rough])(draws)
    made = draws.smooth(1, 300)
    # A warp levels off on one side, which would hide a distant optimum.
    return replace(made, warps=draws.warps(1 / max(EDGE, abs(draws.optimum).max())))


def _perhaps_first_step(draws: Draws) -> None:
    """Some users give `sigma0`, and are right to within a factor of 5."""
    if draws.x0 is not None and draws.chance(0.25):
        distance = np.sqrt(np.mean((draws.x0 - draws.optimum) ** 2))
        step = np.clip(distance * draws.between(0.2, 5), 1e-3, EDGE / 2)
        draws.first_step = np.full(draws.dim, step)


RECIPES: dict[str, Callable[[Draws], Description]] = {
    recipe.__name__: recipe
    for recipe in (
        *(lopsided, bend, kinks, corner, plateau, stairs, penalty, fit),
        *(separable, coupled, wells, rough, integers, guess, unbounded, inexact),
    )
}


def make(name: str, dim: int, seed: int) -> PosedProblem:
    """The member of the family `name` that `seed` draws."""
    SUITE.check_dimension(name, dim)
    draws = Draws(name, dim, seed)
    objective, edge = RECIPES[name](draws).compiled(dim), np.full(dim, EDGE)
    lowest, highest = np.clip(draws.limits or (-edge, edge), -FARTHEST, FARTHEST)
    return PosedProblem(
        name=name,
        objective=objective,
        lower=-edge,
        upper=edge,
        outer_box=(lowest, highest),
        bounded=draws.limits is None,
        native=True,
        optimum=draws.optimum,
        bias=0.0,
        x0=draws.x0,
        limits=draws.limits,
        first_step=draws.first_step,
        least_step=draws.least_step,
    )


SUITE = Suite(
    {name: partial(make, name) for name in RECIPES}, dims=range(2, MOST_DIMENSIONS + 1), seeded=True
)
