"""What is stored for a named program is that program's own measurement."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import DATA, TINY, contents

import pushopt
from pushopt.interpreter import parse
from pushopt.runs.workers import Workers
from pushopt.settings.gp import Evolution
from pushopt.settings.training import Training
from pushopt.training.fitness import FitnessFunction, InstanceSet
from pushopt.training.scoring import Scorer

SHORTCUTS = [{"probe": 10}, {"heats": 3}, {"heats": 2, "function": "F1,F9", "fitness": "gain"}]
SETTINGS = TINY | {"runs": 6, "population": 40}


def alone(run, text, generation):
    """A program's errors on a generation's instances, with no twins and no race."""
    fitness_function = FitnessFunction(Evolution.of(run.record["settings"]).training)
    instances = InstanceSet(fitness_function, SETTINGS["runs"], "generation", generation - 1)
    return instances.run_errors(fitness_function.optimiser(parse(text)))


@pytest.mark.parametrize("shortcut", SHORTCUTS)
def test_every_stored_error_is_the_programs_own(shortcut):
    run = pushopt.evolve(**SETTINGS | shortcut)
    rows, history = run.table("population").to_pylist(), run.table("generations").to_pylist()
    measured = [row for row in rows if row["error"] is not None]
    assert 0 < len(measured) < len(rows)
    assert all(row["errors"] is None for row in rows if row["error"] is None)
    for row in measured:
        own = alone(run, row["program"], 4)
        assert row["errors"] == pytest.approx(own.mean(axis=1), rel=1e-12)
        assert row["error"] == pytest.approx(own.mean(), rel=1e-12)
    for row in history:
        own = alone(run, row["best_program"], row["generation"])
        assert row["best_error"] == pytest.approx(own.mean(), rel=1e-12)
    errors, last = [row["error"] for row in measured], history[-1]
    assert last["measured_programs"] == len(errors)
    assert (last["median_error"], last["mean_error"]) == (np.median(errors), np.mean(errors))


def test_a_full_probe_measures_every_program():
    assert pushopt.evolve(**SETTINGS, probe=100).table("population")["error"].null_count == 0


def test_a_twin_that_parts_after_the_probe_is_not_measured():
    training = Training.of({"function": "F1", "dim": 2, "budget": 20})
    scorer = Scorer(InstanceSet(FitnessFunction(training), 30, "test"), 1)
    # These move only once the first component is above a threshold, so many agree on one run.
    texts = [
        f"(0 vector.getcomponent {limit}.0 float.> exec.if (vector.lrand) ())"
        for limit in range(-150, 150, 10)
    ]
    programs = list(map(parse, texts))
    with Workers(1) as workers:
        scores = scorer.population(programs, list(map(scorer.probe, programs)), workers)
    optimisers = map(scorer.fitness_function.optimiser, programs)
    wrong = scores.fitness != list(map(scorer.instance_set.mean_error, optimisers))
    assert wrong.any() and not (wrong & scores.measured).any()


@pytest.mark.parametrize("shortcut", [*SHORTCUTS, {"selection": "lexicase"}])
def test_resuming_is_exact_though_errors_are_missing(shortcut):
    settings = SETTINGS | shortcut
    pushopt.evolve(**settings, out="whole")
    pushopt.evolve(**settings | {"generations": 2}, out="parts")
    pushopt.evolve(out="parts", resume=True, generations=4, progress=False)
    Path("parts/optimiser-2.json").unlink()
    assert contents(Path("parts")) == contents(Path("whole"))


def test_an_old_run_keeps_its_history_and_its_error():
    shutil.copytree(DATA / "format-1/batch", "batch")
    assert pushopt.Run("batch").error == pushopt.Run("batch/run-01").error == 29.25454443941123
    before = pushopt.Run("batch/run-01").table("generations").to_pylist()
    run = pushopt.evolve(out="batch/run-01", resume=True, generations=3, progress=False)
    *old, new = run.table("generations").to_pylist()
    assert old == [row | {"measured_programs": None} for row in before]
    assert new["measured_programs"] == 4


@pytest.mark.parametrize(("minimum", "word"), [("None", "value"), ("0", "error")])
def test_a_figure_is_an_error_only_if_the_minimum_is_known(command, minimum, word):
    source = f"import pushopt\np = pushopt.problem(sum, [(0, 1)], minimum={minimum})"
    Path("mine.py").write_text(source)
    small = {"budget": 5, "runs": 1, "population": 4, "generations": 1, "final_tries": 0}
    alone = command("evolve", problem="mine.py:p", **small, workers=1, out="alone")
    batch = command("evolve", problem="mine.py:p", **small, workers=1, repeats=1, out="batch")
    assert f"best {word} " in alone.err and f"Mean {word} " in alone.out
    other = {"value": "error", "error": "value"}[word]
    assert other not in alone.out + alone.err + batch.out and pushopt.Run("batch").measure == word
