"""A k-d tree over points that come and go. SciPy's would have to be rebuilt after every child.

The points are rows of the caller's array, named by their slots. Neighbours are ordered by distance
and then by slot, so no result depends on the shape that the tree happens to have.
"""

import math
from typing import Any

import numpy as np

from pushopt.compiled.jit import inline, outline
from pushopt.compiled.memory import layout

LEAF_SIZE = 12
NONE = -1

# A node's children are `low_child` and the node after it. A leaf has none, and its points are a
# linked list that starts at `head` and goes on through `links`. Compiled code allocates nothing, so
# the array also holds the number of nodes (`used`, in the first) and the stack of a search
# (`pending` and `bound`).
NODE = layout(
    low_child=np.int32,
    axis=np.int32,
    split=np.float64,
    head=np.int32,
    count=np.int32,
    used=np.int32,
    pending=np.int32,
    bound=np.float64,
)

Tree = tuple[np.ndarray, np.ndarray, np.ndarray]  # Nodes, links and points.


def empty_nodes(capacity: int) -> np.ndarray:
    """An empty tree, with room for `capacity` splits. After those, its leaves only grow."""
    nodes = np.zeros(2 * capacity + 1, NODE)
    nodes["head"], nodes["used"][0] = NONE, 1
    return nodes


@inline
def _leaf_of(tree: Tree, slot: int) -> Any:
    nodes, _, points = tree
    node = nodes[0]
    while node.low_child:
        node = nodes[node.low_child + (points[slot, node.axis] > node.split)]
    return node


@inline
def _link(leaf: Any, links: np.ndarray, slot: int) -> None:
    links[slot], leaf.head = leaf.head, slot
    leaf.count += 1


@outline
def insert(tree: Tree, slot: int) -> None:
    """Add a point. A leaf that overflows is split at the middle of its widest axis."""
    nodes, links, points = tree
    leaf = _leaf_of(tree, slot)
    _link(leaf, links, slot)
    if leaf.count <= LEAF_SIZE or nodes[0].used + 2 > len(nodes):
        return
    widest = 0.0
    for axis in range(points.shape[1]):
        low, high, other = math.inf, -math.inf, leaf.head
        while other != NONE:
            low = min(low, points[other, axis])
            high = max(high, points[other, axis])
            other = links[other]
        if high - low > widest:
            widest, leaf.axis, leaf.split = high - low, axis, (low + high) / 2
    if widest > 1e-12:
        leaf.low_child, other = nodes[0].used, leaf.head
        nodes[0].used += 2
        while other != NONE:
            following = links[other]
            _link(nodes[leaf.low_child + (points[other, leaf.axis] > leaf.split)], links, other)
            other = following


@outline
def remove(tree: Tree, slot: int) -> None:
    """Take a point out. Its row must not have changed since it went in."""
    leaf, links = _leaf_of(tree, slot), tree[1]
    leaf.count -= 1
    if leaf.head == slot:
        leaf.head = links[slot]
        return
    before = leaf.head
    while links[before] != slot:
        before = links[before]
    links[before] = links[slot]


@inline
def _before(square: float, slot: int, other_square: float, other_slot: int) -> bool:
    return square < other_square or (square == other_square and slot < other_slot)


@inline
def squared_distance(points: np.ndarray, row: int, point: np.ndarray) -> float:
    square = 0.0
    for axis in range(len(point)):
        square += (points[row, axis] - point[axis]) ** 2
    return square


@outline
def nearest(
    tree: Tree, point: np.ndarray, count: int, slots: np.ndarray, squares: np.ndarray
) -> int:
    """Fill in the slots and squared distances of the `count` nearest. Returns how many."""
    nodes, links, points = tree
    found, worst = 0, math.inf
    nodes[0].pending, nodes[0].bound, depth = 0, 0.0, 1
    while depth:
        depth -= 1
        node, bound = nodes[nodes[depth].pending], nodes[depth].bound
        if bound > worst:
            continue
        while node.low_child:
            gap = point[node.axis] - node.split
            nodes[depth].pending = node.low_child + (gap <= 0)
            nodes[depth].bound = max(bound, gap * gap)
            depth += 1
            node = nodes[node.low_child + (gap > 0)]
        slot = node.head
        while slot != NONE:
            square = squared_distance(points, slot, point)
            if _before(square, slot, worst, slots[count - 1]):
                place = min(found, count - 1)
                while place and _before(square, slot, squares[place - 1], slots[place - 1]):
                    squares[place], slots[place] = squares[place - 1], slots[place - 1]
                    place -= 1
                squares[place], slots[place] = square, slot
                found = min(found + 1, count)
                if found == count:
                    worst = squares[count - 1]
            slot = links[slot]
    return found
