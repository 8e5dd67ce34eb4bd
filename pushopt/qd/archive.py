"""The archive, with exclusive ε-dominance (Cully and Demiris, 2018, section III-A2)."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from pushopt import limits
from pushopt.compiled.jit import entry, inline
from pushopt.errors import error_context
from pushopt.qd import tree
from pushopt.qd.container import Container, Scores, Solutions, put
from pushopt.qd.tree import Tree
from pushopt.settings.qd import Spacing
from pushopt.settings.values import integer_in


class Archive(Container):
    """A child enters if no member is within `distance`, and otherwise may replace the nearest.

    Novelty is the mean distance to the `neighbours` nearest members. `epsilon` is the share of
    novelty or quality that a child may give up for a larger gain in the other. It is rejected if
    its second nearest member is within `clearance` × `distance`.
    """

    def __init__(self, dimensions: int, **settings: float) -> None:
        self.settings = Spacing.of(settings)
        with error_context("dimensions"):
            super().__init__(integer_in(1, limits.DIMENSIONS)(dimensions))
        # A search may find the point itself, or its rival, beside the neighbours.
        room = self.settings.neighbours + 1
        self._found = np.zeros(room, np.int32), np.zeros(room)
        self._index()

    def _index(self) -> None:
        capacity = len(self._slots.ids)
        self._tree = (
            tree.empty_nodes(capacity // 4),
            np.zeros(capacity, np.int32),
            self._slots.descriptors,
        )
        tree.insert_all(self._tree, 0, self.size)

    def _reserve(self, more: int) -> None:
        super()._reserve(more)
        nodes = self._tree[0]
        if nodes["used"][0] + 2 > len(nodes):  # Points that have gone leave empty leaves behind.
            self._index()

    def _offer(self, children: Solutions, entered: np.ndarray) -> int:
        settings = self.settings
        rule = settings.distance, settings.clearance * settings.distance, settings.epsilon
        return int(
            _offer(self._tree, self._found, (*self._slots,), self.size, rule, (*children,), entered)
        )

    def take_back(self, solutions: Solutions) -> None:
        # Members may be as close as the clearance, and that alone must not make them rivals.
        settings = self.settings
        distance = max(settings.clearance * settings.distance, 1e-9)
        self.settings = replace(settings, distance=distance, clearance=1)
        try:
            self.offer(solutions)
        finally:
            self.settings = settings

    def _score(self, solutions: Solutions, scores: Scores) -> None:
        _score(self._tree, self._found, (*self._slots,), (*solutions,), *scores)

    def admit(self, solutions: Solutions) -> None:
        """Add solutions whatever their spacing, as a novelty archive does."""
        self._append(solutions)
        tree.insert_all(self._tree, self.size - len(solutions.ids), self.size)

    def forget(self, count: int) -> None:
        """Remove the newest members."""
        tree.remove_all(self._tree, self.size - count, self.size)
        self.size -= count


@inline
def _neighbourhood(
    index: Tree, found: Any, slots: Any, point: np.ndarray, quality: float, without: int
) -> tuple[float, int]:
    """A point's novelty and local quality among the members, leaving out the one with an id."""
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
    index: Tree, found: Any, slots: Any, size: int, rule: Any, children: Any, entered: np.ndarray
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
def _score(
    index: Tree,
    found: Any,
    slots: Any,
    solutions: Any,
    novelty: np.ndarray,
    local_quality: np.ndarray,
) -> None:
    ids, quality, descriptors = solutions
    for row in range(len(ids)):
        novelty[row], local_quality[row] = _neighbourhood(
            index, found, slots, descriptors[row], quality[row], ids[row]
        )
