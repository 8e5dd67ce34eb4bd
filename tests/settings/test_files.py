from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pushopt import InputError
from pushopt.runs.settings_files import gather
from pushopt.settings.gp import Evolution


def read(name, text, **flags):
    Path(name).write_bytes(text.encode())
    return SimpleNamespace(**Evolution.from_user(gather(Evolution, name, flags)).values())


def test_flags_win_over_a_file_however_it_was_saved():
    text = '\ufeffFunction = ["f1", 9]\r\n\r\nstep-limit = 5e1\r\n'
    text += 'budget = 7\r\nSELECTION = "Lexicase"\r\n'
    settings = read("run.toml", text, budget="1e4")
    assert (settings.functions, settings.step_limit, settings.budget) == (("F1", "F9"), 50, 10_000)
    assert settings.selection == "lexicase"


def test_a_long_seed_is_not_rounded():
    assert Evolution.of({"function": 1, "seed": str(2**62 + 1)}).training.seed == 2**62 + 1


def test_a_parameter_file_has_includes_comments_and_continuations():
    Path("common").mkdir()
    Path("common/base.pushgp").write_text("population-size = 7\nmax-generations = 3\n")
    text = (
        "max-generations = 99\ninclude common/base.pushgp # shared\npopulation-size = 9\n"
        "optimisation.problems = 1, 9\noptimisation.popsize = 5\noptimisation.moves = 200\n"
        "instruction-set = (float.rand \\\n  registered.input)\nlexicase-selection = TRUE\n"
        "report-simplifications = 100\nmin-random-float = -1\n"
    )
    settings = read("run.pushgp", text)
    assert (settings.generations, settings.population, settings.budget) == (3, 9, 1005)
    assert (settings.instructions, settings.selection) == (
        ("float.rand", "registered.input"),
        "lexicase",
    )
    assert (settings.transform, settings.float_range) == (False, (-1, 10))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("include run.pushgp", "cycle"),
        ("include absent.pushgp", "absent.pushgp: cannot be read"),
        ("optimisation.fixedstarts = share", "fixed starts"),
        ("reproduction = crowding", "crowding"),
        ("optimisation.evolvepopsize = true", "evolvepopsize"),
        ("optimisation.problems = COCO", "coco"),
        ("push-frame-mode = pushstacks", "frames"),
        ("problem-class = org.spiderland.Psh.ProbClass.CartCentering", "problem-class"),
        ("populaton-size = 3", "unknown key 'populaton-size'.*'population-size'"),
        ("population-size: 3", "line 2: expected 'key = value'"),
    ],
)
def test_what_a_parameter_file_cannot_have_is_named(line, message):
    with pytest.raises(InputError, match=f"run.pushgp: .*{message}"):
        read("run.pushgp", f"optimisation.problems = 1\n{line}\n")


WORDS = [
    "optimisation.problems",
    "optimisation.moves",
    "max-random-float",
    "instruction-set",
    "include ",
]
WORDS += [
    "function",
    "dims",
    "float_range",
    "=",
    "\\",
    "\n",
    "#",
    "1",
    "-",
    "nan",
    "1e999",
    "[",
    "]",
    '"',
    "\0",
]


@pytest.mark.parametrize("name", ["run.pushgp", "run.toml"])
@given(words=st.lists(st.sampled_from(WORDS), max_size=12))
def test_any_file_is_read_or_refused_in_one_line(name, words):
    try:
        assert read(name, "".join(words), function="F1").functions == ("F1",)
    except InputError as error:
        assert len(str(error).splitlines()) == 1
