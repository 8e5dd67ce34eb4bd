"""What the building blocks have learnt in a run. A swarm has one SHARED record."""

import numpy as np

from pushopt.compiled.lanes import padded_width
from pushopt.compiled.memory import TABLE, allocate, layout, table
from pushopt.interpreter.machine import MOST_SHAPED, RECENT

MOST_PAIRS = 128  # Of steps and changes of slope. A fixed number keeps the cost linear in D.
MOST_TRIALS = 32  # In one line search.
MOST_ON_AXIS = 160
NOISE_LEVELS = 10  # Distances at which `noise.probe` may compare slopes.
MOST_FITTED = 160  # Points that a model is fitted to.
MOST_MODELLED = 32  # In more dimensions, a model is too slow to fit and needs too many points.
MOST_INDIVIDUALS = 256
RATE_SLOTS = 5  # Generations whose successful rates are remembered.

# The blocks that propose points of their own. Any other point has the label UNLABELLED.
UNLABELLED, START, SLOPES, LINE, COUPLING, AXES, MODEL, POPULATION, NOISE = range(KINDS := 9)
# A point's label, which is kept with it until its value comes in. `serial` is that of its task,
# and each kind of block has its own use for the rest.
POINT_LABEL = layout(kind=np.int64, serial=np.int64, index=np.int64, a=np.float64, b=np.float64)
# One piece of a block's work, such as one line search. Values for an earlier one are out of date.
TASK = layout(serial=np.int64, issued=np.int64, answered=np.int64)

STAGE = layout(
    number=np.int64,  # Counting from 0 in the program.
    count=np.int64,
    first=np.int64,  # Its code.
    last=np.int64,
    routine=np.int64,  # Where the program that those belong to begins.
    round=np.int64,  # How many times the last stage has ended.
    visit=np.int64,  # It grows whenever a stage begins.
    beginning=np.bool_,  # Whether its code is running for the first time in this visit.
    resumed=np.bool_,  # Whether the code that is running had been waiting for a block.
    ended=np.bool_,
    passes=np.int64,  # How many times some code has run out in this move.
    repeat=np.float64,  # The argument of `stage.repeat`.
    repeated_from=np.int64,  # The budget that had been used when its repeats began.
    idle=np.int64,  # Results since it began, or since the latest new leader.
    told=np.int64,  # How many values `recent` has been given in this visit.
    recent=TABLE,
)

# A descent is a sequence of points at which the slopes were measured. The newest is its base.
DESCENT = layout(
    visit=np.int64,  # Of the stage that it belongs to.
    value=np.float64,  # At the base.
    spacing=np.float64,  # Of the finite differences.
    axes=np.int64,  # How many are probed.
    missing=np.int64,  # Probes whose values are still needed.
    second=np.bool_,  # Whether each axis gets a second probe at this base.
    measured=np.bool_,  # Whether the rows PREVIOUS_BASE and PREVIOUS_QUOTIENTS are in use.
    usable=np.bool_,  # Whether the slopes are known, and no line search has failed with them.
    spent_value=np.float64,  # At the latest base where two probes on each axis did not help.
    refinements=np.int64,  # How many times that has made the spacing finer.
    doubted=np.bool_,  # Whether the slopes have misled since `noise.probe` last looked.
    least_spacing=np.float64,  # What that found to be needed, or 0.
    pairs=np.int64,
    steps=TABLE,
    changes=TABLE,
    weights=(np.float64, MOST_PAIRS),
    inverses=(np.float64, MOST_PAIRS),
)

LINE_SEARCH = layout(
    slope=np.float64,  # At its origin, or NaN.
    tolerance=np.float64,
    length=np.float64,  # Of the direction: its root mean square, in shares of the box.
    farthest=np.float64,  # Beyond this place, the bounds leave the point where it is.
    first=np.float64,  # The place to try first.
    count=np.int64,  # Of the places tried. The origin is the first.
    places=(np.float64, MOST_TRIALS),
    values=(np.float64, MOST_TRIALS),
)

NOISE_TEST = layout(
    value=np.float64,  # At the point that its probes start from.
    level=np.int64,  # The slopes before this one were noise.
    slopes=(np.float64, NOISE_LEVELS),  # NaN until they are known.
)

AXIS_SEARCH = layout(
    counts=TABLE,  # One row: how many places have been tried on each axis.
    places=TABLE,  # A row for each axis, in rising order.
    heights=TABLE,  # The values there, up to a constant for each axis.
)

QUADRATIC = layout(
    stored=np.int64,  # How many points `points` has been given.
    points=TABLE,
    values=(np.float64, MOST_FITTED),
    fitted=np.bool_,  # Whether that was done in this move.
    curved=np.bool_,  # If not, `hessian` stands for zeros, whatever it holds.
    rest=np.int64,  # Results to wait for before the next fit.
    failures=np.int64,  # Of its steps, in a row.
    answered=np.bool_,  # Whether the latest result was for one of its steps.
    length=np.float64,  # Of that step, as a size.
    hessian=TABLE,
    metric=TABLE,  # The inverse of the covariance of a random step.
    gaps=TABLE,
    duals=TABLE,
    transposed=TABLE,
    kernel=TABLE,
    columns=TABLE,
)

INDIVIDUALS = layout(
    visit=np.int64,
    count=np.int64,
    points=TABLE,
    values=(np.float64, MOST_INDIVIDUALS),
    archived=np.int64,
    archive=TABLE,  # Individuals that their children have replaced.
    generation=np.int64,
    trials=np.int64,  # In this generation.
    factors=(np.float64, RATE_SLOTS),
    rates=(np.float64, RATE_SLOTS),
    # Over this generation's successes, each weighted by its gain: 1, F, F² and CR.
    sums=(np.float64, 4),
)

SHARED = layout(
    restarts=np.int64,  # The history's count, when the blocks last looked.
    holder=np.int64,  # The kind of block that the program is waiting for, or UNLABELLED.
    served=np.bool_,  # Whether that block has proposed the point of this move.
    first_value=np.float64,
    best_value=np.float64,  # Of the whole run.
    best_found=np.int64,  # The budget that had been used when a restart last beat the ones before.
    lagging=np.bool_,  # Whether the leader is worse than that best.
    ruggedness=np.float64,  # These two are NaN until they have been measured.
    coupling=np.float64,
    trust=np.float64,
    corners=(np.float64, 4),  # The values that `axis.probe` compares.
    tasks=(TASK, KINDS),
    stage=STAGE,
    descent=DESCENT,
    line=LINE_SEARCH,
    noise=NOISE_TEST,
    axes=AXIS_SEARCH,
    model=QUADRATIC,
    population=INDIVIDUALS,
    rows=TABLE,
    square=TABLE,  # Room for two D × D matrices, if D is small enough for a step to have a shape.
    other_square=TABLE,
)
(
    BEST,  # The best point of the whole run.
    BASE,
    PREVIOUS_BASE,
    PROBED_AXES,
    QUOTIENTS,  # From the first probe on each axis.
    SECOND_QUOTIENTS,
    PREVIOUS_QUOTIENTS,
    BENDS,  # Half the second derivative on each axis, which corrects a single probe.
    GRADIENT,
    FREE,  # 1 on the axes that a step may change, and 0 on the others.
    ORIGIN,
    DIRECTION,
    MODEL_GRADIENT,
    REGION_LOWER,  # Where a population's first individuals are drawn.
    REGION_UPPER,
    WORK,
    MORE_WORK,
    YET_MORE_WORK,
) = range(ROWS := 18)


class SharedMemory:
    """Owns a SHARED record and all that it points to."""

    def __init__(self, dim: int) -> None:
        self.record = allocate((1,), SHARED)
        width, shaped = padded_width(dim), dim * (dim <= MOST_SHAPED)
        modelled, fitted = (dim, MOST_FITTED) if dim <= MOST_MODELLED else (0, 0)
        shapes = {
            "rows": (ROWS, width),
            "square": (shaped, width),
            "other_square": (shaped, width),
            "stage.recent": (1, RECENT),
            "descent.steps": (MOST_PAIRS, width),
            "descent.changes": (MOST_PAIRS, width),
            "axes.counts": (1, width),
            "axes.places": (dim, MOST_ON_AXIS),
            "axes.heights": (dim, MOST_ON_AXIS),
            "model.points": (fitted, width),
            "model.hessian": (modelled, width),
            "model.metric": (modelled, width),
            "model.gaps": (fitted, width),
            "model.duals": (fitted, width),
            "model.transposed": (modelled, MOST_FITTED),
            "model.kernel": (fitted, MOST_FITTED + 8),
            "model.columns": (4, MOST_FITTED),
            "population.points": (MOST_INDIVIDUALS, width),
            "population.archive": (MOST_INDIVIDUALS, width),
        }
        self.tables = {name: allocate(shape) for name, shape in shapes.items()}
        for name, rows in self.tables.items():
            part, _, field = name.rpartition(".")
            (self.record[part] if part else self.record)[field] = table(rows)
