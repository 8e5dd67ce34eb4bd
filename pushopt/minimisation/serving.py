"""Running a search wholly in compiled code, for a function that is compiled with numba."""

from functools import lru_cache
from typing import Any

import numba
import numpy as np

from pushopt.benchmarks.objectives import as_number
from pushopt.minimisation import history
from pushopt.minimisation.evaluators import Call
from pushopt.minimisation.state import OptimisationState


def serve(state: OptimisationState, call: Call) -> None:
    """Go on for a moment, or until the algorithm proposes a known point. Python handles those."""
    record = state.history
    record.make_room()
    end = min(len(record.buffer), record.filled + state.budget - record.count)
    filled = np.array([record.filled])
    arguments = record.index, record.buffer, filled, end, call.args
    state.proposer.serve(_recording(call.function), arguments)
    state.asked += int(filled[0]) - record.filled
    record.count_up_to(int(filled[0]))


@lru_cache(maxsize=64)
def _recording(function: Any) -> Any:
    @numba.njit(nogil=True)
    def recorded(x: Any, index: Any, lines: Any, filled: Any, end: int, args: Any) -> Any:
        if filled[0] == end or history.find(index, x) >= 0:
            return None
        value = as_number(function(x.copy(), *args))
        history.add(index, lines, filled[0], x, value, 0.0)
        filled[0] += 1
        return value

    return recorded
