import random

import numpy as np
import pytest
from helpers import SHARED, needs_shared
from optproblems import cec2005 as oracle
from scipy import stats

import pushopt
from pushopt import InputError
from pushopt.benchmarks import Instance, cec2005
from pushopt.settings.training import Training

every_function = pytest.mark.parametrize("number", range(1, 26))


@needs_shared
@every_function
def test_official_check_points(number):
    numbers = np.array(
        (SHARED / "cec2005" / f"test_data_func{number}.txt").read_text().split(), float
    )
    values = cec2005(number, 50, noise=False)(numbers[:500].reshape(10, 50))
    np.testing.assert_allclose(values, numbers[500:], rtol=1e-9)


def check_against_optproblems(number, dim):
    problem, reference = cec2005(number, dim, noise=False), getattr(oracle, f"F{number}")(dim)
    generator = np.random.default_rng(number)
    far = generator.uniform(problem.lower, problem.upper, (4, dim))
    near = problem.optimum + generator.normal(0, 0.02, (2, dim)) * (problem.upper - problem.lower)
    points = np.vstack([far, near])
    expected = [reference.objective_function(point.tolist()) for point in points]
    np.testing.assert_allclose(problem(points), expected, rtol=1e-9)
    assert problem(points[0]) == problem(points)[0]
    assert problem(problem.optimum) == pytest.approx(reference.bias, abs=1e-9)


@every_function
@pytest.mark.parametrize("dim", [2, 10, 30])
def test_agrees_with_optproblems(number, dim, monkeypatch):
    monkeypatch.setattr(random, "gauss", lambda *_: 0.0)
    check_against_optproblems(number, dim)


@pytest.mark.parametrize("number", [1, 2, 5, 6, 9, 12, 13, 15])
@pytest.mark.parametrize("dim", [3, 8, 17, 100])
def test_unrotated_functions_exist_in_other_dimensions(number, dim):
    check_against_optproblems(number, dim)


@pytest.mark.parametrize(("number", "level"), [(4, 0.4), (17, 0.2)])
def test_noise_is_half_normal_and_seeded(number, level):
    points, quiet = np.ones((2000, 10)), cec2005(number, 10, noise=False)
    values = cec2005(number, 10)(points)
    factors = (values - quiet.bias) / (quiet(points) - quiet.bias)
    assert stats.kstest(factors, stats.halfnorm(1, level).cdf).pvalue > 1e-3
    assert (cec2005(number, 10)(points) == values).all()
    assert (cec2005(number, 10, seed=2)(points) != values).all()


def test_far_outside_the_box_a_blend_is_finite():
    assert np.isfinite(cec2005(25, 10)(np.full(10, 1e4)))


@pytest.mark.parametrize(("number", "dim"), [(0, 10), (26, 10), (3, 20), (1, 101), (1, 0), (6, 1)])
def test_what_does_not_exist_is_refused(number, dim):
    with pytest.raises(InputError):
        cec2005(number, dim)


def test_a_point_of_the_wrong_length_is_refused():
    with pytest.raises(InputError, match="shape"):
        cec2005(1, 10)(np.zeros(9))


def test_a_transformed_box_maps_back_onto_the_original():
    problem = cec2005(25, 10)  # Its box, [2, 5], is not centred on 0.
    instances = [
        Instance.plain(problem, seed).transformed(Training(functions=("F1",)))
        for seed in range(200)
    ]
    lower, upper, scale, offset = np.array(
        [(i.lower, i.upper, i.scale, i.offset) for i in instances]
    ).swapaxes(0, 1)
    np.testing.assert_allclose(lower * scale + offset, np.where(scale > 0, 2, 5))
    np.testing.assert_allclose(upper * scale + offset, np.where(scale > 0, 5, 2))
    stretch = (upper - lower).ravel() / 3
    assert stats.kstest(stretch, stats.uniform(0.5, 1.5).cdf).pvalue > 1e-3
    assert stats.kstest(lower.ravel() - 2 * stretch, stats.uniform(-1.5, 3).cdf).pvalue > 1e-3
    assert stats.binomtest(int((scale < 0).sum()), scale.size).pvalue > 1e-3


def test_a_shifted_optimum_is_anywhere_in_the_box():
    problem = cec2005(18, 10)
    instances = [Instance.plain(problem, seed).shifted() for seed in range(100)]
    places = np.ravel([problem.optimum - instance.offset for instance in instances])
    assert stats.kstest(places, stats.uniform(-5, 10).cdf).pvalue > 1e-3
    assert all(instance.gain > 0 for instance in instances)


def test_a_problem_made_without_noise_runs_without_it():
    def errors(noise):
        problem = cec2005(4, 10, noise=noise)
        return pushopt.evaluate("centre", problem=problem, runs=3, progress=False)["error"]

    quiet = cec2005(2, 10)(np.zeros(10)) + 450  # F4 is F2 with noise.
    assert errors(False).to_pylist() == pytest.approx([quiet] * 3)
    assert len(set(errors(True).to_pylist())) == 3
