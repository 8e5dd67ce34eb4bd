"""What each move of a recorded run did, worked out from its points alone."""

import math
from enum import IntEnum

import numpy as np

from pushopt.benchmarks import Instance
from pushopt.swarm.recording import Trajectory

WINDOW = 21  # A step is compared with this many of its member's steps around it.


class Origin(IntEnum):
    """The known point that a move is nearest to."""

    OWN_BEST = 0
    OWN_CURRENT = 1
    OWN = 2  # The two cannot be told apart.
    OTHERS_BEST = 3
    OTHERS_CURRENT = 4
    NONE = 5  # Hardly nearer to any than a random point of the box would be.


MOVE = np.dtype(
    [
        ("origin", int),
        ("lean", float),  # Where it lies along the line from its best (0) to its current point (1).
        ("axes", int),  # How many it changed.
        ("step", float),  # From its origin, as a share of the box's diagonal.
        ("surprise", float),  # The log of the step, less that of the steps around it.
        ("time", float),  # As a share of the run.
        ("improved", bool),
        ("outside", bool),
        ("after_success", bool),  # Of the same member.
    ]
)


def classify(trajectory: Trajectory, instance: Instance, size: int) -> np.ndarray:
    """A MOVE record for each move."""
    points, values = (
        (trajectory.points - instance.lower) / (instance.upper - instance.lower),
        trajectory.values,
    )
    points = points[:, instance.scale != 0]  # On a fixed axis, nothing really moves.
    dim, count = points.shape[1], len(points) - size
    moves = np.zeros(max(count, 0), MOVE)
    if count <= 0:
        return moves
    known = np.concatenate([points[:size], points[:size]])  # Best points, then current ones.
    best_values = np.nan_to_num(values[:size], nan=math.inf)
    strangers = np.random.default_rng(instance.seed).random((count, dim))
    stranger_steps: list[float] = []
    rows = []
    for turn in range(size, len(points)):
        member, point, value = turn % size, points[turn], values[turn]
        gaps = known - point
        axes, squares = np.count_nonzero(gaps, axis=1), np.einsum("ij,ij->i", gaps, gaps)
        nearest = np.lexsort((squares, axes))[0]
        best, current, lean = member, size + member, math.nan
        origin = Origin.OTHERS_BEST if nearest < size else Origin.OTHERS_CURRENT
        # A point that another member shares with this one counts as its own.
        if any(np.array_equal(known[nearest], known[own]) for own in (best, current)):
            apart = known[current] - known[best]
            origin = (
                Origin.OWN_BEST
                if (axes[best], squares[best]) < (axes[current], squares[current])
                else Origin.OWN_CURRENT
            )
            if axes[best] == axes[current]:
                if axes[best] < dim or not apart @ apart:
                    origin = Origin.OWN
                else:
                    lean = -(gaps[best] @ apart) / (apart @ apart)
        if turn % 10 == 0 or not stranger_steps:
            stranger_steps.append(np.square(known - strangers[turn - size]).sum(axis=1).min())
        rows.append(
            (
                lean,
                origin,
                axes[nearest],
                math.sqrt(squares[nearest] / dim),
                value < best_values[member],
            )
        )
        known[size + member] = point
        if value <= best_values[member]:
            known[member], best_values[member] = point, value

    for name, column in zip(
        ("lean", "origin", "axes", "step", "improved"), zip(*rows, strict=True), strict=True
    ):
        moves[name] = column
    far = moves["step"] > 0.5 * math.sqrt(np.median(stranger_steps) / dim)
    moves["origin"][far & (moves["axes"] == dim)] = Origin.NONE
    moves["time"] = np.arange(count) / count
    moves["outside"] = ((points[size:] < 0) | (points[size:] > 1)).any(axis=1)
    moves["after_success"][size:] = moves["improved"][: max(count - size, 0)]
    moves["surprise"] = math.nan
    for member in range(size):
        _note_surprise(moves[member::size])
    return moves


def _note_surprise(moves: np.ndarray) -> None:
    """Steps and successes both dwindle over a run, which must not pass for a response."""
    stepped = np.flatnonzero(moves["step"] > 0)
    if len(stepped) >= WINDOW:
        logs, half = np.log(moves["step"][stepped]), WINDOW // 2
        around = np.convolve(logs, np.full(WINDOW, 1 / WINDOW), "valid")
        moves["surprise"][stepped[half:-half]] = logs[half:-half] - around
