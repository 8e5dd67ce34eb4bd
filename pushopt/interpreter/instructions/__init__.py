"""Every instruction, declared once. `registry` explains a declaration."""

from pushopt.interpreter.instructions import flow, inputs, scalars, stackwise, vectors  # noqa: F401
from pushopt.interpreter.instructions.registry import INSTRUCTIONS, Instruction

__all__ = ["INSTRUCTIONS", "Instruction"]
