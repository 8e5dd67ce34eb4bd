"""Every instruction, declared once. `registry` explains a declaration."""

from pushopt.interpreter.instructions import (  # noqa: F401
    adaptation,
    flow,
    inputs,
    recall,
    sampling,
    scalars,
    stackwise,
    vectors,
)
from pushopt.interpreter.instructions.registry import INSTRUCTIONS, Instruction

__all__ = ["INSTRUCTIONS", "Instruction"]
