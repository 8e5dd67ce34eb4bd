"""Where each move of a recorded run started and how far it went.

The engine knows where a building block's move starts. For others, it is inferred from the points.
"""

import math
from enum import IntEnum

import numpy as np

from pushopt.analysis.makers import Recording
from pushopt.benchmarks import Instance

WINDOW = 21  # A step is compared with this many of its member's steps around it.


class Origin(IntEnum):
    """The point that a move is taken to start from."""

    OWN_BEST = 0
    OWN_CURRENT = 1
    OWN = 2  # One of those two, but it fits both equally well.
    OTHERS_BEST = 3
    OTHERS_CURRENT = 4
    NONE = 5  # The move ends almost as far from all of them as a random point would.
    CENTRE = 6  # The history's centre, or the mean of the elite.
    LEADER = 7
    PARENT = 8  # An individual of the building blocks' population.


MOVE = np.dtype(
    [
        ("origin", int),
        # Its projection onto the line from the member's best point (0) to its current point (1).
        ("position", float),
        ("axes", int),  # How many it changed.
        ("step", float),  # Its distance from its origin, as a share of the box's diagonal.
        ("relative_step", float),  # log(step) − the mean log(step) of the moves around it.
        ("time", float),  # As a share of the run.
        ("improved", bool),
        ("new_best", bool),  # Whether it beat every earlier point of the run.
        ("outside", bool),
        ("after_success", bool),  # Whether the same member's last move improved on its best.
    ]
)


@np.errstate(over="ignore", invalid="ignore")  # A program may propose huge points.
def classify(recording: Recording, instance: Instance, size: int) -> np.ndarray:
    """A MOVE record for each move of a swarm of `size`. Starting points are not moves."""
    trajectory, width = recording.trajectory, instance.upper - instance.lower
    free = instance.scale != 0  # On a fixed axis, nothing really moves.
    points = ((trajectory.points - instance.lower) / width)[:, free]
    dim, count = points.shape[1], len(points) - size if points.shape[1] else 0
    moves = np.zeros(max(count, 0), MOVE)
    if count <= 0:
        return moves

    known = np.concatenate([points[:size], points[:size]])  # Best points, then current ones.
    best_values = np.nan_to_num(trajectory.values[:size], nan=math.inf)
    rng, random_steps = np.random.default_rng(instance.seed), []
    origins = moves[["origin", "position", "axes", "step"]]
    inferred, (from_own, from_others) = np.ones(count, bool), recording.from_current
    for move, (point, value) in enumerate(
        zip(points[size:], trajectory.values[size:], strict=True)
    ):
        member = move % size
        anchor = recording.anchors[move]
        if not from_own:  # A point that cannot be the start is replaced with the member's best.
            known[size + member] = known[member]
        if not (anchor and anchor.is_certain):
            origins[move] = _origin(known, member, point)
        if anchor:
            gaps = ((anchor.point - instance.lower) / width)[free] - point
            extent = np.count_nonzero(gaps), math.sqrt(gaps @ gaps / dim)
            if anchor.is_certain or extent < origins[move].item()[2:]:
                origins[move] = Origin[anchor.origin.upper()], math.nan, *extent
            inferred[move] = not anchor.is_certain
        if move % 10 == 0:
            random_steps.append(_origin(known, member, rng.random(dim))[-1])
        moves["improved"][move] = value < best_values[member]
        known[size + member] = point
        if value <= best_values[member]:
            known[member], best_values[member] = point, value
        if not (from_own or from_others):
            known[size + member] = known[member]

    if not from_own:
        moves["origin"][moves["origin"] == Origin.OWN] = Origin.OWN_BEST
    far = moves["step"] > 0.5 * np.median(random_steps)
    moves["origin"][inferred & far & (moves["axes"] == dim)] = Origin.NONE
    values = np.nan_to_num(trajectory.values, nan=math.inf, posinf=math.inf)
    moves["new_best"] = values[size:] < np.minimum.accumulate(values)[size - 1 : -1]
    moves["time"] = np.arange(count) / count
    moves["outside"] = ((points[size:] < 0) | (points[size:] > 1)).any(axis=1)
    moves["after_success"][size:] = moves["improved"][: max(count - size, 0)]
    moves["relative_step"] = math.nan
    for member in range(size):
        _note_relative_steps(moves[member::size])
    return moves


def _origin(known: np.ndarray, member: int, point: np.ndarray) -> tuple[Origin, float, int, float]:
    """The first four fields of a MOVE, for a member that moves to a point."""
    gaps, size = known - point, len(known) // 2
    axes, squares = (gaps != 0).sum(axis=1), (gaps * gaps).mean(axis=1)
    nearest, best, current = np.lexsort((squares, axes))[0], member, size + member
    extent = axes[nearest], math.sqrt(squares[nearest])
    # A point that another member shares with this one counts as its own.
    if not (known[nearest] == known[[best, current]]).all(axis=1).any():
        return Origin.OTHERS_BEST if nearest < size else Origin.OTHERS_CURRENT, math.nan, *extent
    if axes[best] != axes[current]:
        return (
            Origin.OWN_BEST if axes[best] < axes[current] else Origin.OWN_CURRENT,
            math.nan,
            *extent,
        )
    apart = known[current] - known[best]
    if axes[best] < len(point) or not apart @ apart:
        return Origin.OWN, math.nan, *extent
    position = -(gaps[best] @ apart) / (apart @ apart)
    return Origin.OWN_BEST if position < 0.5 else Origin.OWN_CURRENT, position, *extent


def _note_relative_steps(moves: np.ndarray) -> None:
    """Compare each of a member's steps with those just before and after it.

    Early in a run, steps are long and successes common. Without this, that trend alone would make
    the steps after a success seem longer.
    """
    stepped = np.flatnonzero((moves["step"] > 0) & (moves["step"] < math.inf))
    if len(stepped) >= WINDOW:
        logs, half = np.log(moves["step"][stepped]), WINDOW // 2
        around = np.convolve(logs, np.full(WINDOW, 1 / WINDOW), "valid")
        moves["relative_step"][stepped[half:-half]] = logs[half:-half] - around
