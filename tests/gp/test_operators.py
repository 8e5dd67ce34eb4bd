import math
from collections import Counter
from functools import partial
from random import Random

import numpy as np
import pytest
from helpers import CLIMBER, SHARED, needs_shared, random_programs
from scipy import stats

from pushopt.gp.selection import Lexicase, Tournaments
from pushopt.gp.simplification import shorten, simplify
from pushopt.gp.variation import Variator
from pushopt.interpreter import parse
from pushopt.interpreter.instruction_sets import instruction_set
from pushopt.interpreter.program import count_points
from pushopt.optopsh.parameters import read_parameters
from pushopt.runs.workers import Workers
from pushopt.settings.gp import Breeding, Variation
from pushopt.settings.language import Language
from pushopt.settings.training import Training
from pushopt.training.fitness import FitnessFunction, InstanceSet
from pushopt.training.scoring import Scorer


def variator(**settings):
    return Variator(Variation.of(settings), Language())


@needs_shared
def test_the_paper_set_is_optopshs_sample_set_with_urand():
    sample = read_parameters(SHARED / "optopsh/runs/f12_1x1000/_params.pushgp")["instruction-set"]
    assert sorted(instruction_set(["paper"])) == sorted(
        [*sample.strip("()").split(), "vector.urand"]
    )


def test_a_family_has_its_literals():
    assert {"true", "false", "boolean.and"} < set(instruction_set(["registered.boolean"]))
    assert "float.erc" in instruction_set(["registered.float"])


def test_random_code_has_the_size_asked_for():
    rng, maker = Random(1), variator()
    assert [count_points(maker.code(rng, n)) for n in range(60)] == [1, *range(1, 60)]
    assert {maker.program(rng).size for _ in range(2000)} == set(range(1, 51))


def test_random_literals_lie_on_their_grid():
    rng, maker = Random(1), variator(instructions="float.erc")
    assert {maker.atom(rng) for _ in range(3000)} == {repr(n / 100) for n in range(100)}


def test_crossover_picks_both_points_uniformly():
    rng, maker, parent, donor = Random(1), variator(), parse("(1 (2))"), parse("((7) 8)")
    counts = Counter(str(maker.crossover(rng, parent, donor)) for _ in range(4500))
    places = ["({} (2))", "(1 {})", "(1 ({}))"]
    expected = Counter(place.format(graft) for place in places for graft in ["(7)", "7", "8"])
    assert counts.keys() == expected.keys()
    assert (
        stats.chisquare(
            [counts[key] for key in expected], [500 * n for n in expected.values()]
        ).pvalue
        > 1e-3
    )


@pytest.mark.parametrize(
    "settings", [{}, {"mutation_mode": "fair", "node_selection": "size-tournament"}]
)
def test_children_are_valid_and_within_the_limit(settings):
    rng, maker = Random(2), variator(max_points=30, **settings)
    programs = [parse("()"), *random_programs(200, seed=1, points=30)]
    for parent, donor in zip(programs, reversed(programs), strict=True):
        for child in maker.mutate(rng, parent), maker.crossover(rng, parent, donor):
            assert child.size <= 30 and parse(str(child)) == child


def test_fair_mutation_keeps_about_the_size():
    rng, parent = Random(3), parse("((" + "1 " * 19 + "))")
    maker = variator(mutation_mode="fair", node_selection="size-tournament", node_tournament=500)
    assert {maker.mutate(rng, parent).size for _ in range(300)} == set(range(14, 27))


def picks(errors, child=0, lexicase=False, **settings):
    errors, rng = np.array(errors, float), Random(1)
    selector = Tournaments(Breeding.of(settings), errors.mean(axis=1))
    if lexicase:
        selector = Lexicase(errors, epsilon=False)
    return np.bincount([selector.parent(rng, child) for _ in range(4000)], minlength=len(errors))


def test_a_tournament_favours_by_rank():
    chances = -np.diff((np.arange(5, -1, -1) / 5) ** 3)
    assert (
        stats.chisquare(picks([[n] for n in range(5)], tournament=3), 4000 * chances).pvalue > 1e-3
    )


def test_geography_wraps():
    counts = picks([[0]] * 10, child=1, geography_radius=2)
    assert np.flatnonzero(counts).tolist() == [0, 1, 2, 9]


def test_lexicase_keeps_specialists():
    counts = picks([[0, 9], [9, 0], [1, 1], [0, 10]], lexicase=True)
    assert counts[2] == counts[3] == 0 and abs(counts[0] - 2000) < 150


def scorer(probe=10):
    settings = Training.of({"functions": "F9,F1", "dims": "2,5", "budget": 100})
    return Scorer(InstanceSet(FitnessFunction(settings), 3, "test"), probe)


def test_simplification_strips_what_does_nothing_at_any_number_of_workers():
    bloated = parse(f"(true (exec.noop (boolean.not)) {CLIMBER} false ((boolean.and)))")
    alone = simplify(bloated, scorer().fitness, 300, partial(shorten, flatten=20), seed=1)
    assert alone.size <= parse(CLIMBER).size
    assert scorer().fitness(alone) <= scorer().fitness(bloated)
    with Workers(3) as workers:
        assert (
            simplify(bloated, scorer().fitness, 300, partial(shorten, flatten=20), 1, workers)
            == alone
        )


def test_a_ceiling_cuts_short_only_programs_that_are_above_it():
    full, cut = scorer(), 0
    for program in random_programs(40, seed=4):
        fitness = full.fitness(program)
        assert scorer().fitness(program, ceiling=fitness) == fitness
        low = scorer().fitness(program, ceiling=fitness / 10)
        assert low in (fitness, math.inf)
        cut += low == math.inf
    assert cut > 20


def test_twins_are_programs_that_propose_the_same_points():
    climber, twins = parse(CLIMBER), scorer().twins
    assert twins(climber, parse(f"(true boolean.not {CLIMBER} 3 integer.pop)"))
    # These two never improve, so their errors are equal.
    assert not twins(parse("(1e9 vector.wrand)"), parse("(2e9 vector.wrand)"))
    assert not twins(parse("(5.0 vector.wrand)"), parse("(5.0 vector.wrand -1.0 vector.scale)"))
    assert not twins(climber, parse(CLIMBER.replace("0.5", "0.5000000001")))


def test_a_probe_of_all_the_runs_scores_every_program_as_it_would_be_alone():
    programs, whole = random_programs(150, seed=5, points=12), scorer(100)
    with Workers(2) as workers:
        scores = whole.population(programs, workers.map(whole.probe, programs), workers)
    assert scores.measured.all()
    assert len({whole.probe(program).trajectory_hash for program in programs}) < 100
    for program, found in zip(programs, scores.by_case, strict=True):
        alone = whole.instance_set.run_errors(whole.fitness_function.optimiser(program))
        assert found.tolist() == whole.fitness_function.by_case(alone).tolist()


def test_registered_names_only_what_optopsh_has():
    names = instruction_set(["registered.float", "registered.vector"])
    assert {"float.erc", "vector.between", "vector.lrand"} < {*names}
    assert not {"float.taper", "vector.clip"} & {*names}
