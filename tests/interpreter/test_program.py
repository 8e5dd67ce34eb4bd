import pytest
from helpers import random_programs
from hypothesis import given
from hypothesis import strategies as st

from pushopt import InputError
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


def test_a_program_behaves_as_its_essence():
    vectors, reduced = [[1, 2], [3, 4], [5, 6]], 0
    for program in random_programs(300, seed=2, points=30):
        tokens = canonical_form(Routine(program))
        if tokens != program.tokens:
            reduced += 1
            flat = f"({' '.join(tokens)})"
            assert execute(flat, vector=vectors) == execute(program, vector=vectors)
    assert reduced > 50
