"""Problems to minimise.

problem         an objective with its box
posed           a problem with the limits and steps that a user might give
objectives      the two kinds of function behind a problem: compiled, and a user's own
vectorized      users' functions of many points at once
custom          users' own problems
suites          named functions with instances, built in or a user's own
catalogue       the built-in suites, which are these six:
cec2005_suite   CEC 2005
generated       families drawn at random, to train on
practical/      more such families, like the problems that people minimise
bbob            BBOB
many_affine     MA-BBOB
later_cec       CEC 2011 and CEC 2017
shapes          the basic functions of the first two, compiled
landscape       shifted, rotated and blended shapes, as one compiled objective
borrowed        a function from another package, made fit to pickle
families        from what the settings name to the problem of each run
instance        a problem as one optimisation run meets it
"""

from pushopt.benchmarks.catalogue import suite
from pushopt.benchmarks.cec2005_suite import cec2005
from pushopt.benchmarks.instance import Instance
from pushopt.benchmarks.problem import Problem
from pushopt.benchmarks.suites import Suite

__all__ = ["Instance", "Problem", "Suite", "cec2005", "suite"]
