from dataclasses import replace
from pathlib import Path

import pytest
from helpers import CLIMBER, TINY, contents
from scipy.stats import gmean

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
        (Optimiser.from_text(CLIMBER), {"tuning": 2}, "tuning has no effect.*functions"),
        (Optimiser.from_text("(vector.lrand)"), TASK | {"tuning": 2}, "no effect.*float literal"),
        (
            Optimiser.from_text(CLIMBER),
            {"functions": "cec2011", "tuning": 2},
            "needs each one's minimum",
        ),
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
        return replace(Optimiser.from_text(text), trained_on=pushopt.TrainingTask(**settings))

    sources = [trained("()", "F1"), trained(CLIMBER, "F9")]
    [one], [other] = (pushopt.hybrid(order, runs=10) for order in (sources, sources[::-1]))
    assert one.provenance["single_error"] == pytest.approx(other.provenance["single_error"])


@pytest.mark.parametrize("select", ["top", "greedy"])
def test_no_problems_scale_decides_the_choice(select):
    def bowl(axis, scale):
        return pushopt.problem(lambda x: scale * x[axis] ** 2, [(-5, 5)] * 3)

    for scale in 1e-9, 1e9:
        problems = {"a": bowl(0, 1), "b": bowl(1, 1), "c": bowl(2, scale)}
        small = {"problem": problems, "budget": 100, "runs": 5, "workers": 1}
        [pool] = pushopt.hybrid([along(2), along(0, 1)], top=1, select=select, **small)
        assert pool == along(0, 1)
        assert list(pool.provenance["errors"]) == ["a in 3-D", "b in 3-D", "c in 3-D"]


def test_the_command_gives_each_problem_and_their_geometric_mean(command):
    out = command("hybrid", "paper-f1", "paper-f12", functions="F1,F9", runs=3, out="p.json").out
    notes = Optimiser.load("p.json").provenance
    assert notes["error"] == pytest.approx(gmean(list(notes["errors"].values())))
    assert all(text in out for text in ("F1 in 10-D", "F9 in 10-D", "geometric mean error"))


def test_a_pool_of_tasks_in_different_dimensions_can_be_explained():
    tasks = pushopt.TrainingTask(functions="F1", dims=20), pushopt.TrainingTask(functions="F14")
    sources = [replace(along(axis), trained_on=task) for axis, task in enumerate(tasks)]
    [pool] = pushopt.hybrid(sources, runs=2)
    assert pushopt.explain(pool, runs=2, budget=50).problems == ["F1 in 20-D"]


@pytest.mark.parametrize(
    ("sources", "settings"),
    [
        (["paper-f1"], {"assignment": "move"}),
        (["paper-f1", "paper-f12"], {"assignment": "member", "top": 1}),
        (["paper-f1"], {"select": "greedy"}),
        (["paper-f1", "paper-f12"], {"dialect": "optopsh"}),
        ([IDLE, along(0)], {"runs": 5}),
        ([IDLE, along(0)], {"budget": 50}),
    ],
)
def test_a_setting_that_cannot_apply_is_refused(sources, settings):
    with pytest.raises(InputError, match=f"{next(iter(settings))} has no effect"):
        pushopt.hybrid(sources, **settings)


def test_no_input_is_overwritten():
    batch = pushopt.evolve(**TINY, repeats=2, out="batch")
    IDLE.save("pool-2.json")
    before = contents(Path())
    for sources, settings in [
        (batch, {"out": "batch/run-02/optimiser.json"}),
        (batch, {"out": "batch/settings.json"}),
        ([batch, "pool-2.json"], {"out": "pool.json", "top": "1,2", "function": "F9"}),
    ]:
        with pytest.raises(InputError, match="is the input"):
            pushopt.hybrid(sources, **settings, overwrite=True)
    assert contents(Path()) == before
    for _ in range(2):
        pushopt.hybrid(batch, runs=2, out="batch/pool.json", overwrite=True)


@pytest.mark.parametrize(
    "task", [{"function": "F9"}, {"problem": (lambda x: x @ x, [(-1, 2)] * 3)}], ids=["F9", "own"]
)
def test_the_order_of_sources_with_different_home_boxes_does_not_matter(task):
    climber, idle = Optimiser.from_text(CLIMBER), replace(IDLE, home_box=(-1000, 1000))
    settings = task | {"top": 1, "budget": 200, "runs": 5, "workers": 1, "progress": False}
    [first] = pushopt.hybrid([climber, idle], **settings)
    [second] = pushopt.hybrid([idle, climber], **settings)
    assert first.hash == second.hash == climber.hash
    assert first.provenance["error"] == second.provenance["error"]


def test_programs_of_both_kinds_of_feedback_are_pooled_and_can_be_taken_apart_again():
    ranked = replace(along(0, 1), feedback="rank")
    [pool] = pushopt.hybrid([IDLE, ranked, along(0, 1)], **TASK, out="pool.json")
    kinds = set(zip(pool.routines, pool.feedbacks, strict=True))
    assert kinds == {(e.routines[0], e.feedback) for e in (IDLE, ranked, along(0, 1))}
    [again] = pushopt.hybrid("pool.json", **TASK)
    assert again == pool
    assert "rank,raw" in pushopt.show(pool) or "raw,rank" in pushopt.show(pool)
    assert pushopt.explain(pool, runs=2, progress=False)


def test_tuning_improves_a_pools_literals_and_changes_its_schedule():
    timid = [
        Optimiser.from_text(f"(-1 vector.best {step} vector.wrand vector.+)")
        for step in (0.02, 0.03)
    ]
    task = TASK | {"functions": "F1", "budget": 100, "runs": 5, "assignment": "adaptive"}
    [plain] = pushopt.hybrid(timid, **task)
    [tuned] = pushopt.hybrid(timid, **task, tuning=60, workers=1)
    assert tuned.provenance["untuned_error"] == plain.provenance["error"]
    assert tuned.provenance["error"] < 0.9 * plain.provenance["error"]
    assert plain.schedule == pushopt.Schedule() != tuned.schedule
    assert pushopt.hybrid(timid, **task, tuning=60, workers=2) == [tuned]


def test_the_command_shows_a_pool_before_and_after_tuning():
    from click.testing import CliRunner

    from pushopt.cli.testing import hybrid

    words = "paper-f9 paper-f12 --swarm 2 --assignment adaptive --tuning 1 --function F9 --dim 2"
    result = CliRunner().invoke(hybrid, f"{words} --budget 50 --runs 2 --out pool.json")
    assert "before tuning" in result.output
    assert "greed" in pushopt.show("pool.json")
