import copy
import json
import pickle
import threading

import numpy as np
import pytest
from helpers import CLIMBER

import pushopt
from pushopt import InputError
from pushopt.algorithms.loading import load_algorithm
from pushopt.algorithms.protocol import Proposer, SearchSpace
from pushopt.qd import Archive, Emitter, Grid, LineVariation, QualityDiversity, arm, sphere
from pushopt.qd.emitter import TRACKING_ES
from pushopt.qd.thresholds import Thresholds
from pushopt.settings.swarm import Reading

BOX = [(0, 1)] * 8


def halves(fun, bounds, budget, rng):
    """A user's search, which asks for five points at a time."""
    centre = fun.x0
    while True:
        points = np.clip(rng.normal(centre, fun.sigma0, (5, len(centre))), *bounds.T)
        centre = points[fun(points).argmin()]


def patchy(genomes):
    quality, descriptors = arm.evaluate(genomes)
    return np.where(genomes[:, 0] > 0.8, np.nan, quality), descriptors


def arm_loop(optimiser="tracking-es", container=None, **options):
    emitter = Emitter(BOX, optimiser, **{"points": 8, "budget": 40} | options)
    container = Grid([12, 12]) if container is None else container
    return QualityDiversity(
        container, create=arm.create, vary=arm.vary, emitter=emitter, batch_size=30
    )


def same(one, other):
    np.testing.assert_equal(one.collection(), other.collection())


SWARM = pushopt.Optimiser.from_text(CLIMBER, swarm=3)


@pytest.mark.parametrize(
    ("optimiser", "share"), [("tracking-es", 1), (SWARM, 0.5), ("cma-es", 0.5), (halves, 1)]
)
@pytest.mark.parametrize("mid_batch", [False, True])
def test_a_restored_or_copied_loop_goes_on_as_the_first_does(optimiser, share, mid_batch):
    loop, restored = arm_loop(optimiser, share=share), arm_loop(optimiser, share=share)
    loop.run(patchy, 6)
    if mid_batch:
        loop.ask()
    columns, notes = loop.state()
    restored.restore(columns, json.loads(json.dumps(notes, allow_nan=False)))
    twins = [restored, copy.deepcopy(loop)]
    twins += [pickle.loads(pickle.dumps(loop))] if optimiser == "tracking-es" else []
    loop.run(patchy, 6)
    for twin in twins:
        twin.run(patchy, 6)
        same(loop, twin)


def test_a_search_function_can_move_between_threads():
    loop, alone = arm_loop(halves), arm_loop(halves)
    alone.run(arm.evaluate, 8)
    loop.run(arm.evaluate, 4)
    thread = threading.Thread(target=loop.run, args=(arm.evaluate, 2))
    thread.start()
    thread.join()
    loop.run(arm.evaluate, 2)
    same(loop, alone)


def test_the_optimiser_starts_at_a_member_and_is_told_minus_the_improvement():
    told = []

    def again(fun, bounds, budget, rng):
        while True:
            told.append(fun(fun.x0))

    emitter = Emitter([(0, 1)], again, threshold_rate=0.25, floor=-6)
    create = lambda rng, count: np.full((count, 1), 0.3)  # noqa: E731
    loop = QualityDiversity(Grid([2]), create=create, emitter=emitter, batch_size=1)
    loop.run(lambda x: (x[:, 0] / 0.15, x), 6)
    # The quality is 2, and the two random batches have already raised the threshold twice.
    assert told == pytest.approx([-8 * 0.75**k for k in (2, 3, 4)])


def test_thresholds_rise_as_if_the_mean_of_those_that_beat_them_came_one_by_one():
    rng, expected, thresholds = np.random.default_rng(1), np.ones(5), Thresholds(5, 0.1, 1.0)
    for _ in range(30):
        cells, quality = rng.integers(5, size=12), rng.uniform(0, 9, 12)
        assert thresholds.improvements(cells, quality) == pytest.approx(quality - expected[cells])
        for cell in range(5):
            better = quality[(cells == cell) & (quality > expected[cell])]
            for _ in better:
                expected[cell] += 0.1 * (better.mean() - expected[cell])


@pytest.mark.parametrize("text", [TRACKING_ES, CLIMBER])
@pytest.mark.parametrize("swarm", [1, 7])
def test_many_points_at_once_are_those_of_one_at_a_time(text, swarm):
    algorithm = load_algorithm(pushopt.Optimiser.from_text(text, swarm=swarm), Reading())
    box = np.zeros(11), np.ones(11)
    space = SearchSpace(box, box, np.full(11, 0.3), np.full(11, 0.1))
    quick, plain = algorithm.start(space, 500, 1), algorithm.start(space, 500, 1)
    for _ in range(20):
        (points, tickets), (expected, others) = quick.ask_many(5), Proposer.ask_many(plain, 5)
        np.testing.assert_array_equal(points, expected)
        quick.tell_many(points.sum(axis=1), tickets)
        Proposer.tell_many(plain, points.sum(axis=1), others)


def test_only_the_children_of_variation_have_parents_and_all_keep_the_bounds():
    loop = arm_loop(share=0.4, step=0.5)
    loop.run(arm.evaluate, 5)
    assert (len(loop.parents), len(loop.children)) == (18, 30)
    assert abs(loop.ask()[18:] - 0.5).max() == 0.5


def test_on_the_sphere_the_emitter_beats_variation_alone():
    def total(**settings):
        run = pushopt.illuminate(task="sphere", batches=300, out=False, progress=False, **settings)
        return run.table("summary")["total_quality"][0].as_py()

    assert total() > 1.3 * total(emitter="none", line_step=0.2, noise_step=0.015)


def test_the_sphere_has_its_published_values():
    genomes = np.array([[2.048] * 100, [-5.12] * 100, [10.24] * 50 + [1.0] * 50])
    quality, descriptors = sphere.evaluate(genomes)
    assert quality[:2] == pytest.approx([100, 0], abs=1e-9)
    np.testing.assert_allclose(descriptors, [[102.4, 102.4], [-256, -256], [25, 50]])


def test_line_variation_has_the_stated_deviations():
    parents, mates = np.zeros((20_000, 2)), np.tile([3.0, 0.0], (20_000, 1))
    vary = LineVariation([(-1, 1), (-5, 5)], bounded=False, line_step=0.5, noise_step=0.02)
    children = vary(np.random.default_rng(1), parents, mates)
    assert children.std(axis=0) == pytest.approx([np.hypot(1.5, 0.04), 0.2], rel=0.02)
    clipped = LineVariation([(-1, 1), (-5, 5)])(np.random.default_rng(1), parents, mates)
    assert abs(clipped[:, 0]).max() == 1


def broken(fun, bounds, budget, rng):
    raise KeyError("oops")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: arm_loop(container=Archive(2)), "needs a grid or a CVT"),
        (lambda: arm_loop("cma"), "nearest known is 'cma-es'"),
        (lambda: arm_loop(share=0), "share: expected a number"),
        (lambda: Emitter([(1, 0)]), "bounds: expected finite pairs"),
        (lambda: arm_loop(broken).run(arm.evaluate, 3), "broken raised KeyError"),
        (lambda: arm_loop(lambda f, b, n, rng: None).run(arm.evaluate, 3), "proposed no point"),
        (
            lambda: QualityDiversity(Grid([2]), create=arm.create, emitter=Emitter(BOX, share=0.5)),
            "vary: expected a function",
        ),
        (
            lambda: QualityDiversity(Grid([2, 2]), create=arm.create, emitter=Emitter(BOX[:3])).run(
                arm.evaluate, 3
            ),
            r"shape \(n, 3\)",
        ),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(InputError, match=message):
        make()
