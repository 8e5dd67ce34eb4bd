"""Choosing, simplifying and measuring the result of a search."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pushopt.gp.simplification import simplify
from pushopt.gp.tuning import tune
from pushopt.gp.variation import Variator
from pushopt.interpreter import Program
from pushopt.runs.trial import Trainer, Trial
from pushopt.runs.workers import Workers
from pushopt.seeds import derive
from pushopt.swarm import Optimiser

log = logging.getLogger(__name__)


def crown(
    candidates: Sequence[Program],
    trainer: Trainer,
    variator: Variator,
    workers: Workers,
    provenance: dict[str, Any],
) -> Optimiser:
    """The best candidate on fresh instances, simplified on those, tuned, and measured afresh."""
    log.info("Choosing the winner on fresh instances.")
    training, settings = trainer.settings, variator.settings
    trial = Trial(trainer, training.final_runs, "choose")
    candidates = list(dict.fromkeys(candidates))
    fitness = workers.map(trial.fitness, candidates)
    best = candidates[fitness.index(min(fitness))]
    seed = derive("simplify the winner", training.seed)
    winner = simplify(best, trial.fitness, settings.final_tries, variator.shorten, seed, workers)
    if (tuned := tune(winner, trainer, settings.tuning, workers)) != winner:
        judge = Trial(trainer, training.final_runs, "judge the tuning")
        winner = min(tuned, winner, key=judge.fitness)

    optimiser = trainer.optimiser(winner)
    errors = Trial(trainer, training.final_runs, "report").run_errors(optimiser)
    by_function = dict(zip(trainer.cases, trainer.by_case(errors).tolist(), strict=True))
    measured = {"error": float(errors.mean()), "errors": by_function, "error_runs": errors.size}
    return replace(optimiser, provenance=provenance | measured | {"finished": True})
