"""Work cut short by `kill -9` or by a full disk resumes to the files of an unbroken run."""

import errno
import os
import subprocess
import sys
import time
from pathlib import Path
from random import Random

import pytest
from helpers import ROOT, TINY, contents, flags, wait_for

import pushopt
from pushopt.runs import saving

SEARCH = {"function": "F9", "dim": 2, "budget": 60, "runs": 2, "final_tries": 30, "progress": False}
TUNING = SEARCH | {"genome": "linear", "start_from": "strategy", "population": 4, "generations": 1}
TUNING |= {"tuning": 4, "final_tries": 2}
EMITTING = {"task": "arm", "container": "cvt", "cells": 50, "emitter": "general", "batches": 12}
EMITTING |= {"batch_size": 36, "progress": False}
FAMILY = f"{ROOT / 'examples' / 'controller.py'}:plant"
SPECIALIST = {"preset": "specialist", "problem": FAMILY}
SPECIALIST |= {"budget": 20, "generations": 8, "runs": 1, "final_runs": 2, "population": 8}
SPECIALIST |= {"baselines": "centre", "start_from": "strategy", "workers": 1, "progress": False}
# For each job: its command, its call, its settings, and how many times it is killed.
JOBS = {
    "evolve": (["evolve"], pushopt.evolve, TINY | {"generations": 40}, 14),
    "qd": (["qd"], pushopt.illuminate, SEARCH | {"batches": 20, "batch_size": 20}, 14),
    "tuning": (["evolve"], pushopt.evolve, TUNING, 3),
    "emitter": (["qd"], pushopt.illuminate, EMITTING, 3),
    "specialist": (["evolve"], pushopt.evolve, SPECIALIST, 3),
    "batch": (["evolve"], pushopt.evolve, TINY | {"repeats": 6}, 10),
    "evaluate": (
        ["evaluate", "everyday", "random-search"],
        lambda **settings: pushopt.evaluate(["everyday", "random-search"], **settings),
        {"functions": "paper", "runs": 4, "budget": 300, "progress": False},
        12,
    ),
}
# Saving all the time makes most kills land in a write.
EAGER = """
from pushopt.cli import main
from pushopt.runs import saving
saving.LEAST_SECONDS, saving.MOST_SHARE = 0, 1e9
main()
"""


def out(job, folder):
    return Path(folder, "results.parquet" if job == "evaluate" else "")


def begun(job, folder):
    words, _, settings, _ = JOBS[job]
    words = [sys.executable, "-c", EAGER, *words, *flags(settings | {"out": out(job, folder)})]
    process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    wait_for(lambda: any(Path(folder).glob("[!.]*")))
    return process


@pytest.mark.parametrize("job", JOBS)
def test_a_kill_at_any_moment_loses_nothing(job):
    _, call, settings, kills = JOBS[job]
    call(**settings, out=out(job, "whole"))
    process, began = begun(job, "timed"), time.monotonic()
    assert process.wait() == 0
    span, rng, attempt = time.monotonic() - began, Random(1), 0
    while kills:
        folder = f"killed-{(attempt := attempt + 1)}"
        process = begun(job, folder)
        time.sleep(rng.uniform(0, span))
        process.kill()
        process.wait()
        if contents(Path(folder)) == contents(Path("whole")):  # Too late, so it does not count.
            span *= 0.8
            continue
        kills -= 1
        call(**settings, out=out(job, folder), resume=True)
        assert contents(Path(folder)) == contents(Path("whole"))


def fill_disk_after(monkeypatch, writes):
    countdown = iter(range(writes))

    def sync(descriptor):
        if next(countdown, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", sync)


@pytest.mark.parametrize("job", JOBS)
def test_a_full_disk_at_any_write_loses_nothing(monkeypatch, job):
    monkeypatch.setattr(saving, "LEAST_SECONDS", 0)
    monkeypatch.setattr(saving, "MOST_SHARE", 1e9)
    _, call, settings, _ = JOBS[job]
    shorter = {"generations": 3, "batches": 3, "repeats": 2}
    settings = settings | {name: shorter[name] for name in shorter.keys() & settings.keys()}
    writes = []
    monkeypatch.setattr(os, "fsync", writes.append)
    call(**settings, out=out(job, "whole"))
    for failing in range(0, len(writes), 3 if job == "batch" else 1):
        fill_disk_after(monkeypatch, failing)
        with pytest.raises(OSError, match="No space"):
            call(**settings, out=out(job, f"broken{failing}"))
        monkeypatch.setattr(os, "fsync", int)
        call(**settings, out=out(job, f"broken{failing}"), resume=True)
        assert contents(Path(f"broken{failing}")) == contents(Path("whole"))


def test_a_full_disk_costs_minimize_no_evaluation_that_was_logged(monkeypatch):
    monkeypatch.setattr(saving, "LEAST_SECONDS", 0)
    monkeypatch.setattr(saving, "MOST_SHARE", 1e9)
    options = {"bounds": [(-1, 2)] * 2, "budget": 30, "seed": 1}
    whole = pushopt.minimize(sum, **options)
    fill_disk_after(monkeypatch, 10)
    with pytest.raises(OSError, match="No space"):
        pushopt.minimize(sum, **options, log="log.jsonl")
    monkeypatch.setattr(os, "fsync", int)
    resumed = pushopt.minimize(sum, **options, log="log.jsonl")
    assert (resumed.x_history == whole.x_history).all() and "first 10 values" in resumed.message
