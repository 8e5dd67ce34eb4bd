"""The time and peak memory of whole commands, each in a new process."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from common import PUSHOPT, measure, show

COMMANDS = [
    "--help",
    "evolve --function F12 --workers 2 --out f12",
    "evolve --function F12 --workers 1",
    "evaluate f12 --functions F1,F9,F12 --dims 10,30,50",
    "evaluate f12 --functions paper --dims 10,30,50 --budget 1e3,1e4 --out grid.parquet",
    "evaluate f12 --functions F12 --dims 50 --swarm 50 --budget 5e5 --runs 2",
    "evolve --function F1 --population 1e4 --generations 2 --runs 1",
    "qd --function F12 --batches 10 --out qd",
    "qd --task arm --container grid",
    "qd --task arm --container archive --out arm",
    "compare grid.parquet",
    "hybrid f12 --top 10 --out pool.json",
    "explain f12",
    "plot trajectories f12 pool.json --out a.gif",
    "plot convergence grid.parquet --out a.png",
    "plot collection arm --out a.pdf",
    "report f12 --out f12.html",
    "report qd --out qd.html",
    "report grid.parquet --out grid.html",
]
FIRST = "evaluate everyday --functions F1"

with TemporaryDirectory() as folder:
    options = {"cwd": folder, "env": os.environ | {"NUMBA_CACHE_DIR": str(Path(folder, "cache"))}}
    rows = [
        [f"{FIRST} (the first time: it compiles)", *measure([*PUSHOPT, *FIRST.split()], **options)]
    ]
    for container in ("grid", "archive"):  # These have a few small kernels of their own.
        measure(
            [*PUSHOPT, "qd", "--task=arm", "--batches=3", f"--container={container}"], **options
        )
    rows += [[command, *measure([*PUSHOPT, *command.split()], **options)] for command in COMMANDS]
show("Whole commands", ["pushopt ...", "seconds", "MB"], rows)
