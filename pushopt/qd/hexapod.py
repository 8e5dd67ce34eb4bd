"""The two hexapod tasks of Cully and Demiris (2018). They need the extra `hexapod`."""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pushopt.qd.robot import GENES, LEGS, Episodes, simulate
from pushopt.qd.task import Task

STEP = 0.25  # Between the five values of a gene.
MUTATION_RATE = 0.05
FARTHEST = 1.5  # In metres. A longer walk is taken for a fault of the simulation.

Results = tuple[np.ndarray, np.ndarray, dict[str, Any]]


def create(rng: np.random.Generator, count: int) -> np.ndarray:
    """Genomes with each gene drawn from 0, ¼, ½, ¾ and 1."""
    return STEP * rng.integers(5, size=(count, GENES))


def vary(rng: np.random.Generator, parents: np.ndarray) -> np.ndarray:
    """Move each gene to a neighbouring value, with probability 0.05."""
    chances = [MUTATION_RATE / 2, 1 - MUTATION_RATE, MUTATION_RATE / 2]
    moves = rng.choice([-STEP, 0, STEP], parents.shape, p=chances)
    children = parents + moves
    return np.where((children < 0) | (children > 1), parents - moves, children)


def evaluate_turn(genomes: ArrayLike) -> Results:
    """Quality is minus the final heading's error in degrees. Descriptors are the final x and y."""
    episodes = simulate(genomes)
    position, heading = _ending(episodes)
    error = (heading - arc_heading(position) + math.pi) % math.tau - math.pi
    return -np.degrees(np.abs(error)), position, {"fell": episodes.fell}


def evaluate_gait(genomes: ArrayLike) -> Results:
    """Quality is the distance forward. Descriptors are each leg's share of time on the ground."""
    episodes = simulate(genomes)
    forward = _ending(episodes)[0][:, 0]
    counts = np.arange(episodes.footfalls.shape[1]) < episodes.steps[:, None]
    shares = (episodes.footfalls & counts[..., None]).sum(axis=1) / episodes.steps[:, None]
    return np.where(abs(forward) > FARTHEST, np.nan, forward), shares, {"fell": episodes.fell}


def arc_heading(position: np.ndarray) -> np.ndarray:
    """The heading after walking to a position along a circle, forwards or backwards."""
    return np.asarray(2 * np.arctan2(position[..., 1], position[..., 0]))


def _ending(episodes: Episodes) -> tuple[np.ndarray, np.ndarray]:
    """The final position and heading. A robot that fell has gone nowhere."""
    last = np.arange(len(episodes.steps)), episodes.steps - 1
    return np.where(episodes.fell[:, None], 0.0, episodes.path[last]), episodes.heading[last]


_hexapod_task = partial(
    Task, create=create, vary=vary, bounds=[(0, 1)] * GENES, part_size=10, threads=True
)
TURN = _hexapod_task(
    evaluate=evaluate_turn,
    descriptors={"x": (-1, 1), "y": (-1, 1)},
    units={"x": "m", "y": "m"},
    least_quality=-180,
    settings={"batches": 10_000, "bins": 100, "window": 5, "distance": 0.01},
)
GAIT = _hexapod_task(
    evaluate=evaluate_gait,
    descriptors=LEGS,
    least_quality=-FARTHEST,
    settings={"batches": 20_000, "bins": 5, "window": 1, "distance": 0.25},
)
