"""Every built-in instruction, declared once.

registry     how an instruction is declared
scalars      arithmetic, logic and conversion
vectors      vector arithmetic, random vectors, and the swarm's points
stackwise    rearranging a data stack
flow         branches and loops, on the exec stack
inputs       the input stack
sampling     random changes to a point
recall       reading the swarm's history
adaptation   a centre and a random step that learn
population   the parts of differential evolution and of particle swarms
"""

from pushopt.interpreter.instructions import (  # noqa: F401
    adaptation,
    flow,
    inputs,
    population,
    recall,
    sampling,
    scalars,
    stackwise,
    vectors,
)
from pushopt.interpreter.instructions.registry import INSTRUCTIONS, Instruction

BUILT_IN = dict(INSTRUCTIONS)  # Only these are compiled into the engine.
# All users' instructions share this opcode. It calls the address that stands in for its literal.
CALL_OUTSIDE = len(BUILT_IN) + 1

__all__ = ["BUILT_IN", "CALL_OUTSIDE", "INSTRUCTIONS", "Instruction"]
