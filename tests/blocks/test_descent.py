"""Slopes, the quasi-Newton step and the line search, against calculus and SciPy."""

import numpy as np
import pytest
from scipy.optimize import lsq_linear, minimize, minimize_scalar, rosen

DESCENT = "1.0 restart.middle 0.8 slope.measure 0.0 vector.newton {} line.search"


def unit(vector):
    return vector / np.linalg.norm(vector)


def test_probes_go_along_each_axis_and_the_first_step_goes_downhill(points, bowl):
    function, hessian, optimum = bowl(5)
    _, middle, *probes, step = points(DESCENT.format(1.0), function, 5, 8)
    assert not middle.any()
    assert np.array(probes) == pytest.approx(10 * 10**-6.4 * np.eye(5))
    assert unit(step) == pytest.approx(unit(hessian @ optimum), abs=1e-4)
    assert np.sqrt(np.mean(step**2)) == pytest.approx(10 * 0.25)


def test_the_second_step_is_that_of_bfgs(points, bowl):
    function, hessian, optimum = bowl(4)
    seen = points(DESCENT.format(1.0), function, 4, 30)
    is_probe = np.r_[False, np.abs(np.diff(seen, axis=0)).max(axis=1) < 1e-4]
    first_probe = np.flatnonzero(is_probe)[4]
    base = min(seen[:first_probe], key=function)
    s, y, eye = base, hessian @ base, np.eye(4)
    turn = eye - np.outer(s, y) / (s @ y)
    inverse = turn @ turn.T * (s @ y) / (y @ y) + np.outer(s, s) / (s @ y)
    expected = -inverse @ hessian @ (base - optimum)
    assert seen[first_probe + 4] - base == pytest.approx(expected, rel=1e-3, abs=1e-4)


@pytest.mark.parametrize("dim", [1, 3, 8, 17])
def test_exact_searches_solve_a_quadratic_in_about_d_steps(points, bowl, dim):
    function, _, _ = bowl(dim, 1e4)
    seen = points(DESCENT.format(1e-6), function, dim, (dim + 4) * (dim + 6))
    assert min(map(function, seen)) < 1 + 1e-6


def test_it_needs_no_more_calls_than_scipys_bfgs(points):
    seen = points(
        "1.0 restart.middle 1.0 slope.measure 0.3 vector.newton 1.2 line.search", rosen, 8, 5000
    )
    assert rosen(seen[-1]) <= 1e-8
    assert len(seen) <= minimize(rosen, np.zeros(8), method="BFGS").nfev


def test_it_finds_an_optimum_on_active_bounds(points):
    rng = np.random.default_rng(2)
    matrix = rng.standard_normal((12, 6))
    target = matrix @ rng.uniform(-12, 12, 6)
    exact = lsq_linear(matrix, target, (-5, 5), tol=1e-14)
    assert 0 < np.count_nonzero(exact.active_mask) < 6

    def function(x):
        return 0.5 * np.sum((matrix @ x - target) ** 2)

    seen = points(DESCENT.format(1.0), function, 6, 300)
    assert np.abs(seen).max() <= 5
    assert min(seen, key=function) == pytest.approx(exact.x, abs=1e-4)


def test_second_probes_remove_the_error_of_wide_ones(points, bowl):
    function, _, _ = bowl(3)
    seen = points(
        "1.0 restart.middle 0.3 slope.measure 0.0 vector.newton 1.0 line.search", function, 3, 200
    )
    assert min(map(function, seen)) < 1 + 1e-9


def test_a_line_search_needs_no_slopes(points):
    def function(x):
        return 1 + np.sum((x - 1.3) ** 4 + np.exp(0.3 * x))

    text = "vector.leader 0.1 vector.jitter 1e-9 line.search"
    for seed in range(10):
        origin, first, *rest = points(text, function, 3, 14, x0=[0, 0, 0], seed=seed)
        if function(first) < function(origin):
            exact = minimize_scalar(lambda t, first=first: function(t * first)).fun
            on_line = [x for x in rest if unit(x) == pytest.approx(unit(first))]
            gain = function(origin) - exact
            assert min(map(function, on_line)) - exact < 1e-3 * gain
            return
    pytest.fail("no line led downhill")


def test_no_slopes_are_measured_that_the_budget_could_not_use(points, bowl):
    text = (
        DESCENT.format(1.0)
        + " stage.next 1.0 restart.random vector.leader 1.0 vector.step vector.clip"
    )
    seen = points(text, bowl(30)[0], 30, 25)
    assert np.count_nonzero(seen[2:], axis=1).min() == 30


def test_a_descent_can_shape_the_random_step(points, bowl):
    function, hessian, optimum = bowl(3, 400)
    text = f"0.02 stage.budget {DESCENT.format(1e-6)} stage.next 0.1 restart.best 2.0 step.newton"
    steps = points(f"{text} vector.leader 1.0 vector.step", function, 3, 2000)[100:] - optimum
    whitened = np.linalg.eigvals(np.cov(steps.T) @ hessian).real
    assert whitened.max() < 1.5 * whitened.min()


SLOPES = "1.0 slope.measure 0.3 vector.newton 1.2 line.search"


@pytest.mark.parametrize("batch", [1, 6])
@pytest.mark.parametrize(
    "spoil",
    [
        lambda value: float(np.float32(value)),
        lambda value: float(f"{value:.7g}"),
        lambda value: value * (1 + 1e-7 * np.sin(1e14 * value)),
    ],
    ids=["32 bits", "7 digits", "a solver's error"],
)
def test_probes_widen_until_the_slopes_rise_above_the_noise(points, bowl, spoil, batch):
    function, _, _ = bowl(8)

    def error(text):
        seen = points(text, lambda x: spoil(function(x)), 8, 200 * min(batch, 3), batch=batch)
        return min(map(function, seen)) - 1

    assert error(f"noise.probe {SLOPES}") < 1e-4 and error(SLOPES) > 1e-2


def test_with_exact_values_it_takes_two_probes_at_most_and_changes_nothing_else(points, bowl):
    function, _, _ = bowl(8)
    with_probes, without = (points(each + SLOPES, function, 8, 80) for each in ("noise.probe ", ""))
    assert {*map(tuple, without[:78])} <= {*map(tuple, with_probes)}
