"""The search along axes, and the population."""

from itertools import permutations

import numpy as np
import pytest
from scipy.optimize import differential_evolution

CENTRE = np.array([1.1, -2.7, 0.4, 3.9, -4.2])
DE = "1.0 restart.middle {} population.size vector.parent {} 1.0 population.difference"
DE += " {} population.cross"


def wells(z):
    return float(np.sum(z**2 + 8 * np.sin(2.3 * z) ** 2))


def separable(x):
    return wells(x - CENTRE)


def coupled(x):
    return wells(np.cumsum(x - CENTRE))


@pytest.mark.parametrize("batch", [1, 3, 16])
def test_the_axis_search_finds_the_global_minimum_of_a_separable_function(points, batch):
    seen = points("0.7 vector.axis", separable, 5, 800, batch=batch)
    assert separable(seen[-1]) <= 1e-8 and len(seen) < 600


def test_it_changes_one_axis_of_the_best_point_at_a_time(points):
    seen = points("0.7 vector.axis", coupled, 5, 60)
    for number in range(1, 60):
        changed = np.flatnonzero(seen[number] != min(seen[:number], key=coupled))
        assert changed.tolist() == [(number - 1) % 5]


@pytest.mark.parametrize(("function", "moves_on"), [(separable, False), (coupled, True)])
def test_three_probes_tell_whether_axes_are_coupled(points, function, moves_on):
    text = "axis.probe 0.01 stage.coupled 0.7 vector.axis"
    text += " stage.next 1.0 restart.middle 0.0 vector.centre"
    for seed in range(10):
        origin, one, other, both, after = points(text, function, 5, 5, seed=seed)
        assert one + other - origin == pytest.approx(both)
        assert after.any() != moves_on


def test_a_child_is_its_parent_plus_a_share_of_a_difference(points):
    count = iter(range(1, 1000))  # No child is ever better, so the population stays as it was.
    text = DE.format(0.0, "", 1000.0).replace("1.0 restart", "0.2 restart")
    _, *seen = points(text, lambda x: next(count), 5, 45)
    population, children = seen[:4], seen[4:]
    assert 0.5 < np.abs(population).max() <= 10 * 2 * 0.2 / 4
    for number, child in enumerate(children):
        step = child - population[number % 4]
        shares = [step / (b - c) for b, c in permutations(population, 2)]
        assert any(np.ptp(each) < 1e-9 and 0 < each[0] < 1 + 1e-9 for each in shares)


def test_without_crossover_a_child_differs_from_its_parent_on_one_axis(points):
    count = iter(range(1, 1000))
    _, *seen = points(DE.format(0.3, "", 0.0), lambda x: next(count), 5, 60)
    assert {np.count_nonzero(x != seen[n % 10]) for n, x in enumerate(seen[10:])} == {1}


def test_differential_evolution_does_as_well_as_scipys(points):
    text = DE.format("2.0 1.0 float.taper", "0.6 population.pull", 1.0)
    ours = [min(map(separable, points(text, separable, 5, 3000, seed=seed))) for seed in range(3)]
    theirs = [
        differential_evolution(separable, [(-5, 5)] * 5, maxiter=39, polish=False, rng=seed).fun
        for seed in range(3)
    ]
    assert np.median(ours) < min(1e-6, np.median(theirs))
