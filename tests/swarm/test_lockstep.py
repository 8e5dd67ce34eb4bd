"""A vectorised function gives the results of the plain one, in far fewer calls."""

import numpy as np
import pytest
from helpers import CLIMBER, TINY

import pushopt
from pushopt import InputError, Optimiser, swarm
from pushopt.benchmarks import Instance
from pushopt.swarm import InstanceTable, stepper
from pushopt.swarm.lockstep import map_in_step

BOX = [(-2, 3)] * 3
OWN = {name: value for name, value in TINY.items() if name not in ("function", "dim")}


def distance(x, target=0.5):
    return abs(x - target).sum(axis=-1)


@pytest.mark.parametrize("cutoff", [np.inf, 1.0, -1.0])
@pytest.mark.parametrize("swarm_size", [1, 3])
def test_every_part_of_an_outcome_is_the_same(monkeypatch, cutoff, swarm_size):
    monkeypatch.setattr(stepper, "IMPROVEMENTS_AT_ONCE", 3)  # So that runs pause.
    climber, outcomes = Optimiser.from_text(CLIMBER, swarm=swarm_size), []
    for vectorized in False, True:
        pair = [
            pushopt.problem(distance, BOX, args=target, minimum=0, vectorized=vectorized)
            for target in (0, 2.9)
        ]
        table = InstanceTable([Instance.plain(pair[seed % 2], seed) for seed in range(9)])
        options = {"improvements": True, "behaviour": True, "hashes": True, "cutoff": cutoff}
        outcomes.append(swarm.run(climber, table, 80, **options))
    assert np.isinf(outcomes[0].errors[-1]) == (cutoff < np.inf)
    for plain, together in zip(*outcomes, strict=True):
        assert np.array_equal(plain, together)


def test_evolve_gives_the_same_run_and_programs_share_the_calls_of_each_instance():
    sizes = []

    def counted(x, target):
        sizes.append(len(x))
        return distance(x, target)

    def family(function, **options):
        return lambda seed: pushopt.problem(function, BOX, args=seed % 7 / 7, **options)

    plain = pushopt.evolve(problem=family(distance), **OWN, workers=1, out=False)
    quick = pushopt.evolve(problem=family(counted, vectorized=True), **OWN, workers=1, out=False)
    assert (quick.optimiser, quick.error) == (plain.optimiser, plain.error)
    assert quick.table("population") == plain.table("population")
    assert max(sizes) >= 10 and np.mean(sizes) > 2


def test_with_stacked_arguments_different_instances_share_a_call():
    seen, climber = [], Optimiser.from_text(CLIMBER, swarm=2)

    def stacked(x, target, weight):
        seen.append((x.shape, target.shape, weight.shape))
        return weight * distance(x, target) + weight

    def errors(function, vectorized):
        # The first run begins at its optimum, and so ends before the others.
        shared = {"x0": [0, 0, 1], "vectorized": vectorized}
        problems = [
            pushopt.problem(function, BOX, args=([n / 2, 0, 1], n + 1), minimum=n + 1, **shared)
            for n in range(6)
        ]
        table = InstanceTable([Instance.plain(each, n) for n, each in enumerate(problems)])
        return swarm.run(climber, table, 60).errors.tolist()

    assert errors(stacked, "stacked") == errors(lambda x, t, w: w * distance(x, t) + w, False)
    assert seen[0] == ((6, 3), (6, 3), (6,)) and seen[-1][0][0] < 6 and len(seen) <= 60
    for wrong in {"args": "text", "vectorized": "stacked"}, {"vectorized": "yes"}:
        with pytest.raises(InputError, match="stacked"):
            pushopt.problem(stacked, BOX, **wrong)


def test_evaluate_and_minimize_take_it_too():
    plain, together = (pushopt.problem(distance, BOX, vectorized=each) for each in (False, True))
    options = {"runs": 4, "budget": 40, "workers": 1, "progress": False}
    tables = [
        pushopt.evaluate(["strategy", "nelder-mead"], problem=each, **options)
        for each in (plain, together)
    ]
    assert tables[0]["error"] == tables[1]["error"]
    results = [pushopt.minimize(each, budget=30, seed=1).fun for each in (plain, together)]
    assert results[0] == results[1]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (np.sum, "a value for each of its"),
        (lambda x: ["low"] * len(x), "real number"),
        (lambda x: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_faulty_function_gets_one_line(function, message):
    faulty = pushopt.problem(function, BOX, vectorized=True)
    table = InstanceTable([Instance.plain(faulty, seed) for seed in range(3)])
    with pytest.raises(InputError, match=message):
        swarm.run(Optimiser.load("everyday"), table, 10)


def test_a_task_that_needs_many_calls_waits_for_others_to_join_it():
    sizes, climber = [], Optimiser.from_text(CLIMBER)

    def counted(x, target):
        sizes.append(len(x))
        return distance(x, target)

    problems = [pushopt.problem(counted, BOX, args=n / 4, vectorized=True) for n in range(4)]
    probe, rest = (
        InstanceTable([Instance.plain(each, 1) for each in part])
        for part in (problems[:1], problems[1:])
    )

    def task(probes):
        for _ in range(probes):
            swarm.run(climber, probe, 1)
        return swarm.run(climber, rest, 1).errors.tolist()

    together = map_in_step(task, [0, 1, 2])
    assert sizes == [2, 1, 3, 3, 3] and together == [task(0)] * 3
