"""How often programs that are taken for twins differ in their other runs: twins.py FUNCTION..."""

import sys

import numpy as np
from common import show

from pushopt.gp.search import GPSearch
from pushopt.runs.workers import Workers
from pushopt.settings.gp import Evolution
from pushopt.training.scoring import Scorer

rows = []
for function in sys.argv[1:]:
    search, shared, gaps = GPSearch(Evolution.of({"function": function, "generations": 20})), 0, []
    with Workers(None) as workers:
        while search.rounds < search.length:
            search.advance(workers)
            programs, scorer = search.latest.programs, search.scorer
            shared += len(programs) - len(
                {scorer.probe(program).trajectory_hash for program in programs}
            )
            exact = workers.map(Scorer(scorer.instance_set, 100).fitness, programs)
            gaps += np.abs(search.latest.fitness / exact - 1).tolist()
    shares = shared / len(gaps), np.mean(np.array(gaps) > 0), np.mean(np.array(gaps) > 0.1)
    rows.append([function, *(f"{share:.1%}" for share in shares)])
show("Shares of all programs", ["function", "scored as a twin", "inexactly", "by over 10%"], rows)
