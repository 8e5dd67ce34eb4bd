import pytest

import pushopt
from pushopt.algorithms.baselines import BASELINES
from pushopt.swarm.shipped import SHIPPED


def test_the_list_has_every_name(command):
    listed = command("list").out.split()
    assert all(name in listed for name in [*SHIPPED, *BASELINES])


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_optimiser_beats_random_search_on_what_it_was_trained_on(name):
    functions = pushopt.Optimiser.load(SHIPPED[name]).provenance["settings"]["functions"] or ["F1"]
    results = pushopt.evaluate([name.upper(), "random-search"], function=functions[0], runs=15)
    assert pushopt.compare(results).tests["wins"].to_pylist() == [1, 0]
    assert " on fresh instances" in pushopt.show(name)
