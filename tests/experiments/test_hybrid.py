from dataclasses import replace
from pathlib import Path

import pytest
from helpers import CLIMBER, TINY

import pushopt
from pushopt import InputError, Optimiser

TASK = {"functions": "F9", "dims": 5, "budget": 400, "runs": 30, "progress": False}
IDLE = Optimiser.from_text("()")


def along(*axes):
    """A climber that can move along only some axes."""
    steps = " ".join(f"{axis} float.rand 0.5 float.- 3.0 float.* vector.dim+" for axis in axes)
    return Optimiser.from_text(f"(-1 vector.best {steps})")


def test_the_best_programs_are_pooled_with_their_own_settings():
    climber = Optimiser.from_text(CLIMBER, step_limit=33)
    one, two = pushopt.hybrid([IDLE, along(0), climber], top="1,2", out="pool.json", **TASK)
    assert two.routines == climber.routines + along(0).routines
    assert (Optimiser.load("pool-1.json"), Optimiser.load("pool-2.json")) == (one, two)
    assert one.hash == climber.hash


def test_greedy_selection_finds_members_that_complete_each_other():
    candidates = [along(0, 1, 2), along(1, 0, 2), along(2, 1, 0), along(3, 4)]
    [pool] = pushopt.hybrid(candidates, top=2, select="greedy", **TASK)
    assert pool.routines[1] == along(3, 4).routines[0]
    assert pool.provenance["error"] < 0.7 * pool.provenance["top_error"]


def test_a_lone_run_gives_its_population_and_several_give_their_winners():
    runs = [pushopt.evolve(**TINY, seed=seed) for seed in (1, 2)]
    [pool] = pushopt.hybrid(runs[0], top=5, runs=5)
    assert len(set(pool.routines)) == 5
    [pool] = pushopt.hybrid(runs, assignment="member", runs=5)
    assert set(pool.routines) == {run.optimiser.routines[0] for run in runs}
    assert pool.assignment == "member"


@pytest.mark.parametrize(
    ("other", "settings", "message"),
    [
        (Optimiser.from_text(CLIMBER, swarm=5), TASK, "differ in swarm"),
        (Optimiser.from_text(CLIMBER, feedback="rank"), TASK, "differ in feedback"),
        ("cma-es", TASK, "baseline"),
        (Optimiser.from_text(CLIMBER), {"top": 1}, "give --functions"),
    ],
)
def test_what_cannot_be_pooled_is_refused(other, settings, message):
    with pytest.raises(InputError, match=message):
        pushopt.hybrid([IDLE, other], **settings, out="pool.json")
    assert not list(Path().iterdir())


def test_the_best_single_is_the_best_on_all_the_tasks_in_any_order():
    def trained(text, function):
        settings = {"functions": [function], "dims": [2], "budget": 100}
        return replace(Optimiser.from_text(text), provenance={"settings": settings})

    sources = [trained("()", "F1"), trained(CLIMBER, "F9")]
    [one], [other] = (pushopt.hybrid(order, runs=10) for order in (sources, sources[::-1]))
    assert one.provenance["single_error"] == pytest.approx(other.provenance["single_error"])
