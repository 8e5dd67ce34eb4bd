"""Problems of very different scales, judged together."""

from pathlib import Path

import numpy as np
import pytest
from helpers import CLIMBER, TINY, contents

import pushopt
from pushopt import InputError, Optimiser

# It steps along axis 0, and then along axis 1.
STEP = "float.rand 0.5 float.- vector.dim+"
BOTH_AXES = Optimiser.from_text(f"(-1 vector.best 0 {STEP} 1 {STEP} 7 integer.pop)")
SMALL = {"budget": 60, "runs": 6, "workers": 1, "progress": False}


def bowls(scale, **known):
    def bowl(axis, factor):
        return pushopt.problem(lambda x: factor * x[axis] ** 2, [(-5, 5)] * 2, **known)

    return {"first": bowl(0, scale), "second": bowl(1, 1)}


@pytest.mark.parametrize("known", [{}, {"minimum": 0}])
def test_simplifying_keeps_what_only_the_small_problem_needs(known):
    short = pushopt.simplify(BOTH_AXES, problem=bowls(2.0**30, **known), tries=100, **SMALL)
    assert short.size < BOTH_AXES.size
    results = pushopt.evaluate(short, problem=bowls(1), budget=100, runs=9, workers=1)
    assert np.max(np.median(np.reshape(results["error"], (2, -1)), axis=1)) < 0.01
    report = short.provenance["simplified"]["problems"]
    assert list(report) == ["first in 2-D", "second in 2-D"]
    assert {row["measure"] for row in report.values()} == {"error" if known else "value"}


def test_a_problems_scale_does_not_change_the_simplified_program():
    one, other = (
        pushopt.simplify(BOTH_AXES, problem=bowls(scale), tries=60, **SMALL)
        for scale in (2.0**-20, 2.0**20)
    )
    assert one == other


def test_the_command_reports_each_problem(command):
    out = command("simplify", "paper-f9", functions="F1,F9", dim=2, tries=0, runs=2, out="a.json")
    for name, row in Optimiser.load("a.json").provenance["simplified"]["problems"].items():
        [line] = [line for line in out.out.splitlines() if line.startswith(name)]
        assert [float(word) for word in line.split()[-2:]] == pytest.approx(
            [row["before"], row["after"]], rel=1e-5
        )


def test_an_explanation_gives_the_cost_on_each_problem():
    found = pushopt.explain(BOTH_AXES, problem=bowls(1e9), **SMALL)
    last_step = [row for row in found.removals.to_pylist() if row["removed"] == f"1 {STEP}"][-1]
    lame = Optimiser.from_text(f"(-1 vector.best 0 {STEP} vector.dup 7 integer.pop)")
    without = pushopt.explain(lame, problem=bowls(1e9), **SMALL)
    assert tuple(last_step["errors"]) == without.means.values
    assert last_step["errors"][1] > 20 * found.means.values[1]
    text = pushopt.format_explanation(found)
    assert "second in 2-D" in text and "error" not in text and "×" not in text


@pytest.mark.parametrize(
    ("objective", "bounds", "budget"),
    [
        (lambda x: np.nan, [(0, 1)] * 2, 30),
        (lambda x: x[0], [(0, 1)], 30),
        (lambda x: x[0], [(0, 1), (2, 2)], 30),
        (lambda x: x[0], [(0, 1)] * 2, 1),
    ],
)
def test_awkward_problems_are_explained(objective, bounds, budget):
    found = pushopt.explain(
        Optimiser.from_text(CLIMBER), problem=(objective, bounds), **SMALL | {"budget": budget}
    )
    text = pushopt.format_explanation(found)
    assert found.moves == 6 * (budget - 1) and "nan" not in text and "error" not in text


@pytest.mark.parametrize("call", ["show", "simplify", "trace", "explain"])
def test_a_dialect_is_only_for_bare_text(call):
    Path("program").write_text(f"{CLIMBER}\n100\n")
    for source in "general", "program", BOTH_AXES:
        with pytest.raises(InputError, match="dialect has no effect"):
            getattr(pushopt, call)(source, swarm=1, dialect="optopsh")


def test_simplify_overwrites_no_input():
    run = pushopt.evolve(**TINY, out="run")
    BOTH_AXES.save("a.json")
    Path("link.json").symlink_to("a.json")
    before = contents(Path())
    for source, out in ("a.json", "link.json"), (run, "run/optimiser.json"):
        with pytest.raises(InputError, match="is the input"):
            pushopt.simplify(source, function="F1", out=out, overwrite=True)
    assert contents(Path()) == before
