"""The paper's F12 task: each search's seconds, and its winners' mean errors on F12 itself."""

import time
from tempfile import TemporaryDirectory

import numpy as np
from common import show

import pushopt

SEEDS = range(1, 21)
QUICK = {"preset": "general", "population": 100, "final_tries": 0, "tuning": 0}
SEARCHES = [{}, {"probe": 100}, QUICK | {"generations": 3}, QUICK | {"generations": 10}]


def outcome(settings, seed):
    with TemporaryDirectory() as folder:
        began = time.perf_counter()
        run = pushopt.evolve(function="F12", seed=seed, out=folder, progress=False, **settings)
        elapsed = time.perf_counter() - began
        errors = pushopt.evaluate(run, function="F12", runs=200, progress=False)["error"]
    return elapsed, np.mean(errors)


outcome(SEARCHES[-1], 0)  # Loads the engine.
rows = []
for settings in SEARCHES:
    times, errors = np.array([outcome(settings, seed) for seed in SEEDS]).T
    flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in settings.items())
    quartiles = np.quantile(errors, [0, 0.25, 0.5, 0.75, 1])
    rows.append([flags or "none", np.median(times), *quartiles, np.median(errors[:5])])
columns = [
    "flags",
    "median seconds",
    "best",
    "25%",
    "median",
    "75%",
    "worst",
    "median of seeds 1–5",
]
show(f"{len(SEEDS)} seeds", columns, rows)
