import math
from dataclasses import replace

import numpy as np
import pytest
from helpers import CLIMBER, measurements, random_programs, watched
from scipy import stats

from pushopt.benchmarks import Instance, cec2005
from pushopt.interpreter import parse
from pushopt.interpreter.code import Routine
from pushopt.swarm import InstanceTable, Optimiser, run

LIMIT = float(np.finfo(np.float32).max)


def pool(*texts, **settings):
    return Optimiser(routines=tuple(Routine(parse(text)) for text in texts), **settings)


def points_of(optimiser, budget, function=lambda x: 1 + x @ x, dim=2, bounded=False):
    problem, seen = watched(function, dim, bounded)
    outcome = run(optimiser, InstanceTable([Instance.plain(problem, 1)]), budget)
    return np.array(seen), outcome


@pytest.mark.parametrize("case", measurements("behaviour.jsonl"), ids=lambda case: case["function"])
def test_errors_are_distributed_as_optopshs(case):
    problem = cec2005(case["function"], case["dim"])
    instance_table = InstanceTable([Instance.plain(problem, seed) for seed in range(200)])
    errors = run(
        pool(*case["programs"], swarm=case["swarm"]), instance_table, case["budget"]
    ).errors
    assert stats.ks_2samp(errors, case["errors"]).pvalue > 1e-4


@pytest.mark.parametrize(("size", "budget"), [(1, 1), (1, 50), (7, 7), (7, 31)])
def test_the_budget_is_exact_even_in_mid_iteration(size, budget):
    points, outcome = points_of(pool("(vector.lrand)", swarm=size), budget)
    assert len(points) == outcome.used[0] == budget
    assert outcome.errors[0] == min(1 + x @ x for x in points)


def test_a_move_is_given_the_iteration_its_member_and_the_leader():
    to_point = "(float.frominteger float.frominteger float.frominteger vector.fromfloats)"
    points, _ = points_of(pool(to_point, swarm=4), 12, lambda x: 100 + x[0] ** 2, dim=3)
    leader = np.argmin(points[:4, 0] ** 2)
    assert points[4:8].tolist() == [[leader, member, 0] for member in range(4)]
    assert points[8:, 1:].tolist() == [[member, 1] for member in range(4)]


def test_a_value_is_fed_back_with_whether_it_was_no_worse():
    values = iter([5.0, 7.0, 5.0, math.nan, 1e300, 2.0, 9.0])
    echo = pool("(float.fromboolean vector.fromfloats)")
    points, outcome = points_of(echo, 7, lambda x: next(values))
    assert points[1:].tolist() == [[5, 1], [7, 0], [5, 1], [LIMIT, 0], [LIMIT, 0], [2, 1]]
    assert outcome.errors[0] == 2


def test_a_move_out_of_bounds_costs_a_unit_and_is_not_evaluated():
    points, outcome = points_of(pool("(9.0 9.0 vector.fromfloats)"), 20, bounded=True)
    assert (len(points), outcome.used[0]) == (1, 20)


def test_after_a_failure_the_best_point_is_on_top():
    values = iter([1.0, 2.0, 3.0])
    points, _ = points_of(pool("(0 1.0 vector.dim+)"), 3, lambda x: next(values))
    assert (points[1] == points[0] + [1, 0]).all() and (points[2] == points[1]).all()


def test_later_members_see_the_new_points_of_earlier_ones():
    points, _ = points_of(pool("(0 vector.current 0 1.0 vector.dim+)", swarm=3), 6)
    np.testing.assert_allclose(points[3:, 0] - points[0, 0], [1, 2, 2])


def test_a_run_stops_at_the_target():
    values = iter([1.0, 1e-7, 1e-8])
    _, outcome = points_of(pool("(vector.lrand)"), 100, lambda x: next(values))
    assert (outcome.errors[0], outcome.used[0]) == (1e-8, 3)


def test_a_pool_is_drawn_from_or_dealt_out():
    texts = [f"({number}.0 0.0 vector.fromfloats)" for number in range(3)]
    dealt, _ = points_of(pool(*texts, swarm=4, assignment="member"), 12)
    assert dealt[4:, 0].tolist() == [0, 1, 2, 0] * 2
    drawn, _ = points_of(pool(*texts), 601)
    assert stats.chisquare(np.bincount(drawn[1:, 0].astype(int))).pvalue > 1e-3


def test_rank_feedback_is_blind_to_the_scale_and_offset_of_f():
    text = "(0.01 float.+ vector.wrand -1 vector.best vector.+)"
    for feedback, blind in (("rank", True), ("raw", False)):
        optimiser = pool(text, feedback=feedback)
        plain, _ = points_of(optimiser, 100)
        disguised, _ = points_of(optimiser, 100, lambda x: 8 * (1 + x @ x) + 64)
        assert (plain == disguised).all() == blind


def test_a_run_does_not_depend_on_what_its_memory_held_before():
    instance_table = InstanceTable([Instance.plain(cec2005(4, 10), seed) for seed in range(3)])
    optimisers = [Optimiser(routines=(Routine(p),), swarm=2) for p in random_programs(60, seed=5)]
    forwards = [run(optimiser, instance_table, 300).errors.tolist() for optimiser in optimisers]
    backwards = [
        run(optimiser, instance_table, 300).errors.tolist() for optimiser in optimisers[::-1]
    ]
    assert forwards == backwards[::-1]


def test_skipping_a_known_point_changes_nothing():
    problem = cec2005(12, 10)
    plodding = replace(problem, objective=replace(problem.objective, repeatable=False))
    for program in random_programs(100, seed=6):
        instance_table = InstanceTable([Instance.plain(problem, 1), Instance.plain(plodding, 1)])
        first, second = run(Optimiser(routines=(Routine(program),)), instance_table, 200).errors
        assert first == second


def test_a_curve_is_what_shorter_runs_end_with():
    instance_table, checkpoints = (
        InstanceTable([Instance.plain(cec2005(9, 10), 1)]),
        [1, 10, 500, 200_000],
    )
    curve = run(pool(CLIMBER), instance_table, checkpoints[-1], improvements=True).curves(
        checkpoints
    )[0]
    assert curve.tolist() == [
        run(pool(CLIMBER), instance_table, mark).errors[0] for mark in checkpoints
    ]
