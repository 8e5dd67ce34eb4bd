"""The sphere, beside pyribs's CMA-MAE: sphere.py [BATCHES [SEEDS [NAME ...]]].

It needs `pip install ribs`. Times are CPU seconds with one thread for BLAS, after compiling.
"""

import sys
import time
from functools import partial

import numpy as np
from common import show
from threadpoolctl import threadpool_limits

import pushopt
from pushopt.qd import sphere


def pyribs_cma_mae(batches, seed):
    """With the settings of `cma_mae` in pyribs's own example, but with our evaluation."""
    from ribs.archives import GridArchive
    from ribs.emitters import EvolutionStrategyEmitter
    from ribs.schedulers import Scheduler

    grid = partial(GridArchive, solution_dim=100, dims=(100, 100), ranges=[(-256, 256)] * 2)
    soft, result = grid(threshold_min=0, learning_rate=0.01, seed=seed), grid(seed=seed)
    rules = {"ranker": "imp", "selection_rule": "mu", "restart_rule": "basic"}
    emitters = [
        EvolutionStrategyEmitter(soft, x0=np.zeros(100), sigma0=0.5, batch_size=36, seed=s, **rules)
        for s in np.random.SeedSequence(seed).spawn(15)
    ]
    scheduler = Scheduler(soft, emitters, result)
    for _ in range(batches):
        scheduler.tell(*sphere.evaluate(scheduler.ask()))
    return float(result.stats.qd_score), len(result), float(result.stats.obj_max)


def ours(batches, seed, **settings):
    run = pushopt.illuminate(
        task="sphere", batches=batches, seed=seed, out=False, progress=False, **settings
    )
    [row] = run.table("summary").to_pylist()
    return row["total_quality"], row["size"], row["best_quality"]


CMA_MAE = {"emitter": "cma-es", "emitter_share": 1, "emitter_points": 36, "emitter_step": 0.05}
CMA_MAE |= {"emitter_budget": 100_000, "emitter_tournament": 1, "threshold_rate": 0.01}
METHODS = {
    "default": ours,
    "emitter-alone": partial(ours, emitter_share=1, emitter_step=0.06),
    "line-alone": partial(ours, emitter="none", line_step=0.2, noise_step=0.015),
    "cma-es": partial(ours, emitter="cma-es"),
    "cma-mae": partial(ours, **CMA_MAE),
    "pyribs": pyribs_cma_mae,
}

if __name__ == "__main__":
    batches, seeds = (int(word) for word in [*sys.argv[1:3], *["10000", "5"][len(sys.argv) - 1 :]])
    rows = []
    for name in sys.argv[3:] or METHODS:
        METHODS[name](5, 0)
        results = []
        for seed in range(1, seeds + 1):
            with threadpool_limits(1):
                began = time.process_time()
                results.append((*METHODS[name](batches, seed), time.process_time() - began))
        total, size, best, seconds = np.median(results, axis=0).tolist()
        lowest = min(result[0] for result in results)
        rows.append([name, round(total), round(lowest), round(size), f"{best:.2f}", seconds])
    columns = ["method", "total quality", "lowest", "size", "best quality", "seconds"]
    show(f"Medians of {seeds} seeds, after {batches:,} batches", columns, rows)
