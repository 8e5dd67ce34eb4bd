"""Ranges, data and the CVT in a loop, and a user's own task as a run."""

from pathlib import Path

import numpy as np
import pytest
from helpers import contents
from scipy.spatial.distance import cdist

import pushopt
from pushopt import InputError
from pushopt.qd import CVT, Archive, Grid, QualityDiversity, Solutions, Task, arm
from pushopt.report.commands import search_command

MINE = """
import numpy as np
from pushopt.qd import Task

def evaluate(x):
    data = {"ends": x[:, [0, -1]], "sign": np.where(x[:, 0] < 0, "minus", "plus")}
    return np.where(x[:, 2] > 2, np.nan, -x.std(axis=1)), 10 * x[:, :2], data

task = Task(
    evaluate=evaluate,
    descriptors={"a": (-30, 30), "b": (-20, 20)},
    bounds=[(-3, 3)] * 5,
    settings={"bins": 6, "batch_size": 40},
)
"""
BARE = {"evaluate": arm.evaluate, "descriptors": ["x", "y"], "bounds": [(0, 1)] * 8}


def loop_on(container, **options):
    return QualityDiversity(container, create=arm.create, vary=arm.vary, batch_size=50, **options)


def test_a_cvt_keeps_the_best_at_each_nearest_centroid():
    rng, cvt = np.random.default_rng(1), CVT(5, cells=60, neighbours=4)
    offered = Solutions.of(range(150), rng.random(150), rng.random((150, 5)))
    cvt.offer(offered)
    cells = cdist(offered.descriptors, cvt.centroids).argmin(axis=1)
    best = {cell: int(np.where(cells == cell, offered.quality, -1).argmax()) for cell in cells}
    assert sorted(cvt.ids) == sorted(best.values())

    nearby = cdist(cvt.centroids, cvt.centroids).argsort(axis=1)[:, :5]
    around = [[best[other] for other in nearby[cell] if other in best] for cell in cells]
    scores = cvt.scores(offered)
    assert scores.novelty.tolist() == [-len(ids) for ids in around]
    worse = [(offered.quality[ids] < q).sum() for ids, q in zip(around, offered[1], strict=True)]
    assert scores.local_quality.tolist() == worse


def test_the_cells_of_a_cvt_are_of_much_the_same_size():
    points = np.random.default_rng(1).random((20_000, 3))
    counts = np.bincount(cdist(points, CVT(3, cells=50).centroids).argmin(axis=1))
    assert counts.std() / counts.mean() < 0.25  # Random centroids give about 0.5.


@pytest.mark.parametrize("container", [lambda: Grid([9, 9]), lambda: Archive(2, distance=0.1)])
def test_ranges_change_only_the_units(container):
    def stretched(genomes):
        quality, descriptors = arm.evaluate(genomes)
        return quality, descriptors * [4, 1024]

    plain, ranged = loop_on(container()), loop_on(container(), ranges=[(0, 4), (0, 1024)])
    for loop, evaluate in (plain, arm.evaluate), (ranged, stretched):
        loop.run(evaluate, 8)
        loop.reassess(6, evaluate)
    expected = plain.collection()
    expected["descriptors"] *= [4, 1024]
    np.testing.assert_equal(ranged.collection(), expected)


def test_a_descriptor_out_of_range_competes_at_the_edge_and_keeps_its_value():
    loop = loop_on(Grid([2]), ranges=[(10, 20)])
    loop.ask()
    loop.tell(range(50), [[19.0]] * 48 + [[-5.0], [99.0]])
    assert loop.collection()["descriptors"].tolist() == [[99], [-5]]


def test_data_stays_with_its_solution():
    def evaluate(genomes):
        quality, descriptors = arm.evaluate(genomes)
        quality[::7] = np.nan
        return quality, descriptors, {"twice": 2 * genomes, "text": list(map(str, genomes[:, 0]))}

    loop = loop_on(Grid([9, 9]))
    loop.run(evaluate, 40)
    members = loop.collection()
    np.testing.assert_array_equal(members["data.twice"], 2 * members["genome"])
    assert members["data.text"].astype(float).tolist() == members["genome"][:, 0].tolist()
    np.testing.assert_array_equal(loop.genomes(members["id"]), members["genome"])

    *results, data = evaluate(loop.ask())
    for wrong in None, {"twice": data["twice"]}, data | {"twice": [1] * 50}, data | {"text": [{}]}:
        with pytest.raises(InputError, match="data: "):
            loop.tell(*results, wrong)
    assert loop.tell(*results, data).shape == (50,)


@pytest.mark.parametrize(
    "settings",
    [
        {"task": "mine.py:task", "container": "archive", "distance": 0.1},
        {"task": "mine.py:task", "container": "cvt", "cells": 30, "emitter": "cma-es"},
        {"task": "sphere", "batch_size": 100, "emitter_budget": 60},
    ],
)
def test_a_resumed_run_is_the_unbroken_one(settings):
    Path("mine.py").write_text(MINE)
    pushopt.illuminate(**settings, batches=9, out="whole")
    pushopt.illuminate(**settings, batches=1, out="parts")
    for batches in (5, 9):
        pushopt.illuminate(batches=batches, out="parts", resume=True)
    assert contents(Path("parts")) == contents(Path("whole"))


def test_unsigned_data_stays_whole_across_a_resume():
    def counting(x):
        return *arm.evaluate(x), {"high": (x > 0.5).astype(np.uint8).sum(axis=1)}

    task = Task(**BARE | {"evaluate": counting})
    pushopt.illuminate(task=task, batches=1, out="run")
    run = pushopt.illuminate(task=task, batches=2, out="run", resume=True)
    assert run.table("collection")["data.high"].type == "int64"


def test_a_task_in_a_file_runs_from_the_command_line(command):
    Path("mine.py").write_text(MINE)
    assert not command("qd", task="mine.py:task", batches=20, line_step=0.3, out="run").status
    run = pushopt.Run("run")
    members = run.table("collection").to_pydict()
    genomes = np.array(members["genome"])
    assert len(genomes) == 36 and members["a"] == (10 * genomes[:, 0]).tolist()
    assert members["data.ends"] == genomes[:, [0, -1]].tolist()
    expected = "pushopt qd --batches 20 --line-step 0.3 --seed 1 --task mine.py:task"
    assert search_command(run.record) == expected

    Path("mine.py").write_text(MINE.replace("> 2", "> 1"))
    assert "the task has changed" in command("qd", batches=21, resume=True, out="run").err


def test_a_task_that_always_fails_gives_an_empty_collection(capsys):
    task = Task(**BARE | {"evaluate": lambda x: (x[:, 0] * np.nan, x[:, :2])})
    pushopt.illuminate(task=task, batches=3, out="run", progress=True)
    assert "every evaluation has failed" in capsys.readouterr().err
    run = pushopt.illuminate(task=task, batches=4, out="run", resume=True)
    assert run.table("summary")["size"].to_pylist() == [0]


@pytest.mark.parametrize(
    ("changes", "settings", "message"),
    [
        ({"descriptors": "xy"}, {}, "descriptors: expected different names"),
        ({"descriptors": ["x", "top speed"]}, {}, "letters, digits and underscores.*'top speed'$"),
        ({"descriptors": {"x": (1, 1)}}, {}, "descriptors: expected finite pairs"),
        ({"descriptors": ["x", "id"]}, {}, "another use for the name id"),
        ({"descriptors": ["x"]}, {}, "expected quality and descriptors of the shapes"),
        ({"bounds": None}, {}, "without bounds needs create"),
        ({"settings": {"binz": 3}}, {}, "nearest known is 'bins'"),
        ({"evaluate": lambda x: x[0, 0]}, {}, "expected evaluate to return"),
        ({"evaluate": lambda x: 1 / 0}, {}, r"raised ZeroDivisionError.*test_tasks.py"),
        ({"evaluate": lambda x: (*arm.evaluate(x), {"hash": [2**63] * len(x)})}, {}, "'hash' has"),
        ({"create": lambda rng, count: ["a"] * count}, {}, "rows of numbers"),
        ({"bounds": None, "create": arm.create, "vary": arm.vary}, {"vary": "line"}, "no bounds"),
        ({}, {"emitter_step": 0.1}, "emitter-step has no effect"),
        ({}, {"emitter": "cma-es", "selector": "random"}, "selector has no effect"),
        ({}, {"function": "F1"}, "no meaning for this task"),
        ({}, {"task": "programs", "emitter": "cma-es"}, "no meaning for programs"),
        ({}, {"task": "math:pi"}, "expected a pushopt.qd.Task"),
        ({}, {"task": "spere"}, "task: expected one of"),
    ],
)
def test_bad_tasks_are_refused(changes, settings, message):
    with pytest.raises(InputError, match=message):
        pushopt.illuminate(**{"task": Task(**BARE | changes)} | settings, batches=3, out=False)


def test_a_run_that_found_nothing_has_a_report_and_one_that_never_began_frees_its_folder():
    def task(evaluate):
        return Task(evaluate=evaluate, descriptors={"a": (0, 1), "b": (0, 1)}, bounds=[(0, 1)] * 2)

    with pytest.raises(InputError, match="ZeroDivisionError"):
        pushopt.illuminate(task=task(lambda x: 1 / 0), batches=2, out="run")
    failing = task(lambda x: (np.full(len(x), np.nan), x))
    assert len(pushopt.illuminate(task=failing, batches=2, out="run").table("collection")) == 0
    assert "<img" in pushopt.html_report("run")
    with pytest.raises(InputError, match="already holds a run"):
        pushopt.illuminate(task=failing, batches=2, out="run")
