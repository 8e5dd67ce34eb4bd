import json
import os
import signal
import sys
import tomllib
from pathlib import Path

import psutil
import pytest
from helpers import start, wait_for

VARIABLES = """
[variables]
rate = {low = 1e-6, high = 1, log = true}
layers = {low = 1, high = 8, integer = true}
"""
# It notes each call. From call number HANG on, it starts a child and waits for ever.
SIMULATE = """#!/bin/sh
echo "$1 $2" >> calls
if [ "$(wc -l < calls)" -ge "${HANG:-999}" ]; then sleep 600 & echo $! >> children; wait; fi
echo converging
awk "BEGIN { print (log($1) / log(10) + 3) ^ 2 + ($2 - 3) ^ 2 }"
echo
"""
PROGRAM = "--", "./simulate", "{rate}", "{layers}"


@pytest.fixture(autouse=True)
def files(in_a_scratch_folder):
    Path("tune.toml").write_text("seed = 1\n" + VARIABLES)
    Path("simulate").write_text(SIMULATE)
    Path("simulate").chmod(0o755)


def calls():
    return Path("calls").read_text().splitlines()


def test_a_program_is_tuned(command):
    done = command("minimize", "tune.toml", "--budget", 120, "--workers", 3, *PROGRAM)
    result = tomllib.loads(done.out)
    assert result["best"] == {"rate": pytest.approx(1e-3, rel=0.3), "layers": 3}
    assert result["evaluations"] == len(set(calls())) == 120 and "best" in done.err


def test_a_function_in_a_file_is_tuned(command):
    Path("mine.py").write_text("def loss(x): return abs(x['layers'] - 5) + x['rate']")
    assert (
        tomllib.loads(command("minimize", "tune.toml", "mine.py:loss").out)["best"]["layers"] == 5
    )


def test_values_stay_text(command):
    hostile = "; touch hacked $(touch hacked) {word} \\1"
    Path("words.toml").write_text(
        f"[variables]\nword = {{choices = [{json.dumps(hostile)}, true]}}"
    )
    script = "import sys; open('calls', 'a').write(sys.argv[1] + '\\n'); print({1: 2}[1])"
    assert (
        command("minimize", "words.toml", "--", sys.executable, "-c", script, "<{word}>").status
        == 0
    )
    assert sorted(calls()) == [f"<{hostile}>", "<true>"] and not Path("hacked").exists()


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("echo no licence >&2; exit 3", "exited with 3: no licence"),
        ("echo 1,5", "ended with the line '1,5', not a number"),
        ("true", "printed nothing"),
        ("sleep 60", "took more than 0.2 s"),
    ],
)
def test_if_the_first_calls_all_fail_it_says_why_and_goes_on_once_mended(command, script, reason):
    Path("simulate").write_text(f"#!/bin/sh\n{script}\n")
    words = "minimize", "tune.toml", "--budget", 9, "--log", "log.jsonl"
    failed = command(*words, "--timeout", 0.2, *PROGRAM)
    assert failed.status == 2 and reason in failed.err.splitlines()[-1]
    Path("simulate").write_text(SIMULATE)
    assert tomllib.loads(command(*words, *PROGRAM).out)["failed"] == 0


def test_a_later_failure_is_only_a_failed_evaluation(command):
    Path("simulate").write_text(SIMULATE + '[ "$2" != 4 ]')
    result = tomllib.loads(command("minimize", "tune.toml", "--budget", 80, *PROGRAM).out)
    assert result["failed"] == sum(call.endswith(" 4") for call in calls()) > 0


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stop_leaves_no_child_and_no_finished_call_is_repeated(command, monkeypatch, stop):
    words = "minimize", "tune.toml", "--budget", 24, "--workers", 4
    unbroken = command(*words, *PROGRAM).out
    Path("calls").unlink()
    monkeypatch.setenv("HANG", "11")
    process = start(*words, "--log", "log.jsonl", *PROGRAM)
    log = Path("log.jsonl")

    def children():
        return (
            [int(pid) for pid in Path("children").read_text().split()]
            if Path("children").exists()
            else []
        )

    wait_for(lambda: children() and len(children()) + len(log.read_text().splitlines()) == 13)
    os.kill(process.pid, stop)
    assert "Traceback" not in process.communicate()[1]
    wait_for(
        lambda: (
            not any(
                psutil.pid_exists(pid) and psutil.Process(pid).status() != "zombie"
                for pid in children()
            )
        ),
        10,
    )
    monkeypatch.delenv("HANG")
    resumed = command(*words, "--log", "log.jsonl", *PROGRAM).out
    assert tomllib.loads(resumed) == tomllib.loads(unbroken) and len(calls()) == 24 + len(
        children()
    )


def test_an_edited_program_does_not_inherit_a_log(command):
    words = "minimize", "tune.toml", "--budget", 3, "--log", "log.jsonl"
    command(*words, *PROGRAM)
    Path("simulate").write_text(SIMULATE + "# A comment.")
    assert "'./simulate' has changed" in command(*words, *PROGRAM).err
    assert command(*words, "--accept-changes", *PROGRAM).status == 0 and len(calls()) == 3


@pytest.mark.parametrize(
    ("text", "program", "message"),
    [
        (VARIABLES, PROGRAM[:-1], "never uses the variable layers"),
        (VARIABLES, ("--", "./absent", *PROGRAM[2:]), "is not found"),
        ("budget = 5", PROGRAM, "expected a table [variables]"),
        (VARIABLES + "budget = 5", PROGRAM, "settings go above"),
        (VARIABLES.replace("high = 8", "hihg = 8"), PROGRAM, "nearest known is 'high'"),
        (VARIABLES.replace("1e-6", "0"), PROGRAM, "rate: Real: a log scale"),
    ],
)
def test_bad_input_gets_one_line(command, text, program, message):
    Path("tune.toml").write_text(text)
    done = command("minimize", "tune.toml", *program)
    assert done.status == 2 and message in done.err and len(done.err.splitlines()) == 1
