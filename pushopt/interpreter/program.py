"""Programs, as text and as tokens."""

import re
from dataclasses import dataclass
from functools import cached_property

from pushopt import limits
from pushopt.errors import InputError, quote, suggest
from pushopt.interpreter.instructions import INSTRUCTIONS

# Brackets, instruction names and numbers, each in its one standard spelling.
Tokens = tuple[str, ...]

LITERALS = ("integer.erc", "float.erc")
NAMES = tuple(name for name in INSTRUCTIONS if name not in LITERALS)

_TOKEN = re.compile(r"[()]|[^\s()]+")
_INTEGER = re.compile(r"[+-]?[0-9]+")
_FLOAT = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[+-]?[0-9]+)?")
_LEFT_OUT = re.compile(
    r"(code|name|frame)\..+|evaluate|exec\.(s|rand|stackdepth|yank|yankdup|shove)"
    r"|input\.in[0-9]+|vector\.erc"
)


@dataclass(frozen=True)
class Program:
    """A Push program. A point is an atom or an inner list, named by its first token's index."""

    tokens: Tokens

    def __str__(self) -> str:
        return " ".join(self.tokens).replace("( ", "(").replace(" )", ")")

    def __repr__(self) -> str:
        return f"parse({str(self)!r})"

    @cached_property
    def size(self) -> int:
        """The number of points."""
        return count_points(self.tokens) - 1

    @cached_property
    def points(self) -> list[int]:
        return [index for index, token in enumerate(self.tokens) if index and token != ")"]

    def subtree(self, point: int) -> Tokens:
        depth = 0
        for end in range(point, len(self.tokens)):
            token = self.tokens[end]
            depth += (token == "(") - (token == ")")
            if depth == 0:
                break
        return self.tokens[point : end + 1]

    def replace(self, point: int, replacement: Tokens) -> "Program":
        """This program with any number of items, or none, in place of a point."""
        end = point + len(self.subtree(point))
        return Program(self.tokens[:point] + replacement + self.tokens[end:])


def count_points(code: Tokens) -> int:
    return len(code) - code.count(")")


def is_float(token: str) -> bool:
    return bool(_FLOAT.fullmatch(token)) and not _INTEGER.fullmatch(token)


def float_token(value: float, digits: int = 17) -> str:
    """A float literal in its standard spelling, rounded to some significant digits."""
    return repr(max(-limits.FLOAT, min(float(f"{value:.{digits}g}"), limits.FLOAT)))


def parse(text: str) -> Program:
    """Read a program such as `(0.5 vector.wrand (vector.best vector.+))`."""
    tokens: list[str] = []
    open_brackets: list[int] = []
    points = -1
    for match in _TOKEN.finditer(text):
        word = match.group()
        try:
            if word == ")" and not open_brackets:
                raise InputError("unbalanced brackets: this ')' closes nothing")
            if not open_brackets and (tokens or word != "("):
                raise InputError(
                    f"a program is one list, but {quote(word)} is outside its brackets"
                )
            tokens.append(word if word in "()" else _read_atom(word))
        except InputError as error:
            raise InputError(f"{_position(text, match.start())}: {error}") from None
        if word == "(":
            open_brackets.append(match.start())
        if word == ")":
            open_brackets.pop()
        elif (points := points + 1) > limits.POINTS:
            raise InputError(f"a program may have at most {limits.POINTS:,} points")
    if open_brackets:
        where = _position(text, open_brackets[-1])
        raise InputError(f"{where}: unbalanced brackets: this '(' is never closed")
    if not tokens:
        raise InputError("there is no program, only empty text")
    return Program(tuple(tokens))


def _position(text: str, index: int) -> str:
    line, column = text.count("\n", 0, index) + 1, index - text.rfind("\n", 0, index)
    return f"line {line}, column {column}"


def _read_atom(word: str) -> str:
    name = word.lower()
    if name in LITERALS:
        raise InputError(f"'{name}' belongs in an instruction set; a program has a number there")
    if _INTEGER.fullmatch(name):
        return str(int(max(-limits.INTEGER - 1, min(float(name), limits.INTEGER))))
    if _FLOAT.fullmatch(name):
        return float_token(float(name))
    return instruction_name(word)


def instruction_name(word: str) -> str:
    """The standard spelling of an instruction's name."""
    name = word.lower()
    if name in INSTRUCTIONS:
        return name
    if _LEFT_OUT.fullmatch(name):
        raise InputError(f"Psh's instruction {quote(word)} is not part of pushopt")
    if name.startswith("<"):
        raise InputError(f"vector literals such as {quote(word)} are not part of pushopt")
    raise InputError(f"unknown instruction {quote(word)}; {suggest(name, NAMES)}")
