import pickle

import numpy as np
import pytest
from scipy.optimize import minimize

import pushopt
from pushopt.benchmarks.objectives import noise_stream
from pushopt.benchmarks.practical import recipes
from pushopt.benchmarks.practical.draws import Draws
from pushopt.benchmarks.practical.fits import Curve
from pushopt.benchmarks.practical.terms import Term, Terms
from pushopt.benchmarks.practical.wells import Wells
from pushopt.benchmarks.practical.wrappers import Gridded, Penalised, Reshaped, Rise
from pushopt.settings.functions import SUITES


def terms(made, x):
    gap = x - made.optimum
    z = gap if made.warps is None else np.expm1(made.warps * gap) / made.warps
    z = z if made.matrix is None else z @ made.matrix[: len(x)]
    if made.bends is not None:
        driver, curvature, swing, pace = made.bends
        t = z[driver.astype(int)]
        z = z + curvature * t**2 + swing * np.sin(pace * t)
    scale, weight, a, b, f, p = made.constants
    z = z * scale
    level = z**2 / (1 + z**2)
    swell = (np.cos(f * z + p) - np.cos(p)) ** 2
    near = np.clip(z, -36, 36)
    each = {
        Term.QUARTIC: a * z**2 + b * z**4,
        Term.SOFT: np.hypot(1, z) - 1,
        Term.WALL: np.exp(near) * (1 + z - near) - 1 - z,
        Term.HINGE: np.maximum(z, -a * z),
        Term.SATURATING: level + a * z**2,
        Term.STAIRS: np.rint(z) ** 2 + a * z**2,
        Term.WAVES: a * z**2 + np.sin(np.pi * z) ** 2 + b * (swell + 0.3 * level),
        Term.ROUGH: z**2 + (a * abs(z) + b) * np.sin(np.pi * f * z) ** 2,
    }[made.term]
    return weight @ each + (0 if made.slopes is None else made.slopes @ abs(gap))


def curves(made, x):
    t, (middles, spans) = made.times, made.axes
    parameters = middles + spans * np.pad(x, (0, len(spans) - len(x)))
    part = {
        Curve.DECAY: lambda a, b: a * np.exp(-b * t),
        Curve.UPTAKE: lambda a, b: a * t / (b + t),
        Curve.PEAK: lambda a, b, c: a * np.exp(-(((t - b) / c) ** 2)),
        Curve.RISE: lambda a, b, c: a / (1 + np.exp((b - t) / c)),
        Curve.WAVE: lambda a, b, c: a * np.cos(b * t + c),
    }[made.curve]
    parts = [part(*each) for each in parameters.reshape(made.parts, -1)]
    return np.add.reduceat(parts, range(0, len(parts), made.per_curve))


def penalties(made, x):
    """As a user would write them: a sloping cost, plus a penalty that starts at a constraint."""
    gap, total = x - made.optimum, 0
    excesses = made.normals @ gap + made.curvatures * (gap @ gap)
    for excess, multiplier in zip(excesses, made.multipliers, strict=True):
        if not made.squared:
            total += (made.steepness + multiplier) * max(excess, 0) - multiplier * excess
        elif multiplier == np.inf:
            total += made.steepness * excess**2
        else:
            slack = multiplier / (2 * made.steepness)
            total += made.steepness * (max(excess + slack, 0) ** 2 - slack**2) - multiplier * excess
    return total


def reference(made, x):
    """The value of a description, in plain NumPy."""
    if hasattr(made, "inner"):
        inner = made.inner.rebuild.func.__self__
    if isinstance(made, Terms):
        return terms(made, x)
    if isinstance(made, Wells):
        z = (x - made.optimum) @ made.matrix[: len(x)]
        bowls = made.floors + (made.steepness * (z - made.centres) ** 2).sum(axis=1)
        return (bowls**-8).sum() ** (-1 / 8)
    if isinstance(made, Penalised):
        return reference(inner, x) + penalties(made, x)
    if isinstance(made, Gridded):
        x = x.copy()
        for axis in np.flatnonzero(made.cells):
            levels = np.arange(made.first[axis], 5, made.cells[axis])
            x[axis] = levels[abs(levels - x[axis]).argmin()]
        return reference(inner, x)
    if isinstance(made, Reshaped):
        v = reference(inner, x) / made.knee
        rise = {
            Rise.POWER: v**made.constant,
            Rise.LOGARITHM: np.log(1 + v),
            Rise.RATIO: v / (1 + v),
            Rise.CEILING: 1 - np.exp(-v),
            Rise.DIGITS: v,
            Rise.JITTER: v,
        }
        return made.height * rise[made.rise]
    return ((curves(made, x) - curves(made, made.optimum)) ** 2).sum()


def test_every_family_can_be_named():
    assert list(recipes.RECIPES) == SUITES["practical"]


@pytest.mark.parametrize("name", recipes.RECIPES)
def test_the_kernels_agree_with_their_formulas(name):
    rng = np.random.default_rng(1)
    for seed in range(40):
        dim = (2, 7, 8, 17)[seed % 4]
        made = recipes.RECIPES[name](Draws(name, dim, seed))
        points = rng.uniform(-5, 5, (3, dim))
        found = made.compiled(dim).over(points, noise_stream(0))
        inexact = getattr(made, "rise", 0) in (Rise.DIGITS, Rise.JITTER)
        expected = [reference(made, x) for x in points]
        allowed = 1e-4 * np.abs(expected)
        if inexact:
            allowed += made.constant * (made.height + np.abs(expected))
        assert (np.abs(found - expected) <= allowed).all()


@pytest.mark.parametrize("name", recipes.RECIPES)
@pytest.mark.parametrize(("dim", "seeds"), [(2, 60), (9, 30), (500, 2)])
def test_the_stated_optimum_is_the_lowest_point(name, dim, seeds):
    rng = np.random.default_rng(1)
    for seed in range(seeds):
        problem = recipes.make(name, dim, seed)
        low, high = problem.outer_box
        assert problem(problem.optimum) == pytest.approx(0, abs=1e-9)
        assert ((low <= problem.optimum) & (problem.optimum <= high)).all()
        steps = rng.standard_normal((30, dim)) * np.logspace(-9, 2, 30)[:, None]
        values = problem(np.clip(problem.optimum + steps, low, high))
        assert np.isfinite(values).all() and values.min() >= 0


@pytest.mark.parametrize("name", recipes.RECIPES)
def test_a_seed_fixes_a_problem_and_a_copy_is_the_same(name):
    problem, points = recipes.make(name, 5, 1), np.random.default_rng(1).uniform(-5, 5, (9, 5))
    for same in recipes.make(name, 5, 1), pickle.loads(pickle.dumps(problem)):
        assert (same(points) == problem(points)).all()
    assert (recipes.make(name, 5, 2)(points) != problem(points)).any()


def share_solved_locally(name):
    rng, solved = np.random.default_rng(1), []
    for seed in range(30):
        problem = recipes.make(name, 4, seed)
        start = rng.uniform(-5, 5, 4)
        found = minimize(problem, start, bounds=[(-5, 5)] * 4, options={"ftol": 0, "gtol": 0})
        solved.append(np.abs(found.x - problem.optimum).max() < 0.05)
    return np.mean(solved)


def test_a_local_search_solves_the_families_with_one_basin_and_not_the_others():
    assert min(map(share_solved_locally, ["lopsided", "bend", "corner"])) > 0.8
    assert max(map(share_solved_locally, ["separable", "coupled", "wells"])) < 0.4


def test_a_separable_problem_is_the_sum_of_its_axes():
    x = np.random.default_rng(1).uniform(-5, 5, 6)
    for name, separable in ("separable", True), ("coupled", False):
        for seed in range(10):
            problem = recipes.make(name, 6, seed)
            by_axis = problem(problem.optimum + np.diag(x - problem.optimum)).sum()
            assert (by_axis == pytest.approx(problem(x))) == separable


def test_a_corner_has_a_slope_at_its_optimum():
    for seed in range(20):
        problem = recipes.make("corner", 10, seed)
        inwards = -np.sign(problem.optimum) * (abs(problem.optimum) == 5)
        near, nearer = (problem(problem.optimum + step * inwards) for step in (2e-7, 1e-7))
        assert np.count_nonzero(inwards) >= 2 and near / nearer == pytest.approx(2, rel=0.01)


@pytest.mark.parametrize("optimiser", ["general", "cma-es"])
def test_an_optimum_outside_the_start_box_can_be_reached(optimiser):
    make = recipes.SUITE.functions["unbounded"]
    outside = [each for seed in range(60) if abs((each := make(2, seed)).optimum).max() > 7]
    suite = pushopt.Suite({"far": lambda dim, run: outside[run - 1]})
    results = pushopt.evaluate(
        optimiser, functions=suite, dims=2, runs=len(outside), budget=2000, progress=False
    )
    assert len(outside) > 2 and np.median(results["error"]) < 1e-6
