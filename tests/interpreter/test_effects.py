"""Pops and Pushes, as the reference page has them, against what `execute` does."""

from collections import Counter

import pytest

from pushopt.interpreter import execute
from pushopt.interpreter.code import BLOCKS
from pushopt.interpreter.instruction_sets import ALL, SETS, instruction_set
from pushopt.interpreter.instructions import BUILT_IN

DATA = ("boolean", "integer", "float", "vector")
FULL = {
    "boolean": [False, True, True, False, True, True],
    "integer": [9, 8, 7, 6, 4, 2],
    "float": [0.9, 0.8, 0.7, 0.6, 0.4, 0.3],
    "vector": [[float(n), 2.0, 0.5] for n in range(6)],
}
COUNTS = {"D": 3, "I": 2, "n": 2, "k": 3}  # With the stacks above, and two inputs.
# The first two are no instructions, the loop never ends, and the last needs a swarm.
TESTED_ELSEWHERE = {"integer.erc", "float.erc", "exec.y", "integer.others"}
NAMES = sorted(BUILT_IN.keys() - TESTED_ELSEWHERE - BLOCKS)


def counted(items, sizes):
    """How many items of each stack are moved, how many of them optionally, and how many stay."""
    moved, optional, staying = Counter(), Counter(), Counter()
    for item in items:
        count, _, kind = item.partition(":")[0].rpartition("×")
        stack = kind.strip("()?")
        number = sizes[stack] if count == "all" else COUNTS.get(count, 1)
        (staying if "(" in kind else moved)[stack] += number
        optional[stack] += "?" in kind
    return moved, optional, staying


def after(name, stacks, following=""):
    return vars(execute(f"({name} {following})", **stacks, inputs=(-5, 5), dim=3))


@pytest.mark.parametrize("name", NAMES)
def test_it_pops_and_pushes_what_is_declared(name):
    sizes = {stack: len(items) for stack, items in FULL.items()} | {"exec": 3}
    pops, pushes = (counted(items, sizes) for items in BUILT_IN[name].stack_effect)
    # Each item after an exec instruction leaves a vector, which shows how many were run.
    counts_items = name.startswith("exec.")
    following = "vector.urand " * 3 * counts_items + "(float.+)" * (name == "vector.zip")
    result = after(name, FULL, following or "()")
    for stack in DATA:
        source = "exec" if counts_items and stack == "vector" else stack
        expected = sizes[stack] + 3 * (source == "exec") - pops[0][source] + pushes[0][source]
        assert expected - pushes[1][source] <= len(result[stack]) <= expected, stack
        if not name.endswith(("yank", "shove")):  # What was not popped is as it was.
            untouched = sizes[stack] - pops[0][stack]
            assert result[stack][:untouched] == FULL[stack][:untouched], stack


@pytest.mark.parametrize("name", NAMES)
def test_it_needs_exactly_what_is_declared(name):
    moved, optional, staying = counted(BUILT_IN[name].stack_effect[0], Counter())
    needed = moved + staying - optional
    enough = {stack: FULL[stack][len(FULL[stack]) - needed[stack] :] for stack in DATA}
    for stack in needed.keys() - {"exec"}:
        short = enough | {stack: enough[stack][1:]}
        assert after(name, short, "() () ()") == short, stack
    if not needed["exec"] and name != "exec.flush":
        pushed = counted(BUILT_IN[name].stack_effect[1], Counter())[0]
        left = {stack: len(items) for stack, items in after(name, enough).items()}
        assert left == {stack: staying[stack] + pushed[stack] for stack in DATA}


def test_all_lists_every_built_in_instruction_once():
    assert sorted(ALL.split()) == sorted(BUILT_IN)


def test_instructions_for_written_programs_are_in_no_other_set():
    others = instruction_set([*SETS, *(f"registered.{stack}" for stack in DATA)])
    assert not {"integer.others", "vector.binomial", "vector.pull"} & {*others}
