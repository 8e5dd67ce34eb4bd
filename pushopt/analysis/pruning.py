"""Removing what provably changes no trajectory, on any problem."""

from collections.abc import Sequence

from pushopt.interpreter import Program
from pushopt.interpreter.code import BLOCKS, CONTROLS, INERT, Routine
from pushopt.interpreter.instructions import INSTRUCTIONS


def prune(routines: Sequence[Routine]) -> tuple[Routine, ...]:
    """A pool without brackets, `exec.noop`, unreachable code, or booleans that nothing reads.

    The programs of a pool share their stacks, exec included. So if any of them has an instruction
    that works on exec, or a building block, or may reach its step limit, the pool is returned as it
    is.
    """
    lines = [_straight_line(routine) for routine in routines]
    if None in lines or any(not BLOCKS.isdisjoint(program.tokens) for program, _ in routines):
        return tuple(routines)
    tokens = {token for line in lines for token in line or ()}
    unread = {token for token in tokens if _touches(token) == {"boolean"}}
    if any(_reads_booleans(token) for token in tokens - unread):
        unread = set()
    return tuple(
        routine._replace(
            program=Program(("(", *(token for token in line or () if token not in unread), ")"))
        )
        for routine, line in zip(routines, lines, strict=True)
    )


def _straight_line(routine: Routine) -> list[str] | None:
    """The instructions and numbers that every move runs, or None if that may vary."""
    line, steps = [], 0
    for token in routine.program.tokens:
        steps += token != ")"
        if steps > routine.language.step_limit:
            return None
        if token == "exec.flush":
            break
        if token in CONTROLS:
            return None
        if token not in INERT:
            line.append(token)
    return line


def _touches(token: str) -> set[str]:
    """The stacks that an atom reads or changes. One that draws a random number touches them all."""
    declared = INSTRUCTIONS.get(token)
    if declared is None or {"machine", "history"} & {*declared.asks_for}:
        return {"any"}
    return {declared.family, *declared.needs, *declared.takes, declared.gives} - {""}


def _reads_booleans(token: str) -> bool:
    """Whether the booleans can make a difference to what an atom does to the other stacks."""
    declared = INSTRUCTIONS.get(token)
    if declared is None:
        return False
    return "boolean" in (*declared.needs, *declared.takes) or token == "boolean.stackdepth"
