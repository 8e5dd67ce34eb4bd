"""Choosing, simplifying and measuring the result of a search."""

import logging
import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from pushopt.gp.edits import EditTrials
from pushopt.gp.linear import LinearVariator
from pushopt.gp.pairs import single_runs
from pushopt.gp.simplification import (
    Simplifying,
    Tries,
    at_random,
    each_stage,
    each_unit,
    simplifying,
)
from pushopt.gp.tuning import tune_optimiser
from pushopt.gp.variation import Variator
from pushopt.interpreter import Program, parse
from pushopt.runs.memo import Memo
from pushopt.runs.search import Winner
from pushopt.runs.workers import Workers
from pushopt.seeds import derive
from pushopt.settings.gp import FEWEST_EDITING_ROUNDS, Finishing
from pushopt.swarm import Optimiser
from pushopt.training.fitness import FitnessFunction, InstanceSet
from pushopt.training.scoring import Scorer
from pushopt.training.search import ProgramSearch
from pushopt.training.tasks import task_record

log = logging.getLogger(__name__)


def select_winner(
    search: ProgramSearch[Any],
    candidates: Callable[[], Sequence[Program]],
    settings: Finishing,
    variator: Variator,
    workers: Workers,
) -> Winner:
    """Pick the best candidate on fresh instances, improve it, and measure it on yet others.

    Whatever is picked or simplified on some instances is fitted to them a little, so an error
    measured on the same ones would flatter it. Each step is noted in the search's memo, so after a
    resume, `candidates` is not called again once one has been picked.
    """
    training, fitness_function, memo = search.training, search.fitness_function, search.memo

    @cache
    def scorer() -> Scorer:
        return Scorer(InstanceSet(fitness_function, training.final_runs, "choose"), training.probe)

    def choose() -> str:
        log.info("Choosing the winner on fresh instances.")
        programs = candidates()
        probes = workers.map(scorer().probe, programs)
        return str(programs[int(scorer().population(programs, probes, workers).fitness.argmin())])

    best = parse(memo.once("chosen", choose))
    # Tuning comes first too, or a useful instruction with a poor constant would be deleted.
    best = tuned = _tuned(best, 1, search, settings, variator, workers)
    seed, left = derive("simplify the winner", training.seed), settings.final_tries
    if variator.settings.genome == "linear" and left >= (units := each_unit(best).total):
        if (tries := each_stage(best)).total <= left - units:
            best = _simplified(best, "deleting stages", tries, scorer, workers, memo)
        tries = each_unit(best)
    else:
        tries = at_random(variator.shorten, left, seed)
    best = _simplified(best, "simplifying", tries, scorer, workers, memo)
    winner = best if best == tuned else _tuned(best, 2, search, settings, variator, workers)

    optimiser = fitness_function.optimiser(winner)
    errors = InstanceSet(fitness_function, training.final_runs, "report").run_errors(optimiser)
    by_function = dict(
        zip(fitness_function.cases, fitness_function.by_case(errors).tolist(), strict=True)
    )
    error = fitness_function.fitness(errors)
    measured = {"error": error, "errors": by_function, "error_runs": errors.size, "finished": True}
    task = task_record(fitness_function, variator.settings.genome)
    optimiser = replace(optimiser, trained_on=task, provenance=search.provenance() | measured)
    return Winner(optimiser, error, errors.size)


def _tuned(
    program: Program,
    number: int,
    search: ProgramSearch[Any],
    settings: Finishing,
    variator: Variator,
    workers: Workers,
) -> Program:
    """The first tuning may edit the code. The second only settles the literals that are left."""
    training, fitness_function, trials = search.training, search.fitness_function, None
    can_edit = variator.settings.genome == "linear" and settings.tuning >= FEWEST_EDITING_ROUNDS
    if settings.tuning_edits and number == 1 and can_edit:
        single_edits = variator.settings.changed(edits=1, perturbation=0)
        trials = EditTrials(LinearVariator(single_edits, training.language), settings.tuning_edits)
    tuned = tune_optimiser(
        fitness_function.optimiser(program),
        lambda turn: single_runs(
            [InstanceSet(fitness_function, training.runs, "tune", number, turn)]
        ),
        partial(_judge, fitness_function, number),
        rounds=settings.tuning,
        seed=derive("tune", number, training.seed),
        workers=workers,
        trials=trials,
        memo=search.memo,
        name="tuning" if number == 1 else "tuning again",
    )
    return tuned.routines[0].program


def _judge(fitness_function: FitnessFunction, number: int, optimiser: Optimiser) -> float:
    runs = fitness_function.settings.final_runs
    return InstanceSet(fitness_function, runs, "judge the tuning", number).mean_error(optimiser)


def _simplified(
    program: Program,
    name: str,
    tries: Tries,
    scorer: Callable[[], Scorer],
    workers: Workers,
    memo: Memo,
) -> Program:
    if not tries.total:
        return program
    text, error, done = memo.once(name, lambda: (str(program), scorer().fitness(program), 0))
    if error == math.inf:  # Every deletion would tie with it.
        log.warning("The winner found no finite value in some run, so it is not simplified.")
        return program
    state = start = Simplifying(parse(text), error, done)
    if done < tries.total:
        memo.progress.begin(f"{name}: try", tries.total, done)
        # If the probe is all the runs, finding a twin saves none.
        twins = scorer().twins if scorer().percentage < 100 else operator.eq
        for state in simplifying(start, scorer().fitness, tries, workers, twins):
            memo.put(name, (str(state.program), state.error, state.done))
            memo.progress.update(state.done, f"{state.program.size:,} points")
    return state.program
