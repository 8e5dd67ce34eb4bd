"""What batches cost `minimize` in evaluations, and what workers gain it in time.

python benchmarks/batches.py [INSTANCES]
"""

import sys
import time

import ioh
import numpy as np

import pushopt

TARGETS = np.logspace(2, -8, 51)
DIM, BUDGET = 10, 1000


def share_of_targets(batch, instances):
    shares = []
    for number in range(1, 25):
        for instance in range(1, instances + 1):
            f = ioh.get_problem(number, instance, DIM)
            result = pushopt.minimize(f, f.bounds, budget=BUDGET, batch=batch, seed=instance)
            shares.append(np.mean(result.fun - f.optimum.y <= TARGETS))
    return np.mean(shares)


def slow(x):
    time.sleep(0.05)
    return x @ x


def seconds(workers, budget):
    began = time.perf_counter()
    pushopt.minimize(slow, [(-5, 5)] * DIM, budget=budget, workers=workers, seed=1)
    return time.perf_counter() - began


if __name__ == "__main__":
    instances = int(sys.argv[1]) if len(sys.argv) > 1 else 15
    shares = {batch: share_of_targets(batch, instances) for batch in (1, 2, 4, 8, 16, 64)}
    for batch, share in shares.items():
        print(f"batch {batch}: share of targets {share:.3f}, {share / shares[1]:.0%} of serial")
    for budget in (200, 400, 1000):
        one, eight = seconds(1, budget), seconds(8, budget)
        print(f"budget {budget}: {one:.1f} s, and {eight:.1f} s on 8 workers: {one / eight:.1f}×")
