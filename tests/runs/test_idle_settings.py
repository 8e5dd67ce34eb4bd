"""A setting that cannot apply is refused, unless it comes from a preset or a stored run."""

from pathlib import Path

import pytest
from helpers import ROOT, TINY

import pushopt
from pushopt import InputError
from pushopt.interpreter.instruction_sets import SETS, instruction_set
from pushopt.runs.settings_files import gather
from pushopt.settings import language
from pushopt.settings.gp import EvolveOptions, StudyOptions
from pushopt.settings.qd import IlluminateOptions

PLAIN = {"instructions": "vector.best,vector.+"}
OWN = {"genome": "mine.py:vary"}
OWN_PROBLEM = {"functions": None, "problem": "mine.py:p"}
# A setting, its value, other settings that make it idle, and ones with which it applies.
SHARED = [
    ("dims", 3, {"functions": None, "problem": "mine.py:p"}, {"problem": "mine.py:p"}),
    ("dims", 3, {"functions": "cec2011"}, {"functions": "CEC2011-F1,F1"}),
    ("scale_range", "1,2", {"transform": False}, {}),
    ("offset_range", "0,1", {"transform": False}, {}),
    ("integer_range", "0,5", {"preset": "general"}, {}),
    ("integer_resolution", 2, PLAIN, {"instructions": "integer.rand"}),
    ("float_range", "0,5", PLAIN, PLAIN | OWN),
    ("float_resolution", 0.1, {"instructions": "float.rand"}, {"instructions": "lean"}),
    ("tuning", 5, PLAIN, {}),
    ("mutation_mode", "fair", {"genome": "linear"}, {}),
    ("mutation_mode", "fair", {"mutation": 0}, {}),
    ("mutation_mode", "fair", OWN, {}),
    ("fair_range", 0.5, {}, {"mutation_mode": "fair"}),
    ("umad_rate", 0.5, {}, {"preset": "general"}),
    ("perturbation", 5, PLAIN | {"genome": "linear"}, {"genome": "linear"}),
    ("node_selection", "size-tournament", {"genome": "linear"}, {}),
    ("node_tournament", 3, {}, {"node_selection": "size-tournament"}),
    ("flatten", 5, {"genome": "linear"}, OWN),
    ("probe", 50, {"runs": 1, "final_runs": 1, "functions": "cec2005", "dims": "10,30"}, {}),
    ("accept_changes", True, {}, {"resume": True}),
]
EVOLVE = [
    ("tournament", 3, {"selection": "lexicase"}, {}),
    ("tournament", 3, {"selection": "mine.py:pick"}, {}),
    ("geography_radius", 3, {"selection": "lexicase"}, {}),
    ("heats", 2, {"runs": 1}, {"runs": 1, "dims": "2,3"}),
    ("heats", 2, {"runs": 1}, {"runs": 1, "functions": "mine.py:suite"}),
    ("simplification_tries", 3, {"simplification": 0}, {}),
    ("flatten", 5, {"simplification": 0, "final_tries": 0}, {"final_tries": 0}),
    ("node_selection", "size-tournament", {"crossover": 0, "mutation": 0}, {"crossover": 0}),
    ("crossover", 50, OWN | {"reproduction": "standard"}, OWN),
]
STUDY = [
    ("best_repeats", 3, {"repeats": 3}, {"repeats": 2}),
    ("heats", 2, {"runs": 1, "functions": "F1,F9"}, {"runs": 2}),
]
QD = [
    ("dims", 2, {"functions": "cec2011"}, {"functions": "cec2011", "descriptors": "coverage,F9"}),
    ("dims", 2, OWN_PROBLEM, OWN_PROBLEM | {"descriptors": "coverage,f9"}),
    ("distance", 0.3, {}, {"selector": "nslc"}),
    ("neighbours", 3, {}, {"container": "archive"}),
    ("epsilon", 0.3, {"selector": "nslc"}, {"container": "archive"}),
    ("clearance", 0.3, {}, {"container": "archive"}),
    ("bins", 3, {"container": "archive"}, {}),
    ("window", 3, {"container": "archive"}, {}),
    ("crossover", 50, {"selector": "none"}, {}),
    ("mutation", 50, OWN, {}),
    ("flatten", 5, {"final_tries": 0}, {}),
]
CASES = [
    *((pushopt.evolve, EvolveOptions, *case) for case in SHARED + EVOLVE),
    *((pushopt.study, StudyOptions, *case) for case in SHARED[1:] + STUDY),
    *((pushopt.illuminate, IlluminateOptions, *case) for case in SHARED + QD),
]


@pytest.mark.parametrize(("call", "options", "name", "value", "idle", "active"), CASES)
def test_an_idle_setting_is_refused(call, options, name, value, idle, active):
    given = {"functions": "F1", name: value}
    with pytest.raises(InputError, match=f"{name.replace('_', '-')} has no effect"):
        call(**given | idle)
    assert not list(Path().iterdir())
    options.from_user(given | active)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"distance": 0.3}, "distance has no effect"),
        ({"container": "archive", "bins": 3}, "bins has no effect"),
        ({"descriptors": "coverage,spread"}, "no meaning for the arm"),
        ({"preset": "general"}, "no meaning for the arm"),
    ],
)
def test_the_arm_refuses_them_too(settings, message):
    with pytest.raises(InputError, match=message):
        pushopt.illuminate(task="arm", **settings)


@pytest.mark.parametrize(
    ("condition", "users"),
    [
        (language.FLOAT_LITERALS, {"float.erc"}),
        (language.RANDOM_FLOATS, {"float.erc", "float.rand", "vector.rand"}),
        (language.RANDOM_INTEGERS, {"integer.erc", "integer.rand"}),
    ],
)
def test_the_conditions_know_what_each_instruction_set_holds(condition, users):
    stacks = "boolean", "integer", "float", "vector", "exec", "input"
    for word in [*SETS, "all", *instruction_set(["all"]), *(f"registered.{it}" for it in stacks)]:
        expected = bool(users & {*instruction_set([word])})
        assert condition.holds({"instructions": (word,)}) == expected, word


def test_a_file_is_checked_but_a_flag_may_make_its_settings_idle():
    Path("run.toml").write_text("tournament = 3\n")
    assert pushopt.evolve("run.toml", **TINY, selection="lexicase").is_finished
    Path("run.toml").write_text('tournament = 3\nselection = "lexicase"\n')
    with pytest.raises(InputError, match="tournament has no effect"):
        pushopt.evolve("run.toml", **TINY)


def test_an_optopsh_file_may_list_idle_keys():
    Path("run.pushgp").write_text("lexicase-selection = true\ntournament-size = 7\n")
    assert pushopt.evolve("run.pushgp", **TINY).record["settings"]["selection"] == "lexicase"


def test_a_stored_runs_settings_can_be_given_again():
    run = pushopt.evolve(**TINY, selection="lexicase", out="run")
    again = pushopt.evolve(**run.record["settings"], out=False, progress=False)
    assert again.optimiser == run.optimiser
    with pytest.raises(InputError, match="tournament was 5 and is now 3"):
        pushopt.evolve(out="run", resume=True, tournament=3)


def test_a_study_takes_swarm_and_swarms_together_only_from_a_record():
    with pytest.raises(InputError, match="not both"):
        pushopt.study(**TINY, swarm=1, swarms="2,3")
    first = pushopt.study(**TINY, swarms=2, workers=1)
    again = pushopt.study(**first.record["settings"], workers=1, progress=False)
    assert again.path.name == "study_2" and again.table("ranking") == first.table("ranking")


SEARCH_FILES = sorted(set(ROOT.glob("examples/*.toml")) - {ROOT / "examples/tune.toml"})


@pytest.mark.parametrize("path", SEARCH_FILES, ids=lambda path: path.name)
def test_the_examples_have_no_idle_setting(path):
    options = StudyOptions if path.stem == "paper" else EvolveOptions
    assert options.from_user(gather(options, path, {})).search.training.probe == 100
