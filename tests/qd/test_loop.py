import subprocess
import sys

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist

from pushopt import InputError
from pushopt.qd import SELECTORS, Archive, Grid, QualityDiversity, arm
from pushopt.qd.pareto import crowding, fronts, survivors
from pushopt.qd.selectors import roulette

CONTAINERS = {"grid": lambda: Grid([20, 20]), "archive": lambda: Archive(2, distance=0.04)}


def arm_loop(container, selector, **settings):
    return QualityDiversity(
        CONTAINERS[container](), selector, create=arm.create, vary=arm.vary, **settings
    )


def test_roulette_is_proportional_to_the_score_above_the_lowest():
    counts = np.bincount(roulette(np.random.default_rng(1), np.array([-7.0, -6, -7, -4]), 4000))
    assert counts[0] == counts[2] == 0 and stats.binomtest(counts[3], 4000, 0.75).pvalue > 1e-3


@pytest.mark.parametrize("score", [0.0, -3.0, 1e308])
def test_equal_scores_give_a_uniform_draw(score):
    counts = np.bincount(roulette(np.random.default_rng(1), np.full(5, score), 2000))
    assert len(counts) == 5 and stats.chisquare(counts).pvalue > 1e-3


def test_fronts_agree_with_peeling():
    points = np.random.default_rng(1).integers(8, size=(200, 2))
    dominates = (points[:, None] >= points).all(axis=2) & (points[:, None] > points).any(axis=2)
    expected, left = np.zeros(200, int), np.ones(200, bool)
    while left.any():
        left &= dominates[left].any(axis=0)
        expected += left
    assert (fronts(*points.T) == expected).all()


def test_survivors_of_a_split_front_are_the_least_crowded():
    first, second = np.array([0.0, 1, 2, 10, 0]), np.array([10.0, 9, 8, 0, 0])
    assert crowding(first[:4], second[:4]).tolist() == pytest.approx([np.inf, 0.4, 1.8, np.inf])
    assert sorted(survivors(first, second, 3)) == [0, 2, 3]


def test_curiosity_goes_to_the_true_parent():
    """Each child of an even genome finds a new cell, and each child of an odd one fails."""
    numbers, cells, parenthood = iter(range(20)), iter(np.linspace(0, 1, 1000)), []

    def vary(rng, parents, mates):
        parenthood.extend(parents)
        return [1000 + parent for parent in parents]

    def evaluate(genomes):
        return [np.nan if genome > 1000 and genome % 2 else 0 for genome in genomes], [
            [next(cells)] for _ in genomes
        ]

    def create(rng, count):
        return [next(numbers) for _ in range(count)]

    loop = QualityDiversity(
        Grid([5000]), "random", create=create, vary=vary, crossover=True, batch_size=10
    )
    loop.run(evaluate, 3)
    collection = loop.collection()
    for genome, curiosity in zip(collection["genome"], collection["curiosity"], strict=True):
        assert curiosity == parenthood.count(genome) * (-0.5 if genome % 2 else 1)
    assert len(loop.container) == 20 + sum(parent % 2 == 0 for parent in parenthood)


def test_a_child_does_not_inherit_the_credit_of_the_parent_that_it_replaces():
    loop = QualityDiversity(
        Grid([1]), create=lambda rng, n: np.zeros(n), vary=lambda rng, x: x + 1, batch_size=3
    )
    loop.run(lambda x: (x, np.zeros((3, 1))), 5)
    assert (loop.collection()["quality"].tolist(), loop.collection()["curiosity"].tolist()) == (
        [3],
        [0],
    )


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("selector", [*SELECTORS, "nslc"])
def test_every_variant_shrugs_off_failures_and_keeps_its_promises(container, selector):
    def flaky(genomes):
        quality, descriptors = arm.evaluate(genomes)
        quality[::5], quality[1::7], descriptors[2::9] = np.nan, np.inf, np.nan
        return (quality * np.nan if loop.batches in (0, 1, 9) else quality), descriptors

    loop, best = arm_loop(container, selector, batch_size=40), {}
    for _ in range(40):
        loop.run(flaky, 1)
        for _, quality, point in (
            zip(*loop.container.members, strict=True) if container == "grid" else ()
        ):
            cell = tuple((point * 20).astype(int))
            assert quality >= best.get(cell, -np.inf)
            best[cell] = quality
    collection = loop.collection()
    assert len(loop.container) > 40 and all(
        np.isfinite(column).all() for column in collection.values()
    )
    quality, descriptors = arm.evaluate(collection["genome"])
    assert (quality == collection["quality"]).all() and (
        descriptors == collection["descriptors"]
    ).all()
    assert container == "grid" or pdist(descriptors).min() > 0.04


def test_ask_and_tell_are_the_loop():
    one, other = arm_loop("archive", "curiosity"), arm_loop("archive", "curiosity")
    one.run(arm.evaluate, 6)
    for _ in range(6):
        other.ask()[:] = 0
        with pytest.raises(InputError, match=r"must lie in \[0, 1\]"):
            other.tell(np.zeros(200), np.full((200, 2), 2))
        other.tell(*arm.evaluate(other.ask()))
    assert one.metrics() == other.metrics()


def test_novelty_is_worked_out_only_when_something_reads_it(monkeypatch):
    monkeypatch.setattr(Grid, "_score", lambda *_: pytest.fail("nothing reads novelty"))
    loop = arm_loop("grid", "curiosity")
    loop.run(arm.evaluate, 5)
    assert loop.metrics(novelty=False).size == len(loop.container)


def test_memory_does_not_grow_with_the_number_of_batches():
    loop = arm_loop("grid", "pop-curiosity", batch_size=50)
    loop.run(arm.evaluate, 400)
    assert loop._state.store.size < 2000


def test_reassessment_turns_out_the_lucky():
    def gap(reassessed):
        noise, loop = np.random.default_rng(1), arm_loop("grid", "random")

        def noisy(genomes):
            quality, descriptors = arm.evaluate(genomes)
            return quality + noise.normal(0, 0.1, len(quality)), descriptors

        for _ in range(100):
            loop.run(noisy, 1)
            loop.reassess(reassessed, noisy)
        collection = loop.collection()
        return np.mean(collection["quality"] - arm.evaluate(collection["genome"])[0])

    assert gap(100) < gap(0) / 2


def test_the_arm_is_the_papers():
    genomes = np.random.default_rng(1).random((50, 8))
    angles, links = (2 * genomes - 1) * np.pi / 2, np.array(arm.LINKS)
    tips = np.exp(-1j * angles.cumsum(axis=1)) @ links / (1.1 * links.sum())
    quality, descriptors = arm.evaluate(genomes)
    np.testing.assert_allclose(quality, -angles.std(axis=1))
    np.testing.assert_allclose(descriptors, (np.column_stack([tips.real, tips.imag]) + 1) / 2)

    steps = arm.vary(np.random.default_rng(1), np.full((5000, 8), 0.5)) - 0.5
    assert stats.binomtest(np.count_nonzero(steps), steps.size, 0.125).pvalue > 1e-3
    assert stats.kstest(np.abs(steps[steps != 0]), stats.beta(1, 11).cdf).pvalue > 1e-3


@pytest.mark.parametrize(
    "container", [lambda: Grid([5] * 6, window=1), lambda: Archive(6, distance=0.25)]
)
def test_selection_beats_sampling_on_a_stand_in_for_the_gait_task(container):
    """36 genes of five values. A leg's duty factor is the mean of six, and even legs are best."""

    def create(rng, count):
        return rng.integers(5, size=(count, 36)) / 4

    def vary(rng, parents):
        return np.where(rng.random(parents.shape) < 0.05, create(rng, len(parents)), parents)

    def evaluate(genomes):
        legs = genomes.reshape(-1, 6, 6)
        return 1 - legs.std(axis=2).mean(axis=1), legs.mean(axis=2)

    loops = [
        QualityDiversity(container(), name, create=create, vary=vary)
        for name in ("none", "curiosity")
    ]
    for loop in loops:
        loop.run(evaluate, 200)
    sampled, selected = (loop.metrics() for loop in loops)
    assert selected.total_quality > 1.05 * sampled.total_quality
    assert selected.best_quality > sampled.best_quality


def test_the_loop_loads_nothing_of_push():
    script = "import sys, pushopt.qd; print('pushopt.interpreter' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


@pytest.mark.parametrize(
    "result", [arm.evaluate, lambda x: (np.full(len(x), np.nan), x[:, :2])], ids=["same", "failed"]
)
def test_reassessment_without_news_loses_no_member(result):
    archive = Archive(2, distance=0.06, clearance=0.5)
    loop = QualityDiversity(archive, create=arm.create, vary=arm.vary)
    loop.run(arm.evaluate, 30)
    before = sorted(archive.members.quality)
    loop.reassess(len(archive), result)
    assert sorted(archive.members.quality) == before


def test_a_batch_may_be_a_list_of_rows_or_an_array():
    loop = QualityDiversity(
        Grid([9, 9]), "NSLC", create=arm.create, vary=lambda *given: list(arm.vary(*given))
    )
    loop.run(arm.evaluate, 4)
    assert loop.collection()["genome"].shape == (len(loop.container), 8)
    with pytest.raises(InputError, match="must be empty"):
        QualityDiversity(loop.container, create=arm.create, vary=arm.vary)
