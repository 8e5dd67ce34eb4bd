import os
import subprocess
import sys
from pathlib import Path

import pytest

from pushopt.benchmarks.families import families
from pushopt.settings.supplied import Supplied

SOURCE = '''
import functools, logging, threading, numpy as np, pushopt, neighbour
DATA, NAMES, OPTIONS = np.arange(5000.0), {"a", "b", "c"}, {"gain": 2, "calls": 0}
seen, lock, log, rng = [], threading.Lock(), logging.getLogger("mine"), np.random.default_rng()

class Model:
    power = 2
    def __init__(self, shift): self.shift, self.work = shift, np.zeros(3)
    def __call__(self, x):
        self.work[:] = x - self.shift
        return (self.work ** self.power).sum()

@functools.cache
def constant(): return 11

def make(offset, model):
    def f(x, weight, scratch, scale=3):
        """What it does."""
        scratch[:] = x
        with lock: seen.append(x)
        log.debug(NAMES); OPTIONS["calls"] += 1
        parts = [scale * each for each in (model(x), DATA.sum(), constant(), neighbour.extra())]
        return offset + weight * OPTIONS["gain"] * sum(parts) + rng.normal()
    return f

f = functools.partial(make(17, Model(0.5)), scale=4)
p = pushopt.problem(f, [(0, 1)] * 3, args=(19, np.zeros(3)))
'''


def fingerprint(source, neighbour="def extra(): return 23"):
    Path("mine.py").write_text(source)
    Path("neighbour.py").write_text(neighbour)
    sys.modules.pop("neighbour", None)
    return families(None, [], [Supplied("mine.py:p")])[0].fingerprint


@pytest.fixture(autouse=True)
def own_imports(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("5000.0)", "5000.0) + 1e-9"),
        ('"gain": 2', '"gain": 3'),
        ("power = 2", "power = 4"),
        ("x - self.shift", "x + self.shift"),
        ("return 11", "return 12"),
        ("scale * each", "scale / each"),
        ("make(17", "make(18"),
        ("Model(0.5)", "Model(0.6)"),
        ("scale=4", "scale=5"),
        ("(19,", "(20,"),
    ],
)
def test_an_edit_that_noise_hides_changes_the_fingerprint(old, new):
    assert fingerprint(SOURCE.replace(old, new)) != fingerprint(SOURCE)


def test_so_does_an_edit_of_a_neighbour():
    assert fingerprint(SOURCE, "def extra(): return 24") != fingerprint(SOURCE)


def test_comments_earlier_calls_and_another_process_change_nothing():
    first = fingerprint(SOURCE)
    assert fingerprint("# New.\n" + SOURCE.replace("What it does.", "More.")) == first
    assert fingerprint(SOURCE + "p([0.1] * 3)") == first
    script = "import pushopt; rows = pushopt.evaluate('centre', problem='mine.py:p', runs=1)\n"
    script += "print(rows['problem_hash'][0])"
    for seed in "12":
        environment = os.environ | {"PYTHONHASHSEED": seed}
        assert (
            subprocess.check_output(
                [sys.executable, "-c", script], env=environment, text=True
            ).strip()
            == first
        )
