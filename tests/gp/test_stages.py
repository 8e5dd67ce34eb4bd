"""Variation and simplification of long flat programs."""

from collections import Counter
from random import Random

import pytest

import pushopt
from pushopt import InputError
from pushopt.gp import stages
from pushopt.gp.linear import LinearVariator
from pushopt.gp.simplification import Simplifying, each_stage, each_unit, simplifying
from pushopt.gp.units import boundaries, flat
from pushopt.interpreter import parse
from pushopt.runs.workers import Workers
from pushopt.settings.gp import Variation
from pushopt.settings.language import Language

A, B, C = "0.1 step.fade vector.clip", "vector.leader 0.2 vector.step", "0.3 vector.centre"
NEW_B = "vector.leader 0.7 vector.step"


def staged(*texts):
    return parse(f"({' stage.next '.join(texts)})")


def stages_of(program):
    return tuple(" ".join(stage) for stage in stages.split(program.tokens[1:-1]))


def variator(**settings):
    settings = {"genome": "linear", "instructions": "extended", "max_points": 10_000} | settings
    return LinearVariator(Variation.of(settings), Language())


def test_crossover_adds_or_replaces_a_whole_stage_and_mostly_its_like():
    cross, rng = variator().crossover, Random(1)
    children = Counter(
        stages_of(cross(rng, staged(A, B, C), staged(C, NEW_B))) for _ in range(1000)
    )
    replaced = {(NEW_B, B, C), (A, NEW_B, C), (A, B, NEW_B)}
    added = {(NEW_B, A, B, C), (A, NEW_B, B, C), (A, B, NEW_B, C), (A, B, C, NEW_B)}
    assert children.keys() == replaced | added and children[A, NEW_B, C] > 500


def test_mutation_deletes_duplicates_and_moves_stages():
    mutate, rng = variator(perturbation=0, edits=1).mutate, Random(1)
    children = {stages_of(mutate(rng, staged(A, B))) for _ in range(2000)}
    whole = {child for child in children if set(child) <= {A, B}}
    assert whole == {(A,), (B,), (B, A), (A, A, B), (A, B, A), (B, A, B), (A, B, B)}


@pytest.mark.parametrize("length", [10, 150])
def test_the_number_of_edits_does_not_depend_on_the_length(length):
    parent = parse("(" + "0.5 step.fade " * length + ")")
    mutate = variator(perturbation=0, edits=1.5, instructions="step.coast,float.erc").mutate
    rng, deleted = Random(1), []
    for _ in range(1000):
        child = mutate(rng, parent)
        assert str(child).count("0.5 step.fade") == child.tokens.count("step.fade")
        deleted.append(length - child.tokens.count("step.fade"))
    assert sum(deleted) / len(deleted) == pytest.approx(1.5 / 2, abs=0.1)


def test_a_modifier_goes_after_a_literal_with_a_factor_near_one():
    mutate, rng = variator(perturbation=0, edits=1, instructions="float.bydim").mutate, Random(1)
    parent = parse("(vector.leader 0.2 1.5 float.bytime vector.step 0.3 step.fade)")
    longer = [each for _ in range(300) if (each := mutate(rng, parent)).size > parent.size]
    assert len(longer) > 100
    for tokens in (child.tokens for child in longer):
        place = tokens.index("float.bydim")
        assert tokens[place - 2] in ("0.2", "0.3") and 0.25 < float(tokens[place - 1]) < 4


def test_crossover_without_stages_takes_any_matching_pair_alike():
    parent = parse("(1 vector.+ 2 vector.+ 3 vector.-)")
    donor = parse("(vector.+ 4 vector.- 5 vector.+ 6)")
    pairs = [(2, 1), (2, 5), (4, 1), (4, 5), (6, 3)]
    for seed in range(50):
        here, there = Random(seed).choice(pairs)
        child = variator().crossover(Random(seed), parent, donor)
        assert child.tokens == parent.tokens[:here] + donor.tokens[there:]


def test_children_of_staged_programs_stay_flat_and_within_the_limit():
    for settings in {"edits": 2}, {"umad_rate": 0.1}:
        vary, rng = variator(max_points=40, **settings).vary, Random(1)
        programs = [staged(A, B, C), staged("", ""), parse("()")]
        for _ in range(1500):
            programs.append(vary(rng, rng.choice(programs), lambda: rng.choice(programs)))  # noqa: B023
        assert all(each.size <= 40 and each.tokens.count("(") == 1 for each in programs)
        assert len(set(programs)) > 700


def test_units_hold_their_literals_and_modifiers():
    units = ["9.0", "0.3 1.2 float.bydim 0.9 float.bytime step.fade", "vector.clip"]
    units += ["1.0 2.0 float.+", "1.1 float.bydim", "7", "8.0"]
    atoms = " ".join(units).split()
    ends = boundaries(atoms)
    assert [" ".join(atoms[a:b]) for a, b in zip(ends, ends[1:], strict=False)] == units  # noqa: RUF007


@pytest.mark.parametrize("count", [1, 2])
def test_systematic_tries_delete_all_that_is_useless_in_one_pass(count):
    needed, scored = {"0.2", "vector.step", "0.9", "float.bytime", "0.3", "vector.centre"}, []

    def fitness(program, ceiling=None):
        scored.append(program)
        return len(needed - set(program.tokens))

    program = staged(A, "0.2 1.2 float.bydim 0.9 float.bytime vector.step 5.0", A, C)
    with Workers(count) as workers:
        for tries in each_stage, each_unit:
            start = Simplifying(program, 0, 0)
            *_, (program, _, _) = simplifying(
                start, fitness, tries(program), workers, lambda *_: False
            )
    assert program == flat(f"0.2 0.9 float.bytime vector.step {C}".split())
    assert count > 1 or len(scored) == 4 + 6


def test_a_linear_winner_loses_every_instruction_that_does_nothing():
    useful = "vector.leader 1.0 vector.step 1.3 step.success"
    settings = {"function": "F1", "dim": 5, "budget": 200, "population": 1, "generations": 1}
    settings |= {"genome": "linear", "feedback": "rank", "out": False, "progress": False}
    run = pushopt.evolve(**settings, start_from=f"({'true ' * 20}{useful})", final_tries=23)
    assert "true" not in str(run.optimiser.routines[0].program) and run.optimiser.size >= 4


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"edits": 0.5}, "expected 0, or a number from 1"),
        ({"edits": 2, "umad_rate": 0.1}, "umad-rate has no effect"),
        ({"edits": 2, "genome": "tree"}, "edits has no effect"),
    ],
)
def test_edits_that_cannot_apply_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        pushopt.evolve(**{"function": "F1", "genome": "linear"} | settings)


def test_a_start_with_stages_gets_a_linear_genome():
    settings = {"function": "F1", "dim": 2, "budget": 20, "population": 4, "generations": 1}
    run = pushopt.evolve(**settings, start_from=staged(A, B), final_tries=0, progress=False)
    assert run.record["settings"]["genome"] == "linear"
