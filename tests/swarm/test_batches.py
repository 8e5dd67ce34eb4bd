"""Runs whose instance has batches, against `AskTell` driven by hand."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import watched

import pushopt
from pushopt.benchmarks import Instance, cec2005
from pushopt.minimisation.noise import reserved
from pushopt.seeds import derive
from pushopt.swarm import InstanceTable, Optimiser, run

DIM = 6
# None of these leaves the box, which would cost a training run a unit of its budget.
STEPS = "1.0 step.success vector.leader 0.2 vector.step vector.clip"
PROGRAMS = {
    "stacks alone": "(0.01 vector.wrand vector.+ 0.99 vector.scale)",
    "history": f"({STEPS})",
    "model": f"({STEPS} 1.0 model.fit 1.0 vector.model)",
    "descent": f"(0.5 stage.budget {STEPS} 0.7 slope.measure 1.0 vector.newton 0.5 line.search"
    f" stage.next 0.5 restart.random {STEPS})",
    "population": "(0.5 population.size vector.parent 1.0 population.difference"
    " 1.0 population.cross)",
}


def bumpy(x):
    return float(np.sum(np.arange(1, DIM + 1) * (x - 1) ** 2 + np.sin(3 * x) ** 2))


def points_of(optimiser, batch, budget):
    problem, seen = watched(bumpy, DIM, True)
    instance = Instance.plain(problem, derive("minimize", 3))
    outcome = run(optimiser, InstanceTable([replace(instance, batch=batch)]), budget)
    assert outcome.used[0] == budget
    return np.array(seen)


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize(("size", "batch"), [(1, 2), (1, 16), (3, 7), (5, 2)])
def test_a_batched_run_evaluates_what_ask_and_tell_would(name, size, batch):
    optimiser = Optimiser.from_text(PROGRAMS[name], swarm=size, feedback="rank")
    # A noisy search evaluates a point again if it is proposed again, as a training run does. It
    # keeps back some of its budget, and fills its last batch from that.
    search = pushopt.AskTell([(-5, 5)] * DIM, optimiser=optimiser, budget=150, seed=3, noisy=True)
    budget, asked = 150 - reserved(150), []
    for _ in range(budget // batch):
        points = search.ask(batch)
        search.tell(points, [bumpy(x) for x in points])
        asked.extend(points)
    assert np.array_equal(points_of(optimiser, batch, budget)[: len(asked)], asked)


def test_batches_change_the_points():
    optimiser = Optimiser.from_text(PROGRAMS["history"], feedback="rank")
    assert not np.array_equal(points_of(optimiser, 4, 20), points_of(optimiser, 1, 20))


@pytest.mark.parametrize("text", [*PROGRAMS.values(), "(3.0 vector.wrand 40.0 vector.scale)"])
def test_a_batched_run_keeps_to_its_budget_and_leaves_nothing_for_the_next(text):
    optimiser = Optimiser.from_text(text, swarm=2, feedback="rank")
    problem = replace(cec2005("F9", 2), target=0.5)  # Some runs end with points outstanding.
    instances = [replace(Instance.plain(problem, n), batch=1 + n % 7) for n in range(21)]
    together = run(optimiser, InstanceTable(instances), 150, hashes=True)
    assert np.all((together.used == 150) | (together.errors <= 0.5))
    for number, instance in enumerate(instances):
        alone = run(optimiser, InstanceTable([instance]), 150, hashes=True)
        assert alone.hashes[0] == together.hashes[number]
        assert alone.errors[0] == together.errors[number]
