from pathlib import Path

import pytest
from helpers import SHARED, measurements, needs_shared
from scipy import stats

import pushopt
from pushopt import InputError
from pushopt.algorithms.sources import read_optimiser
from pushopt.runs.settings_files import gather
from pushopt.settings.gp import Evolution
from pushopt.settings.swarm import Reading

RUNS = SHARED / "optopsh" / "runs"
LOG = """  Important Parameters
>> Best Program: (1 2 3) {p=0}
<<<<<<<<<< After Simplification >>>>>>>>>>
>> Best Program: (exec.if 1.0E-4)
>> Size: 2
"""
PARAMETERS = "optimisation.popsize = 5\noptimisation.problems = 12\nexecution-limit = 40\n"


def read(name, text, **reading):
    Path(name).write_bytes(text.encode())
    return read_optimiser(name, Reading.of(reading))


def texts(optimiser):
    return [str(routine.program) for routine in optimiser.routines]


def test_a_log_gives_its_simplified_program_with_the_settings_beside_it(caplog):
    Path("_params.pushgp").write_text(PARAMETERS)
    optimiser = read("output1.txt", LOG.replace("\n", "\r\n"))
    language = optimiser.routines[0].language
    assert (texts(optimiser), optimiser.swarm) == (["(exec.noop 0.0001)"], 5)
    assert (language.step_limit, language.float_range) == (40, (-10, 10))
    assert "exec.if did nothing in OptoPsh" in caplog.text


def test_without_parameters_the_swarm_size_must_be_given():
    with pytest.raises(InputError, match="--swarm"):
        read("output1.txt", LOG)
    assert read("output1.txt", LOG, swarm=2).routines[0].language.float_range == (0, 1)


def test_bare_text_is_rewritten_only_in_optopshs_dialect():
    assert texts(read("a.push", "(exec.y\n 1)", swarm=1)) == ["(exec.y 1)"]
    assert texts(read("a.push", "(exec.y\n 1)", swarm=1, dialect="optopsh")) == ["(exec.noop 1)"]
    assert texts(read("program", "(exec.y 1)\n100\n", swarm=1)) == ["(exec.noop 1)"]


def test_a_pool_file_is_sorted_by_its_own_fitness():
    assert texts(read("pool.txt", "9.5 \t (1)\n\n2e0\t(2)\n", swarm=1)) == ["(1)", "(2)"]
    [pool] = pushopt.hybrid("pool.txt", swarm=1, top=1)
    assert texts(pool) == ["(2)"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LOG[:-25], "truncated"),
        (LOG[:60], "truncated"),
        ("\n", "no program"),
        ("1.0 (1)\n2.0 (2", "line 2"),
    ],
)
def test_a_broken_file_is_explained(text, message):
    with pytest.raises(InputError, match=f"file.txt: .*{message}"):
        read("file.txt", text, swarm=1)


@needs_shared
@pytest.mark.parametrize(
    "source", ["f12_1x1000/output1.txt", "f12_1x1000/program", "f1_5x200", "f14_25x40"]
)
def test_imported_programs_have_optopshs_errors(source):
    optimiser = read_optimiser(RUNS / source, Reading())
    cases = [
        case for case in measurements("behaviour.jsonl") if case["programs"] == texts(optimiser)
    ]
    assert cases
    for case in cases:
        assert case["swarm"] == optimiser.swarm
        check_errors(RUNS / source, case)


@pytest.mark.parametrize(
    "case", [case for case in measurements("behaviour.jsonl") if len(case["programs"]) > 1]
)
def test_imported_pools_have_optopshs_errors(case):
    lines = (f"1.0 \t {text.replace('exec.noop', 'exec.do*times')}\n" for text in case["programs"])
    Path("pool.txt").write_text("".join(lines))
    check_errors("pool.txt", case, swarm=case["swarm"])


def check_errors(source, case, **settings):
    grid = {name: case[name] for name in ("function", "dim", "budget")}
    errors = pushopt.evaluate(source, **grid, **settings, runs=200, progress=False)["error"]
    assert stats.ks_2samp(errors.to_numpy(), case["errors"]).pvalue > 1e-4


@needs_shared
def test_the_sample_parameters_are_the_defaults():
    values = gather(Evolution, RUNS / "f12_1x1000" / "_params.pushgp", {"instructions": "paper"})
    assert Evolution.of(values) == Evolution.of({"function": "F12", "budget": 1001})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# After Simplification\n(exec.y 1)  # Report for Generation 3\n", ["(exec.y 1)"]),
        ("".join(f"# {line}\n" for line in LOG.splitlines()) + "(exec.y 1)", ["(exec.y 1)"]),
        ("(exec.y # (one)\n 1)", ["(exec.y 1)"]),
        ("# A pool\r\n9.5 (1) # good\r\n# 3 (3)\r\n2 (exec.y)\r\n", ["(1)", "(exec.noop)"]),
        ("# A program file\n(exec.y 1) # it\n100 # steps\n", ["(exec.noop 1)"]),
        ("# Mine\n" + LOG, ["(exec.noop 0.0001)"]),
    ],
)
def test_comments_do_not_change_what_a_file_is_taken_for(text, expected):
    assert texts(read("file.txt", text, swarm=1)) == expected


def test_the_task_comes_from_the_parameters():
    Path("_params.pushgp").write_text(PARAMETERS + "optimisation.moves = 9\n")
    task = read("output1.txt", LOG).trained_on
    assert (task.functions, task.budget, task.transform) == (("F12",), 50, False)
