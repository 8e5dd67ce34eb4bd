"""When a stage ends, and where the next begins."""

import numpy as np
import pytest

RANDOM = "0.0 vector.centre 1.0 vector.step vector.clip"
CLIMB = "1.0 step.success vector.leader 1.0 vector.step vector.clip"
DESCENT = "1.0 slope.measure 0.0 vector.newton 1.0 line.search"
# This stage proposes the middle of the box, which shows when it runs.
MARK = "1.0 restart.middle 0.0 vector.centre"


def sphere(x):
    return 1 + float(np.sum((x - 1) ** 2))


def marks(seen):
    return np.flatnonzero(~seen.any(axis=1))


def test_a_stage_gets_its_share_of_the_budget_that_is_left(points):
    text = f"0.25 stage.budget 1.0 restart.random {RANDOM} stage.next 0.2 stage.budget {MARK}"
    seen = points(text, sphere, 2, 1000)
    assert marks(seen)[:151].tolist() == [*range(250, 400), 550]


def test_a_stage_that_proposes_nothing_gives_way_in_the_same_move(points):
    assert marks(points(f"1.0 stage.next stage.next {MARK}", sphere, 2, 4)).tolist() == [1, 2, 3]


def test_a_program_of_empty_stages_still_ends(points):
    assert len(points("stage.next true stage.end stage.next", lambda x: np.nan, 2, 50)) == 50


def test_a_stage_can_run_once(points):
    others = f"0.1 stage.budget 1.0 restart.random {RANDOM}"
    text = f"stage.once 0.1 stage.budget {MARK} stage.next {others}"
    assert marks(points(text, sphere, 2, 200)).tolist() == list(range(1, 20))


def test_a_stage_repeats_until_its_share_is_used(points):
    text = f"0.5 stage.repeat 0.1 stage.budget 1.0 restart.random {RANDOM} stage.next {MARK}"
    # Each visit takes a tenth of what is left, so the seventh is the first to pass a half.
    assert marks(points(text, lambda x: 1.0, 2, 1000))[0] == pytest.approx(
        1000 * (1 - 0.9**7), abs=4
    )


def test_a_stalled_stage_ends(points):
    seen = points(f"0.5 stage.stall {RANDOM} stage.next {MARK}", sphere, 4, 400)
    end = marks(seen)[0]
    assert end - 1 - np.argmin([sphere(x) for x in seen[:end]]) == 10 * 0.5 * (4 + 2) + 1


def test_a_converged_stage_ends(points):
    seen = points(f"0.5 stage.converged {CLIMB} stage.next {MARK}", sphere, 3, 2000)
    last = seen[marks(seen)[0] - 10 : marks(seen)[0]]
    assert 0.3e-4 < last.std(axis=0).mean() / 10 < 3e-4


def test_a_flat_stage_ends(points):
    seen = points(f"0.5 stage.flat {CLIMB} stage.next {MARK}", sphere, 3, 2000)
    values = np.array([sphere(x) for x in seen[: marks(seen)[0]]])

    def is_flat(values):
        return np.sort(values[-16:])[7] - values.min() <= 1e-4 * (values[0] - values.min())

    assert is_flat(values) and not is_flat(values[:-1])


def test_a_stage_that_is_far_behind_ends(points):
    def needle(x):
        return 0.5 if (x == 3).all() else sphere(x)

    text = f"1.0 restart.random 1.0 stage.behind {CLIMB} stage.next {MARK}"
    seen = points(
        f"stage.once 0.002 stage.budget {RANDOM} stage.next {text}", needle, 2, 1000, x0=[3, 3]
    )
    values = np.array([needle(x) for x in seen[2 : marks(seen)[0]]])
    assert np.sort(values[-16:])[7] - values.min() <= 0.1 * (values.min() - 0.5)
    assert not len(marks(points(text, sphere, 2, 150, x0=[3, 3])))


@pytest.mark.parametrize(
    ("function", "is_rugged"),
    [
        (sphere, False),
        (lambda x: sphere(x) + 0.01 * np.sin(1e6 * x).sum(), True),
        (lambda x: np.floor(sphere(x + 0.1)), True),
    ],
)
def test_a_descent_tells_rugged_functions_from_smooth_ones(points, function, is_rugged):
    for rule, ends in (("stage.rugged", is_rugged), ("stage.smooth", not is_rugged)):
        text = f"0.02 stage.budget {DESCENT} stage.next 1.0 {rule} {RANDOM} stage.next {MARK}"
        assert bool(len(marks(points(text, function, 3, 200)))) == ends


def test_a_constant_can_change_with_each_round(points):
    text = "0.5 stage.budget 0.4 0.1 float.byround restart.middle " + RANDOM
    seen = points(text, sphere, 50, 400)
    assert [seen[1:200].std(), seen[200:300].std(), seen[300:350].std()] == pytest.approx(
        [1, 0.1, 0.01], rel=0.05
    )


@pytest.mark.parametrize(("restart", "offset"), [("best", 0.0), ("near", 0.1)])
def test_a_stage_can_begin_at_or_near_the_best_point(points, restart, offset):
    text = f"0.5 stage.budget {RANDOM} stage.next 0.04 restart.{restart} 0.0 vector.centre"
    seen = points(text, sphere, 100, 20, x0=np.full(100, 0.9))
    assert np.std(seen[-1] - min(seen[:10], key=sphere)) == pytest.approx(offset, rel=0.2)


def test_a_guess_takes_the_place_of_the_first_restart(points):
    guess, probe = points(f"1.0 restart.middle {DESCENT}", sphere, 2, 10, x0=[3, 4])[:2]
    assert probe == pytest.approx(guess, abs=1e-6) and guess.tolist() == [3, 4]
