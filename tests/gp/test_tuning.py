"""Tuning literals under noise, and resuming the end of a search."""

import json
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from helpers import contents

import pushopt
from pushopt import Optimiser, Routine
from pushopt.gp.tuning import tune_optimiser
from pushopt.interpreter import parse
from pushopt.runs import batch
from pushopt.runs.memo import Memo
from pushopt.runs.workers import Workers
from pushopt.settings.presets import PRESETS

START = "(vector.leader 1.0 vector.step true 0.2 step.success vector.clip)"
SMALL = {"function": "F1", "dim": 2, "budget": 60, "runs": 2, "start_from": START, "tuning": 3}
SMALL |= {"genome": "linear", "final_tries": 9, "progress": False}
GP, QD = SMALL | {"population": 8, "generations": 2}, SMALL | {"batch_size": 8, "batches": 2}


def literals(optimiser):
    return np.array(
        [float(each) for routine in optimiser.routines for each in routine.program.tokens[1:-1]]
    )


def tuned(optimiser, loss, noise, rounds, memo=None):
    rng = np.random.default_rng(1)

    def measure_for(number):
        difficulty = rng.normal(0, 100)
        return lambda each: loss(each) + difficulty + noise * rng.standard_normal()

    with Workers(1) as workers:
        return tune_optimiser(
            optimiser, measure_for, loss, rounds=rounds, seed=1, workers=workers, memo=memo
        )


def test_sixty_literals_of_a_pool_are_tuned_though_noise_hides_each_one():
    rng = np.random.default_rng(0)
    best, weights = rng.normal(0, 0.5, 60), np.geomspace(0.002, 0.2, 60)
    pool = Optimiser(routines=[Routine(parse(f"({f'{sign}1.0 ' * 30})")) for sign in "+-"], swarm=3)

    def loss(optimiser):
        return float(weights @ (np.log(abs(literals(optimiser))) - best) ** 2)

    result = tuned(pool, loss, noise=0.03, rounds=80)
    assert loss(result) < loss(pool) / 15 and result.swarm == 3
    assert (np.sign(literals(result)) == np.sign(literals(pool))).all()


def test_noise_alone_neither_collapses_the_deviations_nor_sends_literals_far():
    memo = Memo()
    result = tuned(Optimiser.from_text(f"({'1.0 ' * 20} 0.0)"), lambda _: 0, 1, 300, memo)
    _, _, deviations, _ = memo.notes["tuning"]
    assert np.median(deviations) > 0.2 and literals(result)[-1] == 0
    assert np.median(abs(np.log(literals(result)[:-1]))) < 1


def test_literals_that_are_best_already_are_kept():
    optimiser = Optimiser.from_text("(1.2345 7.0)")
    assert tuned(optimiser, lambda each: abs(literals(each) - [1.2345, 7]).sum(), 1, 5) == optimiser


@pytest.mark.parametrize(("call", "settings"), [(pushopt.evolve, GP), (pushopt.illuminate, QD)])
def test_a_run_that_is_stopped_after_every_step_of_its_end_repeats_none(
    call, settings, monkeypatch
):
    steps, put = [], Memo.put

    def noted(memo, name, value):
        steps.append(name)
        put(memo, name, value)

    def interrupted(memo, name, value):
        noted(memo, name, value)
        raise KeyboardInterrupt

    monkeypatch.setattr(Memo, "put", noted)
    call(**settings, workers=1, out="whole")
    unbroken, steps = steps, []
    monkeypatch.setattr(Memo, "put", interrupted)
    for attempt in count():
        try:
            call(**settings, workers=1 + attempt % 2, out="parts", resume=True)
            break
        except KeyboardInterrupt:
            assert attempt < len(unbroken)
    assert steps.count("tuning 1 of 2") == steps.count("tuning 2 of 2") == 3
    assert contents(Path("parts")) == contents(Path("whole"))


def test_a_run_that_was_stopped_while_tuning_can_be_extended(monkeypatch):
    def interrupted(memo, name, value):
        memo.notes[name] = value
        if name == "tuning 1 of 2":
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Memo, "put", interrupted)
        pushopt.evolve(**GP | {"generations": 1}, out="parts")
    pushopt.evolve(**GP, out="parts", resume=True)
    pushopt.evolve(**GP, out="whole")
    assert contents(Path("parts")) == contents(Path("whole"))


def test_a_batchs_chunks_may_end_at_any_step(monkeypatch):
    search = pushopt.gp.PushGP(**GP)._search
    writer = batch.Batch(pushopt.Run("unused"), search, 1).writer
    monkeypatch.setattr(batch, "CHUNK_SECONDS", -1)
    outcomes = [batch._run_chunk(batch.Chunk(writer, search.settings, None, 1))]
    while not outcomes[-1].finished:
        chunk = batch.Chunk(writer, search.settings, outcomes[-1].snapshot, 1)
        outcomes.append(batch._run_chunk(chunk))
    assert len(outcomes) > 10
    assert outcomes[-1].winner.optimiser == pushopt.evolve(**GP, out=False).optimiser


def test_progress_is_shown(command):
    shown = command("evolve", **GP | {"progress": True}).err
    assert "tuning 1 of 2: round 3/3" in shown and "simplifying: try" in shown


def test_a_resumed_run_takes_nothing_from_a_preset_that_has_changed(monkeypatch):
    pushopt.evolve(**GP, out="whole")
    pushopt.evolve(**GP | {"generations": 1}, out="parts")
    record = json.loads(Path("parts/settings.json").read_text())
    del record["settings"]["edits"]
    Path("parts/settings.json").write_text(json.dumps(record))
    monkeypatch.setitem(PRESETS, "paper", {"edits": 3, "budget_per_dim": (5, 6)})
    run = pushopt.evolve(out="parts", resume=True, generations=2, progress=False)
    assert run.record == pushopt.Run("whole").record
