"""Modular quality-diversity optimisation (Cully and Demiris, 2018): one loop, with a container and
a selector plugged in. Quality is maximised, and descriptors lie in [0, 1] on each axis.

These know nothing about Push:

loop        ask and tell
selectors   how parents are picked, and the protocol for a user's own
pareto      NSGA-II's choice of survivors
container   what the containers share
grid        one solution for each cell
archive     solutions kept apart by a distance, with exclusive ε-dominance
tree        nearest neighbours among points that come and go
solutions   ids, quality and descriptors as arrays, and their checks
store       the genomes, behind the ids that containers hold
rows        finding an id in the store
genomes     copies of genomes that share nothing
snapshot    a loop's state, and its form in a checkpoint
metrics     the figures that sum up a collection
guarded     locks and copies for the objects above
arm         the paper's test task

And these make it a command:

search        the loop as a run that can be saved and resumed
descriptors   how an optimiser behaves, as numbers
observer      measuring those, and its quality
programs      the search for optimisers
launch        `illuminate`
"""

from pushopt.qd.archive import Archive
from pushopt.qd.container import Scores
from pushopt.qd.grid import Grid
from pushopt.qd.loop import QualityDiversity
from pushopt.qd.metrics import Metrics
from pushopt.qd.selectors import NSLC, SELECTORS, LoopView, Selector
from pushopt.qd.solutions import Solutions

__all__ = [
    "NSLC",
    "SELECTORS",
    "Archive",
    "Grid",
    "LoopView",
    "Metrics",
    "QualityDiversity",
    "Scores",
    "Selector",
    "Solutions",
]
