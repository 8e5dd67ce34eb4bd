"""Making a program shorter and no worse."""

import operator
from collections.abc import Callable, Iterator
from random import Random
from typing import Generic, NamedTuple, Protocol, Self, TypeVar

from pushopt.gp.units import flat, unit_starts, without_unit
from pushopt.interpreter import Program, stages
from pushopt.runs.workers import Workers

TRIES_AHEAD = 8  # For each worker, at most.


class Comparable(Protocol):
    def __le__(self, other: Self, /) -> bool: ...


Error = TypeVar("Error", bound=Comparable)  # A number, or anything else for which lower is better.


class Fitness(Protocol[Error]):
    def __call__(self, program: Program, ceiling: Error = ..., /) -> Error:
        """A program's error, which may be given as infinite if it is above the ceiling."""


class Tries(NamedTuple):
    total: int
    make: Callable[[int, Program], Program]  # From a try's number and the program as it is by then.
    ahead: int = 1  # How many each worker may make at once.


class Simplifying(NamedTuple, Generic[Error]):
    program: Program
    error: Error
    done: int  # Tries.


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
    """Try to `shorten` a program `tries` times, and keep each result whose fitness is no worse."""
    start = Simplifying(program, fitness(program), 0)
    for state in simplifying(start, fitness, at_random(shorten, tries, seed), workers, twins):
        program = state.program
    return program


def at_random(shorten: Callable[[Random, Program], Program], count: int, seed: int) -> Tries:
    return Tries(
        count, lambda number, program: shorten(Random(seed + number), program), TRIES_AHEAD
    )


def each_unit(program: Program) -> Tries:
    """One try for each unit of a flat program, from the last, so no deletion moves one to come."""
    starts = unit_starts(program.tokens[1:-1])[::-1]
    return Tries(
        len(starts), lambda number, now: flat(without_unit(now.tokens[1:-1], starts[number]))
    )


def each_stage(program: Program) -> Tries:
    """The same for each stage, if it has any."""
    last = program.tokens.count(stages.NEXT)

    def without_stage(number: int, now: Program) -> Program:
        remaining = stages.split(now.tokens[1:-1])
        del remaining[last - number]
        return flat(stages.join(remaining))

    return Tries(last + 1 if last else 0, without_stage)


def simplifying(
    state: Simplifying[Error],
    fitness: Fitness[Error],
    tries: Tries,
    workers: Workers | None,
    twins: Callable[[Program, Program], bool],
) -> Iterator[Simplifying[Error]]:
    """Make the remaining tries, and yield the state after every few.

    A result that `twins` finds to behave like the program is kept without being scored.

    Most tries fail, so workers make the next few at once, all from the current program. When one is
    kept, the later ones are thrown away and made again, so the number of workers changes nothing.
    """
    (program, error, done), ahead = state, 1

    def attempt(number: int) -> tuple[Program, Error]:
        shorter = tries.make(number, program)
        return shorter, error if twins(shorter, program) else fitness(shorter, error)

    while done < tries.total and program.size:
        if workers:
            end = min(done + ahead * workers.at_once, tries.total)
            attempts = workers.map(attempt, range(done, end))
        else:
            attempts = [attempt(done)]
        ahead = min(2 * ahead, tries.ahead)
        for shorter, shorter_error in attempts:
            done += 1
            if shorter_error <= error and shorter != program:
                program, error, ahead = shorter, shorter_error, 1
                break
        yield Simplifying(program, error, done)
