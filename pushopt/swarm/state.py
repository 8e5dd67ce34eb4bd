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
    batch=np.int64,
    has_limits=np.bool_,  # Whether its bounds are wider than its start box.
    has_start=np.bool_,  # These three say which of the last rows are in use.
    has_first_step=np.bool_,
    has_least_step=np.bool_,
    rows=TABLE,
)
# An instance's rows: the optimiser's start box and bounds; the map to the problem's coordinates;
# the problem's own bounds; and the first point, the first step and the least step.
LOWER, UPPER, LOWEST, HIGHEST, SCALE, OFFSET, FLOOR, CEILING, START, FIRST_STEP, LEAST = range(11)

OUTCOME = layout(error=np.float64, used=np.int64, trajectory_hash=np.uint64)
# A new best error of a run, and the unit of budget that found it.
IMPROVEMENT = layout(run=np.int64, used=np.int64, error=np.float64)

# One program of a pool. The first three fields are given; the others are the schedule's.
PROGRAM = layout(
    ranks=np.bool_,  # Whether its feedback is `rank`.
    recalls=np.bool_,  # Whether it uses the history.
    blocks=np.bool_,  # Whether it uses building blocks.
    stretches=np.int64,  # How many it has completed.
    credit=np.float64,
    weight=np.float64,  # In the draw for a stretch.
)
NO_PROGRAM = -1  # What proposed a starting point, or a point of the caller's own.

# A member of a mixed pool. See `pooling.py`.
MEMBER = layout(
    program=np.int64,  # Of its latest move.
    raw=np.float64,  # Its latest feedback, of both kinds.
    rank=np.float64,
    chosen=np.int64,  # The program of its stretch, if the pool is adaptive.
    length=np.int64,  # Of that stretch, in moves.
    results=np.int64,  # Of those moves, so far.
    progress=np.float64,  # By how much those have lowered the swarm's best value.
)

RECENT_STRETCHES = 8
# Where an adaptive pool stands. See `schedule.py`.
SCHEDULE = layout(
    dealt=np.int64,  # How many stretches have been given out in turn, and not by a draw.
    stretches=np.int64,  # How many have been completed.
    rates=(np.float64, RECENT_STRETCHES),  # The progress per move of the latest of those.
    best_value=np.float64,
    best_member=np.int64,
)

# The queue of saved points, for an instance with batches. See `outstanding.py`.
BATCH = layout(
    first=np.int64,  # The place of the oldest.
    saved=np.int64,  # How many there are.
    due=np.int64,  # How many of them belong to the batch that is being evaluated.
)

# What the caller sets before the first call.
CONFIGURATION = layout(
    instances=TABLE,
    outcomes=TABLE,
    routines=TABLE,
    programs=TABLE,  # A PROGRAM record for each routine.
    queue=TABLE,  # Room for the saved points of a batch, or none.
    improvements=TABLE,  # Room to note them in, or none. The loop pauses when it is full.
    behaviour=TABLE,  # A record for each run, or none if behaviour is not measured.
    prior=TABLE,  # See `prior.py`. It may have no rows.
    budget=np.int64,
    draws=np.bool_,  # Whether a routine is drawn for every move.
    adapts=np.bool_,  # Whether the schedule chooses the routine.
    stretch=np.float64,  # These five are its constants. See `settings.swarm.Schedule`.
    memory=np.float64,
    greed=np.float64,
    exploration=np.float64,
    sharing=np.float64,
    ranks=np.bool_,  # Whether any program's feedback is `rank`.
    mixed=np.bool_,  # See `pooling.py`.
    recalls=np.bool_,  # Whether a program uses the history.
    blocks=np.bool_,  # Whether one uses building blocks.
    hashes=np.bool_,  # Whether to keep a hash of the points.
    cutoff=np.float64,  # The remaining runs are skipped once the errors add up to more.
    quota=np.int64,  # The work after which a call pauses, in steps × dimensions.
    fuel=np.int64,  # The steps after which it pauses even in mid-move.
    # If not 0, the caller keeps the budget. Moves out of bounds are then free, and the run ends
    # only after this many in a row.
    patience=np.int64,
    # The loop's progress. It is here because these begin at 0 with every configuration.
    run=np.int64,
    running=np.bool_,
    used=np.int64,
    phase=np.int64,
    noted=np.int64,  # How many improvements.
)
# Where a paused turn stands. TAKEN_UP means that a point of a batch is about to be evaluated.
BETWEEN_TURNS, IN_MID_MOVE, AWAITING_VALUE, TAKEN_UP = range(4)
# Why a call returned.
PAUSED, ASKING, OVER = range(3)

# What the caller may say about the value that it is about to give. The loop clears it afterwards.
ANSWER = layout(
    violation=np.float64,  # How far the point is outside its constraints.
    free=np.bool_,  # Whether the value was known already, and so uses no budget.
    foreign=np.bool_,  # Whether the point is the caller's own, and not one that was proposed.
    late=np.bool_,  # Whether it is for an earlier turn. Then `turn` is the member that moves next.
    turn=np.int64,
    delay=np.int64,  # How many other values came in while a late one was awaited.
)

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
    successes=np.int64,  # Moves that improved on their member's best.
    out_of_bounds=np.int64,  # Free moves out of bounds since the last one within them.
    budget=np.int64,  # Of this run.
    answer=ANSWER,
    trajectory_hash=TABLE,  # One row: a hash of the points so far, in the bits of its floats.
    visits=VISITS,
    members=TABLE,
    proposer=np.int64,  # In a mixed pool, the program that made the current point.
    schedule=SCHEDULE,
    batch=BATCH,
)
