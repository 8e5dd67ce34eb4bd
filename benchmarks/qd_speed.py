"""The quality-diversity loop on the arm, beside pyribs (`pip install ribs`), and as it grows."""

import numpy as np
from common import seconds, show
from ribs.archives import GridArchive
from ribs.emitters import GaussianEmitter
from ribs.schedulers import Scheduler

from pushopt.qd import Archive, Grid, QualityDiversity, arm

BATCHES = 3000


def pyribs():
    archive = GridArchive(solution_dim=arm.GENES, dims=(100, 100), ranges=[(0, 1)] * 2, seed=1)
    start, bounds = np.full(arm.GENES, 0.5), [(0, 1)] * arm.GENES
    scheduler = Scheduler(
        archive,
        [GaussianEmitter(archive, sigma=0.1, x0=start, bounds=bounds, batch_size=200, seed=1)],
    )

    def run(batches):
        for _ in range(batches):
            scheduler.tell(*arm.evaluate(scheduler.ask()))

    return run, archive


def ours(container, selector):
    loop = QualityDiversity(container, selector, create=arm.create, vary=arm.vary)
    return lambda batches: loop.run(arm.evaluate, batches), container


rows = []
for name, (run, collection) in {
    "pyribs, MAP-Elites": pyribs(),
    "MAP-Elites": ours(Grid([100, 100]), "random"),
    "grid, curiosity": ours(Grid([100, 100]), "curiosity"),
    "finer grid, curiosity": ours(Grid([330, 330]), "curiosity"),
    "archive, curiosity": ours(Archive(2), "curiosity"),
    "finer archive, curiosity": ours(Archive(2, distance=0.0025), "curiosity"),
}.items():
    run(BATCHES)
    rows.append([name, seconds(lambda run=run: run(500)) / 500 * 1e3, len(collection)])
show(f"After {BATCHES:,} batches of 200", ["", "ms for a batch", "size"], rows)
