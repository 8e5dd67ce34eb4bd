import random
from pathlib import Path

import numpy as np
import pytest
from helpers import TINY, contents

import pushopt
from pushopt.settings.gp import Evolution
from pushopt.training.fitness import FitnessFunction, InstanceSet

VARIANTS = [
    {},
    {"function": "F4,F9", "dim": "2,3", "selection": "lexicase", "swarm": 5, "feedback": "rank"},
    {
        "reproduction": "standard",
        "mutation_mode": "fair",
        "geography_radius": 3,
        "transform": False,
    },
]


@pytest.mark.parametrize("variant", VARIANTS)
def test_one_seed_fixes_everything_at_any_number_of_workers(variant):
    for name, workers, seed in (("one", 1, 1), ("three", 3, 1), ("other", 1, 2)):
        pushopt.evolve(**TINY | variant, workers=workers, seed=seed, out=name)
    assert contents(Path("one")) == contents(Path("three"))
    assert (
        contents(Path("one"))["population.parquet"] != contents(Path("other"))["population.parquet"]
    )


def test_evolution_beats_random_search():
    run = pushopt.evolve(
        function="F9", dim=5, budget=300, population=100, generations=15, progress=False
    )
    results = pushopt.evaluate(
        [run, "random-search"], function="F9", dim=5, budget=300, progress=False
    )
    evolved, rng = np.reshape(results["error"], (2, -1))
    assert evolved.mean() < rng.mean()


def test_the_folder_describes_the_run():
    run = pushopt.evolve(**TINY)
    generations = run.table("generations").to_pydict()
    population = run.table("population").to_pydict()
    assert run.path == Path("runs/f9")
    assert generations["generation"] == [1, 2, 3, 4] and len(population["program"]) == 16
    assert generations["best_error"][-1] == min(population["error"])
    assert Evolution.of(run.record["settings"]).breeding.population == 16
    assert pushopt.evolve(**TINY).path == Path("runs/f9_2")


def test_the_reported_error_comes_from_instances_that_chose_nothing(monkeypatch):
    instance_sets, make = [], InstanceSet.__init__
    monkeypatch.setattr(
        InstanceSet,
        "__init__",
        lambda self, *given: (make(self, *given), instance_sets.append(self))[0],
    )
    run = pushopt.evolve(**TINY)
    seeds = [
        instance.seed
        for instance_set in instance_sets
        for instance in instance_set.tables[0].instances
    ]
    assert len(seeds) == len(set(seeds)) == 4 * 2 + 50 + 50
    report = InstanceSet(
        FitnessFunction(Evolution.of(run.record["settings"]).training), 50, "report"
    )
    assert run.error == report.run_errors(run.optimiser).mean()


def test_standard_reproduction_keeps_its_elite():
    settings = TINY | {"reproduction": "standard", "simplification": 0}
    run = pushopt.evolve(**settings)
    assert run.table("population")["program"][0] == run.table("generations")["best_program"][-2]


def test_global_random_state_is_left_alone():

    before = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    pushopt.evolve(**TINY)
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before  # noqa: NPY002
