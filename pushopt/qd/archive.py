"""The archive, with exclusive ε-dominance (Cully and Demiris, 2018, section III-A2)."""

import math
from typing import NamedTuple

import numpy as np

from pushopt import limits
from pushopt.compiled.jit import entry, inline
from pushopt.errors import InputError, error_context
from pushopt.qd import tree
from pushopt.qd.container import Columns, Container, Scores, put
from pushopt.qd.solutions import Solutions, read_solutions
from pushopt.qd.tree import Tree
from pushopt.settings.qd import Spacing
from pushopt.settings.values import integer_in

Found = tuple[np.ndarray, np.ndarray]  # The slots and squared distances that a search finds.
MOST_CHANGES = 200  # With more, it is quicker to score every member than to find those affected.


class _KnownNovelty(NamedTuple):
    """By slot. A member's novelty holds until a point comes or goes within its `reach`."""

    points: np.ndarray
    reach: np.ndarray  # The squared distance to its farthest neighbour.
    novelty: np.ndarray


class Archive(Container):
    """A container that keeps its members apart, with no cells.

    A child with no member within `distance` of it is added. Otherwise it can only replace its
    nearest member. It does so if no second member is within `clearance` × `distance` of it, and if
    it is the better of the two in novelty and quality taken together: it may be lower in one by a
    share of up to `epsilon`, if it is higher in the other by a larger share.

    Parameters
    ----------
    dimensions : int
        The number of descriptors.
    distance : float
        The Euclidean distance between descriptors within which a child competes with a member.
    epsilon : float
        The largest share of the member's novelty or quality that a child may fall short by.
    neighbours : int
        A solution's novelty is its mean distance to this many nearest members.
    clearance : float
        From 0 to 1. Below 1, more children may compete, and members may end up as close as
        `clearance` × `distance`.

    Examples
    --------
    >>> from pushopt.qd import Archive, Solutions
    >>> archive = Archive(1, distance=0.1)
    >>> archive.offer(Solutions.of([0, 1, 2], [5, 4, 1], [[0.5], [0.55], [0.9]])).tolist()
    [True, False, True]
    """

    _unsaved = ("_tree", "_found", "_known")

    def __init__(
        self,
        dimensions: int,
        *,
        distance: float = Spacing.distance,
        epsilon: float = Spacing.epsilon,
        neighbours: int = Spacing.neighbours,
        clearance: float = Spacing.clearance,
    ) -> None:
        self._settings = Spacing(
            distance=distance, epsilon=epsilon, neighbours=neighbours, clearance=clearance
        )
        with error_context("dimensions"):
            super().__init__(integer_in(1, limits.DIMENSIONS)(dimensions))

    def __repr__(self) -> str:
        return f"<Archive in {self._dimensions} dimensions with {len(self):,} members>"

    @property
    def settings(self) -> Spacing:
        """The `distance`, `epsilon`, `neighbours` and `clearance` that it was made with."""
        return self._settings

    def _index(self) -> None:
        # A search needs one place more, as it may find the member that is to be left out.
        room, capacity = self._settings.neighbours + 1, len(self._slots.ids)
        self._found = np.zeros(room, np.int32), np.zeros(room)
        index = tree.empty_nodes(capacity // 4), np.zeros(capacity, np.int32), self._slots[2]
        _insert_all(index, 0, self._size)
        self._tree = index
        self._known = _KnownNovelty(np.zeros((0, self._dimensions)), np.zeros(0), np.zeros(0))

    def novelty(self) -> np.ndarray:
        """The members' novelty, in the order of `ids`."""
        with self._lock:
            points, old = self._slots.descriptors[: self._size].copy(), self._known
            count = len(old.points)
            moved = np.flatnonzero((points[:count] != old.points).any(axis=1))
            changes = np.vstack([old.points[moved], points[moved], points[count:]])
            reach, novelty = np.full(len(points), math.inf), np.zeros(len(points))
            if len(changes) <= MOST_CHANGES:
                reach[:count], novelty[:count] = old.reach, old.novelty
                reach[moved] = math.inf
            slots = (*self._slots,)
            _update_novelty(self._tree, self._found, slots, changes, reach, novelty)
            self._known = _KnownNovelty(points, reach, novelty)
            return novelty.copy()

    def _reserve(self, more: int) -> None:
        super()._reserve(more)
        nodes = self._tree[0]
        if nodes["used"][0] + 2 > len(nodes):  # Points that have gone leave empty leaves behind.
            self._index()

    def _offer(self, children: Columns, entered: np.ndarray, returning: bool) -> int:
        distance = self._settings.distance
        clearance = self._settings.clearance * distance
        if returning:
            # Members may be as close as the clearance, and that alone must not make them compete.
            distance = clearance = max(clearance, 1e-9)
        rule, slots = (distance, clearance, self._settings.epsilon), (*self._slots,)
        return int(_offer(self._tree, self._found, slots, self._size, rule, children, entered))

    def _score(self, solutions: Columns, scores: Scores) -> None:
        _score(self._tree, self._found, (*self._slots,), solutions, *scores)


class NoveltyArchive(Archive):
    """NSLC's record of where the search has been. Its members, in order of birth, never leave."""

    def admit(self, solutions: Solutions) -> None:
        """Add those of the solutions that are not members, however close they lie to others."""
        with self._lock:
            new = self._outsiders(solutions)
            if self._size and (new.ids < self._slots.ids[self._size - 1]).any():
                raise InputError("selector: this NSLC has served another loop; make a new one")
            self._append(new.pick(np.argsort(new.ids)))

    def scores_together(self, solutions: Solutions) -> Scores:
        """Score solutions against the members and against each other."""
        with self._lock:
            size = self._size
            try:
                self._append(self._outsiders(solutions))
                scores = self.scores(solutions)
                _remove_all(self._tree, size, self._size)
                self._size = size
            except BaseException:
                self._size = size
                self._index()
                raise
            return scores

    def _outsiders(self, solutions: Solutions) -> Solutions:
        solutions, ids = read_solutions(solutions, self._dimensions), self._slots.ids[: self._size]
        return solutions.pick(
            ids.searchsorted(solutions.ids) == ids.searchsorted(solutions.ids, "right")
        )

    def _append(self, solutions: Solutions) -> None:
        start, end = self._size, self._size + len(solutions.ids)
        try:
            self._reserve(end - start)
            for slots, values in zip(self._slots, solutions, strict=True):
                slots[start:end] = values
            _insert_all(self._tree, start, end)
            self._size = end
        except BaseException:
            self._index()
            raise


@entry
def _insert_all(index: Tree, start: int, end: int) -> None:
    for slot in range(start, end):
        tree.insert(index, slot)


@entry
def _remove_all(index: Tree, start: int, end: int) -> None:
    for slot in range(start, end):
        tree.remove(index, slot)


@inline
def _neighbourhood(
    index: Tree, found: Found, slots: Columns, point: np.ndarray, quality: float, without: int
) -> tuple[float, int]:
    """A point's novelty and local quality among the members, but for the id `without`."""
    nearby, squares = found
    distances, counted, worse = 0.0, 0, 0
    for place in range(tree.nearest(index, point, len(nearby), nearby, squares)):
        if slots[0][nearby[place]] != without and counted < len(nearby) - 1:
            distances += math.sqrt(squares[place])
            worse += slots[1][nearby[place]] < quality
            counted += 1
    return distances / max(counted, 1), worse


@inline
def dominates(
    novelty: float, quality: float, old_novelty: float, old_quality: float, epsilon: float
) -> bool:
    """Exclusive ε-dominance. The absolute values keep the paper's rule right below zero."""
    return (
        novelty >= old_novelty - epsilon * abs(old_novelty)
        and quality >= old_quality - epsilon * abs(old_quality)
        and (novelty - old_novelty) * abs(old_quality) + (quality - old_quality) * abs(old_novelty)
        > 0
    )


@entry
def _offer(
    index: Tree,
    found: Found,
    slots: Columns,
    size: int,
    rule: tuple[float, float, float],
    children: Columns,
    entered: np.ndarray,
) -> int:
    (distance, clearance, epsilon), (nearby, squares) = rule, found
    for child in range(len(entered)):
        point, quality = children[2][child], children[1][child]
        count = tree.nearest(index, point, 2, nearby, squares)
        if count == 0 or math.sqrt(squares[0]) > distance:
            slot, size = size, size + 1
        elif count == 2 and math.sqrt(squares[1]) <= clearance:
            continue
        else:
            slot = nearby[0]
            rival, old_quality = slots[0][slot], slots[1][slot]
            if count == 1:
                wins = quality > old_quality
            elif quality < old_quality - epsilon * abs(old_quality):
                wins = False  # No novelty could make up for it, so none is worked out.
            else:
                novelty, _ = _neighbourhood(index, found, slots, point, quality, rival)
                old_novelty, _ = _neighbourhood(
                    index, found, slots, slots[2][slot], old_quality, rival
                )
                wins = dominates(novelty, quality, old_novelty, old_quality, epsilon)
            if not wins:
                continue
            tree.remove(index, slot)
        put(slots, slot, children, child)
        tree.insert(index, slot)
        entered[child] = True
    return size


@entry
def _update_novelty(
    index: Tree,
    found: Found,
    slots: Columns,
    changes: np.ndarray,
    reach: np.ndarray,
    novelty: np.ndarray,
) -> None:
    """Score again each member that has one of the points `changes` within its reach."""
    (ids, quality, points), squares = slots, found[1]
    for slot in range(len(reach)):
        for change in range(len(changes)):
            if tree.squared_distance(changes, change, points[slot]) <= reach[slot]:
                squares[-1] = math.inf  # It stays so if there are too few neighbours.
                novelty[slot], _ = _neighbourhood(
                    index, found, slots, points[slot], quality[slot], ids[slot]
                )
                reach[slot] = squares[-1]
                break


@entry
def _score(
    index: Tree,
    found: Found,
    slots: Columns,
    solutions: Columns,
    novelty: np.ndarray,
    local_quality: np.ndarray,
) -> None:
    ids, quality, descriptors = solutions
    for row in range(len(ids)):
        novelty[row], local_quality[row] = _neighbourhood(
            index, found, slots, descriptors[row], quality[row], ids[row]
        )
