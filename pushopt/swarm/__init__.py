"""Running an evolved optimiser on a problem.

Members of a swarm take turns. In a turn, a member's program proposes a point, the point is
evaluated, and the value is fed back to the member's stacks.

optimiser     a pool of programs with a swarm size, and its file
prior         the start and the first steps that a specialist has learnt
task          the record of what an optimiser was trained on
shipped       the optimisers that come with the package
state         the records of the compiled loop
memory        who owns those, and what they point to
moves         the loop itself
feedback      its second half: telling a member how a point turned out
turns         passing the turn on, and ending a run
pooling       giving a member a program, the right kind of feedback, and the swarm's best point
schedule      which program of an adaptive pool a member runs for its next stretch of moves
outstanding   several points awaiting their values at once
many          asking and telling many of those in one call
behaviour     statistics of how an optimiser moves
loading       compiling or loading the kernels, side by side
stepper       the one class that drives the loop
lockstep      running an optimiser, and many runs at once on a vectorised function
outcomes      what runs give
recording     keeping every point of a run
"""

from pushopt.swarm.loading import prepare
from pushopt.swarm.lockstep import run
from pushopt.swarm.memory import InstanceTable, check_memory
from pushopt.swarm.optimiser import Optimiser
from pushopt.swarm.outcomes import Outcome, Trajectory
from pushopt.swarm.stepper import Stepper

__all__ = [
    "InstanceTable",
    "Optimiser",
    "Outcome",
    "Stepper",
    "Trajectory",
    "check_memory",
    "prepare",
    "run",
]
