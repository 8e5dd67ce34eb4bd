"""The shipped `general`."""

import numpy as np
import pytest
from helpers import ROOT

import pushopt
from pushopt.interpreter import parse
from pushopt.swarm.shipped import SHIPPED


def ellipsoid(x):
    return float((np.cumsum(x - 1) ** 2).sum())


def test_it_is_the_default_and_the_docs_show_it():
    results = [
        pushopt.minimize(ellipsoid, [(-5, 5)] * 4, seed=1, **named)
        for named in ({}, {"optimiser": "general"})
    ]
    assert results[0].fun == results[1].fun < 1e-6
    page = (ROOT / "docs/general.md").read_text(encoding="utf-8")
    shown = page[page.index("    (vector.") :].partition("\n\n")[0]
    assert parse(shown) == pushopt.Optimiser.load(SHIPPED["general"]).routines[0].program


def test_neither_units_nor_values_change_its_moves():
    units, origin = np.array([1e-6, 1, 1e9]), np.array([3, -1e3, 0])
    plain = pushopt.minimize(ellipsoid, [(-5, 5)] * 3, budget=200, seed=1)
    disguised = pushopt.minimize(
        lambda x: 1e-9 * ellipsoid((x - origin) / units) ** 0.5 - 1e-8,
        np.column_stack([origin - 5 * units, origin + 5 * units]),
        budget=200,
        seed=1,
    )
    assert (disguised.x_history - origin) / units == pytest.approx(plain.x_history, abs=1e-6)


def test_it_beats_cma_es_on_functions_that_it_was_not_trained_on():
    grid = {"functions": "F1,F2,F10,F13", "dim": 30, "runs": 10, "shifted": True}
    results = pushopt.evaluate(["general", "cma-es"], **grid)
    assert pushopt.compare(results).tests["wins"].to_pylist() == [4, 0]


@pytest.mark.parametrize("dim", [1, 2, 129, 1000])
def test_it_works_outside_the_dimensions_of_its_training(dim):
    result = pushopt.minimize(lambda x: ((x - 1) ** 2).sum(), [(-5, 5)] * dim, budget=3000, seed=1)
    assert result.nfev == 3000 and result.fun < 0.25 * result.fun_history[0]


@pytest.mark.parametrize("penalty", [np.nan, np.inf, 1e9])
@pytest.mark.parametrize(("dim", "x0"), [(8, [2] * 8), (4, None)])
def test_it_finds_and_keeps_to_a_small_feasible_region(penalty, dim, x0):
    def walled(x):
        return ((x - 1) ** 2).sum() if (x > 0).all() else penalty

    for seed in range(5):
        assert pushopt.minimize(walled, [(-5, 5)] * dim, x0=x0, seed=seed).fun < 1e-3
