"""Users' code in other processes, here and on a Dask scheduler, and the ways that can fail."""

import ctypes
import json
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import TINY, contents, start, wait_for

import pushopt
from pushopt.runs import processes

ENOUGH_FOR_PROCESSES = {"runs": 35, "workers": 2, "progress": False}
SEARCH = {name: value for name, value in TINY.items() if name not in ("function", "dim")}
HANDLE = """
import ctypes, pushopt
cell = ctypes.pointer(ctypes.c_double(0.5))
p = pushopt.problem(lambda x: abs(x[0] - cell[0]) + abs(x[1]), [(-1, 1)] * 2)
"""
WITH_NEIGHBOURS = """
import numba, pushopt, model
from parts.offsets import offset

@numba.njit(cache=True)
def square(x):
    return (x * x).sum()

p = pushopt.problem(lambda x: square(x) + model.cost(x) + offset(), [(-1, 1)] * 2)

@pushopt.instruction("vector.shrink", "vector -> vector")
def shrink(rng, a):
    return a * model.RATE * rng.random()
"""


def finished(process):
    out, err = process.communicate(timeout=120)
    return process.returncode, out, err


def test_an_objective_that_cannot_be_pickled_runs_here(caplog):
    cell = ctypes.pointer(ctypes.c_double(0.5))
    handle = pushopt.problem(lambda x: abs(x[0] - cell[0]) + abs(x[1]), [(-1, 1)] * 2)
    processes._announce_working_here.cache_clear()
    alone, shared = (
        pushopt.evaluate("general", problem=handle, **ENOUGH_FOR_PROCESSES | {"workers": workers})
        for workers in (1, 2)
    )
    assert alone == shared
    for repeats in None, 2:
        for workers in 1, 2:
            out = f"{repeats}-{workers}"
            pushopt.evolve(problem=handle, **SEARCH, repeats=repeats, workers=workers, out=out)
        assert contents(Path(f"{repeats}-1")) == contents(Path(f"{repeats}-2"))
    assert caplog.text.count("runs in this one") == 1


def test_a_worker_that_crashes_gets_one_line():
    Path("fatal.py").write_text(
        "import os, pushopt\nparent = os.getpid()\n"
        "p = pushopt.problem(lambda x: x[0] if os.getpid() == parent else os.abort(), [(0, 1)])"
    )
    command = start("evaluate", "general", problem="fatal.py:p", **ENOUGH_FOR_PROCESSES)
    status, _, err = finished(command)
    assert status == 1 and err.count("\n") == 1 and "a worker process died" in err, err


@pytest.fixture
def scheduler(tmp_path):
    """A scheduler's process and its address. It and its worker cannot import the test's files."""
    pytest.importorskip("distributed")
    (elsewhere := tmp_path / "elsewhere").mkdir()
    card = elsewhere / "scheduler.json"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    started = [
        subprocess.Popen(
            [sys.executable, "-m", f"distributed.cli.{name}", "--scheduler-file", card, *words],
            cwd=elsewhere,
            stderr=subprocess.DEVNULL,
        )
        for name, words in [
            ("dask_scheduler", [*local, "--port", "0"]),
            ("dask_worker", [*local, "--nthreads", "1", "--no-nanny"]),
        ]
    ]
    try:
        wait_for(lambda: card.exists() and card.read_text().endswith("}"))
        yield started[0], json.loads(card.read_text())["address"]
    finally:
        for process in started:
            process.kill()
            process.wait()


def test_a_file_travels_to_a_cluster_with_its_neighbours_and_instructions(scheduler):
    Path("mine/parts").mkdir(parents=True)
    Path("mine/fit.py").write_text(WITH_NEIGHBOURS)
    Path("mine/model.py").write_text("RATE = 0.9\ndef cost(x): return abs(x[0] - 0.3)")
    Path("mine/parts/offsets.py").write_text("def offset(): return 2.0")
    Path("shrinker.push").write_text("(vector.best vector.shrink)")
    grid = {"problem": "mine/fit.py:p", "plugin": "mine/fit.py", "swarm": 2, "runs": 2}
    here, there = (
        finished(start("evaluate", "shrinker.push", **grid, **where, progress=False))
        for where in ({}, {"scheduler": scheduler[1]})
    )
    assert here == there and here[0] == 0, there[2]

    Path("handle.py").write_text(HANDLE)
    grid = {"problem": "handle.py:p", "scheduler": scheduler[1], "progress": False}
    status, _, err = finished(start("evaluate", "general", **grid))
    assert status == 2 and err.count("\n") == 1 and "cannot be sent" in err, err


@pytest.mark.parametrize("ending", ["kill", "terminate"])
def test_a_scheduler_that_stops_gets_one_line(scheduler, ending):
    process, address = scheduler
    command = start(
        "evolve", **TINY | {"generations": 10**6}, repeats=2, scheduler=address, out="b"
    )
    wait_for(lambda: any(Path("b").glob("*/*.parquet")) or command.poll() is not None)
    getattr(process, ending)()
    status, _, err = finished(command)
    assert status == 1 and err.count("\n") == 1 and "has stopped" in err, err
