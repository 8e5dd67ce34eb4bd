"""What an optimiser does, measured from real runs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
import pyarrow as pa

from pushopt.algorithms.sources import Source, read_optimiser
from pushopt.analysis.habits import Origin, classify
from pushopt.analysis.subject import fitness_function_for
from pushopt.errors import InputError
from pushopt.runs.progress import Progress
from pushopt.runs.workers import Workers
from pushopt.settings.analysis import ExplainOptions
from pushopt.settings.keywords import ExplainKeywords
from pushopt.settings.signatures import takes
from pushopt.settings.training import measure
from pushopt.swarm import Optimiser
from pushopt.swarm.recording import record
from pushopt.training.fitness import InstanceSet

RECORDED_MOVES = 20_000  # About this many are looked at.
PHASES = 4
FEW = 30  # Moves. Fewer than this say nothing of a habit.


@dataclass(frozen=True)
class Explanation:
    """Shares are of all moves. Steps are shares of the box's diagonal."""

    problems: list[str]
    dim: int  # The free axes of the first problem, on which the moves are recorded.
    budget: int
    swarm: int
    moves: int
    origins: dict[str, float]  # Of the moves that go somewhere new, by `habits.Origin`.
    still: float  # The share that go to a point already known.
    axes: tuple[float, ...] | None  # The quartiles of the number that a step changes.
    improves: float
    leaves_box: float
    response: float | None  # The step after a success, over that after a failure.
    phases: pa.Table  # For each quarter of a run: step, improves and leaves_box.
    measure: str  # "error", or "score" if it was trained on gains.
    error: float
    removals: pa.Table  # The error without each instruction, or without each program of a pool.


@takes(ExplainOptions)
def explain(source: Source, /, **settings: Unpack[ExplainKeywords]) -> Explanation:
    """Measure how an optimiser moves. The keywords are the flags of `pushopt explain`."""
    options = ExplainOptions.from_user(settings)
    with Progress(options.execution.progress), Workers(options.execution.workers) as workers:
        optimiser = read_optimiser(source, options.reading)
        fitness_function = fitness_function_for(optimiser, options.measurement, workers.count)
        if not fitness_function.compiled:
            workers.use_processes()
        instance_set, budget = (
            InstanceSet(fitness_function, fitness_function.settings.runs, "explain"),
            fitness_function.settings.budget,
        )
        instances = instance_set.tables[0].instances[: max(1, RECORDED_MOVES // budget)]
        moves = np.concatenate(
            [classify(record(optimiser, each, budget), each, optimiser.swarm) for each in instances]
        )
        if not len(moves):
            raise InputError(
                "the starting points use the whole budget, so there are no moves to explain"
            )
        places, parts, rests = list(zip(*_removals(optimiser), strict=True)) or ((), (), ())
        error, *errors = workers.map(instance_set.mean_error, [optimiser, *rests])

    steps = moves[moves["axes"] > 0]
    return Explanation(
        problems=[f"{family.name} in {family.dim}-D" for family in fitness_function.families],
        dim=int(np.count_nonzero(instances[0].scale)),
        budget=budget,
        swarm=optimiser.swarm,
        moves=len(moves),
        origins=_origins(steps),
        still=1 - len(steps) / len(moves),
        axes=tuple(np.quantile(steps["axes"], (0.25, 0.5, 0.75), method="nearest").tolist())
        if len(steps)
        else None,
        improves=float(moves["improved"].mean()),
        leaves_box=float(moves["outside"].mean()),
        response=_response(moves),
        phases=pa.Table.from_pylist(
            [_phase(moves, number) for number in range(min(PHASES, budget - optimiser.swarm))]
        ),
        measure=measure(fitness_function.settings.fitness),
        error=error,
        removals=pa.table({"place": places, "removed": parts, "error": errors}),
    )


def _removals(optimiser: Optimiser) -> Iterator[tuple[int, str, Optimiser]]:
    """Each part's place and text, and the optimiser without it."""
    routines = optimiser.routines
    if len(routines) > 1:
        for place, (program, _) in enumerate(routines):
            yield (
                place + 1,
                str(program),
                replace(optimiser, routines=routines[:place] + routines[place + 1 :]),
            )
        return
    program = routines[0].program
    atoms = (point for point in program.points if program.tokens[point] != "(")
    for place, point in enumerate(atoms, 1):
        yield place, program.tokens[point], optimiser.with_program(0, program.replace(point, ()))


def _origins(steps: np.ndarray) -> dict[str, float]:
    """Where the best and the current point were one, the other moves tell which was meant."""
    counts = np.bincount(steps["origin"], minlength=len(Origin)).astype(float)
    told = [Origin.OWN_BEST, Origin.OWN_CURRENT]
    # A long step from one of the two may end nearer to the other. As many steps go as far the
    # opposite way, and those can be counted.
    lean = steps["lean"][np.isin(steps["origin"], told)]
    mostly_best = counts[Origin.OWN_BEST] > counts[Origin.OWN_CURRENT]
    strayed = int(np.sum(lean < -0.5)) if mostly_best else -int(np.sum(lean > 1.5))
    strayed = np.clip(strayed, -counts[Origin.OWN_BEST], counts[Origin.OWN_CURRENT])
    counts[told] += strayed, -strayed
    if counts[told].sum() >= FEW:
        counts[told] *= 1 + counts[Origin.OWN] / counts[told].sum()
        counts[Origin.OWN] = 0
    return {
        origin.name.lower(): float(counts[origin] / len(steps))
        for origin in Origin
        if counts[origin]
    }


def _response(moves: np.ndarray) -> float | None:
    moves = moves[~np.isnan(moves["surprise"])]
    groups = [moves["surprise"][moves["after_success"] == success] for success in (True, False)]
    return (
        float(np.exp(groups[0].mean() - groups[1].mean())) if min(map(len, groups)) >= FEW else None
    )


def _phase(moves: np.ndarray, number: int) -> dict[str, Any]:
    own = moves[(moves["time"] * PHASES).astype(int) == number]
    steps = own["step"][own["axes"] > 0]
    return {
        "quarter": number + 1,
        "step": float(np.median(steps)) if len(steps) else None,
        "improves": float(own["improved"].sum() / max(len(own), 1)),
        "leaves_box": float(own["outside"].sum() / max(len(own), 1)),
    }
