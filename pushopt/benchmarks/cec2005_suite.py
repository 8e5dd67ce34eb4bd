"""The 25 functions of CEC 2005 (Suganthan et al., 2005). See also `cec2005.LICENSE`."""

import math
from collections.abc import Collection
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pushopt.benchmarks.landscape import MOST_DIMENSIONS, Part, landscape
from pushopt.benchmarks.objectives import CompiledObjective
from pushopt.benchmarks.problem import Problem
from pushopt.benchmarks.shapes import Shape
from pushopt.benchmarks.suites import Suite
from pushopt.seeds import derive
from pushopt.settings.functions import function_number

CONSTANTS = Path(__file__).with_name("cec2005.npz")
ROTATED_DIMENSIONS = (2, 10, 30, 50)

SPHERE, LARGEST, RASTRIGIN, WEIERSTRASS, GRIEWANK, ACKLEY, ROSENBROCK, F8F2, SCHAFFER = Shape


class Definition(NamedTuple):
    """`shift` and `rotation` are the numbers of the functions whose constants are used."""

    box: tuple[float, float]
    bias: float
    shapes: tuple[Shape, ...]
    shift: int
    rotation: int | None = None
    stretches: tuple[float, ...] = (1,)  # The report's λ, which divides x in each part.
    reaches: tuple[float, ...] = (1,)  # The report's σ, the reach of each part's weight.
    noise: float = 0
    outer_box: tuple[float, float] | None = None  # Only for a function without bounds.


def _twice(*values: Any) -> tuple[Any, ...]:
    return tuple(value for value in values for _ in range(2))


WIDE, NARROW = (-100, 100), (-5, 5)
F15 = Definition(
    NARROW,
    120,
    _twice(RASTRIGIN, WEIERSTRASS, GRIEWANK, ACKLEY, SPHERE),
    shift=15,
    stretches=_twice(1, 10, 5 / 60, 5 / 32, 5 / 100),
    reaches=(1,) * 10,
)
F18 = Definition(
    NARROW,
    10,
    _twice(ACKLEY, RASTRIGIN, SPHERE, WEIERSTRASS, GRIEWANK),
    shift=18,
    rotation=18,
    stretches=(10 / 32, 5 / 32, 2, 1, 10 / 100, 5 / 100, 20, 10, 10 / 60, 5 / 60),
    reaches=(1, 2, *_twice(1.5, 1, 1.5, 2)),
)
F21 = Definition(
    NARROW,
    360,
    _twice(SCHAFFER, RASTRIGIN, F8F2, WEIERSTRASS, GRIEWANK),
    shift=21,
    rotation=21,
    stretches=(25 / 100, 5 / 100, 5, 1, 5, 1, 50, 10, 25 / 200, 5 / 200),
    reaches=(1,) * 5 + (2,) * 5,
)
F24 = Definition(
    NARROW,
    260,
    (WEIERSTRASS, SCHAFFER, F8F2, ACKLEY, RASTRIGIN, GRIEWANK, SCHAFFER, RASTRIGIN, SPHERE, SPHERE),
    shift=24,
    rotation=24,
    stretches=(10, 5 / 20, 1, 5 / 32, 1, 5 / 100, 5 / 50, 1, 5 / 100, 5 / 100),
    reaches=(2,) * 10,
)
DEFINITIONS = {
    1: Definition(WIDE, -450, (SPHERE,), shift=1),
    2: Definition(WIDE, -450, (SPHERE,), shift=2),
    3: Definition(WIDE, -450, (SPHERE,), shift=3, rotation=3),
    4: Definition(WIDE, -450, (SPHERE,), shift=2, noise=0.4),
    5: Definition(WIDE, -310, (LARGEST,), shift=5),
    6: Definition(WIDE, 390, (ROSENBROCK,), shift=6),
    7: Definition((0, 600), -180, (GRIEWANK,), shift=7, rotation=7, outer_box=(-600, 600)),
    8: Definition((-32, 32), -140, (ACKLEY,), shift=8, rotation=8),
    9: Definition(NARROW, -330, (RASTRIGIN,), shift=9),
    10: Definition(NARROW, -330, (RASTRIGIN,), shift=9, rotation=10),
    11: Definition((-0.5, 0.5), 90, (WEIERSTRASS,), shift=11, rotation=11),
    12: Definition((-math.pi, math.pi), -460, (SPHERE,), shift=12),
    13: Definition(NARROW, -130, (F8F2,), shift=13),
    14: Definition(WIDE, -300, (SCHAFFER,), shift=14, rotation=14),
    15: F15,
    16: F15._replace(rotation=16),
    17: F15._replace(rotation=16, noise=0.2),
    18: F18,
    19: F18._replace(stretches=(0.5 / 32, *F18.stretches[1:]), reaches=(0.1, *F18.reaches[1:])),
    20: F18._replace(shift=20),
    21: F21,
    22: F21._replace(rotation=22),
    23: F21,
    24: F24,
    25: F24._replace(box=(2, 5), outer_box=NARROW),
}


def cec2005(number: int | str, dim: int, *, noise: bool = True, seed: int = 1) -> Problem:
    """A function of CEC 2005, to call or to give as a `problem`.

    Parameters
    ----------
    number : int or str
        From 1 to 25, such as 12 or "F12".
    dim : int
        2, 10, 30 or 50. A function without a rotation exists in up to 100 dimensions.
    noise : bool
        Whether F4, F17, F24 and F25 have their noise.
    seed : int
        Fixes the noise of direct calls. Each run of an optimiser has noise from its own seed.

    Returns
    -------
    Problem

    Examples
    --------
    >>> f = pushopt.benchmarks.cec2005("F4", 10, noise=False)
    >>> f(f.optimum), f(np.zeros(10)) == f(np.zeros(10))
    (-450.0, True)
    """
    number = function_number(number)
    check_dimension(number, dim)
    definition = DEFINITIONS[number]
    objective, optimum = _build(number, int(dim), bool(noise))
    ends = *definition.box, *(definition.outer_box or definition.box)
    lower, upper, outer_lower, outer_upper = (np.full(int(dim), float(end)) for end in ends)
    return Problem(
        name=f"F{number}",
        objective=objective,
        lower=lower,
        upper=upper,
        bounded=not definition.outer_box,
        outer_box=(outer_lower, outer_upper),
        native=True,
        optimum=optimum.copy(),
        bias=float(definition.bias),
        noise_seed=derive("noise", seed, number, dim),
    )


def start_box(number: int | str) -> tuple[float, float]:
    """The ends of a function's start box, on every axis."""
    low, high = DEFINITIONS[function_number(number)].box
    return float(low), float(high)


def check_dimension(number: int | str, dim: int) -> None:
    SUITE.check_dimension(f"F{function_number(number)}", dim)


def _dimensions(number: int) -> Collection[int]:
    if DEFINITIONS[number].rotation:
        return ROTATED_DIMENSIONS
    return range(2 if number in (6, 13) else 1, MOST_DIMENSIONS + 1)


def _make(number: int, dim: int, run: int) -> Problem:
    return cec2005(number, dim)


SUITE = Suite(
    {f"F{number}": partial(_make, number) for number in DEFINITIONS},
    dims={f"F{number}": _dimensions(number) for number in DEFINITIONS},
)


@cache
def _constant(name: str) -> np.ndarray:
    with np.load(CONSTANTS) as constants:
        return np.array(constants[name])


@cache
def _build(number: int, dim: int, noise: bool) -> tuple[CompiledObjective, np.ndarray]:
    definition = DEFINITIONS[number]
    centres = _constant(f"shift_{definition.shift}")[:, :dim].copy()
    parts = []
    for index, shape in enumerate(definition.shapes):
        scale, matrix = 1 / definition.stretches[index], None
        if definition.rotation:
            matrix = scale * _constant(f"rotation_{definition.rotation}_{dim}")[index]
        parts.append(Part(shape, centres[index], matrix, scale, reach=definition.reaches[index]))
    _apply_special_cases(number, parts, noise)
    objective = landscape(parts, rounded=number == 23, noise=definition.noise * noise)
    return objective, parts[0].centre


def _apply_special_cases(number: int, parts: list[Part], noise: bool) -> None:
    """Make the changes that only one or two functions have."""
    first = parts[0]
    dim = len(first.centre)
    if number in (2, 4):  # Each z is the sum of the components up to its own.
        parts[0] = replace(first, matrix=np.triu(np.ones((dim, dim))))
    elif number == 3:
        parts[0] = _elliptic(first)
    elif number == 5:
        first.centre[max(0, 3 * dim // 4 - 1) :] = 100
        first.centre[: math.ceil(dim / 4)] = -100
        parts[0] = replace(first, matrix=_constant("a_5")[:dim, :dim].T)
    elif number in (6, 13):  # Rosenbrock's valley is lowest at 1.
        parts[0] = replace(first, offset=1)
    elif number == 8:
        first.centre[::2] = -32
    elif number == 12:
        a, b = (_constant(name)[:dim, :dim].T for name in ("a_12", "b_12"))
        parts[0] = replace(first, sine_matrix=a, matrix=b)
    elif number in (24, 25):
        parts[6:8] = (replace(part, rounded=True) for part in parts[6:8])
        parts[8] = _elliptic(parts[8])
        parts[9] = replace(parts[9], noise=0.1 * noise)


def _elliptic(part: Part) -> Part:
    """A rotated sphere, stretched to a condition number of a million."""
    assert part.matrix is not None
    return replace(part, matrix=part.matrix * np.logspace(0, 3, len(part.centre)))
