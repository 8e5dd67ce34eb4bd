"""What the stacks hold between moves, once a run is under way.

Stacks last for a whole run, and an instruction that lacks an operand does nothing. So what a move
does depends on how much earlier moves have left.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count

from pushopt.analysis.pseudocode.expressions import Expression, UnderivableError, name
from pushopt.analysis.pseudocode.paths import Path, Start, all_paths
from pushopt.analysis.pseudocode.stacks import Depth, older_item
from pushopt.interpreter.instructions.registry import DATA

FIRST_DEPTHS = dict.fromkeys(DATA, Depth(0, 0)) | {"vector": Depth(1, 1)}
WARM_UP = 6  # Moves. They are taken to fail if they can, as most moves of a run do.
PATIENCE = 3  # A depth that has changed this often is taken to go on changing.


def settled_paths(start: Start) -> tuple[list[Path], bool]:
    """The paths of a move late in a run, and whether the first moves differ from those."""
    first = paths = all_paths(replace(start, depths=FIRST_DEPTHS, improved=True))
    seen, depths = first.copy(), _depths_after(first)
    for _ in range(WARM_UP - 1):
        stays = all(path.point is name("best") for path in paths)  # That counts as a success.
        seen += (paths := all_paths(replace(start, depths=depths, improved=stays)))
        depths = _depths_after(paths)
    for attempt in count():
        start = replace(start, depths=depths)
        paths, before = all_paths(start), depths
        after = _depths_after(paths)
        depths = {kind: _widened(before[kind], after[kind], attempt) for kind in DATA}
        if depths == before:
            break
    _check_step_limit([*seen, *paths])
    while (constants := _constants(paths)).keys() - start.constants.keys():
        paths = all_paths(start := replace(start, constants=constants))
    return paths, any(all(path.fired != late.fired for late in paths) for path in first)


def _depths_after(paths: Sequence[Path]) -> dict[str, Depth]:
    ends = {kind: [path.stacks[kind].depth for path in paths] for kind in DATA}
    return {
        kind: Depth(min(low for low, _ in each), max(high for _, high in each))
        for kind, each in ends.items()
    }


def _widened(before: Depth, after: Depth, attempt: int) -> Depth:
    """A range that covers both. Guessing ahead is safe, since the range is then checked again."""
    low, high = min(before.low, after.low), max(before.high, after.high)
    if low < before.low and attempt >= PATIENCE:
        low = min(low, 1)
    # If even the fewest items are more than before, the stack is growing.
    if high > before.high and (attempt >= PATIENCE or after.low > before.low or high > WARM_UP):
        high = math.inf
    return Depth(low, high)


def _check_step_limit(paths: Sequence[Path]) -> None:
    """Code that a move has no steps for stays on exec. That is harmless if it never runs."""
    is_cut = any(path.exec for path in paths)
    if is_cut and any(path.lacked_code or not path.exec for path in paths):
        raise UnderivableError("code that one move has no steps left for may run in a later one")


def _constants(paths: Sequence[Path]) -> Mapping[Expression, Expression]:
    """The places on the stacks where every move leaves the same number."""
    found = {}
    for kind in DATA:
        tops = zip(*(path.stacks[kind].items[::-1] for path in paths), strict=False)
        for place, values in enumerate(tops):
            if place < WARM_UP and len(set(values)) == 1 and values[0].head == "number":
                found[older_item(kind, place)] = values[0]
    return found
