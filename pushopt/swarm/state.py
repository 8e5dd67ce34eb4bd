"""The records that the swarm loop works on."""

import numpy as np

from pushopt.compiled.lanes import LANES
from pushopt.compiled.memory import TABLE, layout
from pushopt.compiled.random import STREAM
from pushopt.swarm.watching import VISITS

TARGET = 1e-8  # A run on a benchmark stops at this error.
RECENT = 2 * LANES  # How many values `rank` feedback compares with.

# One optimisation run. See `benchmarks.Instance`.
INSTANCE = layout(
    seed=np.int64,
    objective=np.int64,
    data=np.int64,
    repeatable=np.bool_,
    bounded=np.bool_,
    gain=np.float64,
    bias=np.float64,
    rows=TABLE,
)
LOWER, UPPER, SCALE, OFFSET = range(4)

OUTCOME = layout(error=np.float64, used=np.int64)

# What the caller sets before the first call.
ORDERS = layout(
    instances=TABLE,
    outcomes=TABLE,
    routines=TABLE,
    marks=TABLE,  # One row: the units of budget after which the best error is noted, then infinity.
    curves=TABLE,  # Those errors, a row for each run.
    behaviour=TABLE,  # A record for each run, or none if the runs are not watched.
    budget=np.int64,
    draws=np.bool_,  # Whether a routine is drawn for every move.
    ranks=np.bool_,  # Whether the feedback is `rank`.
    allowance=np.float64,  # The remaining runs are skipped once the errors add up to more.
    run=np.int64,
    used=np.int64,
)

SWARM = layout(
    orders=ORDERS,
    machines=TABLE,
    best_values=TABLE,
    mapped=TABLE,  # One row: the point as the objective sees it.
    random=STREAM,
    noise=STREAM,
    member=np.int64,
    iteration=np.int64,  # −1 while the members get their starting points.
    leader=np.int64,
    best_error=np.float64,
    improvements=np.int64,
    mark=np.int64,  # The next one.
    told=np.int64,  # How many values `recent` has been given.
    recent=(np.float64, RECENT),
    visits=VISITS,
)
