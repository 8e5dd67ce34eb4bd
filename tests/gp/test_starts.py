"""Searches that start from given programs."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import CLIMBER, DATA, TINY, contents

import pushopt
from pushopt import InputError, Optimiser
from pushopt.gp import PushGP
from pushopt.interpreter import parse
from pushopt.report.commands import search_command
from pushopt.settings.presets import PRESETS

SMALL = {"function": "F1", "dim": 2, "budget": 60, "runs": 2, "final_tries": 0, "progress": False}
GP = SMALL | {"population": 16, "generations": 2, "simplification": 0}
QD = SMALL | {"batch_size": 16, "batches": 3}
GOOD = "(vector.leader 1.0 vector.step 1.3 step.success vector.clip)"
LOOP = "(3 exec.do*times (vector.best 0.1 vector.wrand vector.+))"


def first_generation(**settings):
    search = PushGP(**GP | settings)
    search.step()
    return search.population


def settings_of(**settings):
    return pushopt.evolve(**GP | {"generations": 1} | settings, out=False).record["settings"]


def program_of(optimiser):
    return optimiser.routines[0].program


def test_the_first_generation_has_the_programs_their_variations_and_random_ones():
    start = parse("(" + " ".join(f"{number}.125" for number in range(30)) + ")")
    programs = first_generation(start_from=[start, GOOD], population=300, random_points=5)
    assert programs[:2] == [start, parse(GOOD)] and start not in programs[2:]
    related = [sum(".125" in token for token in each.tokens) > 20 for each in programs[2::2]]
    assert 0.7 < sum(related) / len(related) < 0.9


def test_every_kind_of_source_gives_its_programs(climber):
    run = pushopt.evolve(**TINY, out="run")
    batch = pushopt.evolve(**TINY, repeats=2, workers=1, out="batch")
    collection = pushopt.illuminate(**QD, out="qd")
    unsaved = pushopt.evolve(**TINY, out=False)
    pool = Optimiser(routines=[pushopt.Routine(parse(text)) for text in (GOOD, LOOP)])
    pool.save("my, pool.json")
    fittest = run.table("population").sort_by("selection_fitness")["program"][0].as_py()
    best_members = collection.table("collection")["program"].to_pylist()[:3]
    cases = [
        ("General", [program_of(Optimiser.load("general"))]),
        (climber, [CLIMBER]),
        (f"{climber}, my, pool.json".split(", ", 1), [CLIMBER, GOOD, LOOP]),
        (f"run,{climber}", [program_of(run.optimiser), CLIMBER, fittest]),
        (pool, [GOOD, LOOP]),
        (run, [program_of(run.optimiser), fittest]),
        (unsaved, [program_of(run.optimiser), fittest]),
        ("batch", [program_of(each.optimiser) for each in batch.members()]),
        ("qd", best_members),
        ("qd/collection.parquet", best_members),
    ]
    for source, expected in cases:
        programs = first_generation(start_from=source)
        assert {parse(str(each)) for each in expected} <= {*programs[:8]}, source


@pytest.mark.parametrize(("call", "size"), [(pushopt.evolve, GP), (pushopt.illuminate, QD)])
def test_a_start_wins_if_nothing_is_better(call, size):
    ruined = {"variation": lambda parent, mate, rng: "()", "instructions": "exec.noop"}
    run = call(**size, **ruined, start_from=GOOD, feedback="rank", out=False)
    assert program_of(run.optimiser) == parse(GOOD)


def test_a_start_is_a_candidate_though_it_never_led_a_generation():
    search = PushGP(**GP, start_from=GOOD, instructions="exec.noop", variation=lambda *_: "()")
    search.step(), search.step()
    for row in search._search.history:
        row["best_program"] = "()"
    search._search.latest.programs[:] = [parse("()")] * 16
    assert program_of(search.winner()) == parse(GOOD)


@pytest.mark.parametrize(
    ("call", "size", "length"),
    [
        (pushopt.evolve, GP, "generations"),
        (pushopt.evolve, GP | {"repeats": 2, "workers": 1}, "generations"),
        (pushopt.study, GP | {"workers": 1}, "generations"),
        (pushopt.illuminate, QD, "batches"),
    ],
)
def test_a_resume_needs_no_source(call, size, length, climber):
    call(**size, start_from=climber, out="whole")
    call(**size | {length: 1}, start_from=climber, out="parts")
    climber.unlink()
    call(**size, start_from=climber, out="parts", resume=True)
    for earlier in Path("parts").rglob("optimiser-1.json"):
        earlier.unlink()
    assert contents(Path("parts")) == contents(Path("whole"))
    with pytest.raises(InputError, match=r"start-from was .*climber.push and is now general"):
        call(out="parts", resume=True, start_from="general")


def test_the_provenance_says_what_it_started_from_and_can_repeat_the_run(climber):
    general = Optimiser.load("general")
    run = pushopt.evolve(**GP, start_from=["general", climber.name], out="run")
    provenance = json.loads(Path("run/optimiser.json").read_text())["provenance"]
    [shipped], [written] = (each["optimisers"] for each in provenance["settings"]["start_from"])
    assert (shipped["name"], shipped["hash"]) == ("general", general.hash)
    assert shipped["programs"][0] == str(program_of(general)) and written["programs"] == [CLIMBER]
    assert "--start-from general,climber.push" in search_command(provenance)
    climber.unlink()
    again = pushopt.evolve(**provenance["settings"], out=False, progress=False)
    assert again.optimiser == run.optimiser


def test_another_object_is_a_change_of_setting():
    pushopt.evolve(**GP, start_from=parse(GOOD), out="run")
    pushopt.evolve(**GP, start_from=parse(GOOD), out="run", resume=True)
    with pytest.raises(InputError, match="start-from was"):
        pushopt.evolve(**GP, start_from=parse(LOOP), out="run", resume=True)


def test_a_sources_settings_are_the_defaults(caplog):
    ran_with = {"swarm": 3, "feedback": "rank", "step_limit": 7, "float_range": [-2, 3]}
    source = Optimiser.from_text(CLIMBER, **ran_with, integer_range=(0, 2))
    assert ran_with.items() <= settings_of(start_from=source).items() and not caplog.messages
    assert settings_of(start_from=source, feedback="raw")["feedback"] == "raw"
    assert "optimiser has feedback rank, so it may behave differently with raw." in caplog.messages


def test_only_settings_that_matter_must_agree():
    one = Optimiser.from_text(GOOD, step_limit=50, float_range=(0, 9))
    assert settings_of(start_from=[one, Optimiser.from_text("()")])["step_limit"] == 100
    with pytest.raises(InputError, match="swarm 1 and optimiser has 2, so choose one with --swarm"):
        settings_of(start_from=[one, Optimiser.from_text("()", swarm=2)])


def test_a_program_sees_a_users_problem_in_its_home_box():
    source = Optimiser.from_text(CLIMBER, home_box=(-100, 100))
    own = {"function": None, "dim": None, "problem": pushopt.problem(sum, [(0, 1)]), "workers": 1}
    run = pushopt.evolve(**GP | own, start_from=source, out=False)
    assert run.optimiser.home_box == (-100, 100)


def test_limits_make_room_for_a_long_program_unless_they_are_given(caplog):
    long = "(" + "0.5 float.pop " * 60 + ")"
    found = settings_of(start_from=long)
    assert found["max_points"] > 120 and found["step_limit"] > 120 and not caplog.messages
    settings_of(start_from=long, step_limit=50)
    assert caplog.messages == ["program may not reach its end in 50 steps."]
    with pytest.raises(InputError, match="120 points, so give a --max-points"):
        settings_of(start_from=long, max_points=100)


def test_a_linear_genome_drops_only_brackets_that_mean_nothing():
    [flat, *_] = first_generation(
        start_from="((vector.best) (0.5 (vector.wrand)))", genome="linear"
    )
    assert flat == parse("(vector.best 0.5 vector.wrand)")
    with pytest.raises(InputError, match="give --genome tree"):
        settings_of(start_from=LOOP, genome="linear")


def test_the_genome_is_that_of_the_sources_that_have_one():
    trees = pushopt.evolve(**GP, feedback="rank", out=False)
    assert settings_of(start_from=["general", GOOD])["genome"] == "linear"
    assert settings_of(start_from=["general", trees])["genome"] == "tree"


def test_a_presets_start_can_be_switched_off_and_never_reaches_a_stored_run(monkeypatch, command):
    pushopt.evolve(**GP, out="old")
    record = json.loads(Path("old/settings.json").read_text())
    del record["settings"]["start_from"]
    Path("old/settings.json").write_text(json.dumps(record))
    monkeypatch.setitem(PRESETS, "paper", {"start_from": "paper-f9"})
    assert first_generation()[0] == program_of(Optimiser.load("paper-f9"))
    assert command("evolve", **GP, start_from="None", out="off").status == 0
    assert "--start-from none" in search_command(pushopt.Run("off").record)
    for folder in "old", "off":
        run = pushopt.evolve(out=folder, resume=True, generations=3, progress=False)
        assert run.record["settings"]["start_from"] == "none"


def test_a_settings_file_and_a_released_run_can_be_starts():
    stored = next(path.parent for path in (DATA / "format-1").rglob("population.parquet"))
    shutil.copytree(stored, "old run")
    Path("run.toml").write_text('start-from = ["old run"]\n')
    search = PushGP("run.toml", **GP)
    search.step()
    assert search.population[0] == program_of(pushopt.Run(stored).optimiser)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("genral", "nearest known is 'general'"),
        ("cma-es", "is a baseline"),
        ("none,general", "none cannot be given with"),
        ("", "expected none, or one or more"),
        ({"source": "a", "optimisers": [1]}, "expected none, or one or more"),
        (3, "expected an evolved optimiser"),
        ("(vector.bets)", "unknown instruction"),
        ([f"({number})" for number in range(17)], "17 programs need a --population"),
    ],
)
def test_a_bad_source_is_refused_before_anything_is_written(source, message):
    with pytest.raises(InputError, match=f"start-from: .*{message}"):
        pushopt.evolve(**GP, start_from=source)
    assert not list(Path().iterdir())
