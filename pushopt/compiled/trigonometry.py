"""Trigonometry without branches.

numba has no vector maths library, and evolved programs feed the C library's functions such erratic
arguments that most of the time goes on mispredicted branches.
"""

import math

from pushopt import limits
from pushopt.compiled.jit import inline
from pushopt.compiled.lanes import Lanes, exactly_fused, fused, round_to_even, where

# Taylor's series for (sin x − x) / x³, in powers of x². At π/2 the first term left out is 1e-18.
SERIES = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(1, 11))
# tan x / x as a ratio of polynomials in x².
ABOVE = (34459425.0, -4729725.0, 135135.0, -990.0, 1.0)
BELOW = (34459425.0, -16216200.0, 945945.0, -13860.0, 45.0)
HALF_PI_TAIL = 6.123233995736766e-17  # What the float nearest to π/2 leaves out.
# Larger arguments go to the C library, but for the float limit: that one is common, so its results
# are worked out while compiling.
REDUCIBLE = 1e12


@inline
def small_sine(x: Lanes) -> Lanes:
    """sin x, for x within ±π/2. The terms are paired so that few steps wait for one another."""
    x2 = x * x
    x4 = x2 * x2
    x8 = x4 * x4
    low = fused(fused(SERIES[3], x2, SERIES[2]), x4, fused(SERIES[1], x2, SERIES[0]))
    middle = fused(fused(SERIES[7], x2, SERIES[6]), x4, fused(SERIES[5], x2, SERIES[4]))
    high = fused(SERIES[9], x2, SERIES[8])
    return fused(fused(fused(high, x8, middle), x8, low), x2 * x, x)


@inline
def sine_squared(half_turns: Lanes) -> Lanes:
    """sin² πt."""
    sine = small_sine((half_turns - round_to_even(half_turns)) * math.pi)
    return sine * sine


@inline
def cosine_block(x: Lanes) -> Lanes:
    """cos x, with an absolute error that grows as x × 1e-16."""
    return 1.0 - 2.0 * sine_squared(x * (0.5 / math.pi))


@inline
def _reduce(x: float) -> tuple[int, float]:
    """x as a whole number of quarter turns, and the rest, which is within ±π/4."""
    quarters = round_to_even(x * (2.0 / math.pi))
    rest = exactly_fused(quarters, -math.pi / 2, x)
    return int(quarters), exactly_fused(quarters, -HALF_PI_TAIL, rest)


@inline
def _turned_sine(quarters: int, rest: float) -> float:
    odd = quarters & 1 == 1
    sine = small_sine(where(odd, 0.5 * rest, rest))
    return where(odd, 1.0 - 2.0 * sine * sine, sine) * (1 - (quarters & 2))


@inline
def sine(x: float) -> float:
    if abs(x) < REDUCIBLE:
        quarters, rest = _reduce(x)
        return _turned_sine(quarters, rest)
    return math.sin(limits.FLOAT) if x == limits.FLOAT else math.sin(x)


@inline
def cosine(x: float) -> float:
    if abs(x) < REDUCIBLE:
        quarters, rest = _reduce(x)
        return _turned_sine(quarters + 1, rest)
    return math.cos(limits.FLOAT) if abs(x) == limits.FLOAT else math.cos(x)


@inline
def tangent(x: float) -> float:
    """tan x, by nine levels of Lambert's continued fraction."""
    if abs(x) < REDUCIBLE:
        quarters, rest = _reduce(x)
        above, below = rest * _quartic(ABOVE, rest * rest), _quartic(BELOW, rest * rest)
        odd = quarters & 1 == 1
        return where(odd, -below, above) / where(odd, above, below)
    return math.tan(limits.FLOAT) if x == limits.FLOAT else math.tan(x)


@inline
def _quartic(terms: tuple[float, ...], x: float) -> float:
    x2 = x * x
    return fused(
        fused(terms[4], x2, fused(terms[3], x, terms[2])), x2, fused(terms[1], x, terms[0])
    )
