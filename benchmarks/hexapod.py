"""The hexapod's speed on one core, and what its long time step costs in accuracy."""

import time

import numpy as np

import pushopt
from pushopt.qd import hexapod, robot

BATCHES = 10

robot.standing_robot()
for task in "hexapod-turn", "hexapod-gait":
    pushopt.illuminate(task=task, batches=3, batch_size=10, out=False, progress=False)
    began = time.process_time()
    pushopt.illuminate(task=task, batches=BATCHES, workers=1, out=False, progress=False)
    print(f"{task}: {200 * BATCHES / (time.process_time() - began):.0f} episodes a CPU second")

genomes = hexapod.create(np.random.default_rng(1), 100)
usual, fine = robot.simulate(genomes), robot.simulate(genomes, 0.002)
gaps = np.linalg.norm(usual.path[:, -1] - fine.path[:, -1], axis=1)
walked = np.linalg.norm(fine.path[:, -1], axis=1)
print(
    f"Random genomes end a median {100 * np.median(gaps):.1f} cm from where they do with steps of "
    f"2 ms, after walking {100 * np.median(walked):.1f} cm. {usual.fell.mean():.0%} fall."
)
