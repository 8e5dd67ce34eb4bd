import copy
import pickle
import subprocess
import sys
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pushopt import AskTell, InputError, minimize

BOX = [(-5, 5)] * 4
METHODS = ["general", "everyday", "paper-hybrid", "cma-es", "random-search"]


def bowl(x):
    return ((x - 0.7) ** 2).sum(axis=-1)


def finish(search, batch=1):
    while not search.done:
        points = search.ask(batch)
        search.tell(points, bowl(points))
    return search.result


@pytest.mark.parametrize("optimiser", METHODS)
@pytest.mark.parametrize("batch", [1, 3, 50])
def test_it_asks_what_minimize_does(optimiser, batch):
    settings = {"optimiser": optimiser, "budget": 130, "seed": 1, "x0": [1, 2, 3, 4]}
    asked, called = (
        finish(AskTell(BOX, **settings), batch),
        minimize(bowl, BOX, batch=batch, **settings),
    )
    np.testing.assert_array_equal(asked.x_history, called.x_history)
    assert len(np.unique(asked.x_history, axis=0)) == 130 and asked.nit == called.nit


@given(st.sampled_from(METHODS), st.lists(st.integers(-6, 6), max_size=30), st.randoms())
def test_any_order_of_asking_and_telling_is_recorded_and_can_be_copied(optimiser, moves, rng):
    search, waiting, told = AskTell(BOX, optimiser=optimiser, budget=60, seed=1), [], []
    unasked = np.random.default_rng(0)
    for move in moves:
        if move > 0:
            waiting += list(search.ask(move))
            continue
        rng.shuffle(waiting)
        points = (
            [waiting.pop() for _ in waiting[:-move]] if move else [unasked.uniform(-5, 5, len(BOX))]
        )
        search.tell(points, [bowl(x) for x in points])
        told += points
    assert sorted(map(tuple, search.outstanding)) == sorted(map(tuple, waiting))
    twin = pickle.loads(pickle.dumps(search))
    results = []
    for each in search, twin:
        each.tell(waiting, [bowl(x) for x in waiting])
        results.append(finish(each, 2))
    np.testing.assert_array_equal(results[0].x_history, results[1].x_history)
    np.testing.assert_array_equal(results[0].x_history[: len(told)], np.reshape(told, (-1, 4)))
    np.testing.assert_allclose(results[0].fun_history, bowl(results[0].x_history))


def test_values_that_come_back_shuffled_teach_as_much():
    rng, errors = np.random.default_rng(1), []
    for seed in range(5):
        search = AskTell(BOX, budget=600, seed=seed)
        while not search.done:
            points = rng.permutation(search.ask(8)).astype(np.float32)
            search.tell(points, bowl(points.astype(float)))
        errors.append(search.result.fun)
    assert np.median(errors) < 1e-8


def test_a_point_that_was_never_asked_leads_the_search():
    def well(x):
        return min(1.0, bowl(x - 3))

    search = AskTell([(-6, 6)] * 4, budget=600, seed=1)
    search.tell([4, 4, 4, 4], well(np.full(4, 4)))
    while not search.done:
        search.tell(well(search.ask()))
    assert search.result.nfev == 600 and search.result.fun < 1e-3


@pytest.mark.parametrize("optimiser", ["general", "cma-es"])
@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_is_independent(optimiser, duplicate):
    search = AskTell(BOX, optimiser=optimiser, budget=90, seed=1)
    for _ in range(20):
        search.tell(bowl(search.ask()))
    point, twin = search.ask(), duplicate(search)
    for each in twin, search:
        each.tell(bowl(point))
        assert finish(each).fun == minimize(bowl, BOX, optimiser=optimiser, budget=90, seed=1).fun


def test_a_pickle_goes_on_in_another_process():
    search = AskTell(BOX, budget=50, seed=1)
    search.tell(search.ask() @ search.ask())
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).ask().tolist())"
    output = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(search))
    assert output.decode().strip() == str(search.ask().tolist())


@pytest.mark.parametrize("optimiser", ["general", "cma-es"])
def test_threads_can_share_one(optimiser):
    search = AskTell(BOX, optimiser=optimiser, budget=800, seed=1)
    threads = [threading.Thread(target=finish, args=(search,)) for _ in range(4)]
    for method in "start", "join":
        for thread in threads:
            getattr(thread, method)()
    result = search.result
    assert result.nfev == 800 and (result.fun_history == bowl(result.x_history)).all()


def test_the_result_is_a_view_that_cannot_spoil_the_search():
    search = AskTell(BOX, seed=1)
    search.tell(1.0 + search.ask()[0])
    assert np.shares_memory(search.result.x_history, search.result.x_history)
    with pytest.raises(ValueError, match="read-only"):
        search.result.x_history[0] = 0


@pytest.mark.parametrize(
    ("points", "values", "message"),
    [
        ([[0] * 4] * 2, [1.0], "one value for each point"),
        ([[0] * 4, [9] * 4], [1.0, 2.0], "outside the bounds"),
        ([[0] * 4, [0] * 3], [1.0, 2.0], "shape"),
        ([[0] * 4, [1] * 4], [1.0, "two"], "real number"),
    ],
)
def test_a_bad_tell_is_refused_whole(points, values, message):
    search = AskTell(BOX)
    with pytest.raises(InputError, match=message):
        search.tell(points, values)
    with pytest.raises(InputError, match="no result before"):
        search.result  # noqa: B018


@pytest.mark.parametrize("optimiser", ["general", "cma-es"])
def test_points_that_lost_digits_are_matched_or_else_named(optimiser):
    def run(digits):
        search = AskTell([(100, 101)] * 3, optimiser=optimiser, budget=200, seed=1)
        while not search.done:
            points = search.ask(4).round(digits)
            search.tell(points, bowl(points - 100))
        return search

    assert copy.copy(run(3)).result.fun < 1e-3
    with pytest.raises(InputError, match="with all their digits"):
        run(1)


def test_results_that_are_told_twice_count_once():
    search = AskTell(BOX, seed=1)
    points = search.ask(3)
    for _ in range(2):
        search.tell(points, bowl(points))
    assert search.result.nfev == 3


def test_known_points_carry_their_constraints():
    search = AskTell(BOX, known=([[0] * 4, [1] * 4], [0.0, 5.0], [[-1], [1]]))
    assert search.result.fun == 5
