import copy
import pickle

import pytest
from helpers import random_programs
from hypothesis import given
from hypothesis import strategies as st

from pushopt import InputError, Program
from pushopt.interpreter import execute, parse
from pushopt.interpreter.code import Routine, canonical_form


def test_printing_then_parsing_gives_the_same_program():
    for program in random_programs(300, seed=1):
        assert parse(str(program)) == program


@given(st.floats(-3e38, 3e38))
def test_floats_survive_printing(value):
    assert execute(str(parse(f"({value!r})"))).float == [value]


def test_spelling_is_standardised():
    assert str(parse("\r\n( Vector.BEST\t(1.0E-4 +3 2.)())\n")) == "(vector.best (0.0001 3 2.0) ())"
    assert parse("(1)") != parse("(1.0)")


def test_size_counts_atoms_and_inner_lists():
    assert parse("(0.5 vector.wrand (vector.best vector.+))").size == 5
    assert parse("()").size == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "(1\n  vector.bset)",
            "line 2, column 3: unknown instruction 'vector.bset'.*'vector.best'",
        ),
        ("# (one\n(1 # two)\n  vector.bset)", "line 3, column 3: unknown instruction"),
        ("(1 ; two\n)", "column 4: a comment begins with '#'"),
        ("# (1)", "no program"),
        ("(1 (2)", r"column 1: unbalanced brackets"),
        ("(1))", r"column 4: unbalanced brackets"),
        ("(1) (2)", "one list"),
        ("float.+", "one list"),
        (" ", "no program"),
        ("(code.quote)", "'code.quote' is not part of pushopt"),
        ("(input.in0)", "not part of pushopt"),
        ("(<1.0,2.0>)", "vector literals"),
        ("(float.erc)", "instruction set"),
        ("(nan)", "unknown instruction"),
        pytest.param("(" * 20_000, "at most 10,000 points", id="deep"),
    ],
)
def test_bad_text_is_explained(text, message):
    with pytest.raises(InputError, match=message):
        parse(text)


def test_the_deepest_program_runs():
    text = "(" * 9_999 + "7" + ")" * 9_999
    assert execute(text, step_limit=10_000).integer == [7]


@given(st.text("() 1.e-+\nfloat.dup", max_size=30) | st.text(max_size=20))
def test_any_text_is_read_or_refused(text):
    try:
        program = parse(text)
    except InputError as error:
        assert len(str(error).splitlines()) == 1
    else:
        assert parse(str(program)) == program


def test_a_program_behaves_as_its_canonical_form():
    vectors, reduced = [[1, 2], [3, 4], [5, 6]], 0
    for program in random_programs(300, seed=2, points=30):
        tokens = canonical_form(Routine(program))
        if tokens != program.tokens:
            reduced += 1
            flat = f"({' '.join(tokens)})"
            assert execute(flat, vector=vectors) == execute(program, vector=vectors)
    assert reduced > 50


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_comments_are_skipped(newline):
    text = "# (A heading.\n(1#touching )\n  2 # × ; (\n) # The end."
    assert parse(text.replace("\n", newline)) == parse("(1 2)")


@pytest.mark.parametrize(
    ("tokens", "message"),
    [
        ((), "one list"),
        (("1",), "one list"),
        (("(", "("), "one list"),
        ((")", "("), "one list"),
        (("(", ")", ")"), "one list"),
        (("(", ")", "(", ")"), "one list"),
        (("(", ")", "1"), "one list"),
        (("(", "vector.bset", ")"), "unknown instruction"),
        (("(", "", ")"), "unknown instruction"),
        (("(", "()", ")"), "unknown instruction"),
        (("(", "nan", ")"), "unknown instruction"),
        (("(", "float.erc", ")"), "instruction set"),
        (("(", "1e999", ")"), "must be spelled"),
        (("(", "99999999999", ")"), "must be spelled '2147483647'"),
        (("(", 1, ")"), "tuple of tokens"),
        (("(", [], ")"), "tuple of tokens"),
        ("(1)", "parse reads text"),
        pytest.param(("(", *["1"] * 10_001, ")"), "at most 10,000 points", id="long"),
    ],
)
def test_a_program_is_checked_when_it_is_made(tokens, message):
    with pytest.raises(InputError, match=message):
        Program(tokens)


@given(st.lists(st.sampled_from(["(", "(", ")", ")", "1", "exec.dup"]), max_size=8))
def test_tokens_are_accepted_exactly_if_their_text_is(tokens):
    try:
        expected = parse(" ".join(tokens))
    except InputError:
        with pytest.raises(InputError):
            Program(tokens)
    else:
        assert Program(tokens) == expected


def test_programs_and_stacks_copy_and_pickle():
    program = parse("(1 (2.0 true) vector.urand)")
    for value in program, execute(program):
        assert pickle.loads(pickle.dumps(value)) == copy.deepcopy(value) == value
    assert execute(pickle.loads(pickle.dumps(program))) == execute(program)


@pytest.mark.parametrize(
    "given",
    [
        {"text": None},
        {"inputs": 3},
        {"inputs": [[1, 2], [3, 4]]},
        {"integer": [1.5]},
        {"integer": [10**400]},
        {"float": "abc"},
        {"float": [1j]},
        {"boolean": [[True]]},
        {"vector": [1, 2]},
        {"vector": [[1], [2, 3]]},
        {"vector": [[]]},
        {"dim": -1},
        {"step_limit": 0},
    ],
    ids=lambda given: str(given)[:30],
)
def test_execute_refuses_what_the_stacks_cannot_hold(given):
    with pytest.raises(InputError):
        execute(**{"text": "(input.inall)"} | given)


@pytest.mark.parametrize("index", [-1, 4, 6, 7, 99])
def test_an_edit_where_no_point_begins_is_refused(index):
    program = parse("(1 (2) 3)")
    assert index not in program.points
    for edit in program.subtree, lambda point: program.replace(point, ()):
        with pytest.raises(InputError, match=f"no atom or list begins at index {index}"):
            edit(index)
