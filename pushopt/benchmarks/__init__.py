"""Problems to minimise.

shapes      the basic functions, compiled
landscape   shifted, rotated and blended shapes, as one compiled objective
problem     an objective with its box
suite       the 25 functions of CEC 2005
generated   families drawn at random, to train on
custom      users' own problems
loading     running the Python that a user names
bbob        the 24 BBOB functions
families    what a setting names, and what makes the problem of each run
instance    a problem as one optimisation run meets it
"""

from pushopt.benchmarks.cec2005_suite import cec2005
from pushopt.benchmarks.instance import Instance
from pushopt.benchmarks.problem import Problem

__all__ = ["Instance", "Problem", "cec2005"]
