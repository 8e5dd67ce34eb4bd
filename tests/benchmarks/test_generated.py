import numpy as np
import pytest

import pushopt
from pushopt.benchmarks import generated
from pushopt.settings.functions import SUITES


def test_every_family_can_be_named():
    assert list(generated.RECIPES) == SUITES["generated"]


@pytest.mark.parametrize("name", generated.RECIPES)
@pytest.mark.parametrize("dim", [2, 9, 100])
def test_the_stated_optimum_is_the_lowest_point(name, dim):
    rng = np.random.default_rng(1)
    for seed in range(15):
        problem = generated.make(name, dim, seed)
        assert problem(problem.optimum) == pytest.approx(0, abs=1e-9)
        assert (problem(rng.uniform(*problem.outer_box, (50, dim))) > 0).all()
        assert (np.abs(problem.optimum) <= 5).all()


def test_there_is_no_place_or_axis_to_learn():
    problems = [generated.make("trough", 3, seed) for seed in range(1000)]
    optima = np.array([problem.optimum for problem in problems])
    assert np.abs(optima.mean(axis=0)).max() < 0.3 and optima.std(axis=0).min() > 2.8
    steepest = [problem(problem.optimum + np.eye(3)).argmax() for problem in problems]
    assert np.bincount(steepest).min() > 280


def test_a_dimension_out_of_range_is_refused():
    with pytest.raises(pushopt.InputError, match="bowl exists only in 2 to 100"):
        pushopt.evaluate("centre", function="Bowl", dim=101)
