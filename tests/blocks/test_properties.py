"""What holds for any program made of building blocks."""

import numpy as np
import pytest
from helpers import random_programs

import pushopt
from pushopt.interpreter.code import Routine

PARTS = [
    "1.0 slope.measure 0.3 vector.newton 1.2 line.search",
    "noise.probe 1.0 slope.measure 0.3 vector.newton 1.2 line.search",
    "axis.probe 0.7 vector.axis",
    "0.3 population.size vector.parent 0.6 population.pull"
    " 1.0 population.difference 1.0 population.cross",
    "1.0 step.newton 1.0 step.follow 1.0 step.curvature 1.0 step.success"
    " vector.leader 1.0 vector.step vector.clip 1.0 model.fit 2.0 vector.model",
]
STAGED = pushopt.Optimiser.from_text(
    "(" + " stage.next ".join(f"0.3 stage.budget 1.0 restart.best {part}" for part in PARTS) + ")",
    feedback="rank",
)


def bumpy(x):
    return float(np.sum(np.cumsum(x - 1) ** 2 + np.sin(3 * x) ** 2))


def test_the_units_of_x_and_f_change_nothing():
    """Powers of two scale floats exactly. Any other factor would round the slopes differently."""
    units = 2.0 ** np.array([-30, 0, 7, 40])
    settings = {"optimiser": STAGED, "budget": 400, "seed": 1}
    plain = pushopt.minimize(bumpy, [(-5, 5)] * 4, **settings)
    scaled = pushopt.minimize(
        lambda x: bumpy(x / units) / 2**50, np.outer(units, [-5, 5]), **settings
    )
    assert scaled.x_history / units == pytest.approx(plain.x_history, abs=1e-6)


@pytest.mark.parametrize("part", PARTS)
def test_the_offset_of_f_changes_only_the_rounding(points, part):
    text = f"1.0 restart.middle {part}".replace("1.0 slope", "0.6 slope")
    raised = points(text, lambda x: bumpy(x) + 100, 4, 25)
    assert raised == pytest.approx(points(text, bumpy, 4, 25), abs=1e-4)


@pytest.mark.parametrize("wild", [np.nan, np.inf, 1e300, 7.0])
def test_random_stages_propose_only_finite_points_whatever_the_values(points, wild):
    rng = np.random.default_rng(1)

    def function(x):
        return wild if rng.random() < 0.3 else 1 + bumpy(x)

    for seed, program in enumerate(random_programs(40, 1, ["blocks", "extended"], 12)):
        parts = rng.choice(PARTS, 2)
        text = f"0.4 stage.budget {parts[0]} {program} stage.next {parts[1]}"
        dim, batch, swarm = rng.choice([1, 3, 9]), rng.choice([1, 1, 5, 16]), rng.choice([1, 3])
        seen = points(text, function, dim, 80, seed=seed, batch=batch, swarm=swarm)
        assert np.isfinite(seen).all() and np.abs(seen).max() <= 5, text


def test_a_run_does_not_depend_on_the_runs_before_it():
    """The blocks' memory is reused, so whatever a run leaves in it must have no effect."""

    def history(optimiser, seed):
        grid = {"function": "F10", "dim": 10, "budget": 300, "runs": 1, "seed": seed, "workers": 1}
        return pushopt.evaluate(optimiser, **grid)["convergence"].to_pylist()

    for seed, program in enumerate(random_programs(25, 2, ["blocks", "blocks", "extended"], 30)):
        pool = pushopt.Optimiser(routines=(Routine(program), *STAGED.routines), feedback="rank")
        first = history(pool, seed)
        history(STAGED, seed + 100)
        assert history(pool, seed) == first, str(program)


def test_values_may_come_in_any_order():
    rng = np.random.default_rng(1)
    search = pushopt.AskTell([(-5, 5)] * 4, optimiser=STAGED, budget=1200, seed=1)
    waiting = []
    for _ in range(1000):
        waiting.append(search.ask(1)[0])
        if len(waiting) > 5:
            x = waiting.pop(rng.integers(6))
            search.tell([x], [np.sum(np.cumsum(x - 1) ** 2)])
    assert search.result.fun < 1e-10
