"""`dims` cannot size a problem that has its own dimension, but can choose among its results."""

from dataclasses import replace
from functools import partial

import pytest

import pushopt
from pushopt import InputError
from pushopt.algorithms.sources import read_optimiser
from pushopt.report.programs import facts
from pushopt.settings.swarm import Reading
from pushopt.swarm.task import TrainingTask

pytest.importorskip("minionpy")

SMALL = {"budget": 20, "runs": 2}


@pytest.mark.parametrize(
    "call",
    [
        partial(pushopt.evaluate, "centre"),
        partial(pushopt.simplify, "general"),
        partial(pushopt.explain, "general"),
        partial(pushopt.hybrid, "general"),
        partial(pushopt.plot, "pools", "general"),
        partial(pushopt.html_report, "general"),
    ],
)
def test_dims_are_refused_where_they_would_be_ignored(call):
    with pytest.raises(InputError, match=r"dims has no effect here: .*CEC 2011"):
        call(functions="CEC2011-F1,CEC2011-F3", dims=5, **SMALL)


def test_dims_choose_among_results():
    names = "CEC2011-F1,CEC2011-F3"
    results = pushopt.evaluate("centre", functions=names, **SMALL, progress=False)
    summary = pushopt.compare(results, functions=names, dims=6).summary
    assert summary["function"].to_pylist() == ["CEC2011-F1"]
    figure = pushopt.plot("convergence", results, functions=names, dims=1)
    assert [panel.get_title() for panel in figure.axes] == ["CEC2011-F3, 1-D"]


@pytest.mark.parametrize(
    ("given", "titles"),
    [
        ({"functions": "CEC2011-F1"}, {"CEC2011-F1, 6-D"}),
        ({"functions": "CEC2011-F1,F1", "dims": 2}, {"CEC2011-F1, 6-D", "F1, 2-D"}),
    ],
)
def test_plots_run_each_function_in_the_right_dimension(given, titles):
    figure = pushopt.plot("pools", "general", **given, **SMALL)
    assert {panel.get_title() for panel in figure.axes} == titles


def test_an_optimiser_is_not_said_to_have_trained_in_an_unused_dimension():
    general = read_optimiser("general", Reading())
    task = TrainingTask(functions=("CEC2011-F1", "F1"), dims=(2,), budget=100)
    described = dict(facts(replace(general, trained_on=task)))
    assert described["trained on"] == "F1 in 2-D; CEC2011-F1, at a budget of 100"
