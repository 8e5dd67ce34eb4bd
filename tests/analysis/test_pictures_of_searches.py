"""Whatever `evolve` can make can be drawn, and is labelled for what it is."""

import numpy as np
import pytest
from helpers import TINY

import pushopt

SMALL = TINY | {"population": 8, "generations": 2, "final_tries": 1, "repeats": 2, "workers": 1}


def below_zero(x):
    return x @ x - 5


def labels(figure):
    return " ".join(f"{a.get_xlabel()} {a.get_ylabel()} {a.get_title()}" for a in figure.axes)


@pytest.mark.parametrize(("dims", "drawn"), [((10, 20), 10), ((7,), 10), ((3, 2), 2)])
def test_profiles_use_a_dimension_in_which_the_functions_exist(dims, drawn):
    batch = pushopt.evolve(**SMALL | {"dim": dims}, out="batch")
    ticks = pushopt.plot("profiles", batch, runs=2).axes[0].get_xticklabels()
    assert {tick.get_text().split()[1] for tick in ticks} == {f"{drawn}-D"}


def test_values_are_not_called_errors():
    problem = pushopt.problem(below_zero, [(-1, 1)] * 2)
    settings = SMALL | {"function": None, "dim": None, "problem": problem}
    batch = pushopt.evolve(**settings, out="batch")
    [pool] = pushopt.hybrid(batch, problem=problem, runs=2, workers=1)
    figures = [
        pushopt.plot("progress", batch),
        pushopt.plot("winners", batch),
        pushopt.plot("profiles", batch, problem=problem, runs=2),
        pushopt.plot("pools", pool, problem=problem, runs=2),
        pushopt.plot("trajectories", pool, problem=problem),
    ]
    for text in [*map(labels, figures), pushopt.show(batch), pushopt.show(pool)]:
        assert "value" in text and "error" not in text
    assert pushopt.explain(batch, runs=2).problems == ["F9 in 10-D"]


def test_the_winners_box_has_the_median_of_the_ranking():
    batch = pushopt.evolve(**TINY, repeats=2, workers=1, out="batch")
    better, worse = batch.table("ranking")["error"].to_pylist()
    lines = pushopt.plot("winners", batch).axes[0].lines
    [median] = [line.get_xdata()[0] for line in lines if line.get_zorder() > 2]
    assert better < worse and median == pytest.approx((better + worse) / 2)


def test_trajectories_draw_the_points_of_a_users_search():
    tried = [(0.5, 12.0), (0.1, 10.5), (0.9, 19.0)]

    def search(fun, bounds, budget, rng):
        for point in tried:
            fun(np.array(point))

    problem = pushopt.problem(below_zero, [(0, 1), (10, 20)])
    panel = pushopt.plot("trajectories", search, problem=problem).axes[0]
    np.testing.assert_allclose(panel.lines[0].get_xydata(), tried)
    assert "best value 105" in panel.get_title()


@pytest.mark.filterwarnings("error")
def test_trajectories_cope_with_a_fixed_axis_holes_and_a_large_swarm():
    holed = pushopt.problem(lambda x: np.nan if x[0] < 0 else x[0], [(-1, 1), (2, 2)])
    figure = pushopt.plot("trajectories", "paper-f9", problem=holed, swarm=400)
    assert {y for line in figure.axes[0].lines for y in line.get_ydata()} == {2}
