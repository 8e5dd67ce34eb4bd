import copy
import json
import pickle
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import CLIMBER, DATA, TINY

import pushopt
from pushopt import InputError, Optimiser, Routine, TrainingTask
from pushopt.interpreter import parse


def test_a_file_holds_everything():
    settings = {"swarm": 5, "feedback": "rank", "step_limit": 30, "float_range": (-2, 3)}
    optimiser = replace(Optimiser.from_text(CLIMBER, **settings), provenance={"seed": 4})
    optimiser.save("a.json")
    loaded = Optimiser.load("a.json")
    assert (loaded, loaded.hash, loaded.provenance) == (optimiser, optimiser.hash, {"seed": 4})


def test_the_hash_follows_behaviour_alone():
    plain = Optimiser.from_text(CLIMBER)
    assert replace(plain, provenance={"seed": 1}).hash == plain.hash
    changes = [{"swarm": 2}, {"step_limit": 9}, {"float_range": (0, 2)}, {"feedback": "rank"}]
    assert (
        len({plain.hash, *(Optimiser.from_text(CLIMBER, **change).hash for change in changes)}) == 5
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 3}, "upgrade pushopt"),
        ({"format": "other"}, "not a pushopt optimiser"),
        ({"programs": []}, "list of 1 to"),
        ({"programs": ["(1)"]}, "program 1: expected an object"),
        ({"programs": [{"code": "(oops)"}]}, "unknown instruction"),
        ({"swarm": 0}, "swarm: expected a whole number"),
        ({"swram": 2}, "unknown setting 'swram'"),
    ],
)
def test_a_bad_file_is_explained(change, message):
    path = Path("a.json")
    Optimiser.from_text(CLIMBER).save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=f"a.json: .*{message}"):
        Optimiser.load(path)


@pytest.mark.parametrize(
    "change",
    [
        {"swarm": 0},
        {"swarm": None},
        {"feedback": 7},
        {"assignment": "each"},
        {"home_box": (1, 1)},
        {"home_box": (0, float("nan"))},
        {"routines": []},
        {"routines": [CLIMBER]},
        {"routines": [Routine(CLIMBER)]},
        {"routines": [Routine(parse(CLIMBER), {"step_limit": -1})]},
        {"trained_on": {"functions": "F1"}},
        {"provenance": "mine"},
    ],
)
def test_an_optimiser_is_checked_when_it_is_made(change):
    with pytest.raises(InputError, match=next(iter(change)).replace("_", ".")):
        replace(Optimiser.from_text(CLIMBER), **change)


def test_it_does_not_share_what_it_was_made_from():
    routines, box, notes = [Routine(parse(CLIMBER))], [-5, 5], {}
    optimiser = Optimiser(routines=routines, home_box=box, provenance=notes)
    routines.clear(), box.clear(), notes.update(late=True)
    assert optimiser == Optimiser.from_text(CLIMBER) and not optimiser.provenance


def round_trip(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, round_trip])
def test_results_copy_to_working_equals(duplicate):
    def errors(optimiser):
        return pushopt.evaluate(optimiser, function="F9", runs=2, progress=False)["error"]

    pool = Optimiser.load("paper-hybrid")
    twin = duplicate(pool)
    assert (twin, twin.trained_on, twin.provenance) == (pool, pool.trained_on, pool.provenance)
    assert errors(twin) == errors(pool) == errors(replace(pool, routines=duplicate(pool.routines)))
    assert duplicate(pool.routines[0]) == pool.routines[0]
    for out in ("run", False):
        run = pushopt.evolve(**TINY, out=out)
        assert duplicate(run) == run and pushopt.show(duplicate(run)) == pushopt.show(run)
    found = pushopt.explain(run)
    assert duplicate(found) == found
    assert pushopt.format_explanation(duplicate(found)) == pushopt.format_explanation(found)


def test_it_loads_by_name_and_from_a_run():
    assert Optimiser.load("Strategy").hash == "751656626bbec912"
    run = pushopt.evolve(**TINY, genome="linear", out="run")
    assert Optimiser.load(run) == Optimiser.load("run") == Optimiser.load("run/optimiser.json")
    assert run.optimiser.trained_on == TrainingTask(
        functions="F9", dims=2, budget=60, genome="linear"
    )
    for wrong, message in (".", "has no optimiser.json"), (3, "a path"), ("x" * 999, "be read"):
        with pytest.raises(InputError, match=message):
            Optimiser.load(wrong)


def test_a_failed_save_leaves_the_old_file():
    Optimiser.load("general").save("a.json")
    with pytest.raises(InputError, match="provenance cannot be saved"):
        replace(Optimiser.from_text(CLIMBER), provenance={(1, 2): 3}).save("a.json")
    assert Optimiser.load("a.json") == Optimiser.load("general")
    assert [path.name for path in Path().iterdir()] == ["a.json"]


def format_1(provenance):
    content = json.loads((DATA / "format-1" / "batch" / "optimiser.json").read_text())
    Path("old.json").write_text(json.dumps(content | {"provenance": provenance}))
    return "old.json"


def test_format_1_gives_its_task_from_its_provenance():
    old = Optimiser.load(DATA / "format-1" / "batch")
    settings = old.provenance["settings"]
    task = old.trained_on
    assert [list(task.functions), list(task.dims), task.budget] == [
        settings[name] for name in ("functions", "dims", "budget")
    ]
    replace(old, provenance={}).save("new.json")
    assert Optimiser.load("new.json").trained_on == task
    own = Optimiser.load(format_1({"settings": {"problem": ["my file.py:f"], "budget": 70}}))
    assert own.trained_on == TrainingTask(own_problems=["my file.py:f"], budget=70, measure="value")


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"functions": ["F1"], "dims": "many", "budget": 1e99}, {"functions": "F1"}),
        ({"functions": ["F14"], "dims": [20], "problem": 5}, {"dims": 20}),
        ({"functions": [[None]], "genome": "linear"}, {"genome": "linear"}),
    ],
)
def test_format_1_keeps_what_makes_sense(settings, expected):
    assert Optimiser.load(format_1({"settings": settings})).trained_on == TrainingTask(**expected)


def test_a_file_never_runs_the_suite_that_it_names():
    Path("mine.py").write_text("open('ran', 'w')")
    task = {"functions": ["F1", "mine.py:suite"], "dims": [2], "budget": 30}
    Optimiser.from_text(CLIMBER).save("new.json")
    content = json.loads(Path("new.json").read_text())
    Path("new.json").write_text(json.dumps(content | {"trained_on": task}))
    for file in "new.json", format_1({"settings": task}):
        assert Optimiser.load(file).trained_on.own_problems == ("(suite suite)",)
        assert pushopt.explain(file, runs=1).problems == ["F1 in 2-D"]
    assert not Path("ran").exists()


KEYS = ["search", "settings", "fitness", "error", "errors", "error_runs", "members", "note"]
KEYS += ["simplified", "finished", "rounds", "select", "source", "measure", "repeats"]
JUNK = [False, "\x1b\ud800" * 10**5, 10**400, [[None]] * 10**4, {"budget": {"from": []}}]


@pytest.mark.parametrize("junk", JUNK, ids=range(len(JUNK)))
def test_no_provenance_breaks_a_command_or_changes_its_result(junk):
    small = {"function": "F9", "dim": 2, "budget": 40, "runs": 2, "progress": False}
    plain = Optimiser.load(format_1(None))
    expected = pushopt.simplify(plain, **small, tries=10)
    for provenance in junk, dict.fromkeys(KEYS, junk) | {"search": "evolve"}:
        file = format_1(provenance)
        text = pushopt.show(file)
        assert len(text) < 30_000 and text.replace("\n", "").isprintable()
        assert pushopt.hybrid(file, **small) == [plain]
        assert pushopt.simplify(file, **small, tries=10) == expected
    assert plain.hash in pushopt.html_report(file, **small)


def test_a_provenance_is_never_acted_on():
    notes = {"settings": {"functions": ["F1"]}, 1: 10**5000, "error": 10**5000}
    optimiser = replace(Optimiser.from_text(CLIMBER), provenance=notes)
    assert optimiser.hash in pushopt.show(optimiser)
    with pytest.raises(InputError, match="give --functions"):
        pushopt.simplify(optimiser)
