"""One sample of each stored format, as version 1 wrote it. Never make these again."""

import shutil

import pytest
from helpers import DATA

import pushopt

SAMPLES = DATA / "format-1"


@pytest.fixture(autouse=True)
def copied(in_a_scratch_folder):
    shutil.copytree(SAMPLES, ".", dirs_exist_ok=True)


def test_runs_open_and_can_be_extended():
    assert pushopt.Run("batch").is_finished
    assert (
        len(pushopt.evolve(out="batch", resume=True, generations=3).member(1).table("generations"))
        == 3
    )
    assert len(pushopt.illuminate(out="qd", resume=True, batches=4).table("batches")) == 4


def test_results_open():
    assert pushopt.read_results("results.csv") == pushopt.read_results("results.parquet")
    assert (
        pushopt.read_results("results.csv")["hash"][0].as_py()
        == pushopt.Run("batch").optimiser.hash
    )


def test_a_log_is_replayed():
    assert pushopt.minimize(pytest.fail, [(0, 1)], optimiser="centre", log="log.jsonl").fun == 0.5


def test_a_study_opens_and_can_be_extended():
    assert pushopt.Run("study").is_finished
    assert len(pushopt.study(out="study", resume=True, repeats=2).table("ranking")) == 2
