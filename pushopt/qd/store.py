"""What a loop knows of each solution, by id.

Solutions are numbered in order of birth, and an id never changes or comes back. Each has a row in
every column. So that memory stays bounded, `keep` drops the solutions that are no longer needed and
closes the gaps, which moves rows but not ids.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from pushopt.compiled.jit import entry
from pushopt.errors import InputError
from pushopt.qd.data import data_in, read_data
from pushopt.qd.genomes import deep_copy, has_mutable_objects
from pushopt.qd.ranges import Ranges
from pushopt.qd.rows import RowIndex
from pushopt.qd.solutions import Solutions, read_floats, read_ids, read_solutions
from pushopt.settings.qd import DATA_PREFIX

REWARD, PENALTY = 1.0, -0.5  # To a parent's curiosity, when its child enters and when it does not.


def as_batch(genomes: Iterable[Any]) -> np.ndarray:
    """An array stays as it is. Any other sequence becomes an array of its items."""
    return genomes if isinstance(genomes, np.ndarray) else np.fromiter(genomes, object)


class Store:
    """The columns genome, quality, descriptors, curiosity and evaluations, and a user's data.

    Descriptors are held in their own units, and `solutions` scales them. The loop locks the store.
    """

    def __init__(self, dimensions: int, ranges: Ranges | None = None) -> None:
        self.ranges = ranges
        self.columns = {
            "genome": np.zeros(0),
            "quality": np.zeros(0),
            "descriptors": np.zeros((0, dimensions)),
            "curiosity": np.zeros(0),
            "evaluations": np.zeros(0, np.int64),
        }
        self.size = self.next_id = 0
        self._has_data = False
        self._mutable = False  # Whether any genome so far has needed a deep copy.
        self._index(np.zeros(0, np.int64))

    def restored(self, columns: Mapping[str, np.ndarray], ids: np.ndarray, next_id: int) -> "Store":
        """A store like this, with checked copies of saved columns, whose rows have these ids."""
        dimensions = self.columns["descriptors"].shape[1]
        store = Store(dimensions, self.ranges)
        if (np.diff(ids, prepend=-1, append=next_id) <= 0).any():
            raise InputError("its ids are not in order of birth")
        _, quality, descriptors = read_solutions(
            Solutions(ids, columns["quality"], columns["descriptors"]), dimensions, not self.ranges
        )
        curiosity, evaluations = read_floats(columns["curiosity"]), read_ids(columns["evaluations"])
        if curiosity.shape != ids.shape or not np.isfinite(curiosity).all():
            raise InputError("expected a finite curiosity for each solution")
        if evaluations.shape != ids.shape or (evaluations < 1).any():
            raise InputError("expected one evaluation or more for each solution")
        data = read_data(len(ids), data_in(columns), None)
        store.add(store.own_copy(columns["genome"], len(ids)), quality, descriptors, data)
        store.columns["curiosity"][: len(ids)] = curiosity
        store.columns["evaluations"][: len(ids)] = evaluations
        store.next_id = next_id
        store._index(ids)
        return store

    def rows(self, ids: np.ndarray) -> np.ndarray:
        """Where solutions lie in the columns, until the next `keep`."""
        return self._row_index.find(ids, self.next_id)

    def curiosity(self, ids: np.ndarray) -> np.ndarray:
        return self.columns["curiosity"].take(self._row_index.find_again(ids, self.next_id))

    def credit(self, parent_rows: np.ndarray, entered: np.ndarray) -> None:
        """Update the curiosity of each child's parent, by whether the child entered.

        The last children of a batch may be an emitter's, which have no parent.
        """
        _credit(self.columns["curiosity"], parent_rows, entered)

    def evaluations(self, ids: np.ndarray) -> np.ndarray:
        return self.columns["evaluations"].take(self.rows(ids))

    def solutions(self, ids: np.ndarray) -> Solutions:
        rows, columns = self.rows(ids), self.columns
        descriptors = self.scaled(columns["descriptors"].take(rows, 0))
        return Solutions(ids, columns["quality"].take(rows), descriptors)

    def scaled(self, descriptors: np.ndarray) -> np.ndarray:
        """Descriptors as containers take them, in [0, 1]."""
        return descriptors if self.ranges is None else self.ranges.scaled(descriptors)

    def read_data(self, count: int, data: Any) -> dict[str, np.ndarray]:
        """A user's data about `count` new solutions, as `add` takes it."""
        if data is None and not self._has_data:
            return {}
        return read_data(count, data, data_in(self.columns) if self.size else None)

    def genomes(self, rows: np.ndarray) -> np.ndarray:
        """Copies of the genomes in some rows."""
        genomes = self.columns["genome"].take(rows, 0)
        return deep_copy(genomes) if self._mutable else genomes

    def take(self, ids: np.ndarray) -> dict[str, np.ndarray]:
        """Copies of every column, for some solutions."""
        rows = self.rows(ids)
        return {
            name: self.genomes(rows) if name == "genome" else column.take(rows, 0)
            for name, column in self.columns.items()
        }

    def own_copy(self, genomes: Any, count: int) -> np.ndarray:
        """A copy of `count` new genomes, in the form of the earlier ones."""
        earlier = self.columns["genome"]
        try:
            if self.size and earlier.ndim == 1 and earlier.dtype == object:
                batch = as_batch(iter(genomes))
            else:
                batch = np.array(genomes if self.size else as_batch(genomes), order="C")
            found = len(batch)
        except (TypeError, ValueError):
            raise InputError(
                f"expected {count} genomes of one form, but got a {type(genomes).__name__} "
                "that is not such a batch"
            ) from None
        if found != count:
            raise InputError(f"expected {count} genomes, but got {found}")
        if self.size and batch.shape[1:] != earlier.shape[1:]:
            raise InputError(
                f"expected genomes of the shape {earlier.shape[1:]}, but got {batch.shape[1:]}"
            )
        if batch.dtype.hasobject and not self._mutable:
            self._mutable = has_mutable_objects(batch)
        return deep_copy(batch) if self._mutable else batch

    def lend(self, batch: np.ndarray) -> np.ndarray:
        """A copy, for a caller, of a batch that `own_copy` made."""
        return deep_copy(batch) if self._mutable else batch.copy()

    def add(
        self,
        genomes: np.ndarray,
        quality: np.ndarray,
        descriptors: np.ndarray,
        data: Mapping[str, np.ndarray],
    ) -> np.ndarray:
        """Record new solutions, and return their ids."""
        start, end, columns = self.size, self.size + len(genomes), self.columns
        if not start:  # The first solutions decide the form of the columns.
            for name in data_in(columns):
                del columns[DATA_PREFIX + name]
            columns |= {name: new[:0] for name, new in (("genome", genomes), *data.items())}
            self._has_data = bool(data)
        for name, new in ("genome", genomes), *data.items():
            if new.dtype != columns[name].dtype:
                # Floats after integers, or longer texts after short ones, must not be cut to fit.
                columns[name] = columns[name].astype(np.result_type(columns[name], new))
        if end > len(columns["genome"]):
            columns |= {
                name: np.resize(old, (2 * end, *old.shape[1:])) for name, old in columns.items()
            }
            self._clear(slice(start, None))
        columns["genome"][start:end] = genomes
        columns["quality"][start:end] = quality
        columns["descriptors"][start:end] = descriptors
        for name, new in data.items():
            columns[name][start:end] = new
        self.size, self.next_id = end, self.next_id + len(genomes)
        return np.arange(self.next_id - len(genomes), self.next_id)

    def add_results(self, results: Solutions) -> Solutions:
        """Count one more evaluation of each solution, and return the means of all its results."""
        rows, columns = self.rows(results.ids), self.columns
        columns["evaluations"][rows] += 1
        share = 1 / columns["evaluations"][rows]
        quality, descriptors = columns["quality"], columns["descriptors"]
        quality[rows] += share * (results.quality - quality[rows])
        descriptors[rows] += share[:, None] * (results.descriptors - descriptors[rows])
        return self.solutions(results.ids)

    def distinct(self, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each of these ids once, in order of birth, and their rows. It is faster than a sort."""
        rows = self.rows(ids)
        wanted, id_in_row = np.zeros(self.size, bool), np.empty(self.size, np.int64)
        wanted[rows], id_in_row[rows] = True, ids
        rows = np.flatnonzero(wanted)
        return id_in_row.take(rows), rows

    def keep(self, ids: np.ndarray) -> None:
        """Drop every solution but these."""
        ids, rows = self.distinct(ids)
        taken: dict[str, np.ndarray] = {}

        def close_gaps() -> None:
            """It can be called again after an interruption at any point."""
            for name, column in self.columns.items():
                if name not in taken:
                    taken[name] = column.take(rows, 0)
                column[: len(taken[name])] = taken[name]
                taken[name] = column[:0]  # Done. The next column can reuse the memory.
            self._clear(slice(len(ids), self.size))
            self._index(ids)

        try:
            close_gaps()
        except BaseException:  # Ctrl-C must not leave some of the columns moved and others not.
            close_gaps()
            raise

    def _clear(self, rows: slice) -> None:
        """Ready unused rows for new solutions, which is quicker in bulk than batch by batch."""
        self.columns["curiosity"][rows], self.columns["evaluations"][rows] = 0, 1

    def _index(self, ids: np.ndarray) -> None:
        self._row_index, self.size = RowIndex(ids, self.next_id), len(ids)


@entry
def _credit(curiosity: np.ndarray, parent_rows: np.ndarray, entered: np.ndarray) -> None:
    for child in range(min(len(parent_rows), len(entered))):
        if parent_rows[child] >= len(curiosity):
            raise IndexError("the loop was changed in the middle of a call")
        curiosity[parent_rows[child]] += REWARD if entered[child] else PENALTY
