"""Modular quality-diversity optimisation (Cully and Demiris, 2018): one loop, with a container and
a selector plugged in. Quality is maximised, and descriptors lie in [0, 1] on each axis.

These know nothing about Push:

tree        nearest neighbours among points that come and go
container   what the containers share
grid        one solution for each cell
archive     solutions kept apart by a distance, with exclusive ε-dominance
pareto      NSGA-II's choice of survivors
selectors   who the parents are
store       the genomes, behind the ids that containers hold
loop        ask and tell
arm         the paper's test task

And these make it a command:

search        the loop as a run that can be saved and resumed
descriptors   how an optimiser behaves, as numbers
observer      measuring those, and its quality
programs      the search for optimisers
launch        `illuminate`
"""

from pushopt.qd.archive import Archive
from pushopt.qd.grid import Grid
from pushopt.qd.loop import Metrics, QualityDiversity
from pushopt.qd.selectors import NSLC, SELECTORS

__all__ = ["NSLC", "SELECTORS", "Archive", "Grid", "Metrics", "QualityDiversity"]
