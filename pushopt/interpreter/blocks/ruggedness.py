"""Ruggedness: how little the slopes say about the values a long step away.

It is 0 for a smooth function. At 2, a step changes the value by a hundredth of what its slope
promises. It is NaN until there is some evidence, and then a fading mean of it.
"""

import math

from pushopt.compiled.jit import inline, outline
from pushopt.compiled.memory import Record
from pushopt.interpreter.blocks.proposals import is_integer_axis
from pushopt.interpreter.instructions.adaptation import within
from pushopt.interpreter.instructions.registry import instruction

USELESS_SLOPES = 2.0  # Stands for a measurement where there is a staircase or a wall.
FORGETTING = 0.25  # The weight of the latest evidence.


@inline
def first_ruggedness(machine: Record) -> float:
    """Along an integer axis, any function is a staircase."""
    integers = 0
    for axis in range(machine.world.dim):
        integers += is_integer_axis(machine, axis)
    return USELESS_SLOPES * min(2.0 * integers / machine.world.dim, 1.0) if integers else math.nan


@outline
def note_ruggedness(shared: Record, found: float) -> None:
    known = found if math.isnan(shared.ruggedness) else shared.ruggedness
    shared.ruggedness = known + FORGETTING * (found - known)


@inline
def note_long_search(shared: Record) -> None:
    """Compare what the slope of a line search promised with the largest change that it met."""
    line, change = shared.line, 0.0
    for index in range(line.count):
        change = max(change, abs(line.values[index] - line.values[0]))
    note_ruggedness(shared, math.log10(within(abs(line.slope) * line.first / change, 1.0, 1e8)))


@instruction("float.byrugged", "float float -> float", formula="a * f ** min(ruggedness, 2)")
def by_ruggedness(shared: Record, a: float, f: float) -> float:
    """a × f^min(ruggedness, 2). It is a until ruggedness has been measured."""
    return a * math.pow(f, min(shared.ruggedness, 2.0)) if shared.ruggedness > 0.0 else a
