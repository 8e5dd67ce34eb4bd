"""A user's own search, wherever an optimiser is named."""

import threading
import warnings
from pathlib import Path

import numpy as np
import pytest

import pushopt
from pushopt import InputError

SOURCE = """
def climb(fun, bounds, budget, rng):
    best = rng.uniform(*bounds.T)
    lowest = fun(best)
    while True:
        x = (best + rng.normal(0, 0.3, len(best))).clip(*bounds.T)
        try:
            value = fun(x)
        except Exception:
            continue
        if value < lowest:
            best, lowest = x, value
"""
exec(SOURCE, NAMES := {})
climb, BOX = NAMES["climb"], [(10, 20), (-1, 0)]


def cost(x):
    return 7 + (x[0] - 12) ** 2 + x[1]


def test_it_meets_the_problem_as_it_is_and_is_stopped_at_the_budget():
    seen = []

    def spy(fun, bounds, budget, rng):
        seen.append((bounds.tolist(), budget, fun([12, 0]), fun([[13, 0], [0, 0]]).tolist()))
        with pytest.raises(pushopt.BudgetExhausted):
            climb(fun, bounds, budget, rng)

    results = pushopt.evaluate(spy, problem=pushopt.problem(cost, BOX), runs=1, budget=30)
    assert pushopt.minimize(cost, BOX, optimiser=spy, budget=30).nfev == 30
    assert seen == [([[10, 20], [-1, 0]], 30, 7, [8, np.inf])] * 2
    assert results["evaluations"].to_pylist() == [30] and results["optimiser"][0].as_py() == "spy"


def test_ask_and_tell_turns_it_inside_out():
    search = pushopt.AskTell(BOX, optimiser=climb, budget=200, seed=1)
    while not search.done:
        search.tell(cost(search.ask()))
    assert (
        search.result.fun
        == pushopt.minimize(cost, BOX, optimiser=climb, budget=200, seed=1).fun
        < 6.1
    )


def test_a_file_gives_the_same_rows_on_any_number_of_workers(command):
    Path("mine.py").write_text(SOURCE)
    grid = {"function": "F9", "dim": 2, "runs": 35}
    assert command("evaluate", "mine.py:climb", **grid, workers=2, out="a.csv").status == 0
    direct, stored = pushopt.evaluate(climb, **grid, workers=1), pushopt.read_results("a.csv")
    assert stored.select(["error", "hash"]) == direct.select(["error", "hash"])


def test_its_hash_follows_its_code_and_not_its_comments():
    def hash_of(source):
        exec(source, names := {})
        return pushopt.evaluate(names["climb"], function="F1", runs=1, budget=1)["hash"][0]

    assert (
        hash_of(SOURCE) == hash_of("# Mine.\n\n" + SOURCE) != hash_of(SOURCE.replace("0.3", "0.4"))
    )


def test_what_goes_wrong_is_put_down_to_the_right_code():
    broken = pushopt.problem(lambda x: 1 / int(x[0] < 19.9), BOX, name="cliff")
    with pytest.raises(InputError, match=r"^the problem cliff raised ZeroDivisionError"):
        pushopt.evaluate("random-search", problem=broken, workers=1)
    with pytest.raises(InputError, match=r"the algorithm lambda: fun takes the shape \(10,\)"):
        pushopt.evaluate(lambda fun, bounds, budget, rng: fun([0]), function="F1", workers=1)
    with pytest.raises(InputError, match=r"cost must be a function search\(fun"):
        pushopt.evaluate(cost, function="F1")


def test_overlapping_searches_leave_the_warning_filters_alone():
    def search():
        pushopt.minimize(lambda x: barrier.wait() * 0 + x @ x, BOX, optimiser="cma-es", budget=20)

    barrier = threading.Barrier(1)
    search()
    barrier, before = threading.Barrier(2), list(warnings.filters)
    thread = threading.Thread(target=search)
    thread.start()
    search()
    thread.join()
    assert warnings.filters == before
