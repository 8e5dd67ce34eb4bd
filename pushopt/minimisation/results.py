"""SciPy's result for a search."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pushopt.errors import InputError
from pushopt.minimisation.encoding import Encoding
from pushopt.minimisation.journal import Journal

if TYPE_CHECKING:
    from scipy.optimize import OptimizeResult


class Points(Sequence[Any]):
    """The points of a search over a dict of variables. Each dict is made when it is read."""

    def __init__(self, rows: np.ndarray, encoding: Encoding) -> None:
        self._rows, self._encoding = rows, encoding

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Points(self._rows[index], self._encoding)
        return self._encoding.argument(self._rows[index])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<{len(self):,} points>"


def result_of(journal: Journal, iterations: int, *, last: bool = False) -> "OptimizeResult":
    """Its histories are views of the search's own. Only those of the `last` can be written to."""
    from scipy.optimize import OptimizeResult  # It is slow to import.

    state, encoding = journal.state, journal.task.encoding
    if (answer := state.answer()) is None:
        raise InputError("there is no result before the first evaluation")
    message = state.ending or ("The budget is used." if state.done else "The search is under way.")
    success = not answer.violation and answer.value < math.inf
    if not success:
        message = "No point was feasible." if answer.violation else "No value was finite."
    if journal.replayed and journal.log:
        message += f" The first {journal.replayed:,} values came from the log."
    if journal.left_out:
        message += f" It has {journal.left_out:,} more, which a larger budget would use."
    if journal.diverged:
        message += " Its points could not be replayed, so the search went on from the best of them."
    lines = state.history.table(writeable=last)
    rows = lines[:, :-2]
    return OptimizeResult(
        x=encoding.argument(answer.row),
        fun=answer.value,
        violation=answer.violation,
        success=success,
        status=int(not success),
        message=message,
        nfev=len(lines),
        nit=iterations,
        seed=journal.seed,
        x_history=Points(rows, encoding) if encoding.variables else rows,
        fun_history=lines[:, -2],
        violation_history=lines[:, -1],
    )
