import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import pushopt
from pushopt import InputError, Optimiser, Prior

PRIOR = Prior(start=[0.25, 0.5], scales=[0.02, 0.001], correlations=[[1, -0.9], [-0.9, 1]])
BOX = [(0, 4), (-100, 100)]


@pytest.mark.parametrize("restart", ["", "1.0 restart.best"])
def test_the_first_point_and_the_steps_are_the_priors_even_after_a_restart(restart):
    step = "-1 vector.best 1.0 vector.step"
    sampler = Optimiser.from_text(f"(0.01 stage.budget {step} stage.next {restart} {step})")
    found = pushopt.minimize(
        lambda x: abs(x - [1, 0]).sum(), BOX, optimiser=replace(sampler, prior=PRIOR), seed=1
    )
    assert found.x_history[0].tolist() == [1, 0]
    steps = found.x_history[100:]
    assert steps.std(axis=0) == pytest.approx([0.08, 0.2], rel=0.1)
    assert np.corrcoef(steps.T)[0, 1] == pytest.approx(-0.9, abs=0.03)


def test_with_the_inverse_hessian_as_its_prior_a_descent_needs_one_line_search():
    rng = np.random.default_rng(1)
    root = np.linalg.qr(rng.normal(size=(5, 5)))[0] * np.logspace(-3, -1, 5)
    covariance = root @ root.T
    scales = np.sqrt(covariance.diagonal())
    correlations = np.where(np.eye(5), 1, covariance / np.outer(scales, scales))
    prior = Prior(start=[0.5] * 5, scales=scales, correlations=correlations)
    descent = Optimiser.from_text("(1.0 slope.measure 0.0 vector.newton 1.0 line.search)")
    optimum = 0.5 + root @ np.ones(5)

    def bowl(x):
        return (np.linalg.solve(root, x - optimum) ** 2).sum()

    blind, informed = (
        pushopt.minimize(bowl, [(0, 1)] * 5, optimiser=replace(descent, prior=each), budget=10).fun
        for each in (replace(prior, correlations=None), prior)
    )
    assert informed < 1e-6 < 0.1 < blind


def test_a_guess_wins_over_it_and_it_leaves_nothing_behind_for_the_next_optimiser():
    plain = Optimiser.load("strategy")
    problem = pushopt.problem(np.linalg.norm, BOX)

    def error(optimiser):
        options = {"runs": 1, "budget": 30, "workers": 1, "progress": False}
        return pushopt.evaluate(optimiser, problem=problem, **options)["error"]

    before, informed = error(plain), replace(plain, prior=PRIOR)
    assert error(informed) != before and error(plain) == before
    found = pushopt.minimize(problem, x0=[3, 7], optimiser=informed, budget=5)
    assert found.x_history[0].tolist() == [3, 7]
    with pytest.raises(InputError, match="2 free axes, but this one has 3"):
        pushopt.minimize(np.sum, [(0, 1)] * 3, optimiser=informed)


def test_it_is_stored_and_hashed_only_if_there_is_one():
    plain = Optimiser.load("paper-f1")
    informed = replace(plain, prior=PRIOR)
    informed.save("informed.json")
    plain.save("plain.json")
    assert Optimiser.load("informed.json") == informed == pickle.loads(pickle.dumps(informed))
    assert Optimiser.load("informed.json").hash == informed.hash != plain.hash
    assert "prior" not in json.loads(Path("plain.json").read_text())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"start": [0.5, 1.5]}, "start: expected 2 numbers"),
        ({"start": "middle"}, "start: expected a number"),
        ({"scales": [0.1]}, "scales: expected 2"),
        ({"scales": [0.1, 0]}, "scales"),
        ({"correlations": [[1, 1], [1, 1]]}, "positive definite"),
        ({"correlations": [[1, 0.5], [0, 1]]}, "symmetric"),
        ({"correlations": [[1, 0], [0]]}, "2 × 2"),
        ({"centre": 1}, "expected an object"),
    ],
)
def test_a_damaged_prior_is_refused(change, message):
    replace(Optimiser.load("strategy"), prior=PRIOR).save("mine.json")
    content = json.loads(Path("mine.json").read_text())
    Path("mine.json").write_text(json.dumps(content | {"prior": content["prior"] | change}))
    with pytest.raises(InputError, match=f"prior: .*{message}"):
        Optimiser.load("mine.json")
