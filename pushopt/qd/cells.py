"""What the containers with one solution for each cell share."""

from abc import abstractmethod

import numpy as np

from pushopt.compiled.jit import inline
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

    def _check_members(self, members: Solutions) -> None:
        if len(np.unique(self._locate(members.descriptors))) < len(members.ids):
            raise InputError("two members cannot share a cell")

    def _index(self) -> None:
        # A cell holds its member's slot plus one. Zero is empty, so unused cells take no memory.
        cells = np.zeros(self.cells, np.int32)
        if self._size:
            cells[self._locate(self._slots.descriptors[: self._size])] = np.arange(self._size) + 1
        self._cells = cells


@inline
def contest(
    cells: np.ndarray, cell: int, slots: Columns, size: int, children: Columns, child: int
) -> tuple[int, bool]:
    """Offer a child to its cell. Returns the container's new size, and whether it entered."""
    if not cells[cell]:
        size = cells[cell] = size + 1
    elif children[1][child] <= slots[1][cells[cell] - 1]:
        return size, False
    put(slots, cells[cell] - 1, children, child)
    return size, True
