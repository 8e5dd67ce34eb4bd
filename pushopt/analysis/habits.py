"""What each move of a recorded run did, worked out from its points alone."""

import math
from enum import IntEnum

import numpy as np

from pushopt.benchmarks import Instance
from pushopt.swarm import Trajectory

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
    points = (trajectory.points - instance.lower) / (instance.upper - instance.lower)
    points = points[:, instance.scale != 0]  # On a fixed axis, nothing really moves.
    dim, count = points.shape[1], len(points) - size
    moves = np.zeros(max(count, 0), MOVE)
    if count <= 0:
        return moves

    known = np.concatenate([points[:size], points[:size]])  # Best points, then current ones.
    best_values = np.nan_to_num(trajectory.values[:size], nan=math.inf)
    rng, random_steps = np.random.default_rng(instance.seed), []
    origins = moves[["origin", "lean", "axes", "step"]]
    for move, (point, value) in enumerate(
        zip(points[size:], trajectory.values[size:], strict=True)
    ):
        member = move % size
        origins[move] = _origin(known, member, point)
        if move % 10 == 0:
            random_steps.append(_origin(known, member, rng.random(dim))[-1])
        moves["improved"][move] = value < best_values[member]
        known[size + member] = point
        if value <= best_values[member]:
            known[member], best_values[member] = point, value

    far = moves["step"] > 0.5 * np.median(random_steps)
    moves["origin"][far & (moves["axes"] == dim)] = Origin.NONE
    moves["time"] = np.arange(count) / count
    moves["outside"] = ((points[size:] < 0) | (points[size:] > 1)).any(axis=1)
    moves["after_success"][size:] = moves["improved"][: max(count - size, 0)]
    moves["surprise"] = math.nan
    for member in range(size):
        _note_surprise(moves[member::size])
    return moves


def _origin(known: np.ndarray, member: int, point: np.ndarray) -> tuple[Origin, float, int, float]:
    """The origin, lean, axes and step of a member's move to a point."""
    gaps, size = known - point, len(known) // 2
    axes, squares = (gaps != 0).sum(axis=1), (gaps * gaps).mean(axis=1)
    nearest, best, current = np.lexsort((squares, axes))[0], member, size + member
    reach = axes[nearest], math.sqrt(squares[nearest])
    # A point that another member shares with this one counts as its own.
    if not (known[nearest] == known[[best, current]]).all(axis=1).any():
        return Origin.OTHERS_BEST if nearest < size else Origin.OTHERS_CURRENT, math.nan, *reach
    if axes[best] != axes[current]:
        return (
            Origin.OWN_BEST if axes[best] < axes[current] else Origin.OWN_CURRENT,
            math.nan,
            *reach,
        )
    apart = known[current] - known[best]
    if axes[best] < len(point) or not apart @ apart:
        return Origin.OWN, math.nan, *reach
    lean = -(gaps[best] @ apart) / (apart @ apart)
    return Origin.OWN_BEST if lean < 0.5 else Origin.OWN_CURRENT, lean, *reach


def _note_surprise(moves: np.ndarray) -> None:
    """Steps and successes both dwindle over a run, which must not pass for a response."""
    stepped = np.flatnonzero(moves["step"] > 0)
    if len(stepped) >= WINDOW:
        logs, half = np.log(moves["step"][stepped]), WINDOW // 2
        around = np.convolve(logs, np.full(WINDOW, 1 / WINDOW), "valid")
        moves["surprise"][stepped[half:-half]] = logs[half:-half] - around
