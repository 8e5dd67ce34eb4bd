"""Reading the swarm's history: the budget, the dimension and the best points so far."""

import math

from pushopt.compiled.lanes import Lanes, broadcast, load, square_root
from pushopt.compiled.memory import Record, Row
from pushopt.compiled.random import below, normal_block
from pushopt.interpreter.history import elite
from pushopt.interpreter.instructions.registry import instruction


@instruction("float.taper", "float float -> float")
def taper(history: Record, a: float, f: float) -> float:
    """a × the share of the budget that is left, to the power f."""
    return a * math.pow(1.0 - history.used / history.budget, f)


@instruction("float.bytime", "float float -> float")
def by_time(history: Record, a: float, f: float) -> float:
    """From a at the start of a run to a × f at its end, in equal ratios."""
    return a * math.pow(f, history.used / history.budget)


@instruction("float.bybudget", "float float -> float")
def by_budget(machine: Record, history: Record, a: float, f: float) -> float:
    """a if the budget is 100 for each axis, and f times more for each tenfold of that."""
    return a * math.pow(f, math.log10(history.budget / (100 * machine.world.dim)))


@instruction("float.bydim", "float float -> float")
def by_dimension(machine: Record, a: float, f: float) -> float:
    """a in 10-D, and f times more for each tenfold of that."""
    return a * math.pow(f, math.log10(machine.world.dim / 10))


@instruction("vector.leader", "-> vector", whole=True)
def leader(history: Record) -> Row:
    """The best of the elite, which are the swarm's 16 best points."""
    return elite(history, 0)


@instruction("vector.elite", "-> vector", whole=True)
def random_elite(machine: Record, history: Record) -> Row:
    """A random one of the elite."""
    return elite(history, below(machine.rng, history.elites))


@instruction("vector.mean", "-> vector")
def elite_mean(history: Record, start: int) -> Lanes:
    """The mean of the elite, with weights that fall evenly from the best to the worst."""
    count, sums = max(history.elites, 1), broadcast(0.0)
    for place in range(count):
        sums += float(count - place) * load(elite(history, place), start)
    return sums / (0.5 * count * (count + 1))


@instruction("vector.scatter", "vector float -> vector")
def scatter(machine: Record, history: Record, start: int, a: Lanes, f: float) -> Lanes:
    """a, plus f times normal noise that is, on each axis, as wide as the elite's spread about
    their best."""
    best, sums = load(elite(history, 0), start), broadcast(0.0)
    for place in range(1, history.elites):
        gap = load(elite(history, place), start) - best
        sums += gap * gap
    deviation = square_root(sums / float(max(history.elites - 1, 1)))
    return a + f * deviation * normal_block(machine.rng)
