"""Making a program shorter and no worse."""

import operator
from collections.abc import Callable
from random import Random
from typing import Protocol, Self, TypeVar

from pushopt.interpreter import Program
from pushopt.runs.workers import Workers

TRIES_AHEAD = 8  # For each worker, at most.


class Comparable(Protocol):
    def __le__(self, other: Self, /) -> bool: ...


Error = TypeVar("Error", bound=Comparable)  # A number, or anything else for which lower is better.


class Fitness(Protocol[Error]):
    def __call__(self, program: Program, ceiling: Error = ..., /) -> Error:
        """A program's error, which may be given as infinite if it is above the ceiling."""


def shorten(rng: Random, program: Program, flatten: float) -> Program:
    """One try: flatten a list, `flatten` percent of the time, or delete one to three points."""
    if rng.random() * 100 < flatten:
        point = rng.choice(program.points)
        subtree = program.subtree(point)
        return program.replace(point, subtree[1:-1]) if len(subtree) > 1 else program
    for _ in range(rng.randint(1, 3)):
        if program.size:
            program = program.replace(rng.choice(program.points), ())
    return program


def simplify(
    program: Program,
    fitness: Fitness[Error],
    tries: int,
    shorten: Callable[[Random, Program], Program],
    seed: int,
    workers: Workers | None = None,
    twins: Callable[[Program, Program], bool] = operator.eq,
) -> Program:
    """Try to `shorten` a program `tries` times, and keep each result whose fitness is no worse.

    A result that `twins` finds to behave like the program is kept without being scored.

    Most tries fail, so workers make the next few at once, all from the current program. When one is
    kept, the later ones are thrown away and made again, so the number of workers changes nothing.
    """
    error, done, ahead = fitness(program), 0, 1

    def attempt(number: int) -> tuple[Program, Error]:
        shorter = shorten(Random(seed + number), program)
        return shorter, error if twins(shorter, program) else fitness(shorter, error)

    while done < tries and program.size:
        if workers:
            attempts = workers.map(attempt, range(done, min(done + ahead * workers.count, tries)))
        else:
            attempts = [attempt(done)]
        ahead = min(2 * ahead, TRIES_AHEAD)
        for shorter, shorter_error in attempts:
            done += 1
            if shorter_error <= error and shorter != program:
                program, error, ahead = shorter, shorter_error, 1
                break
    return program
