"""Reading the swarm's history: the budget, the dimension and the best points so far."""

import math

from pushopt.compiled.lanes import Lanes, broadcast, load, square_root
from pushopt.compiled.memory import Record, Row
from pushopt.compiled.random import below, normal_block
from pushopt.interpreter.history import allotted, elapsed, elite
from pushopt.interpreter.instructions.registry import instruction


@instruction("float.taper", "float float -> float", formula="a * (1 - t) ** f")
def taper(history: Record, a: float, f: float) -> float:
    """a × (1 − t)^f, where t is the share of the budget used so far. For f > 0 it falls from a to 0
    over the run."""
    return a * math.pow(1.0 - elapsed(history), f)


@instruction("float.bytime", "float float -> float", formula="a * f ** t")
def by_time(history: Record, a: float, f: float) -> float:
    """a × f^t, where t is the share of the budget used so far. It goes from a to a × f over the
    run."""
    return a * math.pow(f, elapsed(history))


@instruction("float.bybudget", "float float -> float", formula="a * f ** beta")
def by_budget(machine: Record, history: Record, a: float, f: float) -> float:
    """a × f^log₁₀(budget / (100 × D)). It is a for a budget of 100 × D, and a × f for ten times
    that budget."""
    return a * math.pow(f, math.log10(allotted(history) / (100 * machine.world.dim)))


@instruction("float.bydim", "float float -> float", formula="a * f ** delta")
def by_dimension(machine: Record, a: float, f: float) -> float:
    """a × f^log₁₀(D / 10). It is a in 10-D, and a × f in 100-D."""
    return a * math.pow(f, math.log10(machine.world.dim / 10))


@instruction("vector.leader", "-> vector", whole=True, formula="leader")
def leader(history: Record) -> Row:
    """The best point of the elite: the swarm's best so far, or since `step.restart`."""
    return elite(history, 0)


@instruction("vector.elite", "-> vector", whole=True, formula="random_elite(elite)")
def random_elite(machine: Record, history: Record) -> Row:
    """One point of the elite, drawn uniformly."""
    return elite(history, below(machine.rng, history.elites))


@instruction("vector.mean", "-> vector", formula="mean")
def elite_mean(history: Record, start: int) -> Lanes:
    """The weighted mean of the elite's m points. The best has weight m, the next m − 1, and so on
    down to 1."""
    count, sums = max(history.elites, 1), broadcast(0.0)
    for place in range(count):
        sums += float(count - place) * load(elite(history, place), start)
    return sums / (0.5 * count * (count + 1))


@instruction(
    "vector.scatter", "vector float -> vector", formula="a + f * deviation * normal_vector()"
)
def scatter(machine: Record, history: Record, start: int, a: Lanes, f: float) -> Lanes:
    """Normal noise as wide as the elite: aᵢ + f × sᵢ × zᵢ. Each zᵢ is a standard normal draw, and
    sᵢ is the root mean square distance, on axis i, from the elite's best point to its other
    points."""
    best, sums = load(elite(history, 0), start), broadcast(0.0)
    for place in range(1, history.elites):
        gap = load(elite(history, place), start) - best
        sums += gap * gap
    deviation = square_root(sums / float(max(history.elites - 1, 1)))
    return a + f * deviation * normal_block(machine.rng)
