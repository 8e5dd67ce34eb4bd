"""Choosing, simplifying and measuring the result of a search."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pushopt.gp.simplification import simplify
from pushopt.gp.tuning import tune
from pushopt.gp.variation import Variator
from pushopt.interpreter import Program
from pushopt.runs.search import Winner
from pushopt.runs.workers import Workers
from pushopt.seeds import derive
from pushopt.settings.gp import Finishing
from pushopt.training.fitness import InstanceSet
from pushopt.training.scoring import Scorer
from pushopt.training.search import ProgramSearch
from pushopt.training.tasks import task_record

log = logging.getLogger(__name__)


def select_winner(
    search: ProgramSearch[Any],
    candidates: Sequence[Program],
    settings: Finishing,
    variator: Variator,
    workers: Workers,
) -> Winner:
    """Pick the best candidate on fresh instances, improve it, and measure it on yet others.

    Whatever is picked or simplified on some instances is fitted to them a little, so an error
    measured on the same ones would flatter it.
    """
    log.info("Choosing the winner on fresh instances.")
    training, fitness_function = search.training, search.fitness_function
    scorer = Scorer(InstanceSet(fitness_function, training.final_runs, "choose"), training.probe)
    probes = workers.map(scorer.probe, candidates)
    best = candidates[int(scorer.population(candidates, probes, workers).fitness.argmin())]
    seed = derive("simplify the winner", training.seed)
    # Tuning comes first too, or a useful instruction with a poor constant would be deleted.
    best = tune(best, fitness_function, settings.tuning, workers, stage=1)
    tries, shorten = settings.final_tries, variator.shorten
    winner = simplify(best, scorer.fitness, tries, shorten, seed, workers, scorer.twins)
    winner = tune(winner, fitness_function, settings.tuning, workers, stage=2)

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
