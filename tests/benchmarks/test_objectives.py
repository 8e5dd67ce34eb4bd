import copy
import pickle
import subprocess
import sys
from dataclasses import replace

import numba
import numpy as np
import pytest

import pushopt
from pushopt import InputError
from pushopt.benchmarks import cec2005


@pytest.mark.parametrize(
    "make", [lambda: cec2005(24, 10), lambda: pushopt.problem(np.linalg.norm, [(0, 1)] * 10)]
)
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copy_of_a_problem_is_a_working_equal(make, duplicate):
    problem, x = make(), np.full(10, 0.3)
    twin = duplicate(problem)
    assert twin == problem != cec2005(24, 10, noise=False)
    assert [twin(x), twin(x)] == [problem(x), problem(x)]


def test_a_pickled_benchmark_works_in_another_process():
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer)([1] * 10))"
    output = subprocess.check_output(
        [sys.executable, "-c", script], input=pickle.dumps(cec2005(10, 10))
    )
    assert float(output) == cec2005(10, 10)([1] * 10)


@pytest.mark.parametrize(
    "change",
    [{"lower": np.zeros(900), "upper": np.ones(900)}, {"x0": np.zeros(2)}, {"objective": 0}],
)
def test_a_problem_is_checked_when_it_is_made(change):
    with pytest.raises(InputError):
        replace(cec2005(9, 10), **change)


def test_each_run_of_a_compiled_function_has_its_own_arguments():
    @numba.njit
    def counting(x, state):
        state[0][0] += 1
        return x @ x + state[0][0]

    problem = pushopt.problem(counting, [(-1, 1)] * 3, args=((np.zeros(1),),))
    errors = pushopt.evaluate("general", problem=problem, runs=300, workers=2)["error"].to_numpy()
    assert np.ptp(errors) < 3  # With a shared counter, each run would start 1,000 above the last.


def test_an_evolved_optimiser_starts_at_a_problems_guess():
    problem = pushopt.problem(lambda x: x[0], [(0, 10), (5, 6)], x0=[2.5, 5])
    assert (
        pushopt.evaluate("general", problem=problem, budget=1, runs=2)["error"].to_pylist()
        == [2.5] * 2
    )
