import json
import math
import pickle
from pathlib import Path

import numpy as np
import pytest

from pushopt import AskTell, Choice, InputError, Integer, Optimiser, Real, minimize

BOX, LOG = [(-5, 5)] * 3, Path("log.jsonl")
METHODS = pytest.mark.parametrize("optimiser", ["general", "paper-hybrid", "cma-es", "slsqp"])


class Counted:
    """A bowl that counts its calls, gives NaN in one slab, and can fail at one call."""

    def __init__(self, fails_at=0):
        self.calls, self.fails_at = [], fails_at

    def __call__(self, x, centre=1.0):
        self.calls.append(x)
        if len(self.calls) == self.fails_at:
            raise ValueError("power cut")
        return math.nan if -3 < x[0] < -2 else ((x - centre) ** 2).sum()


def lines():
    return LOG.read_text().splitlines()


@METHODS
@pytest.mark.parametrize("batch", [1, 4])
def test_a_crash_loses_nothing_and_changes_nothing(optimiser, batch):
    fun, settings = Counted(fails_at=62), {"optimiser": optimiser, "budget": 100, "batch": batch}
    with pytest.raises(ValueError, match="power cut"):
        minimize(fun, BOX, log=LOG, **settings)
    with LOG.open("a") as file:
        file.write('{"x": [0.1, ')
    resumed = minimize(fun, BOX, log=LOG, **settings)
    assert len(fun.calls) == len(lines()) == 101 and "could not" not in resumed.message
    unbroken = minimize(Counted(), BOX, seed=resumed.seed, **settings)
    np.testing.assert_array_equal(resumed.x_history, unbroken.x_history)


def test_a_half_finished_batch_repeats_only_what_is_missing():
    settings = {"budget": 24, "batch": 8, "seed": 1, "log": LOG}
    whole = minimize(Counted(), BOX, **settings)
    header, *done = lines()
    LOG.write_text("\n".join([header, *done[:8], done[13], done[9], ""]))
    fun = Counted()
    resumed = minimize(fun, BOX, **settings)
    assert len(fun.calls) == 14
    np.testing.assert_array_equal(resumed.x_history, whole.x_history)
    assert minimize(fun, BOX, **settings).fun == whole.fun and len(fun.calls) == 14


@METHODS
def test_a_log_that_cannot_be_replayed_is_kept_counted_and_built_on(optimiser):
    settings = {"optimiser": optimiser, "seed": 1, "log": LOG}
    minimize(Counted(), BOX, budget=5, **settings)
    points = 1 + np.random.default_rng(1).normal(0, 1e-3, (150, 3))
    theirs = [json.dumps({"x": x.tolist(), "f": Counted()(x)}) for x in points]
    LOG.write_text("\n".join([lines()[0], *theirs, ""]))
    fun = Counted()
    result = minimize(fun, BOX, budget=400, **settings)
    assert len(fun.calls) == 250 and result.nfev == 400 and lines()[1:151] == theirs
    np.testing.assert_array_equal(result.x_history[:150], points)
    assert "could not be replayed" in result.message
    assert optimiser == "paper-hybrid" or result.fun < result.fun_history[:150].min() / 100
    again = minimize(fun, BOX, budget=400, **settings)
    assert len(fun.calls) == 250 and "could not" not in again.message


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 2}, "another seed"),
        ({"bounds": BOX[1:]}, "another box"),
        ({"x0": [0, 0, 0]}, "another x0"),
        ({"optimiser": "cma-es"}, "another optimiser"),
        ({"args": (-3.0,)}, "'args\\[0\\]' has changed.*accept"),
        ({"fun": lambda x, centre: 0.0}, "another function"),
    ],
)
def test_the_log_of_another_search_is_refused_and_kept(change, message):
    call = {"fun": Counted(), "bounds": BOX, "args": (1.0,), "budget": 5, "seed": 1, "log": LOG}
    minimize(**call)
    before = LOG.read_bytes()
    with pytest.raises(InputError, match=message):
        minimize(**call | change)
    assert LOG.read_bytes() == before


def test_a_harmless_edit_is_accepted_once():
    minimize(lambda x: x @ x, BOX, budget=5, log=LOG)
    edited = lambda x: np.dot(x, x)  # noqa: E731
    assert minimize(edited, BOX, budget=8, log=LOG, accept_changes=True).nfev == 8
    assert "first 8 values" in minimize(edited, BOX, budget=9, log=LOG).message


@pytest.mark.parametrize("text", ["my notes", "my notes\n", '{"x": [0], "f": 1}\n'])
def test_another_file_is_refused_and_kept(text):
    LOG.write_text(text)
    with pytest.raises(InputError, match="pushopt log"):
        minimize(Counted(), BOX, log=LOG)
    assert LOG.read_text() == text


def test_a_folder_is_no_log():
    with pytest.raises(InputError, match="is a folder"):
        minimize(Counted(), BOX, log=".")


def test_a_log_that_an_editor_saved_loses_nothing():
    fun, settings = Counted(), {"seed": 1, "log": LOG}
    minimize(fun, BOX, budget=10, **settings)
    LOG.write_bytes(b"\xef\xbb\xbf" + "\r\n\r\n".join(lines()).encode())
    minimize(fun, BOX, budget=15, **settings)
    assert minimize(fun, BOX, budget=15, **settings).nfev == len(fun.calls) == 15


@pytest.mark.parametrize("optimiser", [None, "cma-es"])
@pytest.mark.parametrize("stop", [{"callback": lambda x: Counted()(x) < 0.5}, {"target": 0.5}])
def test_a_search_that_stopped_stays_stopped(optimiser, stop):
    fun, settings = Counted(), {"optimiser": optimiser, "seed": 1, "log": LOG} | stop
    first, again = minimize(fun, BOX, **settings), minimize(fun, BOX, **settings)
    assert first.nfev == again.nfev == len(fun.calls) < 1000 and "from the log" in again.message


def test_a_log_outlasts_changes_to_a_budget_that_the_optimiser_plans_by():
    text = "(vector.leader 1.0 2.0 float.taper vector.jitter vector.clip)"
    fun, options = Counted(), {"optimiser": Optimiser.from_text(text), "seed": 1, "log": LOG}
    first, second, third = (minimize(fun, BOX, budget=n, **options) for n in (20, 50, 90))
    assert (third.x_history[:50] == second.x_history).all() and third.nfev == 90
    assert (minimize(fun, BOX, budget=90, **options).x_history == third.x_history).all()
    assert minimize(fun, BOX, budget=20, **options).fun == first.fun and len(fun.calls) == 90
    steps = np.abs(np.diff(third.x_history[:, 1]))
    assert steps[20:25].mean() > 3 * steps[16:19].mean()  # With more left, it looks further again.


def test_ask_and_tell_in_any_order_goes_on_from_its_log_as_its_copy_does():
    variables = {"a": Real(1e-3, 9, log=True), "n": Integer(0, 9), "c": Choice(["x", None, abs])}
    search, rng = AskTell(variables, budget=80, seed=1, log=LOG), np.random.default_rng(1)
    waiting = search.ask(5)
    for _ in range(40):
        point = waiting.pop(rng.integers(len(waiting)))
        search.tell(point, point["a"] + point["n"], constraints=point["n"] - 2)
        waiting += search.ask(1)
    search.tell({"a": 1.0, "n": 2, "c": abs}, 3.0)
    copy = pickle.loads(pickle.dumps(search))
    reopened = AskTell(variables, budget=80, log=LOG)  # As when a notebook's cell is run again.
    assert search.done and reopened.result.nfev == 41
    assert reopened.ask(5) == copy.outstanding == waiting
    assert reopened.ask(7) == copy.ask(7)


@pytest.mark.parametrize("make", [np.array, lambda sizes: [(size, size) for size in sizes]])
def test_a_log_of_other_choices_is_refused(make):
    AskTell({"size": Choice(make([16, 32]))}, log=LOG).tell({"size": make([16])[0]}, 1.0)
    with pytest.raises(InputError, match="another set of variables"):
        AskTell({"size": Choice(make([512, 128]))}, log=LOG)


def test_a_setting_beside_one_that_the_function_writes_to_still_counts():
    def simulate(x, settings):
        settings["x"] = x
        return settings["p7"] * x[0]

    usual = {f"p{number}": 1.0 for number in range(40)} | {"x": None}
    minimize(simulate, BOX, args=dict(usual), budget=5, log=LOG)
    with pytest.raises(InputError, match="p7' has changed"):
        minimize(simulate, BOX, args=usual | {"p7": 2.0}, log=LOG)


def test_a_log_serves_a_search_with_tighter_constraints():
    fun = Counted()
    minimize(fun, BOX, budget=100, seed=1, log=LOG)
    tighter = {"type": "ineq", "fun": lambda x: x[0] - 2}
    result = minimize(fun, BOX, budget=200, log=LOG, constraints=tighter)
    assert result.x[0] >= 2 and result.fun < 1.1 and len(fun.calls) == 200


def test_a_noisy_search_in_batches_is_replayed():
    rng, settings = np.random.default_rng(), {"noisy": True, "batch": 8, "budget": 200, "log": LOG}

    def fun(x):
        return x @ x + rng.normal()

    first, again = minimize(fun, BOX, **settings), minimize(fun, BOX, **settings)
    assert again.fun == first.fun and "could not" not in again.message


def test_a_log_of_failures_is_not_given_to_another_search():
    minimize(lambda x: math.nan, BOX, budget=3, log=LOG)
    with pytest.raises(InputError, match="another box"):
        minimize(Counted(), BOX[1:], log=LOG)
