"""The 19 variants of Cully and Demiris (2018) on the arm: arm_variants.py FOLDER. It resumes."""

import sys
from itertools import combinations
from pathlib import Path

import numpy as np
from common import show

import pushopt
from pushopt.experiments.significance import verdicts
from pushopt.qd import SELECTORS

BATCHES, REPLICATIONS = 2000, 10
METRICS = ("size", "best_quality", "total_quality", "total_novelty")

for container in ("grid", "archive"):
    results = {}
    for selector in [*SELECTORS, *["nslc"] * (container == "grid")]:
        settings = {
            "container": container,
            "selector": selector,
            "batches": BATCHES,
            "repeats": REPLICATIONS,
        }
        folder = Path(sys.argv[1], f"{container}-{selector}")
        batch = pushopt.illuminate(task="arm", **settings, out=folder, resume=True, progress=False)
        results[selector] = {name: batch.table("ranking")[name].to_numpy() for name in METRICS}

    pairs = list(combinations(results, 2))
    # A verdict of 1 is a significantly lower first sample, so the totals are negated.
    found = verdicts(
        [tuple(-results[name]["total_quality"] for name in pair) for pair in pairs], 0.05
    )
    winners = [
        pair[0] if verdict > 0 else pair[1]
        for pair, verdict in zip(pairs, found, strict=True)
        if verdict
    ]
    rows = [
        [name, *(float(np.median(values[metric])) for metric in METRICS), winners.count(name)]
        for name, values in results.items()
    ]
    rows.sort(key=lambda row: -row[3])
    show(
        f"The {container}: medians",
        ["selector", *(name.replace("_", " ") for name in METRICS), "beats"],
        rows,
    )
