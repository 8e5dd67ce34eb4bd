"""What several test folders need."""

import ctypes
import json
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import pytest

from pushopt.benchmarks import cec2005
from pushopt.benchmarks.objectives import SIGNATURE, CompiledObjective
from pushopt.gp.variation import Variator
from pushopt.settings.gp import Variation
from pushopt.settings.language import Language

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
SHARED = ROOT.parent / "shared" / "data"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the reference data is not here")

COMMAND = [sys.executable, "-m", "pushopt"]
# A PushGP run that takes a moment.
TINY = {"function": "F9", "dim": 2, "budget": 60, "runs": 2, "population": 16, "generations": 4}
TINY |= {"final_tries": 30, "simplification": 10, "progress": False}
CLIMBER = "(-1 vector.best integer.rand float.rand 0.5 float.- vector.dim+)"


def measurements(name):
    """OptoPsh's measurements: all of them where they are at hand, or else the sample kept here."""
    folder = SHARED / "optopsh" if SHARED.is_dir() else DATA
    return [json.loads(line) for line in (folder / name).read_text().splitlines()]


def flags(settings):
    words = []
    for name, value in settings.items():
        name = name.replace("_", "-")
        words += (
            [f"--{'' if value else 'no-'}{name}"]
            if isinstance(value, bool)
            else [f"--{name}", str(value)]
        )
    return words


def start(*words, **settings):
    """A command in a process of its own."""
    words = [*COMMAND, *map(str, words), *flags(settings)]
    return subprocess.Popen(
        words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True
    )


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def contents(folder):
    """Every visible file under a folder."""
    files = (path for path in sorted(folder.rglob("[!.]*")) if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def random_programs(count, seed, instructions=("all",), points=60):
    variator = Variator(
        Variation(instructions=tuple(instructions), random_points=points), Language()
    )
    rng = Random(seed)
    return [variator.program(rng) for _ in range(count)]


def watched(function, dim, bounded=True):
    """A problem on [−5, 5] with a Python objective, and the points that it is given."""
    seen = []

    @SIGNATURE
    def objective(data, address, dim, noise):
        seen.append(np.array((ctypes.c_double * dim).from_address(address)))
        return function(seen[-1])

    address = ctypes.cast(objective, ctypes.c_void_p).value
    problem = replace(
        cec2005(9, dim),
        objective=CompiledObjective(address, 0, dim, False, objective, None),
        bounded=bounded,
    )
    return problem, seen
