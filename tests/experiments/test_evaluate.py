import random
import signal
from pathlib import Path

import numpy as np
import pytest
from helpers import CLIMBER, start, wait_for, watched

import pushopt
from pushopt import InputError, Optimiser
from pushopt.algorithms.baselines import BASELINES
from pushopt.benchmarks import Instance
from pushopt.experiments import scheduling as experiment

GRID = {
    "functions": "F1,F4",
    "dims": 2,
    "budget": "1e2,30",
    "runs": 3,
    "swarm": 2,
    "progress": False,
}
SEARCHERS = [name for name in BASELINES if name != "centre"]


def test_a_row_for_each_run(climber):
    rows = pushopt.evaluate(climber, **GRID).to_pylist()
    assert [(row["function"], row["budget"], row["run"]) for row in rows] == [
        (function, budget, run)
        for function in ("F1", "F4")
        for budget in (100, 30)
        for run in (1, 2, 3)
    ]
    for row in rows:
        assert (row["optimiser"], row["seed"], row["version"]) == (
            "climber",
            1,
            pushopt.__version__,
        )
        assert row["hash"] == Optimiser.from_text(CLIMBER, swarm=2).hash
        assert row["evaluations"] == row["checkpoints"][-1] == row["budget"]
        assert row["convergence"] == sorted(row["convergence"], reverse=True)
        assert row["convergence"][-1] == row["error"]


def test_a_result_depends_on_nothing_but_its_own_cell(climber, monkeypatch):
    monkeypatch.setattr(experiment, "WORTH_A_PROCESS", 0)
    many = pushopt.evaluate(["centre", "cma-es", climber], **GRID, workers=2).to_pylist()
    few = pushopt.evaluate([climber, "cma-es"], **GRID | {"functions": "F4", "runs": 2}, workers=1)
    assert all(row in many for row in few.to_pylist())


@pytest.mark.parametrize("name", ["results.parquet", "results.CSV"])
def test_a_file_gives_back_its_rows(name, climber):
    formula = climber.rename("=1+1.push")
    results = pushopt.evaluate(formula, **GRID, shifted=True, out=name)
    assert pushopt.read_results(name) == results
    assert name.endswith("parquet") or Path(name).read_text().splitlines()[1].startswith("'=1+1,")
    with pytest.raises(InputError, match="already exists"):
        pushopt.evaluate(formula, **GRID, out=name)


def test_resuming_adds_only_what_is_missing(climber, monkeypatch):
    pushopt.evaluate([climber, "centre"], **GRID, out="results.parquet")
    done, perform = [], experiment.perform
    monkeypatch.setattr(experiment, "perform", lambda task: done.append(task.runs) or perform(task))
    more = pushopt.evaluate(climber, **GRID | {"runs": 4}, out="results.parquet", resume=True)
    assert done == [(4,)] * 4
    assert more == pushopt.evaluate(climber, **GRID | {"runs": 4})
    assert len(pushopt.read_results("results.parquet")) == 12 + 16


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_evaluation_continues(how, climber, command):
    grid = {"functions": "F15", "budget": 50_000, "runs": 60, "swarm": 1, "out": "results.csv"}
    process = start("evaluate", climber, **grid)
    wait_for(Path("results.csv.partial").exists)
    process.send_signal(how)
    process.communicate()
    assert not Path("results.csv").exists()
    assert "already done" in command("evaluate", climber, **grid).err
    assert pushopt.read_results("results.csv") == pushopt.evaluate(climber, **grid | {"out": None})
    assert not Path("results.csv.partial").exists()


def test_two_optimisers_with_one_name_stay_apart(climber):
    Path("other").mkdir()
    Path("other/climber.push").write_text("(vector.lrand)")
    names = pushopt.evaluate([climber, "other/climber.push", climber], **GRID)["optimiser"].unique()
    assert len(names) == 2 and all(name.startswith("climber#") for name in names.to_pylist())


def test_shifting_takes_away_the_gift_at_the_origin():
    grid = {"functions": "F18", "runs": 5, "progress": False}
    assert pushopt.evaluate("centre", **grid)["error"].to_pylist() == pytest.approx([900] * 5)
    assert len(set(pushopt.evaluate("centre", **grid, shifted=True)["error"].to_pylist())) == 5


def test_a_shifted_error_is_still_the_true_error():
    rows = pushopt.evaluate(
        "cma-es", functions="F1", dims=2, runs=3, shifted=True, progress=False
    ).to_pylist()
    assert all(0 <= row["error"] <= 1e-8 and row["evaluations"] < 1000 for row in rows)


@pytest.mark.parametrize("name", SEARCHERS)
@pytest.mark.parametrize("dim", [1, 3])
def test_a_baseline_keeps_to_the_budget_and_the_box_and_leaves_no_trace(name, dim):
    def states():
        return random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]  # noqa: NPY002

    before, trajectories = states(), []
    for seed in (1, 1, 2):
        problem, seen = watched(lambda x: 1 + np.sum((x - 6) ** 2), dim)
        outcome = BASELINES[name].algorithm().run([Instance.plain(problem, seed)], 257)
        assert outcome.used[0] == 257 >= len(seen) > 200 and np.abs(seen).max() <= 5
        assert outcome.errors[0] == min(1 + np.sum((x - 6) ** 2) for x in seen)
        trajectories.append(np.array(seen).tolist())
    assert trajectories[0] == trajectories[1] != trajectories[2]
    assert states() == before and not list(Path().iterdir())


@pytest.mark.parametrize("name", SEARCHERS)
def test_a_baseline_can_leave_the_start_box_of_an_unbounded_function(name):
    # No point of F7's start box has an error below 1,200 in 10-D.
    results = pushopt.evaluate(name, functions="F7", budget=600, runs=1, progress=False)
    assert results["error"][0].as_py() < 1200


def test_g_cma_es_is_no_straw_man():
    # Auger and Hansen (2005) report a median of 0.0134, and a poor bounds rule gives over 1,000.
    results = pushopt.evaluate("g-cma-es", functions="F1", runs=11, progress=False)
    assert 0.0134 / 5 < np.median(results["error"]) < 0.0134 * 5
