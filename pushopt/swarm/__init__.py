"""Running an optimiser on a problem.

optimiser   a pool of programs with a swarm size, and its file
state       the records of a swarm
moves       the compiled loop: propose a point, evaluate it, feed the value back
driver      running that loop from Python
"""

from pushopt.swarm.driver import Course, Outcome, run
from pushopt.swarm.optimiser import Optimiser

__all__ = ["Course", "Optimiser", "Outcome", "run"]
