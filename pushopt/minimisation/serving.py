"""The shortest way round the loop, for an unaided search: the engine calls the function itself.

If the function is compiled with numba, so is the whole loop.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted

from pushopt.benchmarks.objectives import as_number
from pushopt.minimisation import history
from pushopt.minimisation.calls import Call
from pushopt.minimisation.state import OptimisationState


def serve(state: OptimisationState, call: Call) -> None:
    """Go on for a moment, or until the algorithm proposes a known point. `ask` handles those."""
    record, compiled = state.history, is_jitted(call.function)
    record.make_room()
    end = min(len(record.buffer), record.filled + state.budget - record.count)
    filled: Any = np.array([record.filled]) if compiled else [record.filled]
    function = (_compiled_recorder if compiled else _recorder)(call.function)
    arguments = record.index, record.buffer, filled, end, call.args
    state.proposer.serve(function, arguments, compiled=compiled)
    state.asked += int(filled[0]) - record.filled
    record.count_up_to(int(filled[0]))


def _recorder(
    function: Any, find: Any = history.find_from_python, add: Any = history.add_from_python
) -> Callable[..., float | None]:
    def recorded(x: Any, index: Any, lines: Any, filled: Any, end: int, args: Any) -> float | None:
        if filled[0] == end or find(index, x) >= 0:
            return None
        value = as_number(function(x.copy(), *args))
        add(index, lines, filled[0], x, value, 0.0)
        filled[0] += 1
        return value

    return recorded


@lru_cache(maxsize=64)
def _compiled_recorder(function: Any) -> Any:
    return numba.njit(nogil=True)(_recorder(function, history.find, history.add))
