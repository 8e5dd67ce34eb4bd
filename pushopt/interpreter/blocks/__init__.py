"""Building blocks: instructions as large as a line search, and stages to arrange them in.

None of them is an optimiser. A program chooses which to run, with what constants, and when to
switch or restart. They measure lengths in shares of the start box, and use values only through
their differences and the ratios of those. `docs/blocks.md` is their manual.

state            what the blocks have learnt, which they all share
proposals        how a block proposes a point, and makes the program wait for it
kernel           the compiled function that the engine calls
stages           dividing a program into stages, and the rules that end one
restarts         where a stage begins
ruggedness       how little the slopes say about a long step
slopes           finite differences
noise            the spacing at which those rise above the noise
curvature        the quasi-Newton step
line             the line search
axes             the search along one axis at a time
coupling         the test of whether that can work
model            fitting a quadratic
trust            the model's step, and how far to trust it
differences      a population for differential evolution
linear_algebra   on the engine's rows and tables
"""

from pushopt.interpreter.blocks import (  # noqa: F401
    axes,
    coupling,
    curvature,
    differences,
    line,
    model,
    noise,
    restarts,
    ruggedness,
    slopes,
    stages,
    trust,
)
