"""The Push language: programs, instructions, and the machine that runs them.

program            text, and the edits that a search makes to it
stages             dividing that text into stages
instructions       one declaration for each instruction
blocks             the larger instructions, which take many moves or end a stage
machine            the stacks' layout in memory
stacks             the data stacks
history            what a swarm remembers of its run
control            the exec stack
bodies             the frames of `vector.apply` and `vector.zip`
code               programs as tables
dispatch           from declarations to one compiled switch
steps              the step loop
kernels            that loop, compiled for each group of instructions
standalone         `execute`
instruction_sets   the named sets that random code is made of
outside            `pushopt.instruction`, for users' own instructions
bridge             compiling a user's instruction, for the engine to call
"""

from pushopt.interpreter import blocks  # noqa: F401  It declares instructions.
from pushopt.interpreter.outside import instruction
from pushopt.interpreter.program import Program, parse
from pushopt.interpreter.standalone import Stacks, execute

__all__ = ["Program", "Stacks", "execute", "instruction", "parse"]
