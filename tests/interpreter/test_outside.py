"""Instructions that users declare."""

import math
import pickle
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import COMMAND, TINY, contents, flags
from scipy import stats

import pushopt
from pushopt import InputError, Optimiser
from pushopt.interpreter import execute, parse
from pushopt.interpreter.instruction_sets import instruction_set
from pushopt.interpreter.instructions import BUILT_IN, INSTRUCTIONS, registry
from pushopt.interpreter.outside import OUTSIDE, outside_digests

LIMIT = float(np.finfo(np.float32).max)
PLUGIN = """
import pushopt

@pushopt.instruction("vector.midpoint", "vector vector -> vector")
def midpoint(a, b):
    return a + 0.5 * (b - a)
"""
SHARE = 0.25


@pytest.fixture(autouse=True)
def forgotten_afterwards():
    yield
    for name in list(OUTSIDE):
        del OUTSIDE[name], INSTRUCTIONS[name]


def test_it_is_popped_pushed_and_saturated_as_a_built_in_one_is():
    @pushopt.instruction("Vector.Mix", "vector boolean integer float vector -> vector")
    def mix(a, flip, n, f, b):
        return a[::-1] if flip else (a - b) * n / f

    given = {"integer": [9, 3], "float": [2.0], "vector": [[5, 1, 0], [1, 2, 0]]}
    assert execute("(false vector.mix 7)", **given) == execute("(9 7)", vector=[[6, -1.5, 0]])
    assert execute("(true vector.mix)", **given).vector == [[0, 1, 5]]
    assert execute("(false 0.0 vector.mix)", **given).vector == [[LIMIT, -LIMIT, 0]]
    assert execute("(vector.mix)", **given) == execute("()", **given)  # It lacks a boolean.
    assert "vector.mix" not in instruction_set(["all", "paper", "registered.vector"])
    assert instruction_set(["paper", "vector.mix"])[-1] == "vector.mix"


def test_declaring_it_again_changes_the_result_and_the_hash(monkeypatch):
    def declare():
        pushopt.instruction("float.share", "float -> float")(lambda a: a * SHARE)
        optimiser = Optimiser.from_text("(8.0 float.share)", swarm=1)
        return execute(optimiser.routines[0].program).float, optimiser.hash

    first = declare()
    with monkeypatch.context() as patch:
        patch.setitem(globals(), "SHARE", 0.5)
        second = declare()
    assert (first[0], second[0]) == ([2], [4]) and first[1] != second[1]
    assert declare() == first
    assert outside_digests(parse("(1.0 float.+)")) == {}


def test_its_random_draws_follow_the_seed():
    @pushopt.instruction("vector.noise", "-> vector")
    def noise(rng, dim):
        return np.append(rng.standard_normal(dim - 1), rng.random())

    first, again, other = (execute("(vector.noise)", dim=900, seed=n).vector[0] for n in (1, 1, 2))
    assert first == again != other and 0 <= first[-1] < 1
    assert stats.kstest(first[:-1], "norm").pvalue > 1e-3


def test_a_body_that_fails_pushes_nothing_and_says_so_once(caplog):
    @pushopt.instruction("vector.risky", "vector integer -> vector")
    def risky(a, n):
        return a[1:] if n == 0 else a * a[n]

    text = "(1000000000 vector.risky 0 vector.risky 1 vector.risky)"
    assert execute(text, vector=[[1, 2]] * 3).vector == [[2, 4]]
    assert caplog.text.count("vector.risky raised") == 1
    with pytest.raises(InputError, match="over 10,000 times"):
        for _ in range(7):
            execute("(exec.y (vector.urand 5 vector.risky))", step_limit=10_000)


def helper(a):
    return a


@pytest.mark.parametrize(
    ("name", "effect", "function", "message"),
    [
        ("Vector.Best", "-> vector", helper, "is built in"),
        ("paper", "float -> float", helper, "such as 'vector.midpoint'"),
        ("my.a#b", "float -> float", helper, "such as 'vector.midpoint'"),
        ("my.own", "exec -> float", helper, "only the stacks"),
        ("my.own", "float -> float float", helper, "one result"),
        ("my.own", "float float -> float", helper, "pops 2 item.*has 1 parameter"),
        ("my.own", "float -> float", math.sin, "expected a function"),
        ("my.own", "vector -> float", helper, "pushes one float, but it returns array"),
        ("my.own", "float -> float", lambda a: None, "returns none"),
        ("my.own", "float -> float", lambda a: helper(a), r"'helper'.*njit \(test_outside.py, "),
        ("my.own", "vector -> vector", lambda a: math.sin(a), "numba cannot compile it.*sin"),
        ("my.own", "-> float", lambda: np.random.rand(), "add a parameter rng"),  # noqa: NPY002
    ],
)
def test_a_bad_declaration_gets_one_line(name, effect, function, message):
    with pytest.raises(InputError, match=message) as raised:
        pushopt.instruction(name, effect)(function)
    assert "\n" not in str(raised.value) and INSTRUCTIONS == BUILT_IN


def test_the_decorator_of_built_in_instructions_refuses_others():
    with pytest.raises(InputError, match=r"@pushopt\.instruction"):
        registry.instruction("my.own", "float -> float")(helper)


def test_a_program_in_a_process_without_its_instruction_says_which():
    exec(PLUGIN, {})
    stored = pickle.dumps(parse("(vector.midpoint)"))
    del OUTSIDE["vector.midpoint"], INSTRUCTIONS["vector.midpoint"]
    with pytest.raises(InputError, match=r"'vector.midpoint'.*--plugin"):
        execute(pickle.loads(stored))


def test_it_optimises_exactly_as_the_built_in_equivalent():
    exec(PLUGIN, {})
    text = "(vector.best -1 vector.best 2.0 vector.wrand vector.+ {})"
    own, built_in = (
        pushopt.evaluate(
            Optimiser.from_text(text.format(end), swarm=3), functions="F9", runs=4, progress=False
        )["error"]
        for end in ("vector.midpoint", "0.5 vector.between")
    )
    assert own == built_in


def test_a_plugin_reaches_worker_processes_and_is_needed_to_resume():
    def command(*words, **settings):
        words = [*COMMAND, *words, *flags(settings)]
        return subprocess.run(words, capture_output=True, text=True)

    Path("plugin.py").write_text(PLUGIN)
    settings = TINY | {"instructions": "vector.midpoint,vector.best,vector.lrand", "repeats": 2}
    made = command("evolve", **settings, plugin="plugin.py", workers=2, out="batch")
    assert made.returncode == 0 and "vector.midpoint" in made.stdout, made.stderr
    before = contents(Path("batch"))
    for words in ("show", "batch"), ("evolve", "--resume", "--out", "batch", "--generations", "5"):
        [line] = command(*words).stderr.splitlines()
        assert "'vector.midpoint'" in line and "--plugin" in line
    Path("edited.py").write_text(PLUGIN.replace("0.5", "0.6"))
    assert "vector.midpoint has changed" in command(*words, plugin="edited.py").stderr
    assert contents(Path("batch")) == before
    assert command(*words, plugin="plugin.py", workers=1).returncode == 0


def test_a_broken_plugin_gets_one_line(command):
    Path("broken.py").write_text("\n1 / 0\n")
    for name, reason in ("broken.py", "(broken.py, line 2)"), ("absent.py", "no file"):
        result = command("show", "general", plugin=name)
        assert result.status == 2 and reason in result.err and result.err.count("\n") == 1
