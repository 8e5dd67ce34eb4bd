"""A stack of expressions, on top of what earlier moves left."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from pushopt.analysis.pseudocode.expressions import Expression, combine, make, name, number

IMPROVED = name("improved")
EMPTY = make("empty")

Constants = Mapping[Expression, Expression]


class Depth(NamedTuple):
    """The fewest and the most items that a stack can hold. The most may be infinite."""

    low: float
    high: float


def older_item(kind: str, place: int) -> Expression:
    """What the previous move left at this place, counting from 0 at the top."""
    return make("item", make("older", value=kind), number(place))


class Stack:
    """`items` lie on the list `rest`, of which the first `taken` have been moved into `items`."""

    def __init__(
        self, kind: str, depth: Depth, decide: Callable[[Expression], bool], constants: Constants
    ) -> None:
        self.kind, self.decide, self.constants = kind, decide, constants
        self.low, self.high = depth  # At the end of the previous move.
        self.items: list[Expression] = []
        self.rest, self.taken = make("older", value=kind), 0
        self.gained = 0  # How many more lie under `items` than the previous move left.
        # After a failure, the member's last point lies under its best. After a success they are
        # one. Few programs look that deep, so the path does not branch on it before it must.
        self.may_hide_current = False

    def feed_back_point(self) -> None:
        """Begin a move's vector stack, on which the previous move left its point, or nothing."""
        if self._has_older():
            self.items, self.taken, self.gained = [name("best")], 1, -1
            self.may_hide_current = True
        elif not self.decide(IMPROVED):
            self.items = [name("best")]

    def uncover(self) -> None:
        if self.may_hide_current and not self.decide(IMPROVED):
            self.items.insert(0, name("current"))
        self.may_hide_current = False

    def _has_older(self) -> bool:
        needed = 1 - self.gained
        if self.rest is EMPTY or self.high < needed:
            return False
        if self.low >= needed:
            return True
        if self.decide(make(">=", make("depth", value=self.kind), number(needed))):
            self.low = needed
            return True
        self.high = needed - 1
        return False

    def has(self, count: int) -> bool:
        """Whether there are so many items. If so, they are all in `items` afterwards."""
        if len(self.items) < count:
            self.uncover()
        while len(self.items) < count:
            if not self._has_older():
                return False
            self.items.insert(0, self._older(0))
            self.taken, self.gained = self.taken + 1, self.gained - 1
        return True

    def _older(self, place: int) -> Expression:
        item = make("item", self.rest, number(self.taken + place))
        return self.constants.get(item, item)

    def at(self, place: int) -> Expression | None:
        """The item so many places below the top, or None if there cannot be one."""
        if place < len(self.items):
            return self.items[-1 - place]
        return self._older(place - len(self.items)) if place < self.depth.high else None

    def clear(self) -> None:
        self.items, self.rest, self.taken, self.may_hide_current = [], EMPTY, 0, False

    @property
    def depth(self) -> Depth:
        if self.rest is EMPTY:
            return Depth(len(self.items), len(self.items))
        change = self.gained + len(self.items)
        return Depth(self.low + change, self.high + change)

    def count(self) -> Expression:
        """The number of items."""
        if self.depth.low == self.depth.high:
            self.uncover()
            return number(int(self.depth.low))
        change = self.gained + len(self.items)
        older = make("held") if self.may_hide_current else make("depth", value=self.kind)
        return combine("+" if change > 0 else "-", older, number(abs(change)))

    def as_list(self) -> Expression:
        """All the items, from the top down."""
        self.uncover()
        rest = make("after", self.rest, number(self.taken)) if self.taken else self.rest
        if self.depth.high == len(self.items):
            rest = EMPTY
        return make("list", *self.items[::-1], rest) if self.items else rest

    def reorder(self, how: str, place: Expression) -> None:
        """Move an item by a number of places that depends on data."""
        whole = make(how, self.as_list(), place)
        if self.rest is EMPTY:
            self.low = self.high = self.gained = 0
        self.items, self.rest, self.taken, self.gained = [], whole, 0, self.gained + len(self.items)
