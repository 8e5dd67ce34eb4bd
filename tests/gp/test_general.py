"""The parts of `--preset general`."""

from pathlib import Path
from random import Random

import numpy as np
import pytest
from helpers import contents

import pushopt
from pushopt import InputError
from pushopt.gp.linear import LinearVariator
from pushopt.gp.selection import Lexicase
from pushopt.interpreter import parse
from pushopt.report.commands import search_command
from pushopt.runs.workers import Workers
from pushopt.settings.gp import Evolution
from pushopt.swarm import run
from pushopt.training.fitness import FitnessFunction, InstanceSet, gain_scores
from pushopt.training.racing import Race
from pushopt.training.scoring import Scorer

SMALL = {"preset": "general", "dims": (2, 5), "budget": 60, "population": 16, "generations": 3}
SMALL |= {"final_runs": 3, "final_tries": 5, "tuning": 2, "progress": False}


def general(**settings):
    return Evolution.of({"preset": "general"} | settings)


def test_what_is_given_wins_over_a_preset():
    assert general(population=7).breeding.population == 7 and general().variation.genome == "linear"
    assert Evolution.of({"preset": "paper", "function": "F1"}) == Evolution.of({"function": "F1"})
    assert general(functions="generated,practical") == general()
    own = general(function="F12").training
    assert (own.functions, own.dims, own.budget_spread, own.runs) == (("F12",), (10,), 1, 10)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"final_runs": 1, "dims": 2}, "chosen on 50 runs"),
        ({"problem": pushopt.problem(sum, [(0, 1)])}, "needs each problem's minimum"),
    ],
)
def test_what_cannot_work_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        pushopt.evolve(preset="general", **settings)


def test_workers_and_resuming_change_nothing():
    pushopt.evolve(**SMALL, workers=1, out="whole")
    pushopt.evolve(**SMALL | {"generations": 2}, workers=2, out="parts")
    pushopt.evolve(out="parts", resume=True, generations=3, progress=False)
    Path("parts/optimiser-2.json").unlink()
    assert contents(Path("parts")) == contents(Path("whole"))


def test_quality_diversity_takes_the_preset():
    settings = {name: SMALL[name] for name in SMALL.keys() - {"population", "generations"}}
    found = pushopt.illuminate(**settings, batches=3, batch_size=10).optimiser
    assert found.feedback == "rank" and found.provenance["settings"]["genome"] == "linear"


def test_a_score_depends_only_on_the_decades_gained():
    scores = gain_scores(np.array([1, 1e4, 1e9, np.inf, 0]), [100, 1e6, 1, 1, 1e-6])
    assert scores == pytest.approx(np.log10(1 + 20 / np.array([2.01, 2.01, 0.01, 0.01, 2.01])))


def test_budgets_spread_about_the_one_given():
    fitness_function = FitnessFunction(
        general(function="F14", dim=2, budget=100, budget_spread=10).training
    )
    [instance_table] = InstanceSet(fitness_function, 400, "test").tables
    used = run(fitness_function.optimiser(parse("()")), instance_table, 100).used
    assert 10 <= used.min() < 20 and 500 < used.max() <= 1000 and 85 < np.median(used) < 115


def test_a_race_scores_its_winner_in_full_and_keeps_the_order_of_leaving():
    instance_set = InstanceSet(
        FitnessFunction(general(functions="bowl,blend", budget=200).training), 8, "test"
    )
    sizes = 1.0, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8
    programs = [parse(f"(vector.leader {size} vector.jitter vector.clip)") for size in sizes]
    with Workers(2) as workers:
        scores = Race(instance_set, 4).scores([*programs, programs[0]], workers)
    errors, scorer = scores.by_case, Scorer(instance_set, 100)
    in_full = np.array([scorer.errors(program).mean(axis=1) for program in programs])
    assert np.flatnonzero(scores.measured).tolist() == [0, 8]
    assert (errors[[0, -1]] == in_full[0]).all()
    assert (np.diff(errors[:-1].mean(axis=1)) > 0).all()
    assert (errors[-2] != in_full[-1]).all()


def test_tuning_finds_the_known_best_success_rate():
    """On a sphere that is about a quarter (Rechenberg), or 1.3 in the instruction's unit."""
    start = "(vector.leader 1.0 vector.step 0.2 step.success vector.clip)"
    task = {"preset": "general", "function": "F1", "budget": 400, "runs": 20, "start_from": start}
    only_tuning = {"population": 1, "generations": 1, "final_tries": 0, "tuning": 30}
    tuned = pushopt.evolve(**task, **only_tuning, workers=2, out=False).optimiser
    assert 0.8 < float(tuned.routines[0].program.tokens[4]) < 1.8


@pytest.mark.parametrize(
    ("given", "generations"),
    [
        ({}, 3),
        ({"start_from": "assembled"}, 3),
        ({"start_from": "none"}, 40),
        ({"function": "F9"}, 40),
    ],
)
def test_the_preset_has_few_generations_only_with_its_own_start_and_problems(given, generations):
    search = pushopt.gp.PushGP(preset="general", **given)._search
    assert search.settings.breeding.generations == generations


def test_linear_children_are_flat_readable_and_within_the_limit():
    settings, rng = general(max_points=30), Random(1)
    variator = LinearVariator(settings.variation, settings.training.language)
    programs = [variator.program(rng) for _ in range(20)]
    for _ in range(2000):
        child = variator.vary(rng, rng.choice(programs), lambda: rng.choice(programs))
        assert child.size <= 30 and child.tokens.count("(") == 1 and parse(str(child)) == child
        assert not child.size or variator.shorten(rng, child).size < child.size
        programs.append(child)
    assert len(set(programs)) > 1000


def test_epsilon_lexicase_lets_a_near_miss_through():
    errors = np.array([[0, 9], [9, 0], [0.1, 0.1], [5, 5], [9, 9]])
    for epsilon, parents in (False, {0, 1}), (True, {2}):
        selector, rng = Lexicase(errors, epsilon=epsilon), Random(1)
        assert {selector.parent(rng, 0) for _ in range(100)} == parents


@pytest.mark.parametrize(
    ("settings", "flags"),
    [
        ({}, "--preset general --seed 1"),
        ({"genome": "tree", "dims": 10}, "--dims 10 --genome tree --preset general --seed 1"),
        ({"function": "F12"}, "--functions F12 --preset general --seed 1"),
    ],
)
def test_the_command_that_is_shown_has_only_what_differs_from_the_preset(settings, flags):
    record = {"search": "evolve", "settings": general(**settings).values()}
    assert search_command(record) == f"pushopt evolve {flags}"


def test_a_general_optimiser_and_its_pool_can_be_examined_on_anything():
    [pool] = pushopt.hybrid(pushopt.evolve(**SMALL).optimiser, runs=1, progress=False)
    assert "score on fresh instances" in pushopt.show(pool)
    assert len(pushopt.trace(pool, function="F3"))  # It does not exist in the training's 5-D.
    assert pushopt.explain(pool, problem=pushopt.problem(sum, [(0, 1)]), runs=2).measure == "value"


def test_a_study_takes_the_preset_and_resumes():
    settings = SMALL | {"dims": (2, 3, 4, 5), "final_runs": 13, "tuning": 0, "generations": 1}
    study = pushopt.study(**settings, functions="bowl", out="study")
    assert pushopt.study(out="study", resume=True, repeats=2, progress=False) == study
    assert len(study.table("ranking")) == 2


def test_a_misspelt_family_gets_the_nearest_name():
    with pytest.raises(InputError, match="nearest known is 'bowl'"):
        general(function="bowls")
