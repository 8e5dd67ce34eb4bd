import json
import signal
from pathlib import Path

import pytest
from helpers import TINY, contents, start, wait_for

import pushopt
from pushopt import InputError, Run
from pushopt.runs.writer import claimed

LONG = TINY | {"generations": 150, "population": 40}


def test_extending_gives_the_unbroken_run_and_keeps_the_earlier_winner():
    pushopt.evolve(**TINY | {"generations": 7}, out="whole")
    earlier = pushopt.evolve(**TINY, out="parts").optimiser
    pushopt.evolve(out="parts", resume=True, generations=7, progress=False)
    assert pushopt.Optimiser.load("parts/optimiser-4.json") == earlier
    Path("parts/optimiser-4.json").unlink()
    assert contents(Path("parts")) == contents(Path("whole"))


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_process_resumes_to_the_same_result(how):
    pushopt.evolve(**LONG, out="whole")
    process = start("evolve", **LONG | {"progress": True}, out="stopped")
    wait_for(Path("stopped/optimiser.json").exists)
    process.send_signal(how)
    _, messages = process.communicate(timeout=60)
    assert Run(Path("stopped")).optimiser.provenance["finished"] is False
    if how == signal.SIGINT:
        assert process.returncode == 130 and "--resume" in messages and "Traceback" not in messages
    pushopt.evolve(out="stopped", resume=True, progress=False)
    assert contents(Path("stopped")) == contents(Path("whole"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({}, "already holds a run"),
        ({"resume": True, "seed": 2}, "seed was 1 and is now 2"),
        ({"resume": True, "function": "F1"}, "functions was F9 and is now F1"),
        ({"resume": True, "generations": 2}, "cannot be shortened"),
        ({"resume": True, "repeats": 2}, "single run"),
    ],
)
def test_a_run_is_never_overwritten(change, message):
    pushopt.evolve(**TINY, out="run")
    before = contents(Path("run"))
    with pytest.raises(InputError, match=message):
        pushopt.evolve(**TINY | change, out="run")
    assert contents(Path("run")) == before


def test_a_changed_problem_is_refused():
    path = pushopt.evolve(**TINY, out="run").path / "settings.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"problems": {"F9 in 2-D": "other"}}))
    with pytest.raises(InputError, match="F9 in 2-D has changed"):
        pushopt.evolve(out="run", resume=True)


def test_two_processes_cannot_share_a_folder(command):
    run = pushopt.evolve(**TINY, out="run")
    with claimed(run):
        process = start("evolve", out="run", resume=True)
        assert "another process" in process.communicate()[1]


def test_a_run_of_another_version_resumes_and_says_so(caplog):
    path = pushopt.evolve(**TINY, out="run").path / "settings.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"version": "0.0.1"}))
    run = pushopt.evolve(out="run", resume=True, generations=5)
    assert "made by pushopt 0.0.1" in caplog.text and run.record["earlier_versions"] == ["0.0.1"]


def test_a_harmless_edit_of_a_problem_can_be_accepted():
    source = "import pushopt\np = pushopt.problem(lambda x: {}, [(0, 1)])"
    Path("mine.py").write_text(source.format("2 * x[0]"))
    small = {"budget": 5, "runs": 1, "population": 4, "final_tries": 0, "workers": 1}
    pushopt.evolve(problem="mine.py:p", **small, generations=1, out="run")
    Path("mine.py").write_text(source.format("x[0] + x[0]"))
    again = {"out": "run", "resume": True, "workers": 1}
    with pytest.raises(InputError, match=r"p in 1-D has changed.*--accept-changes"):
        pushopt.evolve(**again, generations=2)
    pushopt.evolve(**again, generations=2, accept_changes=True)
    assert len(pushopt.evolve(**again, generations=3).table("generations")) == 3
