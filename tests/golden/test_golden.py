"""Seeded runs whose results must not change unnoticed.

After a change that is meant to alter them, record them again, and say so in the changelog:

    PUSHOPT_RECORD=1 pytest tests/golden
"""

import json
import os
import platform
from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest

import pushopt

RECORDED = Path(__file__).with_name("recorded.json")
SMALL = {"seed": 3, "workers": 2, "progress": False}


def digest(values):
    return sha256(json.dumps(values).encode()).hexdigest()[:16]


def arithmetic():
    """Results are fixed for one kind of CPU, since NumPy and BLAS round differently on others."""
    matrix = np.random.default_rng(0).standard_normal((40, 40))
    results = np.linalg.qr(matrix)[0], np.linalg.eigh(matrix @ matrix.T)[1], np.exp(matrix)
    return f"{platform.machine()} {digest(np.array(results).tolist())}"


def search(run, table):
    winner = run.optimiser
    return {
        "winner": str(winner.routines[0].program),
        "error": run.error,
        "programs": digest(run.table(table)["program"].to_pylist()),
    }


def paper_preset(out):
    settings = {"function": "F12", "swarm": 5, "budget": 200, "population": 60, "generations": 6}
    return search(pushopt.evolve(**settings, final_tries=60, out=out, **SMALL), "population")


def general_preset(out):
    settings = {"dims": (5, 10), "budget": 150, "final_runs": 3, "population": 40}
    settings |= {"functions": "generated", "budget_spread": 10, "runs": 1}
    settings |= {"generations": 4, "tuning": 2, "final_tries": 5}
    return search(pushopt.evolve(preset="general", **settings, out=out, **SMALL), "population")


def qd_over_programs(out):
    settings = {"function": "F9", "dim": 5, "budget": 100, "batches": 5, "batch_size": 40}
    return search(pushopt.illuminate(**settings, final_tries=20, out=out, **SMALL), "collection")


def qd_on_the_arm(out):
    found = {}
    for container, selector in ("grid", "curiosity"), ("archive", "pareto"), ("grid", "nslc"):
        name = f"{container}-{selector}"
        settings = {"container": container, "selector": selector, "batches": 40}
        run = pushopt.illuminate(task="arm", **settings, out=out / name, **SMALL)
        found[name] = digest(run.table("collection")["genome"].to_pylist())
    return found


def minimize(out):
    def valley(x):
        return float(np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2))

    found = {}
    for optimiser in ("general", "everyday", "paper-hybrid"):
        result = pushopt.minimize(valley, [(-2, 3)] * 6, budget=400, seed=3, optimiser=optimiser)
        found[optimiser] = [result.fun, digest(result.x_history.tolist())]
    return found


def evaluate(out):
    results = pushopt.evaluate(
        ["general", "paper-f9"], functions="F4,F9,F25", runs=3, budget=300, shifted=True, **SMALL
    )
    return results["error"].to_pylist()


@pytest.mark.parametrize(
    "make", [paper_preset, general_preset, qd_over_programs, qd_on_the_arm, minimize, evaluate]
)
def test_a_seeded_run_gives_the_recorded_result(make, tmp_path):
    recorded = json.loads(RECORDED.read_text())
    if os.environ.get("PUSHOPT_RECORD"):
        recorded |= {"arithmetic": arithmetic(), make.__name__: make(tmp_path / "run")}
        RECORDED.write_text(json.dumps(recorded, indent=2) + "\n")
        pytest.skip("recorded")
    if recorded["arithmetic"] != arithmetic():
        pytest.skip("the results were recorded on another kind of CPU")
    assert make(tmp_path / "run") == recorded[make.__name__]
