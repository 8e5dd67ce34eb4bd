"""What an optimiser does, measured from real runs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Unpack

import numpy as np
import pyarrow as pa

from pushopt import limits
from pushopt.algorithms.sources import Source, read_optimiser
from pushopt.analysis.measuring import fitness_function_for
from pushopt.analysis.moves import Origin, classify
from pushopt.runs.progress import Progress
from pushopt.runs.workers import Workers
from pushopt.settings.analysis import ExplainOptions
from pushopt.settings.keywords import ExplainKeywords
from pushopt.settings.signatures import takes
from pushopt.swarm import Optimiser
from pushopt.swarm.recording import record
from pushopt.training.fitness import InstanceSet
from pushopt.training.means import Means, measure_means

RECORDED_MOVES = 20_000  # Whole runs are recorded, up to about this many moves.
PHASES = 4
FEW = 30  # No conclusion is drawn from fewer moves than this.


@dataclass(frozen=True)
class Explanation:
    """What `explain` measured. `format_explanation` puts it in words.

    The moves are recorded on the first problem. A *step* is the distance that a move covers, as a
    share of the box's diagonal.

    Attributes
    ----------
    dim, budget, swarm, moves : int
        The free axes, budget and swarm size of the recorded runs, and their number of moves.
    origins : dict of str to float
        Of the moves to a new point, the share that starts from each of "own_best", "own_current",
        "own" (one of those two), "others_best", "others_current" and "none".
    still, improves, leaves_box : float
        The shares of all moves that repeat a best or current point, that improve on the member's
        best, and that leave the box.
    axes : tuple of 3 int, or None
        The quartiles of the number of axes that a move changes. None if it never moves.
    response : float or None
        The step after a success, divided by that after a failure. None if either is too rare.
    phases : pyarrow.Table
        For each `quarter` of a run, the median `step`, `improves` and `leaves_box`.
    means : Means
        The whole optimiser's mean on each problem, as tuples of `problems`, `measures` and
        `values`.
    removals : pyarrow.Table
        A row for each instruction or number, or for each program of a pool: its `place`, the text
        `removed`, and the mean without it on each problem (`errors`) and overall (`error`).

    Examples
    --------
    >>> found = pushopt.explain("paper-f9", dim=2, budget=100, runs=3, progress=False)
    >>> found.problems, found.measure, found.removals.column_names
    (['F9 in 2-D'], 'error', ['place', 'removed', 'error', 'errors'])
    """

    dim: int
    budget: int
    swarm: int
    moves: int
    origins: dict[str, float]
    still: float
    axes: tuple[int, ...] | None
    improves: float
    leaves_box: float
    response: float | None
    phases: pa.Table
    means: Means
    removals: pa.Table

    @property
    def problems(self) -> list[str]:
        """The names of the problems."""
        return list(self.means.problems)

    @property
    def measure(self) -> str:
        """What the figures are: "error", "score" or "value", as in `Run.measure`."""
        return self.means.measure

    @property
    def error(self) -> float:
        """The whole optimiser's mean `measure`.

        Over several problems, errors are averaged geometrically. Values cannot be, so compare
        those one by one, in `means`.
        """
        return self.means.overall


@takes(ExplainOptions)
def explain(source: Source, /, **settings: Unpack[ExplainKeywords]) -> Explanation:
    """Measure how an optimiser moves, and how much each of its instructions matters.

    Parameters
    ----------
    source : str, path, Run or Optimiser
        A name from `pushopt list`, a run's folder, or a file that holds an optimiser.

    Returns
    -------
    Explanation

    Examples
    --------
    >>> climber = pushopt.Optimiser.from_text("(-1 vector.best 0 0.1 vector.dim+)")
    >>> pushopt.explain(climber, function="F9", budget=100, runs=3, progress=False).axes
    (1, 1, 1)
    """
    options = ExplainOptions.from_user(settings)
    with Progress(options.execution.progress), Workers(options.execution.workers) as workers:
        optimiser = read_optimiser(source, options.reading)
        fitness_function = fitness_function_for(optimiser, options.measurement, workers.count)
        if not fitness_function.compiled:
            workers.use_processes()
        instance_set = InstanceSet(fitness_function, fitness_function.settings.runs, "explain")
        budget = min(fitness_function.settings.usual_budget, limits.RECORDED)
        instances = instance_set.tables[0].instances[: max(1, RECORDED_MOVES // budget)]
        moves = np.concatenate(
            [classify(record(optimiser, each, budget), each, optimiser.swarm) for each in instances]
        )
        places, parts, shortened = list(zip(*_removals(optimiser), strict=True)) or ((), (), ())
        whole, *without = workers.map(
            partial(measure_means, [instance_set]), [optimiser, *shortened]
        )

    steps = moves[moves["axes"] > 0]
    removals = {
        "place": places,
        "removed": parts,
        "error": [each.overall for each in without],
        "errors": [list(each.values) for each in without],
    }
    return Explanation(
        dim=int(np.count_nonzero(instances[0].scale)),
        budget=budget,
        swarm=optimiser.swarm,
        moves=len(moves),
        origins=_origins(steps),
        still=_share(moves["axes"] == 0),
        axes=tuple(np.quantile(steps["axes"], (0.25, 0.5, 0.75), method="nearest").tolist())
        if len(steps)
        else None,
        improves=_share(moves["improved"]),
        leaves_box=_share(moves["outside"]),
        response=_response(moves),
        phases=pa.Table.from_pylist([_phase(moves, number) for number in range(PHASES)]),
        means=whole,
        removals=pa.table(removals),
    )


def _share(flags: np.ndarray) -> float:
    return float(flags.sum() / max(len(flags), 1))


def _removals(optimiser: Optimiser) -> Iterator[tuple[int, str, Optimiser]]:
    """Each part's place and text, and the optimiser without it."""
    routines = optimiser.routines
    if len(routines) > 1:
        for place, (program, _) in enumerate(routines):
            others = [other for other in range(len(routines)) if other != place]
            yield place + 1, str(program), optimiser.with_only(others)
        return
    program = routines[0].program
    atoms = (point for point in program.points if program.tokens[point] != "(")
    for place, point in enumerate(atoms, 1):
        yield place, program.tokens[point], optimiser.with_program(0, program.replace(point, ()))


def _origins(steps: np.ndarray) -> dict[str, float]:
    """The share of the moves that starts from each origin."""
    counts = np.bincount(steps["origin"], minlength=len(Origin)).astype(float)
    own = [Origin.OWN_BEST, Origin.OWN_CURRENT]
    # A long step from the best point (position 0) may end nearer to the current point (above 0.5),
    # and be counted for the wrong one. If steps have no favourite direction, as many end below
    # −0.5, so that number is moved back. The same holds the other way round.
    positions = steps["position"][np.isin(steps["origin"], own)]
    mostly_best = counts[Origin.OWN_BEST] > counts[Origin.OWN_CURRENT]
    miscounted = int(np.sum(positions < -0.5)) if mostly_best else -int(np.sum(positions > 1.5))
    miscounted = np.clip(miscounted, -counts[Origin.OWN_BEST], counts[Origin.OWN_CURRENT])
    counts[own] += miscounted, -miscounted
    # Moves that fit both points are shared between the two in the same proportion as the others.
    if counts[own].sum() >= FEW:
        counts[own] *= 1 + counts[Origin.OWN] / counts[own].sum()
        counts[Origin.OWN] = 0
    return {
        origin.name.lower(): float(counts[origin] / len(steps))
        for origin in Origin
        if counts[origin]
    }


def _response(moves: np.ndarray) -> float | None:
    moves = moves[~np.isnan(moves["relative_step"])]
    groups = [
        moves["relative_step"][moves["after_success"] == success] for success in (True, False)
    ]
    return (
        float(np.exp(groups[0].mean() - groups[1].mean())) if min(map(len, groups)) >= FEW else None
    )


def _phase(moves: np.ndarray, number: int) -> dict[str, float | None]:
    own = moves[(moves["time"] * PHASES).astype(int) == number]
    steps = own["step"][(own["axes"] > 0) & np.isfinite(own["step"])]
    return {
        "quarter": number + 1,
        "step": float(np.median(steps)) if len(steps) else None,
        "improves": _share(own["improved"]),
        "leaves_box": _share(own["outside"]),
    }
