"""What a swarm remembers of its run, for the instructions of the `extended` set.

Values enter only through their ranks, and lengths only as shares of the box. So nothing here
depends on the units of x, or on the scale and offset of f.
"""

import math

import numpy as np

from pushopt.compiled.jit import inline, outline
from pushopt.compiled.lanes import blocks, broadcast, copy, lane_sum, load, store, trimmed, where
from pushopt.compiled.memory import Record, Row, record_at, row
from pushopt.interpreter.machine import (
    CENTRE,
    DRAW,
    ELITES,
    HISTORY,
    LATEST,
    PATH,
    RECENT,
    SCALES,
    SHAPED_DRAW,
    TRIED_DRAW,
    TRIED_SHAPED_DRAW,
)

FIRST_SIZE = 0.25  # Of a step on each axis, as a share of the box.
RETREAT = 0.1  # The share of the way to the best point that the centre goes after a refusal.


@inline
def history_of(machine: Record) -> Record:
    return record_at(machine.world.history, HISTORY)


@outline
def forget(machine: Record, start: Row) -> None:
    """Begin again, centred on `start`."""
    history, world = history_of(machine), machine.world
    history.told = history.elites = 0
    history.worst = -math.inf
    history.merit, history.size, history.stride = 0.0, FIRST_SIZE, 1.0
    history.drawn = history.tried = history.record = history.shaped = False
    history.mirrors = history.mirrored = False
    copy(start, row(history.rows, CENTRE), world.width)
    copy(start, row(history.rows, LATEST), world.width)
    for block in blocks(world.width):
        store(row(history.rows, PATH), block, broadcast(0.0))
        store(row(history.rows, SCALES), block, trimmed(broadcast(1.0), block, world.dim))


@inline
def rank(history: Record, value: float) -> float:
    """The share of the recent values below this one, which then joins them. Sets `merit` too."""
    count, lower = min(history.told, RECENT), 0.0
    if math.isnan(value):
        lower = count
    else:
        below = broadcast(0.0)
        for start in blocks(RECENT):
            recent = load(row(history.recent, 0), start)
            below += trimmed(where(recent < value, 1.0, 0.0), start, count)
        lower = lane_sum(below)
        row(history.recent, 0)[history.told % RECENT] = value
        history.told += 1
    # For values in random order, its mean is 0 and its variance about 1.
    history.merit = math.sqrt(12.0) * (0.5 * count - lower) / (count + 1)
    return lower / max(count, 1)


@outline
def remember(machine: Record, point: Row, value: float) -> None:
    """Note a point whose value has just been ranked. NaN stands for one out of bounds too."""
    history, width = history_of(machine), machine.world.width
    copy(point, row(history.rows, LATEST), width)
    history.record = False
    if not math.isnan(value):
        _admit(history, point, value, width)

    history.tried, history.drawn = history.drawn, False
    if history.tried:
        draw, path = row(history.rows, DRAW), row(history.rows, PATH)
        copy(draw, row(history.rows, TRIED_DRAW), width)
        copy(row(history.rows, SHAPED_DRAW), row(history.rows, TRIED_SHAPED_DRAW), width)
        rate = path_rate(machine)
        weight = history.merit * math.sqrt(rate * (2.0 - rate))
        for start in blocks(width):
            store(path, start, (1.0 - rate) * load(path, start) + weight * load(draw, start))


@inline
def is_infeasible(history: Record, value: float) -> bool:
    """Whether a user's function gave NaN, infinity or, once more, its worst value: a penalty."""
    refused = not value < math.inf or value == history.worst
    if history.worst < value < math.inf:
        history.worst = value
    return refused


@outline
def remember_infeasible(machine: Record, point: Row, value: float) -> None:
    """A refusal has no rank to learn from. Go back towards a real value, or roam to find one."""
    history, world = history_of(machine), machine.world
    history.merit = 0.0
    history.drawn = history.tried = history.record = False
    copy(point, row(history.rows, LATEST), world.width)
    centre, best = row(history.rows, CENTRE), elite(history, 0)
    if history.elites and history.elite_values[0] != value:
        history.size *= 1.0 - 0.5 * path_rate(machine)
        for start in blocks(world.width):
            old = load(centre, start)
            store(centre, start, old + RETREAT * (load(best, start) - old))
    else:
        worst = history.worst
        forget(machine, point)
        history.worst = worst


@inline
def path_rate(machine: Record) -> float:
    """The share of the path that each new draw replaces."""
    return 1.0 / (machine.world.dim + 8)


@inline
def _admit(history: Record, point: Row, value: float, width: int) -> None:
    """Keep a point if it is among the best. It leads its equals, so plateaus are crossed."""
    values, places = history.elite_values, history.elite_rows
    place = np.uint64(min(history.elites, ELITES - 1))
    if history.elites < ELITES:
        places[place] = history.elites
        history.elites += 1
    elif value > values[place]:
        return
    free = places[place]
    while place and value <= values[place - np.uint64(1)]:
        above = place - np.uint64(1)
        values[place], places[place], place = values[above], places[above], above
    values[place], places[place], history.record = value, free, place == 0
    copy(point, row(history.elite_points, free), width)


@inline
def elite(history: Record, place: int) -> Row:
    """One of the best points, counting from 0. Before there is any, the latest point."""
    if history.elites:
        return row(history.elite_points, history.elite_rows[place])
    return row(history.rows, LATEST)
