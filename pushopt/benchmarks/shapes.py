"""The basic functions of CEC 2005 (Suganthan et al., 2005, section 2).

Each takes a row z that is padded, and followed by a block of zeros. Every cosine is
rewritten with cos 2x = 1 − 2 sin² x, so that one polynomial serves them all and the padding adds
nothing to a sum.
"""

import math
from enum import IntEnum

from pushopt.compiled.jit import inline
from pushopt.compiled.lanes import (
    LANES,
    Lanes,
    absolute,
    axes,
    blocks,
    broadcast,
    following,
    lane_max,
    lane_product,
    lane_sum,
    load,
    round_away,
    square_root,
    store,
    trimmed,
    where,
)
from pushopt.compiled.memory import Row
from pushopt.compiled.trigonometry import cosine_block, sine_squared


class Shape(IntEnum):
    SPHERE = 0
    LARGEST = 1
    RASTRIGIN = 2
    WEIERSTRASS = 3
    GRIEWANK = 4
    ACKLEY = 5
    ROSENBROCK = 6
    GRIEWANK_ROSENBROCK = 7
    SCHAFFER = 8


@inline
def height(shape: int, z: Row, dim: int) -> float:
    """The value of a shape at z."""
    if shape == Shape.SPHERE:
        return sphere(z, dim)
    if shape == Shape.LARGEST:
        return _largest_component(z, dim)
    if shape == Shape.RASTRIGIN:
        return sphere(z, dim) + 20.0 * _ripple(z, dim)
    if shape == Shape.WEIERSTRASS:
        return _weierstrass(z, dim)
    if shape == Shape.GRIEWANK:
        return _griewank(z, dim)
    if shape == Shape.ACKLEY:
        return _ackley(z, dim)
    if shape == Shape.ROSENBROCK:
        return _rosenbrock(z, dim)
    return _around_the_ring(shape, z, dim)


@inline
def round_to_halves(z: Row, centre: Row, dim: int) -> None:
    """Make a function non-continuous: round each component that is ½ or more from the centre's."""
    for start in blocks(dim):
        block = load(z, start)
        near = absolute(block - load(centre, start)) < 0.5
        store(z, start, where(near, block, round_away(2.0 * block) * 0.5))


@inline
def sphere(z: Row, dim: int) -> float:
    sums = broadcast(0.0)
    for start in blocks(dim):
        sums += load(z, start) * load(z, start)
    return lane_sum(sums)


@inline
def _largest_component(z: Row, dim: int) -> float:
    result = 0.0
    for start in blocks(dim):
        result = max(result, lane_max(absolute(load(z, start))))
    return result


@inline
def _ripple(z: Row, dim: int) -> float:
    """The sum of sin² πz."""
    sums = broadcast(0.0)
    for start in blocks(dim):
        sums += sine_squared(load(z, start))
    return lane_sum(sums)


@inline
def _ackley(z: Row, dim: int) -> float:
    bowl = math.expm1(-0.2 * math.sqrt(sphere(z, dim) / dim))
    return -20.0 * bowl - math.e * math.expm1(-2.0 * _ripple(z, dim) / dim)


@inline
def _weierstrass(z: Row, dim: int) -> float:
    """The sum of 2 sin²(3ᵏπz) / 2ᵏ for k up to 20.

    The triple-angle formula gives each term from the last. It also triples the rounding error, so
    three short chains are run side by side in place of one long one.
    """
    sums = broadcast(0.0)
    for start in blocks(dim):
        block = load(z, start)
        low = sine_squared(block)
        middle = sine_squared(block * 3.0**7)
        high = sine_squared(block * 3.0**14)
        weight = 2.0
        for _ in range(7):
            sums += weight * (low + middle * 0.5**7 + high * 0.5**14)
            low, middle, high = _tripled(low), _tripled(middle), _tripled(high)
            weight *= 0.5
    return lane_sum(sums)


@inline
def _tripled(square: Lanes) -> Lanes:
    """sin² 3x from sin² x."""
    factor = 3.0 - 4.0 * square
    return square * factor * factor


@inline
def _griewank(z: Row, dim: int) -> float:
    products = broadcast(1.0)
    for start in blocks(dim):
        products = products * cosine_block(load(z, start) / square_root(axes(start) + 1.0))
    return sphere(z, dim) / 4000.0 + (1.0 - lane_product(products))


@inline
def _valley(x: Lanes, y: Lanes) -> Lanes:
    """Rosenbrock's function of two variables."""
    across, along = x * x - y, x - 1.0
    return 100.0 * across * across + along * along


@inline
def _next(z: Row, start: int) -> Lanes:
    return following(load(z, start), load(z, start + LANES))


@inline
def _rosenbrock(z: Row, dim: int) -> float:
    sums = broadcast(0.0)
    for start in blocks(dim):
        sums += trimmed(_valley(load(z, start), _next(z, start)), start, dim - 1)
    return lane_sum(sums)


@inline
def _around_the_ring(shape: int, z: Row, dim: int) -> float:
    """The expanded functions, summed over each component and the next, the last with the first."""
    sums = broadcast(0.0)
    for start in blocks(dim):
        x = load(z, start)
        y = where(axes(start) == dim - 1, z[0], _next(z, start))
        if shape == Shape.SCHAFFER:
            square = x * x + y * y
            damping = 1.0 + 0.001 * square
            wave = sine_squared(square_root(square) * (1.0 / math.pi)) - 0.5
            terms = 0.5 + wave / (damping * damping)
        else:
            valley = _valley(x, y)
            terms = valley * valley / 4000.0 + (1.0 - cosine_block(valley))
        sums += trimmed(terms, start, dim)
    return lane_sum(sums)
