"""A quality-diversity task of your own: the gentlest throw for each landing point and flight time.

pushopt qd --task examples/throws.py:task --batches 100 --out runs/throws
"""

import numpy as np

from pushopt.qd import Task

GRAVITY = 9.81


def evaluate(genomes):
    """A genome is the speed in m/s, the angle in degrees, and the height of release in metres."""
    speed, angle, height = genomes[:, 0], np.radians(genomes[:, 1]), genomes[:, 2]
    up = speed * np.sin(angle)
    top = height + up**2 / (2 * GRAVITY)
    seconds = up / GRAVITY + np.sqrt(2 * top / GRAVITY)
    return -speed, np.column_stack([speed * np.cos(angle) * seconds, seconds]), {"top": top}


task = Task(
    evaluate=evaluate,
    descriptors={"metres": (0, 45), "seconds": (0, 4.5)},
    bounds=[(0, 20), (0, 90), (0, 2)],
    least_quality=-20,
    settings={"bins": 30},
)
