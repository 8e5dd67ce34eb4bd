import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, TINY, contents, start, wait_for

import pushopt
from pushopt import InputError
from pushopt.gp.search import GPSearch
from pushopt.runs import batch as batches
from pushopt.runs import processes
from pushopt.runs.settings_files import gather
from pushopt.settings.gp import StudyOptions

LONG = TINY | {"generations": 150, "population": 40, "repeats": 6}


def test_a_batch_ranks_runs_that_can_each_be_made_alone():
    batch = pushopt.evolve(**TINY, repeats=3, out="batch")
    ranking = batch.table("ranking").to_pylist()
    assert [row["error"] for row in ranking] == sorted(row["error"] for row in ranking)
    assert len({row["seed"] for row in ranking}) == 3
    alone = pushopt.evolve(**TINY, seed=ranking[0]["seed"], out="alone")
    assert contents(alone.path) == contents(batch.path / ranking[0]["run"])
    assert batch.optimiser == alone.optimiser


def test_a_batch_grows_but_does_not_shrink():
    pushopt.evolve(**TINY, repeats=3, workers=2, out="whole")
    pushopt.evolve(**TINY, repeats=2, workers=1, out="grown")
    pushopt.evolve(repeats=3, resume=True, out="grown", progress=False)
    assert contents(Path("grown")) == contents(Path("whole"))
    with pytest.raises(InputError, match="cannot shrink"):
        pushopt.evolve(repeats=2, resume=True, out="grown")


def interrupt(*arguments):
    raise KeyboardInterrupt


def test_an_extended_batch_is_unfinished_until_it_is_ranked_again(monkeypatch):
    batch = pushopt.evolve(**TINY, repeats=2, workers=1, out="batch")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(GPSearch, "rank", interrupt)
        pushopt.evolve(repeats=3, resume=True, out="batch", progress=False)
    assert not batch.is_finished
    pushopt.evolve(resume=True, out="batch", progress=False)
    assert batch.is_finished and len(batch.table("ranking")) == 3


def test_an_extension_that_was_stopped_at_once_can_be_taken_back(monkeypatch):
    before = contents(pushopt.evolve(**TINY, repeats=2, workers=1, out="batch").path)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(batches, "_run_chunks", interrupt)
        pushopt.evolve(generations=99, resume=True, out="batch", progress=False)
    batch = pushopt.evolve(**TINY, resume=True, out="batch")
    assert batch.is_finished and contents(batch.path).items() >= before.items()


def test_a_batch_keeps_its_result_while_the_rest_of_its_study_grows():
    study = pushopt.study(**TINY, swarms=[1, 2], best_repeats=2, workers=1, out="study")
    best = max(study.batches(), key=lambda batch: batch.repeats)
    error = best.error
    pushopt.study(repeats=2, resume=True, workers=1, out="study", progress=False)
    assert study.is_finished and best.error == error


def test_a_users_suite_counts_as_all_its_functions_and_gives_a_plain_folder_name():
    def cone(dim, run):
        return pushopt.problem(lambda x: abs(x).sum(), [(-1, 2)] * dim, minimum=0)

    settings = {"functions": pushopt.Suite(dict.fromkeys("abcde", cone)), "dim": 2, "budget": 5}
    settings |= {"population": 4, "generations": 1, "final_tries": 0, "runs": 1, "heats": 2}
    settings |= {"workers": 1, "progress": False}
    run = pushopt.evolve(**settings, final_runs=10)
    assert (run.error_runs, run.path) == (50, Path("runs/suite"))
    with pytest.raises(InputError, match="50 runs or more, not 45"):
        pushopt.evolve(**settings, final_runs=9)
    two = [settings["functions"], pushopt.Suite({"other": cone})]
    with pytest.raises(InputError, match="share the folder suite-swarm1"):
        pushopt.study(**settings | {"functions": two})


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return contents(pushopt.evolve(**LONG, out=tmp_path_factory.mktemp("batch")).path)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_batch_resumes(how, unbroken):
    process = start("evolve", **LONG, out="batch")
    wait_for(Path("batch/run-01/optimiser.json").exists)
    os.killpg(process.pid, how)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert not Path("batch/ranking.parquet").exists()
    pushopt.evolve(out="batch", resume=True, progress=False)
    assert contents(Path("batch")) == unbroken


def test_a_study_is_a_batch_for_each_function_and_swarm_size():
    settings = TINY | {"function": "F1,F9", "swarms": "1,5", "repeats": 2, "best_repeats": 3}
    study = pushopt.study(**settings, out="study")
    rows = study.table("ranking").to_pylist()
    assert [row["rank"] for row in rows] == [1, 2, 3, 4, 5] * 2
    alone = pushopt.evolve(**TINY, swarm=5, repeats=2, out="alone")
    assert contents(alone.member(2).path) == contents(Path("study/F9-swarm5/run-02"))

    before = contents(study.path)
    pushopt.study(out="study", resume=True, progress=False)
    assert contents(study.path) == before
    with pytest.raises(InputError, match="swarms was 1,5"):
        pushopt.study(out="study", resume=True, swarms=25)

    names = pushopt.evaluate(study, function="F1", dim=2, runs=1, progress=False)["optimiser"]
    assert names.to_pylist() == ["study/F1", "study/F9"]
    [specific] = pushopt.hybrid(study, function="F9", runs=5)
    assert {name.split("/")[0] for name in specific.provenance["members"]} == {rows[5]["batch"]}
    [agnostic] = pushopt.hybrid(study, swarm=5, top=2, runs=5)
    assert [name.split("/")[0] for name in agnostic.provenance["members"]] == [
        "F1-swarm5",
        "F9-swarm5",
    ]


def test_the_example_is_the_papers_study():
    values = gather(StudyOptions, ROOT / "examples" / "paper.toml", {})
    assert (len(values["functions"]), values["swarms"], values["repeats"]) == (
        5,
        (1, 5, 25, 50),
        50,
    )


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"tcp://127.0.0.1:{server.getsockname()[1]}"


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers on loopback. The workers have a folder of their own."""
    distributed = pytest.importorskip("distributed")
    (elsewhere := tmp_path / "elsewhere").mkdir()
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "n_workers": 0}
    with distributed.LocalCluster(**options, processes=True) as scheduler:
        words = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
        words += ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
        words += ["--dashboard-address", "127.0.0.1:0"]
        workers = [
            subprocess.Popen(words, cwd=elsewhere, stderr=subprocess.DEVNULL) for _ in range(2)
        ]
        try:
            wait_for(lambda: len(scheduler.scheduler.workers) == 2)
            yield scheduler, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert not list(elsewhere.iterdir())


def test_a_cluster_gives_the_local_results_though_a_worker_is_killed(cluster, unbroken, climber):
    scheduler, workers = cluster
    address = scheduler.scheduler_address
    process = start("evolve", **LONG, scheduler=address, out="batch")
    wait_for(
        lambda: all(worker.processing for worker in list(scheduler.scheduler.workers.values()))
    )
    workers[0].kill()
    assert process.communicate(timeout=120)[1] == "" and process.returncode == 0
    assert contents(Path("batch")) == unbroken

    grid = {"functions": "F4,F12", "budget": 200, "runs": 3, "swarm": 1, "progress": False}
    field = [climber, "cma-es"]
    assert pushopt.evaluate(field, **grid, scheduler=address) == pushopt.evaluate(field, **grid)


def test_an_absent_scheduler_is_reported(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(processes, "CONNECT_SECONDS", 0.2)
    with pytest.raises(InputError, match="cannot reach the scheduler"):
        pushopt.evolve(**TINY, repeats=2, scheduler=free_address())
