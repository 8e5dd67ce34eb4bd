"""A population for differential evolution, with rates that are remembered as in SHADE (Tanabe and
Fukunaga, 2013).

A move makes one child. `vector.parent` labels it with its parent, its factor F and its crossover
rate CR, and the child takes the parent's place as soon as it proves no worse.
"""

import math

from pushopt.compiled.jit import inline, outline
from pushopt.compiled.lanes import axes, blocks, copy, load, store, where
from pushopt.compiled.memory import Record, Row, row
from pushopt.compiled.random import below, normal, uniform, uniform_block
from pushopt.interpreter.blocks import state
from pushopt.interpreter.blocks.proposals import (
    begin_task,
    displace,
    is_usable,
    keep_in_bounds,
    label_of,
    leader,
    leader_value,
    propose,
    skip_rest,
)
from pushopt.interpreter.history import history_of
from pushopt.interpreter.instructions.adaptation import within
from pushopt.interpreter.instructions.registry import instruction
from pushopt.interpreter.machine import CENTRE, SCALES, bounds
from pushopt.interpreter.stacks import peek_vector, saturate

FEWEST = 4
NEWCOMER = -1  # In a label, in place of a parent.
SCATTER = 0.1  # Of F and CR about their remembered values.
IN_PLACE = "vector:a float:f -> vector"


@instruction(
    "population.size",
    "float ->",
    overall="float:f -> vector?",
    formula="'keep a population of {4 + 20 * f}; while it is short, try a uniform point near "
    "{centre}'; has_population = True; None",
)
def resize(machine: Record, shared: Record, f: float) -> None:
    """Keeps the population at 4 + 20f individuals, or at most 256, by dropping the worst. While it
    is short, the move goes to a new one: a uniform point within twice the size of the centre. Each
    stage begins a population of its own, with the leader in it if there is one."""
    population, dim = shared.population, machine.world.dim
    if population.visit != shared.stage.visit:
        _begin_population(machine, shared)
    wanted = int(within(FEWEST + 20.0 * f, FEWEST, state.MOST_INDIVIDUALS))
    while population.count > wanted:
        worst = 0
        for index in range(population.count):
            if population.values[index] > population.values[worst]:
                worst = index
        population.count -= 1
        copy(row(population.points, population.count), row(population.points, worst), dim)
        population.values[worst] = population.values[population.count]
    if population.count < wanted and not machine.level:
        low, high = row(shared.rows, state.REGION_LOWER), row(shared.rows, state.REGION_UPPER)
        point = propose(machine, shared, state.POPULATION, NEWCOMER, low)
        for start in blocks(dim):
            reach = load(high, start) - load(low, start)
            store(point, start, load(low, start) + reach * uniform_block(machine.rng))
        skip_rest(machine)


@inline
def _begin_population(machine: Record, shared: Record) -> None:
    population, history = shared.population, history_of(machine)
    begin_task(shared, state.POPULATION)
    population.visit = shared.stage.visit
    population.count = population.archived = population.generation = population.trials = 0
    for slot in range(state.RATE_SLOTS):
        population.factors[slot] = population.rates[slot] = 0.5
    for index in range(len(population.sums)):
        population.sums[index] = 0.0
    for side, sign in ((state.REGION_LOWER, -2.0), (state.REGION_UPPER, 2.0)):
        corner, scales = row(shared.rows, side), row(history.rows, SCALES)
        displace(machine, corner, row(history.rows, CENTRE), scales, sign * history.size)
        keep_in_bounds(machine, corner)
    if history.elites:
        _replace(machine, population, 0, leader(machine), leader_value(machine))
        population.count = 1


@inline
def _replace(machine: Record, population: Record, index: int, point: Row, value: float) -> None:
    copy(point, row(population.points, index), machine.world.dim)
    population.values[index] = value


@instruction(
    "vector.parent",
    overall="-> vector?",
    formula="has_parent = has_population; parent if has_population else None",
)
def parent(machine: Record, shared: Record) -> None:
    """The next individual in turn, which this move's point will compete with. It also draws the
    move's F and CR, near values that have lately made good children."""
    population, rng = shared.population, machine.rng
    if population.visit != shared.stage.visit or population.count < FEWEST:
        return
    index = shared.tasks[state.POPULATION].issued % population.count
    propose(machine, shared, state.POPULATION, index, row(population.points, index))
    label, slot = label_of(machine), below(rng, state.RATE_SLOTS)
    label.a = 0.0
    while not label.a > 0.0:
        cauchy = math.tan(math.pi * (uniform(rng) - 0.5))
        label.a = min(population.factors[slot] + SCATTER * cauchy, 1.0)
    label.b = within(population.rates[slot] + SCATTER * normal(rng), 0.0, 1.0)


@inline
def _has_parent(machine: Record) -> bool:
    label = label_of(machine)
    return label.kind == state.POPULATION and label.index != NEWCOMER


@outline
def _add_difference(machine: Record, end: Row, origin: Row, f: float) -> None:
    child, factor = peek_vector(machine, 0), f * label_of(machine).a
    for start in blocks(machine.world.dim):
        moved = load(child, start) + factor * (load(end, start) - load(origin, start))
        store(child, start, saturate(moved))


@instruction(
    "population.pull",
    "float ->",
    needs="vector",
    overall=IN_PLACE,
    formula="a + F * (tournament(10 * f) - a) if has_parent else a",
)
def pull(machine: Record, shared: Record, f: float) -> None:
    """a + F × (b − a), where b is the best of 10f random individuals. This and the next two do
    nothing unless `vector.parent` has run in this move."""
    population = shared.population
    if _has_parent(machine):
        best = below(machine.rng, population.count)
        for _ in range(1, int(within(10.0 * f, 1.0, 64.0))):
            rival = below(machine.rng, population.count)
            if population.values[rival] < population.values[best]:
                best = rival
        _add_difference(machine, row(population.points, best), peek_vector(machine, 0), 1.0)


@instruction(
    "population.difference",
    "float ->",
    needs="vector",
    overall=IN_PLACE,
    formula="a + f * F * difference() if has_parent else a",
)
def add_difference(machine: Record, shared: Record, f: float) -> None:
    """a + f × F × (b − c), where b is a random individual, and c is another or one that has lately
    been replaced."""
    population, count = shared.population, shared.population.count
    if _has_parent(machine):
        first = below(machine.rng, count)
        second = below(machine.rng, count - 1 + min(population.archived, count))
        if second < count - 1:
            origin = row(population.points, second + (second >= first))
        else:
            age = second - (count - 1)
            origin = row(
                population.archive, (population.archived - 1 - age) % state.MOST_INDIVIDUALS
            )
        _add_difference(machine, row(population.points, first), origin, f)


@instruction(
    "population.cross",
    "float ->",
    needs="vector",
    overall=IN_PLACE,
    formula="bounded(binomial(parent, a, f * CR)) if has_parent else a",
)
def cross(machine: Record, shared: Record, f: float) -> None:
    """Binomial crossover with the parent, which keeps aᵢ on one random axis, and on each other with
    probability f × CR. A component beyond a bound goes halfway from the parent's to that bound."""
    if not _has_parent(machine):
        return
    label, child, (lower, upper) = label_of(machine), peek_vector(machine, 0), bounds(machine)
    forced = below(machine.rng, machine.world.dim)
    for start in blocks(machine.world.dim):
        old, new = load(row(shared.population.points, label.index), start), load(child, start)
        if machine.world.bounded:
            new = where(new < load(lower, start), 0.5 * (old + load(lower, start)), new)
            new = where(new > load(upper, start), 0.5 * (old + load(upper, start)), new)
        crossed = where(uniform_block(machine.rng) < f * label.b, new, old)
        store(child, start, where(axes(start) == forced, new, crossed))


@outline
def note_child(machine: Record, population: Record, point: Row, value: float) -> None:
    label, sums = label_of(machine), population.sums
    value = value if value < math.inf else math.inf
    if label.index == NEWCOMER:
        if population.count < state.MOST_INDIVIDUALS:
            _replace(machine, population, population.count, point, value)
            population.count += 1
        return
    if label.index < population.count and value <= population.values[label.index]:
        gain = population.values[label.index] - value
        if gain > 0.0 and is_usable(gain):
            archived = row(population.archive, population.archived % state.MOST_INDIVIDUALS)
            copy(row(population.points, label.index), archived, machine.world.dim)
            population.archived += 1
            sums[0] += gain
            sums[1] += gain * label.a
            sums[2] += gain * label.a**2
            sums[3] += gain * label.b
        _replace(machine, population, label.index, point, value)
    population.trials += 1
    if population.trials >= population.count and sums[1] > 0.0:
        slot = population.generation % state.RATE_SLOTS
        population.factors[slot], population.rates[slot] = sums[2] / sums[1], sums[3] / sums[0]
        population.generation, population.trials = population.generation + 1, 0
        for index in range(len(sums)):
            sums[index] = 0.0
