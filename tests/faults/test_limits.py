"""Input past a limit is refused at once, and input at one works, both within a cap."""

import subprocess
import sys
from pathlib import Path

import pytest

resource = pytest.importorskip("resource")

# Libraries reserve much address space that they never use, so the cap is on data.
CAPPED = """
import resource
from pushopt.cli import main
resource.setrlimit(resource.RLIMIT_DATA, (2 * 2**30,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (90,) * 2)
main()
"""
FILES = {
    "long.push": "(" + "1 " * 5_000_000 + ")",
    "deep.push": "(" * 1_000_000 + ")" * 1_000_000,
    "deepest.push": "(" * 10_001 + ")" * 10_001,
    "deep.json": '{"programs": ' + "[" * 1_000_000,
    "deep.toml": "dims = " + "[" * 1_000_000,
    "pool.txt": "1.0 (vector.best)\n" * 100_000,
}
TINY = "--function F1 --dim 2 --budget 2 --runs 1"


def capped(command):
    for name in FILES.keys() & command.split():
        Path(name).write_text(FILES[name])
    words = [sys.executable, "-c", CAPPED, *command.split()]
    return subprocess.run(words, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("show long.push --swarm 1", "at most 10,000 points"),
        ("show deep.push --swarm 1", "at most 10,000 points"),
        ("show deep.json", "not valid JSON"),
        ("evolve deep.toml", "not valid TOML"),
        ("show pool.txt --swarm 1", "at most 1,000 programs"),
        ("evolve --function F1 --dim 1e9", "from 1 to 10,000"),
        ("evolve --function F1 --swarm 1e9", "from 1 to 100,000"),
        ("evolve --function F1 --swarm 1e5 --budget 1e6 --dim 100 --workers 64", "GB"),
        ("evolve --function F1 --population 1e9", "from 1 to 100,000"),
        ("qd --task arm --bins 1e6", "cells"),
        ("evaluate centre --functions cec2005 --runs 1e5", "at most 2,000,000 runs"),
    ],
)
def test_past_a_limit(command, message):
    result = capped(command)
    assert result.returncode == 2 and message in result.stderr
    assert len(result.stderr.splitlines()) == 1


@pytest.mark.parametrize(
    "command",
    [
        f"evaluate deepest.push --swarm 1 {TINY}",
        "show deepest.push --swarm 1",
        f"evolve {TINY} --max-points 1e4 --random-points 1e4 --population 10 --generations 2 "
        "--final-tries 10",
    ],
)
def test_at_a_limit(command):
    result = capped(command)
    assert result.returncode == 0, result.stderr[-500:]
