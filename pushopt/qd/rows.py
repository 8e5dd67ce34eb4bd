"""Finding the row of the store that holds an id.

The first rows hold the solutions that the store kept when it last dropped some, and a hash table
finds those. The solutions born since have consecutive ids in consecutive rows, so need no table.
"""

import numpy as np

from pushopt.compiled.jit import entry, inline
from pushopt.errors import InputError


class RowIndex:
    """The rows of the ids `kept`, and of those from `first_recent` on. A row in it never moves."""

    def __init__(self, kept: np.ndarray, first_recent: int) -> None:
        # An id past the end lets the kernels read `kept` at an empty place of the table.
        self._kept, self._first_recent = np.append(kept, -1), first_recent
        # The table's length is a power of two, and it is mostly empty so that few ids collide.
        self._table = np.full(4 << len(kept).bit_length(), len(kept), np.int32)
        _fill(self._table, self._kept)
        self._last = np.zeros(0, np.int64), np.zeros(0, np.int64)

    def find(self, ids: np.ndarray, next_id: int) -> np.ndarray:
        """The row of each id. No solution has been given `next_id` yet."""
        rows = np.empty(len(ids), np.int64)
        missing = _find(self._table, self._kept, self._first_recent, next_id, ids, rows)
        if missing < 0:
            return rows
        if not 0 <= ids[missing] < next_id:
            raise InputError(f"no solution of this loop has the id {ids[missing]}")
        raise InputError(
            f"the solution with the id {ids[missing]} is gone; a selector that remembers ids "
            "from earlier batches must list them in a method kept_ids()"
        )

    def find_again(self, ids: np.ndarray, next_id: int) -> np.ndarray:
        """As `find`, but quick for a long list that is much as it was, as a container's ids are.

        It keeps `ids` and its result for the next call, so neither may be changed.
        """
        (last_ids, rows), self._last = self._last, (ids[:0], ids[:0])
        if len(ids) > len(rows):
            rows = np.concatenate([rows, self.find(ids[len(rows) :], next_id)])
        shared = min(len(ids), len(last_ids))
        changed = (ids[:shared] != last_ids[:shared]).nonzero()[0]
        rows[changed] = self.find(ids[changed], next_id)
        self._last = ids, rows[: len(ids)]
        return self._last[1]


@inline
def _home(table: np.ndarray, solution_id: int) -> int:
    """An id's first place in the table, by Fibonacci hashing, which scatters consecutive ids."""
    return ((solution_id * 0x61C8864680B583EB) >> 32) & (len(table) - 1)


@inline
def _place(table: np.ndarray, kept: np.ndarray, solution_id: int) -> int:
    """The first place, from its home on, that holds an id's row or is empty."""
    place = _home(table, solution_id)
    while table[place] != len(kept) - 1 and kept[table[place]] != solution_id:
        place = (place + 1) & (len(table) - 1)
    return place


@entry
def _fill(table: np.ndarray, kept: np.ndarray) -> None:
    for row in range(len(kept) - 1):
        table[_place(table, kept, kept[row])] = row


@entry
def _find(
    table: np.ndarray,
    kept: np.ndarray,
    first_recent: int,
    next_id: int,
    ids: np.ndarray,
    rows: np.ndarray,
) -> int:
    """Fill in `rows`. Returns the position of the first id that has none, or else -1."""
    count = len(kept) - 1
    # Most ids are at their home. With no branch in these two passes, the cache misses overlap.
    for position in range(len(ids)):
        rows[position] = table[_home(table, ids[position])]
    for position in range(len(ids)):
        wanted, row = ids[position], rows[position]
        is_kept = (kept[row] == wanted) & (row < count)
        is_recent = (first_recent <= wanted) & (wanted < next_id)
        rows[position] = is_kept * (row + 1) + is_recent * (count + wanted - first_recent + 1) - 1
    for position in range(len(ids)):
        if rows[position] < 0:
            rows[position] = table[_place(table, kept, ids[position])]
            if rows[position] == count:
                return position
    return -1
