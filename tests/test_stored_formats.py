"""One sample of each stored format, as each version wrote it. Never make these again."""

import shutil

import pytest
from helpers import DATA

import pushopt


@pytest.fixture(autouse=True)
def copied(in_a_scratch_folder, version):
    shutil.copytree(DATA / f"format-{version}", ".", dirs_exist_ok=True)


@pytest.mark.parametrize("version", [1, 2])
def test_runs_open_and_can_be_extended():
    assert pushopt.Run("batch").is_finished
    assert (
        len(pushopt.evolve(out="batch", resume=True, generations=3).member(1).table("generations"))
        == 3
    )
    assert len(pushopt.illuminate(out="qd", resume=True, batches=4).table("batches")) == 4


@pytest.mark.parametrize("version", [1, 2])
def test_results_open():
    assert pushopt.read_results("results.csv") == pushopt.read_results("results.parquet")
    assert (
        pushopt.read_results("results.csv")["hash"][0].as_py()
        == pushopt.Run("batch").optimiser.hash
    )


@pytest.mark.parametrize("version", [1])
def test_a_log_is_replayed():
    assert pushopt.minimize(pytest.fail, [(0, 1)], optimiser="centre", log="log.jsonl").fun == 0.5


@pytest.mark.parametrize("version", [1])
def test_a_study_opens_and_can_be_extended():
    assert pushopt.Run("study").is_finished
    assert len(pushopt.study(out="study", resume=True, repeats=2).table("ranking")) == 2


@pytest.mark.parametrize("version", [2])
def test_a_log_with_variables_constraints_and_a_batch_is_read():
    variables = {"rate": pushopt.Real(1e-3, 1, log=True), "metal": pushopt.Choice(["tin", "brass"])}
    with pushopt.AskTell(variables, budget=3, log="log.jsonl") as search:
        assert search.result.fun_history.tolist() == [2, 1, 1.5]
        assert search.result.x == {"rate": 0.5, "metal": "tin"}
