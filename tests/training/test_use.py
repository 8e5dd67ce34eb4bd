"""Training that looks like use: budgets per dimension, guesses, shifted values, anytime scores."""

from dataclasses import replace

import numpy as np
import pytest

import pushopt
from pushopt import InputError
from pushopt.benchmarks import Instance
from pushopt.interpreter import parse
from pushopt.minimisation.encoding import Encoding
from pushopt.runs.workers import Workers
from pushopt.settings.training import Measurement, Training
from pushopt.swarm import run
from pushopt.swarm.recording import record
from pushopt.training.fitness import FitnessFunction, InstanceSet, gain_scores
from pushopt.training.racing import Race
from pushopt.training.tasks import task_of, task_record

IDLE = parse("()")
CLIMBER = parse("(vector.leader 0.02 vector.jitter vector.clip)")


def instance_set(runs, **settings):
    training = Training.of({"preset": "general"} | settings)
    return InstanceSet(FitnessFunction(training), runs, "test")


@pytest.mark.parametrize(
    ("dim", "shortest", "longest"),
    [(2, 20, 200), (20, 200, 1000), (50, 500, 640), (200, 1000, 1000)],
)
def test_budgets_per_dimension_are_log_uniform_up_to_the_cap(dim, shortest, longest):
    made = instance_set(200, function="separable", dim=dim, budget=1000, budget_per_dim="10D,100D")
    used = run(made.fitness_function.optimiser(IDLE), made.tables[0], 1000).used
    assert shortest <= used.min() and used.max() <= longest
    quartiles = np.geomspace(shortest, longest, 5)
    assert np.quantile(used, np.linspace(0, 1, 5)) == pytest.approx(quartiles, rel=0.2)


def test_a_spread_takes_the_place_of_the_presets_budgets_per_dimension():
    spread = Training.of({"preset": "general", "budget_spread": 5})
    assert (spread.budget, spread.budget_per_dim, spread.usual_budget) == (2000, None, 2000)
    assert Training.of({"preset": "general"}).usual_budget == 1414
    with pytest.raises(InputError, match="not both"):
        Training.of({"function": "F1", "budget_spread": 5, "budget_per_dim": "10,20"})


@pytest.mark.parametrize("text", ["10D", "20D,10D", "0,5", "D,D", "10DD,20", "1.5,2"])
def test_a_bad_range_of_budgets_is_refused(text):
    with pytest.raises(InputError, match="budget-per-dim: expected"):
        Training.of({"function": "F1", "budget_per_dim": text})


def test_the_shares_of_shifted_and_batched_runs_are_as_given():
    made = instance_set(600, function="separable", dim=2, shifted_values=0.5, batched=0.2)
    instances = made.tables[0].instances
    offsets = np.array([each.bias / each.gain for each in instances if each.bias])
    batches = [each.batch for each in instances if each.batch != 1]
    assert 260 < len(offsets) < 340 and offsets.min() < -1e5 and 1e5 < offsets.max() <= 1e6
    assert 90 < len(batches) < 150 and (min(batches), max(batches)) == (2, 16)


def test_shifted_values_change_nothing_for_a_program_that_sees_ranks():
    errors = [
        (made := instance_set(10, function="bend", budget=100, shifted_values=share)).run_errors(
            made.fitness_function.optimiser(CLIMBER)
        )
        for share in (0, 1)
    ]
    assert (errors[0] == errors[1]).all()


def test_returning_the_guess_gains_nothing():
    made = instance_set(30, functions="guess,unbounded", dims=(2, 10), budget=20)
    scores = made.run_errors(made.fitness_function.optimiser(IDLE))
    assert scores == pytest.approx(np.full(scores.shape, np.log10(2001)), abs=1e-3)


@pytest.mark.parametrize("name", ["guess", "unbounded", "integers"])
def test_a_transformed_instance_is_the_same_problem_in_other_units(name):
    for moved in instance_set(40, function=name, dim=4).tables[0].instances:
        plain = Instance.plain(moved.problem, moved.seed)
        corners = np.sort([moved.mapped(each) for each in moved.bounds], axis=0)
        assert corners == pytest.approx(np.array(plain.bounds))
        assert (moved.bounds[0] <= moved.lower).all() and (moved.upper <= moved.bounds[1]).all()
        if plain.start is not None:
            assert moved.mapped(moved.start) == pytest.approx(plain.start, abs=1e-9)
        for step in "first_step", "least_step":
            if getattr(plain, step) is not None:
                assert getattr(moved, step) * abs(moved.scale) == pytest.approx(
                    getattr(plain, step)
                )


def test_integer_axes_have_the_least_step_that_minimize_gives():
    problem = pushopt.benchmarks.suite("practical").functions["integers"](8, 3)
    cells = problem.objective.rebuild.func.__self__.cells
    bounds = [(1, round(10 / cell)) if cell else (-5, 5) for cell in cells]
    space = Encoding(bounds, cells > 0).space(None, None)
    assert problem.least_step / 10 == pytest.approx(space.least_step / space.widths)


def test_the_anytime_score_is_the_mean_along_each_runs_own_curve():
    made = instance_set(6, function="bend", dim=3, budget_per_dim=(10, 100), anytime=0.25)
    optimiser, [table] = made.fitness_function.optimiser(CLIMBER), made.tables
    expected = []
    for instance, budget in zip(table.instances, run(optimiser, table, 1000).used, strict=True):
        best = np.fmin.accumulate(record(optimiser, instance, budget).values)
        along = best[[-(-budget * k // 16) - 1 for k in range(1, 17)]]
        scores = gain_scores(along, instance.typical_error)
        expected.append(0.75 * scores[-1] + 0.25 * scores.mean())
    assert made.run_errors(optimiser)[0] == pytest.approx(expected)


def test_anytime_needs_scores():
    with pytest.raises(InputError, match="anytime has no effect"):
        pushopt.evolve(function="F1", anytime=0.5)


def test_a_race_gives_its_winner_the_errors_of_a_mixed_set():
    own = [pushopt.problem(lambda x: x @ x, [(-1, 2)] * 2, minimum=each) for each in (None, 0)]
    made = instance_set(3, functions="bowl,fit", dims=(2, 3), problem=own, fitness="error")
    with Workers(1) as workers:
        scores = Race(made, 3).scores([CLIMBER], workers)
    assert (
        scores.by_run[0] == made.run_errors(made.fitness_function.optimiser(CLIMBER)).ravel()
    ).all()


def test_an_optimiser_remembers_its_training_unless_given_another():
    fitness_function = FitnessFunction(Training.of({"preset": "general", "anytime": 0.5}))
    trained_on = task_record(fitness_function, "linear")
    replace(fitness_function.optimiser(IDLE), trained_on=trained_on).save("mine.json")
    loaded = pushopt.Optimiser.load("mine.json")
    task = task_of(loaded, Measurement())
    assert (task.budget_per_dim, task.anytime, task.batched) == ((10, 2000), 0.5, 0.1)
    assert "10D to 2,000D" in pushopt.show(loaded)
    assert task_of(loaded, Measurement(budget=50)).budget_per_dim is None
    assert task_of(loaded, Measurement(functions="F1")).budget == 1000
