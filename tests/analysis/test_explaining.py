"""What made each move, and what each part is worth."""

from collections import Counter

import numpy as np
import pytest
from helpers import watched
from scipy import stats

import pushopt
from pushopt import Optimiser
from pushopt.analysis.makers import Recorder
from pushopt.analysis.parts import variants
from pushopt.analysis.pricing import paired_test
from pushopt.benchmarks import Instance, cec2005
from pushopt.swarm.recording import record

SMALL = {"function": "F9", "dim": 4, "budget": 300, "runs": 4, "workers": 1, "progress": False}
STAGED = Optimiser.from_text(
    """(stage.once 1.0 restart.middle 0.2 stage.budget 1.0 slope.measure 0.3 vector.newton
    1.2 line.search
    stage.next 1.0 restart.best 0.5 stage.budget 1.0 vector.centre 1.0 vector.step vector.clip
    stage.next 2.0 restart.best 0.3 population.size vector.parent 1.0 population.difference
    0.0 population.cross)""",
    feedback="rank",
)


def pool_of(*texts, **settings):
    return Optimiser(routines=[Optimiser.from_text(text).routines[0] for text in texts], **settings)


@pytest.mark.parametrize(
    ("start", "origin"),
    [("1.0 vector.centre", "centre"), ("vector.mean", "centre"), ("vector.leader", "own_best")],
)
def test_a_moving_centre_is_told_from_the_best_point(start, origin):
    text = f"(1.0 vector.centre vector.pop {start} 1.0 step.success 0.3 vector.step vector.clip)"
    found = pushopt.explain(Optimiser.from_text(text, feedback="rank"), **SMALL | {"dim": 10})
    assert found.origins[origin] > 0.95
    assert ("moving centre" in pushopt.format_explanation(found)) == (origin == "centre")


@pytest.mark.parametrize("assignment", ["move", "member", "adaptive"])
def test_each_move_of_a_pool_is_put_down_to_its_program(assignment):
    """Program k moves to the point whose components are all k."""
    texts = [
        f"(vector.wrand 0.0 vector.scale vector.dup vector.apply (float.pop {k}.0))"
        for k in (1, 2, 3)
    ]
    pool = pool_of(*texts, swarm=4, assignment=assignment)
    trajectory, makers, *_ = Recorder(pool).record(Instance.plain(cec2005(9, 2), 1), 200)
    assert [maker.program for maker in makers] == trajectory.points[4:, 0].tolist()
    assert {maker.program for maker in makers} == {1, 2, 3}


def test_each_move_of_a_staged_program_is_put_down_to_its_block():
    problem, _ = watched(lambda x: float(np.sum(np.abs(x - 1) ** 1.5)) + 1, 4)
    instance = Instance.plain(problem, 1)
    trajectory, makers, anchors, _ = Recorder(STAGED).record(instance, 300)
    np.testing.assert_array_equal(trajectory.points, record(STAGED, instance, 300).points)
    assert list(map(str, makers[:6])) == [
        "stage 1, restart",
        *["stage 1, slope probe"] * 4,
        "stage 1, line search",
    ]
    assert not trajectory.points[1].any()
    stages = [maker.stage for maker in makers]
    assert stages == sorted(stages) and abs(stages.count(2) - stages.count(3)) <= 2
    # A probe changes one axis of the leader, and a child with no crossover one axis of its parent.
    checked = Counter()
    for move, (maker, anchor) in enumerate(zip(makers, anchors, strict=True), 1):
        if maker.method == "slope probe" or anchor.origin == "parent":
            changed = np.count_nonzero(trajectory.points[move] - anchor.point)
            assert changed <= 1
            assert (trajectory.points[:move] == anchor.point).all(axis=1).any()
            checked[anchor.origin] += changed
    assert checked["leader"] > 20 and checked["parent"] > 80


def test_a_point_that_the_formulas_never_use_is_not_taken_for_the_start():
    """Each member changes the same axis of the leader's best, so their new points lie close."""
    text = "(vector.best integer.pop float.rand vector.dim+)"
    found = pushopt.explain(Optimiser.from_text(text, swarm=5), **SMALL)
    assert set(found.origins) == {"others_best", "own_best"}


def test_a_staged_program_is_explained_by_its_stages():
    found = pushopt.explain(STAGED, **SMALL)
    origins = {(row["stage"], row["method"]): row["origin"] for row in found.makers.to_pylist()}
    assert origins[1, "line search"] == "leader" and origins[2, "random step"] == "centre"
    assert origins[3, "population"] == "parent"
    assert sum(found.makers["moves"].to_pylist()) == pytest.approx(1)
    [first, *_] = [row for row in found.removals.to_pylist() if row["part"] == "stage"]
    text = str(STAGED.routines[0].program)
    rest = Optimiser.from_text("(" + text[text.index("stage.next") :], feedback="rank")
    assert first["error"] == pushopt.explain(rest, **SMALL).error != found.error
    words = pushopt.format_explanation(found)
    assert words.startswith("One program of 3 stages") and "own best" not in words


def test_a_statement_goes_with_its_operands_and_leaves_the_others_theirs():
    text = (
        "(0.5 2.0 0.8 float.bydim step.fade -1 vector.best vector.jitter float.sin 0 vector.dim+)"
    )
    found = {
        each.text: str(each.optimiser.routines[0].program)
        for each in variants(Optimiser.from_text(text))
        if each.part == "statement"
    }
    fade = "2.0 0.8 float.bydim step.fade"
    assert list(found) == [fade, "-1 vector.best", "0.5 … vector.jitter", "float.sin 0 vector.dim+"]
    assert found[fade] == "(0.5 -1 vector.best vector.jitter float.sin 0 vector.dim+)"
    assert found["float.sin 0 vector.dim+"].endswith("vector.jitter float.pop vector.dup)")


def test_a_constant_is_priced_by_changing_it():
    def climber(step):
        return Optimiser.from_text(f"(7.0 float.pop -1 vector.best {step} vector.wrand vector.+)")

    settings = SMALL | {"function": "F1", "runs": 20}
    found = pushopt.explain(climber(0.1), **settings)
    rows = {(row["constant"], row["new"]): row for row in found.constants.to_pylist()}
    assert rows["0.1", "0.2"]["error"] == pushopt.explain(climber(0.2), **settings).error
    assert rows["0.1", "0.05"]["worse"] == 20 and rows["0.1", "0.05"]["p"] < 0.01
    assert (rows["7.0", "14.0"]["error"], rows["7.0", "14.0"]["p"]) == (found.error, 1)


def test_the_paired_test_agrees_with_scipys_exact_one():
    differences = np.random.default_rng(1).normal(0.4, 1, 14)
    exact = stats.permutation_test(
        [differences], np.sum, permutation_type="samples", n_resamples=np.inf, vectorized=True
    )
    assert paired_test(differences) == pytest.approx(exact.pvalue, rel=0.35)
    assert paired_test(np.ones(7)) == stats.binomtest(7, 7).pvalue


def test_a_small_effort_takes_fewer_runs_and_then_fewer_dimensions():
    settings = {"function": "F9", "dims": "2,3,5", "budget": 20, "runs": 100, "progress": False}
    walker = Optimiser.from_text("(vector.lrand)")  # Two optimisers are run: with and without it.
    found = [pushopt.explain(walker, **settings, effort=effort) for effort in (12_000, 6000, 10)]
    assert [(each.runs, each.left_out) for each in found] == [(100, ()), (50, ()), (50, (3, 5))]
    assert "leaves out 3, 5-D" in pushopt.format_explanation(found[2])


def test_a_plot_marks_each_point_with_its_maker():
    pool = pool_of("(0 0.01 vector.dim+)", "(vector.lrand)")
    figure = pushopt.plot("trajectories", [pool, STAGED], function="F9", budget=120)
    keys = [[text.get_text() for text in each.get_legend().texts] for each in figure.axes]
    assert [text[:9] for text in keys[0]] == ["program 1", "program 2"]
    assert any(text.startswith("stage 1, slope probe") for text in keys[1])
    colour = figure.axes[0].get_legend().legend_handles[0].get_color()
    [stepped] = [line.get_ydata() for line in figure.axes[0].lines if line.get_color() == colour]
    # The first program never changes x₂, so it has only those of the few best points.
    assert np.isfinite(stepped).sum() > 40 and len(set(stepped[np.isfinite(stepped)])) < 10


def test_versions_share_a_vectorised_functions_calls_and_progress_is_shown(capsys):
    sizes = []

    def distance(x):
        sizes.append(x.size // 2)
        return abs(x - 0.3).sum(axis=-1)

    climber = Optimiser.from_text("(-1 vector.best 0.5 vector.wrand vector.+)")
    settings = {"budget": 30, "runs": 2, "workers": 1, "progress": True}
    plain, together = (
        pushopt.explain(
            climber, problem=pushopt.problem(distance, [(0, 1)] * 2, vectorized=each), **settings
        )
        for each in (False, True)
    )
    assert (plain.removals, plain.constants) == (together.removals, together.constants)
    versions = 1 + len(plain.removals) + len(plain.constants)
    assert max(sizes) == 2 * versions and f"{versions}/{versions}" in capsys.readouterr().err
