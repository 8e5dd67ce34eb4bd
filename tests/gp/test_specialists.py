from pathlib import Path

import numpy as np
import pytest

import pushopt
from pushopt import InputError
from pushopt.gp.specialists import search
from pushopt.gp.specialists.instances import Draw, Instances
from pushopt.gp.specialists.priors import curvature_at
from pushopt.gp.specialists.rivals import OWN_START, Result
from pushopt.gp.specialists.scoring import score
from pushopt.gp.specialists.verdict import Verdict
from pushopt.settings.supplied import Supplied

SMALL = {"preset": "specialist", "budget": 20, "runs": 1, "population": 8, "final_runs": 3}
SMALL |= {"baselines": "nelder-mead", "progress": False, "workers": 1}
BOX = [(0, 10), (-100, 100)]
FAMILY = """import pushopt
def bowl(x, shift):
    return (x[0] - shift) ** 2 + abs(x[1] - x[0]) ** 3
def make(seed):
    return pushopt.problem(bowl, [(0, 9)] * 2, args=seed % 101 / 50)
"""


def valley(x, optimum, gain, offset):
    gap = x - optimum
    along, across = gap[..., 0] + gap[..., 1] / 20, gap[..., 0] - gap[..., 1] / 20
    return offset + gain * (along * along + 100 * across * across * (1 + across * across))


def family(seed, gain=None, **options):
    """Its optima lie near a line through (8, −50), and its values differ in scale and offset."""
    rng = np.random.default_rng(seed)
    optimum = np.array([8, -50]) + rng.normal() * np.array([0.3, 6]) + rng.normal(0, [0.03, 0.6])
    scale = 10 ** rng.uniform(-4, 4) * (gain or 1)
    return pushopt.problem(valley, BOX, args=(optimum, scale, 5 * scale), **options)


def test_it_learns_where_the_optima_lie_and_beats_general_on_new_instances():
    settings = SMALL | {"runs": 4, "final_runs": 8}
    run = pushopt.evolve(problem=family, **settings, generations=4, out=False)
    prior = run.optimiser.prior
    assert prior.start == pytest.approx((0.8, 0.25), abs=0.03) and prior.correlations[0][1] > 0.8

    def gap(optimiser, seed):
        problem = family(seed)
        _, scale, offset = problem.objective.args
        return (
            pushopt.minimize(problem, optimiser=optimiser, budget=20, seed=1).fun - offset
        ) / scale

    gaps = np.array([[gap(each, seed) for seed in range(9)] for each in (run.optimiser, "general")])
    assert np.median(gaps[0]) < np.median(gaps[1]) / 100
    verdict = run.table("verdict").to_pylist()
    assert [row["optimiser"] for row in verdict[:3]] == ["specialist", "general", "nelder-mead"]
    assert verdict[0]["evaluations"] <= 20 < (verdict[1]["evaluations"] or 81)
    assert run.error == -verdict[0]["digits_at_1x"]


def test_scores_do_not_depend_on_the_scale_of_an_instance():
    candidates = [pushopt.Optimiser.load(name) for name in ("strategy", "everyday", "general")]

    def scores(gain):
        instances = Instances([Supplied.of(lambda seed: family(seed, gain))], 1)
        return score(candidates, 50, Draw(instances.families[0], 5)).scores

    assert scores(2.0**40) == pytest.approx(scores(1), abs=1e-9) and np.ptp(scores(1)) > 0.1


def test_the_curvature_is_the_hessian_in_shares_of_the_box():
    hessian = np.array([[2.0, -1, 0], [-1, 4, 0.5], [0, 0.5, 1]])
    bowl = pushopt.problem(lambda x: x @ hessian @ x, [(0, 1), (0, 2), (0, 3)])
    measured, evaluations = curvature_at(bowl, np.array([0, 0.3, 1]))
    expected = hessian * np.outer([1, 2, 3], [1, 2, 3])
    assert measured / measured[0, 0] == pytest.approx(expected / 2, abs=1e-6) and evaluations == 13


def test_a_timed_run_is_repeated_by_its_record_and_extended_as_if_unbroken(command):
    Path("mine.py").write_text(FAMILY)
    shown = command("evolve", problem="mine.py:make", **SMALL, time=0.2, out="timed")
    assert shown.status == 0 and "3 unseen instances" in shown.out and "nelder-mead" in shown.out
    timed = pushopt.Run("timed")
    settings = timed.record["settings"]
    assert timed.is_finished and settings["generations"] == len(timed.table("generations"))
    again = pushopt.evolve(**settings, workers=2, progress=False, out=False)
    assert again.optimiser == timed.optimiser and again.table("verdict") == timed.table("verdict")
    facts = command("show", "timed").out
    assert f"--generations {settings['generations']} " in facts and "mean score" not in facts
    assert command("report", "timed", out="page.html").status == 0
    assert "give that as --problem" in command("explain", "timed").err

    longer = {"generations": settings["generations"] + 2}
    pushopt.evolve(out="timed", resume=True, **longer, workers=1, progress=False)
    unbroken = pushopt.evolve(problem="mine.py:make", **SMALL, **longer, out=False)
    assert timed.optimiser == unbroken.optimiser != again.optimiser


def test_an_interrupted_run_keeps_the_time_that_it_has_used(monkeypatch):
    clock, tune = iter(range(1000)), search.tune

    def interrupted(optimiser, number, *rest):
        if number == 3:
            raise KeyboardInterrupt
        return tune(optimiser, number, *rest)

    monkeypatch.setattr(search, "monotonic", lambda: next(clock))  # A generation takes a second.
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(search, "tune", interrupted)
        pushopt.evolve(problem=family, **SMALL, time=10, out="run")
    assert pushopt.Run("run").optimiser.provenance["finished"] is False
    run = pushopt.evolve(problem=family, **SMALL, time=10, out="run", resume=True)

    def together(seed):
        return family(seed, vectorized=True)

    unbroken = pushopt.evolve(problem=together, **SMALL, generations=10, out=False)
    assert run.table("generations") == unbroken.table("generations")
    assert run.optimiser == unbroken.optimiser and run.error == unbroken.error


def test_a_quarter_of_a_list_is_never_called_in_training():
    problems = [family(seed) for seed in range(12)]
    instances = Instances([Supplied.of(problems)], 1)
    held_back = {id(draw.problem()) for draw in instances.held_back(40)}
    trained = {id(draw.problem()) for draw in instances.training(30, "tune", 1)}
    assert (len(held_back), len(trained), held_back & trained) == (3, 9, set())


def test_a_problem_that_is_listed_twice_is_not_both_trained_on_and_held_back():
    instances = Instances([Supplied.of([family(seed % 8) for seed in range(24)])], 1)
    held_back, trained = (
        {draw.problem().objective.args[1] for draw in draws}
        for draws in (instances.held_back(40), instances.training(30, "tune", 1))
    )
    assert (len(held_back), len(trained), held_back & trained) == (2, 6, set())


def test_variables_constraints_and_a_guess_are_as_in_minimize():
    variables = {"rate": pushopt.Real(1e-6, 1, log=True), "layers": pushopt.Integer(1, 8)}
    variables |= {"metal": pushopt.Choice(["tin", "brass"]), "fixed": (2, 2)}
    few = {"type": "ineq", "fun": lambda x: 5 - x["layers"]}

    def loss(x, rate):
        assert x["layers"] <= 5 and type(x["layers"]) is int and x["fixed"] == 2
        return np.log10(x["rate"] / rate) ** 2 - x["layers"] + (x["metal"] != "brass")

    def tuning(seed, **options):
        rate = 1e-4 * (1 + seed % 97 / 97)
        return pushopt.problem(loss, variables, args=rate, constraints=few, **options)

    run = pushopt.evolve(problem=tuning, **SMALL, generations=3, out=False)
    best = pushopt.minimize(tuning(0), optimiser=run.optimiser, budget=20, seed=1)
    assert (best.x["layers"], best.x["metal"]) == (5, "brass") and best.fun < -4.99
    stated = {"args": 1e-4, "constraints": few, "optimiser": run.optimiser, "seed": 1}
    assert pushopt.minimize(loss, variables, **stated, budget=20).x == best.x
    guess = {"rate": 0.5, "layers": 2, "metal": "tin", "fixed": 2}
    guessed = tuning(0, x0=guess)
    assert pushopt.minimize(guessed, budget=1).x == guess
    assert guessed(guessed.x0) == loss(guess, 1e-4) and guessed([0, 7, 0]) == 2e200


def test_a_vectorised_function_of_variables_gets_only_the_feasible_rows():
    problem = pushopt.problem(
        lambda x: x["a"] * x["n"],
        {"a": (0, 4), "n": pushopt.Integer(1, 3)},
        constraints={"type": "ineq", "fun": lambda x: 3 - x["a"]},
        vectorized=True,
    )
    assert problem([[1, 2.2], [4, 1], [0.5, 2.9]]).tolist() == [2, 1e200, 1.5]


def rising(name, pace, start=OWN_START, noise=0.0):
    """It gains a digit every `pace` evaluations."""
    spread = noise * np.array([[-1], [1], [-1], [1]])
    return Result(name, start, np.arange(1, 41) / pace + spread)


@pytest.mark.parametrize(
    ("baseline", "needed", "words"),
    [
        (rising("b", 5), 25, "b does best, and needs 25: 2.5 times as many. Training took 300 "),
        (rising("b", 5), 25, "which 20 solves repay"),
        (rising("b", 10), None, "more than 40: more than 4.0 times as many"),
        (rising("b", 1, "learnt"), 5, "no better: b, given a learnt start, needs only 5"),
        (rising("b", 2.4, noise=3), 12, "could be chance"),
    ],
)
def test_the_verdict_counts_evaluations_and_admits_defeat(baseline, needed, words):
    results = [rising("specialist", 2), rising("general", 20), rising("slow", 30), baseline]
    verdict = Verdict(results, 10, 300)
    assert verdict.table["evaluations"].to_pylist()[:3] == [10, None, needed]
    assert words in " ".join(verdict.sentences)


def test_the_verdict_counts_the_instances_that_the_specialist_fails_on():
    specialist, others = rising("specialist", 2), [rising("general", 20), rising("slow", 30)]
    assert "nothing" not in " ".join(Verdict([specialist, *others], 10, 300).sentences)
    specialist.digits[2] = 0
    assert "On 1, it finds nothing" in Verdict([specialist, *others], 10, 300).sentences[1]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"problem": None}, "needs a family"),
        ({"problem": family(1)}, "list of 8 problems or more"),
        ({"problem": lambda seed: family(1)}, "differ with the seed"),
        ({"problem": [family, (np.sum, [(0, 1)])]}, "same axes"),
        ({"problem": lambda seed: (np.sum, [(0, seed + 1), (1, 1)])}, "fixed axis"),
        ({"problem": lambda seed: (lambda x: np.nan, [(0, seed + 1)])}, "no run found"),
        ({"functions": "F1"}, "functions has no effect"),
        ({"tournament": 3}, "tournament has no effect"),
        ({"repeats": 2}, "repeats has no effect"),
        ({"time": 5, "generations": 3}, "time has no effect"),
        ({"baselines": "slsq"}, "slsqp"),
        ({"start_from": "none"}, "start from"),
        ({"preset": "general"}, "needs preset specialist"),
    ],
)
def test_what_cannot_work_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        pushopt.evolve(**SMALL | {"problem": family} | settings, out=False)


def test_other_searches_refuse_the_preset():
    with pytest.raises(InputError, match="only for evolve"):
        pushopt.gp.PushGP(preset="specialist", problem=family)
