"""The built-in instructions, each declared once. The larger ones are in `interpreter.blocks`.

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
from pushopt.interpreter.instructions.registry import BUILT_IN, INSTRUCTIONS, Instruction

# All users' instructions share one opcode, whose literal is the address to call. All building
# blocks share another, whose literal is their own opcode.
CALL_OUTSIDE, CALL_BLOCK = 1000, 1001

__all__ = ["BUILT_IN", "CALL_BLOCK", "CALL_OUTSIDE", "INSTRUCTIONS", "Instruction"]
