"""Running an optimiser on a problem.

optimiser   a pool of programs with a swarm size, and its file
watching    statistics of how it moves
state       the records of a swarm
moves       the compiled loop: propose a point, evaluate it, feed the value back
job         the memory of a swarm and of its runs
driver      running the loop to the end
recording   running it a turn or a step at a time
"""

from pushopt.swarm.driver import prepare, run
from pushopt.swarm.job import InstanceTable, Outcome, check_memory
from pushopt.swarm.optimiser import Optimiser

__all__ = ["InstanceTable", "Optimiser", "Outcome", "check_memory", "prepare", "run"]
