"""What the containers with one solution for each cell share."""

from abc import abstractmethod

import numpy as np

from pushopt.compiled.jit import entry
from pushopt.errors import InputError
from pushopt.qd.container import Columns, Container, put
from pushopt.qd.solutions import Solutions


class CellContainer(Container):
    """The base of `Grid` and `CVT`, which differ in how they cut the space into cells."""

    _unsaved = ("_cells",)

    @property
    @abstractmethod
    def cells(self) -> int:
        """The number of cells."""

    @abstractmethod
    def _locate(self, descriptors: np.ndarray) -> np.ndarray:
        """The cell of each row of checked descriptors."""

    def _offer(self, children: Columns, entered: np.ndarray, returning: bool) -> int:
        found = self._locate(children[2])
        return int(_offer(self._cells, found, (*self._slots,), self._size, children, entered))

    def _check_members(self, members: Solutions) -> None:
        if len(np.unique(self._locate(members.descriptors))) < len(members.ids):
            raise InputError("two members cannot share a cell")

    def _index(self) -> None:
        # A cell holds its member's slot plus one. Zero is empty, so unused cells take no memory.
        cells = np.zeros(self.cells, np.int32)
        if self._size:
            cells[self._locate(self._slots.descriptors[: self._size])] = np.arange(self._size) + 1
        self._cells = cells


@entry
def _offer(
    cells: np.ndarray,
    found: np.ndarray,
    slots: Columns,
    size: int,
    children: Columns,
    entered: np.ndarray,
) -> int:
    """Offer each child to the cell that was `found` for it. Returns the container's new size."""
    for child in range(len(entered)):
        cell = found[child]
        if not cells[cell]:
            size = cells[cell] = size + 1
        elif children[1][child] <= slots[1][cells[cell] - 1]:
            continue
        put(slots, cells[cell] - 1, children, child)
        entered[child] = True
    return size
