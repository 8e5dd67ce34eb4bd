"""Adaptive pools, and pools whose programs differ in feedback or in using building blocks."""

import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import random_programs, watched

import pushopt
from pushopt import InputError, Optimiser, Routine, Schedule
from pushopt.benchmarks import Instance, cec2005
from pushopt.interpreter import parse
from pushopt.swarm import InstanceTable, run

CLIMB = "(-1 vector.best 0.3 vector.wrand vector.+)"
STEPS = "(1.0 step.success vector.leader 1.0 vector.step vector.clip)"
DESCENT = "(1.0 slope.measure 0.3 vector.newton 1.2 line.search)"


def pool(*texts, **settings):
    return Optimiser(routines=[Routine(parse(text)) for text in texts], **settings)


def adaptive(*texts, swarm=1, feedback="raw", **constants):
    schedule = Schedule(**constants)
    return pool(*texts, swarm=swarm, feedback=feedback, assignment="adaptive", schedule=schedule)


def marked(count):
    """Programs whose points give their own numbers away, in the first component."""
    return [f"({number}.0 float.rand vector.fromfloats)" for number in range(count)]


def points_of(optimiser, budget, function, dim=2, **changes):
    problem, seen = watched(function, dim, bounded=False)
    problem = replace(problem, target=-np.inf)
    run(optimiser, InstanceTable([replace(Instance.plain(problem, 1), **changes)]), budget)
    return np.array(seen)


def paying(gain):
    """A function that falls by `gain(program, call)` whenever that is above 0."""
    calls, best = 0, 0.0

    def function(x):
        nonlocal calls, best
        calls += 1
        fall = gain(x[0], calls)
        best -= fall
        return best if fall else 1.0

    return function


def test_every_program_is_tried_for_a_whole_stretch():
    programs = points_of(adaptive(*marked(3), stretch=5), 301, lambda x: 1.0)[1:, 0]
    stretches = programs.reshape(30, 10)
    assert np.all(stretches == stretches[:, :1])
    assert stretches[:3, 0].tolist() == [0, 1, 2]


def test_members_have_stretches_of_their_own():
    programs = points_of(adaptive(*marked(3), swarm=2, stretch=5), 400, lambda x: 1.0)[2:, 0]
    assert programs[0:10:2].tolist() == [0] * 5 and programs[1:10:2].tolist() == [1] * 5
    assert programs[10:20:2].tolist() == [2] * 5


def test_a_short_budget_shortens_the_stretches():
    programs = points_of(adaptive(*marked(5), stretch=1000), 100, lambda x: 1.0)[1:26, 0]
    assert programs.tolist() == np.repeat(range(5), 5).tolist()


@pytest.mark.parametrize(("swarm", "batch"), [(1, 1), (4, 1), (1, 4)])
@pytest.mark.parametrize("best", range(3))
def test_moves_go_to_the_program_that_pays_most(best, swarm, batch):
    function = paying(lambda program, _: 10.0 if program == best else 1.0)
    programs = points_of(adaptive(*marked(3), swarm=swarm), 3000, function, batch=batch)[:, 0]
    assert 0.8 < np.mean(programs == best) < 0.98


def test_moves_follow_when_another_program_begins_to_pay():
    function = paying(lambda program, call: float(program == (call > 3000)))
    programs = points_of(adaptive(*marked(3)), 6000, function)[:, 0]
    assert np.mean(programs[:3000] == 0) > 0.8 and np.mean(programs[4000:] == 1) > 0.8


@pytest.mark.parametrize("constants", [{"greed": 0}, {"exploration": 1}])
def test_credit_can_be_switched_off(constants):
    function = paying(lambda program, _: float(program == 0))
    programs = points_of(adaptive(*marked(2), stretch=1, **constants), 2000, function)[:, 0]
    assert 0.43 < np.mean(programs == 0) < 0.57


@pytest.mark.parametrize(("gain", "bias"), [(2.0**-40, 0), (2.0**40, 0), (1, -4096), (8, 2.0**20)])
def test_the_schedule_ignores_the_scale_and_offset_of_values(gain, bias):
    def function(x):
        return float(np.round(1024 * x @ x))  # Whole numbers, so that no change of scale rounds.

    optimiser = adaptive(CLIMB, STEPS, "(vector.lrand)", swarm=3, feedback="rank")
    plain = points_of(optimiser, 600, function, 8)
    assert np.array_equal(plain, points_of(optimiser, 600, function, 8, gain=gain, bias=bias))


@pytest.mark.parametrize(("sharing", "distinct"), [(0, 4), (1, 1)])
def test_members_share_the_best_point_by_the_end(sharing, distinct):
    optimiser = adaptive("()", "(exec.noop)", swarm=4, sharing=sharing)
    points = points_of(optimiser, 400, lambda x: x @ x)
    assert len(np.unique(points[4:12], axis=0)) == 4
    assert len(np.unique(points[-4:], axis=0)) == distinct
    assert min(x @ x for x in points[-4:]) == min(x @ x for x in points[:4])


@pytest.mark.parametrize("assignment", ["move", "member", "adaptive"])
def test_each_program_gets_its_own_kind_of_feedback(assignment):
    # Each proposes (its number, the feedback that it was given).
    texts = "(0.0 float.swap vector.fromfloats)", "(1.0 float.swap vector.fromfloats)"
    values = np.random.default_rng(1).uniform(10, 20, 200)
    answers = iter(values)
    optimiser = pool(*texts, swarm=2, feedback=["raw", "rank"], assignment=assignment)
    points = points_of(optimiser, 200, lambda x: next(answers))
    assert set(points[2:, 0]) == {0, 1}
    for told, (program, feedback) in enumerate(points[2:]):
        rank = np.mean(values[max(0, told - 16) : told] < values[told]) if told else 0
        assert feedback == pytest.approx(rank if program else values[told])


@pytest.mark.parametrize("assignment", ["move", "adaptive"])
@pytest.mark.parametrize("strong", [STEPS, "(0.5 vector.axis)"])
def test_a_method_of_many_steps_still_works_beside_a_useless_program(strong, assignment):
    optimiser = pool("(vector.lrand)", strong, feedback=["raw", "rank"], assignment=assignment)
    instances = InstanceTable([Instance.plain(cec2005("F1", 10), seed) for seed in range(5)])
    assert run(optimiser, instances, 4000).errors.max() < 1e-6


def test_a_program_keeps_its_stacks_beside_one_with_blocks():
    walk = "(0.001 vector.wrand vector.+)"  # It needs the vector that the last move left.
    points = points_of(pool(walk, DESCENT, swarm=2, assignment="member"), 40, lambda x: x @ x)
    assert np.all(points[2::2] != points[0]) and np.abs(points[::2] - points[0]).max() < 0.05


def test_an_adaptive_pool_beats_drawing_when_most_programs_are_useless():
    texts = ["(vector.lrand)"] * 4 + [CLIMB]
    instances = InstanceTable([Instance.plain(cec2005("F12", 10), seed) for seed in range(40)])
    scheduled, drawn = (
        run(each, instances, 1000).errors for each in (adaptive(*texts), pool(*texts))
    )
    assert np.median(scheduled) < 0.8 * np.median(drawn)


@pytest.mark.parametrize("seed", range(8))
def test_runs_of_random_pools_are_independent_of_each_other(seed):
    routines = [Routine(each) for each in random_programs(4, seed)]
    routines += [Routine(parse(text)) for text in (DESCENT, STEPS)]
    feedback = ["raw", "rank"] * 3
    optimiser = Optimiser(
        routines=routines, swarm=1 + seed, feedback=feedback, assignment="adaptive"
    )
    instances = [replace(Instance.plain(cec2005("F9", 3), n), batch=1 + n % 3) for n in range(6)]
    together = run(optimiser, InstanceTable(instances), 300, hashes=True).hashes
    alone = [
        run(optimiser, InstanceTable([each]), 300, hashes=True).hashes[0] for each in instances
    ]
    assert together.tolist() == alone


@pytest.mark.parametrize("batch", [1, 5])
def test_minimize_runs_a_mixed_pool_with_known_points_and_failures(batch):
    optimiser = adaptive(CLIMB, STEPS, DESCENT, swarm=2, feedback=["raw", "rank", "rank"])
    result = pushopt.minimize(
        lambda x: np.nan if x[0] > 2 else (x - 1) @ (x - 1),
        [(-5, 5)] * 4,
        optimiser=optimiser,
        known=([[3, 0, 0, 0], [-2, 2, 2, 2]], [np.nan, 12]),
        budget=800,
        batch=batch,
        seed=1,
    )
    assert result.fun < 1e-4


def test_a_pool_is_saved_with_its_schedule_and_its_feedback():
    optimiser = adaptive(CLIMB, STEPS, feedback=["raw", "rank"], stretch=3)
    optimiser.save("pool.json")
    stored = json.loads(Path("pool.json").read_text())
    assert stored["feedback"] == ["raw", "rank"] and stored["schedule"]["stretch"] == 3
    assert Optimiser.load("pool.json") == optimiser == pickle.loads(pickle.dumps(optimiser))
    others = replace(optimiser, schedule=None), replace(optimiser, feedback=("rank", "raw"))
    assert len({each.hash for each in (optimiser, *others)}) == 3
    assert optimiser.with_only([1]).feedback == "rank"


def test_other_optimisers_have_the_hashes_that_they_always_had():
    assert pool(CLIMB, STEPS, feedback=["rank"] * 2).hash == "6d24348d21cd0020"
    assert pool(CLIMB, STEPS, assignment="member", schedule=Schedule()).hash == "28a0c4216dcbeca8"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"feedback": ["raw"]}, "one for each of the 2"),
        ({"feedback": ["raw", "best"]}, "feedback"),
        ({"feedback": ["raw", ["rank"]]}, "feedback"),
        ({"schedule": {"memory": 0}}, "schedule: memory"),
        ({"schedule": {"stretch": float("nan")}}, "schedule: stretch"),
        ({"schedule": {"strech": 1}}, "strech"),
        ({"schedule": [1]}, "schedule"),
    ],
)
def test_a_bad_schedule_or_feedback_in_a_file_is_refused(fields, message):
    adaptive(CLIMB, STEPS).save("pool.json")
    file = Path("pool.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | fields))
    with pytest.raises(InputError, match=message):
        Optimiser.load(file)
