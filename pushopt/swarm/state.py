"""The records that the swarm loop works on."""

import numpy as np

from pushopt.compiled.memory import TABLE, layout
from pushopt.compiled.random import STREAM
from pushopt.swarm.behaviour import VISITS

# One optimisation run. See `benchmarks.Instance`.
INSTANCE = layout(
    seed=np.int64,
    objective=np.int64,  # 0 if the caller is to be asked for each value.
    data=np.int64,
    repeatable=np.bool_,
    bounded=np.bool_,
    target=np.float64,
    gain=np.float64,
    bias=np.float64,
    budget_factor=np.float64,
    rows=TABLE,
)
# The optimiser's box, the map to the problem's coordinates, and the problem's own box.
LOWER, UPPER, SCALE, OFFSET, FLOOR, CEILING = range(6)

OUTCOME = layout(error=np.float64, used=np.int64, trajectory_hash=np.uint64)

# What the caller sets before the first call.
CONFIGURATION = layout(
    instances=TABLE,
    outcomes=TABLE,
    routines=TABLE,
    checkpoints=TABLE,  # One row: when the best error is noted, and then infinity.
    curves=TABLE,  # Those errors, a row for each run.
    behaviour=TABLE,  # A record for each run, or none if the runs are not watched.
    budget=np.int64,
    draws=np.bool_,  # Whether a routine is drawn for every move.
    ranks=np.bool_,  # Whether the feedback is `rank`.
    recalls=np.bool_,  # Whether a program uses the history.
    hashes=np.bool_,  # Whether to keep a checksum of the points.
    cutoff=np.float64,  # The remaining runs are skipped once the errors add up to more.
    quota=np.int64,  # The work after which a call pauses, in steps × dimensions.
    fuel=np.int64,  # The steps after which it pauses even in mid-move.
    # If not 0, moves out of the box use no budget, and the run ends after this many in a row.
    patience=np.int64,
    keeps_start=np.bool_,  # Whether the first member starts at the current point it was given.
    run=np.int64,
    used=np.int64,
    phase=np.int64,
)
# Where a paused turn stands.
BETWEEN_TURNS, IN_MID_MOVE, AWAITING_VALUE = range(3)
# Why a call returned.
PAUSED, ASKING, OVER = range(3)

SWARM = layout(
    configuration=CONFIGURATION,
    machines=TABLE,
    best_values=TABLE,
    mapped=TABLE,  # One row: the point as the objective sees it.
    rng=STREAM,
    noise=STREAM,
    member=np.int64,
    iteration=np.int64,  # −1 while the members get their starting points.
    leader=np.int64,
    value=np.float64,  # Of the latest turn.
    best_error=np.float64,
    improvements=np.int64,
    out_of_bounds=np.int64,  # Free moves out of the box since the last one inside it.
    checkpoint=np.int64,  # The next one.
    budget=np.int64,  # Of this run.
    trajectory_hash=TABLE,  # One row: a checksum of the points so far, in the bits of its floats.
    visits=VISITS,
)
