"""The programs in OptoPsh's output logs, pool files and two-line program files."""

import logging
import re
from typing import NamedTuple

from pushopt import limits
from pushopt.errors import InputError, error_context, quote
from pushopt.interpreter import Program, parse

# These did nothing in OptoPsh's swarms, where they acted on an exec stack that was always empty.
DEAD = frozenset(
    f"exec.{name}" for name in ("if", "iflt", "=", "k", "y", "do*range", "do*count", "do*times")
)

_NUMBER = r"[-+]?(?:[0-9]+(?:[.,][0-9]*)?(?:e[-+]?[0-9]+)?|infinity|nan)"
_POOL_LINE = re.compile(rf"\s*({_NUMBER})[\s,;]+(\(.*)", re.IGNORECASE)
_FINAL_PROGRAM = re.compile(
    r"After Simplification.*\s+>> Best Program:(.*)\s+>> Size: *[0-9]", re.IGNORECASE
)
_LOG = re.compile("Important Parameters|Report for Generation|After Simplification", re.IGNORECASE)
_COMMENT = re.compile(r"#[^\r\n]*")
_SWARM_NOTE = re.compile(r"\{p=[0-9]+\}")

log = logging.getLogger(__name__)


class Found(NamedTuple):
    programs: list[Program]
    fitness: list[float] | None = None  # Of each program, if it is a pool file.
    step_limit: str | None = None  # The second line of a program file.


def find_programs(text: str) -> Found | None:
    """The programs in one of OptoPsh's files, or None if the text is not one."""
    text = _COMMENT.sub("", text)  # A comment may quote anything, such as a line of a log.
    lines = [(number, line) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
    if _LOG.search(text):
        final = _FINAL_PROGRAM.search(text)
        if not final:
            raise InputError("this OptoPsh log is truncated: it ends before its simplified program")
        return Found([_parse(final[1])])
    if lines and _POOL_LINE.match(lines[0][1]):
        return _read_pool(lines)
    if len(lines) == 2 and lines[1][1].strip().isdecimal() and lines[0][1].rstrip()[-1] in ")}":
        return Found([_parse(lines[0][1])], step_limit=lines[1][1].strip())
    return None


def _parse(text: str) -> Program:
    return parse(_SWARM_NOTE.sub("", text))


def _read_pool(lines: list[tuple[int, str]]) -> Found:
    if len(lines) > limits.POOL:
        raise InputError(f"a pool may have at most {limits.POOL:,} programs")
    programs, fitness = [], []
    for number, line in lines:
        with error_context(f"the program on line {number}"):
            match = _POOL_LINE.match(line)
            if not match:
                raise InputError(f"expected a fitness and then a program, but got {quote(line)}")
            programs.append(_parse(match[2]))
            fitness.append(float(match[1].lower().replace(",", ".").replace("nan", "inf")))
    return Found(programs, fitness)


def as_optopsh_ran(programs: list[Program], source: object) -> list[Program]:
    """Programs that behave here as these did in OptoPsh."""
    dead = sorted({token for program in programs for token in program.tokens} & DEAD)
    if dead:
        log.warning(f"{source}: {', '.join(dead)} did nothing in OptoPsh; read as exec.noop.")
    return [
        Program(tuple("exec.noop" if token in DEAD else token for token in program.tokens))
        for program in programs
    ]
