import numpy as np
import pytest
from helpers import CLIMBER, random_programs

import pushopt
from pushopt import InputError, Optimiser
from pushopt.analysis.pruning import prune
from pushopt.benchmarks import Instance, cec2005
from pushopt.interpreter import parse
from pushopt.interpreter.code import BLOCKS, Routine
from pushopt.interpreter.instructions import BUILT_IN
from pushopt.report.programs import indented
from pushopt.swarm.recording import record


def explained(text, swarm=1, **settings):
    return pushopt.explain(
        Optimiser.from_text(text, swarm=swarm), **{"function": "F9", "runs": 6} | settings
    )


def test_a_hill_climber_is_explained():
    found = explained(CLIMBER[:-1] + " true)")
    assert found.axes == (1, 1, 1)
    assert found.origins == {"own_best": pytest.approx(1)} and found.response == pytest.approx(
        1, abs=0.4
    )
    errors = dict(
        zip(found.removals["removed"].to_pylist(), found.removals["error"].to_pylist(), strict=True)
    )
    assert errors["true"] == found.error < errors["integer.rand float.rand 0.5 float.- vector.dim+"]
    text = pushopt.format_explanation(found)
    assert "starts from its own best point" in text and "changes 1 of the 10 axes" in text


@pytest.mark.parametrize(
    ("text", "swarm", "origin"),
    [
        ("(-1 vector.current 0.02 vector.wrand vector.+)", 1, "own_current"),
        ("(vector.best 0.02 vector.wrand vector.+)", 10, "others_best"),
        ("(vector.lrand)", 1, "none"),
        ("(vector.lrand)", 10, "none"),
    ],
)
def test_where_a_move_starts(text, swarm, origin):
    found = explained(text, swarm)
    assert max(found.origins, key=found.origins.get) == origin and found.axes == (10, 10, 10)


def test_a_long_step_from_the_best_point_is_not_put_down_to_the_current_one():
    found = explained("(-1 vector.best 0.1 vector.wrand vector.+)", dim=2)
    assert found.origins["own_best"] > 0.95


def test_how_the_step_changes():
    # The iteration is the third integer, and the step is 1 / (t + 10).
    cooling = explained(
        "(integer.pop integer.pop 1.0 10 integer.+ float.frominteger float./ "
        "vector.urand vector.scale -1 vector.best vector.+)"
    )
    steps = cooling.phases["step"].to_pylist()
    assert steps[0] / steps[3] == pytest.approx(885 / 135, rel=0.1)
    assert "shrinks" in pushopt.format_explanation(cooling)
    eager = explained(
        "(vector.urand exec.if 0.04 0.01 vector.scale -1 vector.best vector.+)", function="F1"
    )
    assert eager.response == pytest.approx(4, rel=0.15)


def test_idling_and_straying_are_seen():
    assert "never moves" in pushopt.format_explanation(explained("()"))
    assert explained("(0 99.0 vector.dim+)").leaves_box == 1


def test_a_trace_has_the_stacks_after_every_step():
    optimiser = Optimiser.from_text(
        "(integer.+ 2 exec.do*times 7 (vector.dup vector.apply (0.5 float.*)))", swarm=2
    )
    rows = pushopt.trace(optimiser, function="F1", dim=2, moves="2,3").to_pylist()
    second = [row for row in rows if row["move"] == 2]
    body = ["[next component]", "(", "0.5", "float.*"]
    assert [row["item"] for row in second] == [
        *[
            "[start]",
            "(",
            "integer.+",
            "2",
            "exec.do*times",
            "7",
            "[next pass]",
            "7",
            "(",
            "vector.dup",
        ],
        *["vector.apply", *body, *body, "[next component]", "[feedback]"],
    ]
    leader = second[0]["integer"][2]
    assert (second[0]["integer"], second[2]["integer"]) == ([0, 1, leader], [0, 1 + leader])
    assert second[-2]["vector"][-1] == [value / 2 for value in second[0]["vector"][-1]]
    assert {row["member"] for row in rows if row["move"] == 3} == {0}
    with pytest.raises(InputError, match="only 998"):
        pushopt.trace(optimiser, moves=999)


def test_tracing_one_move_does_not_change_a_later_one():
    for program in random_programs(20, seed=1):
        optimiser = Optimiser(routines=(Routine(program),))
        alone, all_five = (
            pushopt.trace(optimiser, moves=moves).to_pylist() for moves in (5, range(1, 6))
        )
        assert alone == [row for row in all_five if row["move"] == 5]


def test_pruning_changes_no_trajectory():
    instance, removed = Instance.plain(cec2005(9, 3), 1), 0
    moving = ["vector.wrand", "vector.+", "vector.dim+", "float.rand", "integer.rand", "exec.flush"]
    # A program with building blocks is never pruned.
    plain = [name for name in BUILT_IN if name not in BLOCKS]
    programs = random_programs(600, 1, [*plain, "registered.boolean", *moving * 8], points=25)
    for pool in [*zip(programs), *zip(programs[::2], programs[1::2], strict=True)]:
        whole = Optimiser(routines=tuple(map(Routine, pool)))
        pruned = Optimiser(routines=prune(whole.routines))
        np.testing.assert_array_equal(
            record(pruned, instance, 30).points, record(whole, instance, 30).points
        )
        removed += whole.size - pruned.size
    assert removed > 3000


def test_simplify_finds_the_working_core():
    bloated = Optimiser.from_text(
        f"(exec.dup (true boolean.not) 3.0 float.pop {CLIMBER} exec.flush 1 2)"
    )
    simpler = pushopt.simplify(
        bloated, function="F9", dim=3, budget=200, runs=10, tries=200, out="simple.json"
    )
    before, after = simpler.provenance["simplified"]["errors"]
    assert simpler.size <= parse(CLIMBER).size and after < 1.5 * before
    assert Optimiser.load("simple.json") == simpler


def test_indented_text_is_the_same_program():
    for program in [*random_programs(100, seed=2, points=200), parse("(" * 500 + ")" * 500)]:
        assert parse(indented(program)) == program
        assert max(map(len, indented(program).splitlines())) <= 100
