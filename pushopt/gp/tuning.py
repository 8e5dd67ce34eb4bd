"""Tuning float literals with CMA-ES, on their logarithms."""

import logging
from collections.abc import Callable

import numpy as np

from pushopt.algorithms.strategies import cma_strategy
from pushopt.interpreter import Program
from pushopt.interpreter.program import float_token, is_float
from pushopt.runs.progress import Progress
from pushopt.runs.workers import Workers
from pushopt.seeds import derive
from pushopt.swarm import Optimiser
from pushopt.training.fitness import FitnessFunction, InstanceSet

POPULATION = 20
DEVIATION = 0.25

Measure = Callable[[Optimiser], float]  # On some instances. Lower is better.

log = logging.getLogger(__name__)


def tune_optimiser(
    optimiser: Optimiser,
    measure_for: Callable[[int], Measure],
    judge: Measure,
    *,
    rounds: int,
    seed: int,
    workers: Workers,
    progress: Progress | None = None,
) -> Optimiser:
    """The optimiser with better literals, or as it was if the `judge` finds no improvement.

    `measure_for(number)` measures on that round's own instances, so the best score of all rounds
    would mostly show luck. The tuned literals are therefore CMA-ES's mean, averaged over the last
    third of the rounds.
    """
    count = sum(is_float(token) for program, _ in optimiser.routines for token in program.tokens)
    if not (count and rounds):
        return optimiser
    progress = progress or Progress(False)
    progress.begin("tuning round", rounds)
    rng = np.random.default_rng(seed)
    strategy = cma_strategy(np.zeros(count), DEVIATION, rng, popsize=POPULATION)
    means = []
    for number in range(rounds):
        points = strategy.ask()
        optimisers = [_scaled(optimiser, point) for point in points]
        strategy.tell(points, workers.map(measure_for(number), optimisers))
        means.append(strategy.mean.copy())
        progress.update(number + 1)
    tuned = _scaled(optimiser, np.mean(means[2 * rounds // 3 :], axis=0))
    after, before = workers.map(judge, [tuned, optimiser])
    return tuned if after <= before else optimiser


def _scaled(optimiser: Optimiser, logarithms: np.ndarray) -> Optimiser:
    factors = iter(np.exp(logarithms))
    for place, (program, _) in enumerate(optimiser.routines):
        tokens = tuple(
            float_token(float(token) * next(factors), 3) if is_float(token) else token
            for token in program.tokens
        )
        optimiser = optimiser.with_program(place, Program(tokens))
    return optimiser


def tune(
    program: Program,
    fitness_function: FitnessFunction,
    rounds: int,
    workers: Workers,
    stage: int = 1,
) -> Program:
    """Tune one program on the problems of a search."""
    if not (rounds and any(map(is_float, program.tokens))):
        return program
    settings = fitness_function.settings
    log.info(f"Tuning its constants, stage {stage} of 2.")

    def measure_for(number: int) -> Measure:
        return InstanceSet(fitness_function, settings.runs, "tune", stage, number).mean_error

    judge = InstanceSet(fitness_function, settings.final_runs, "judge the tuning", stage)
    tuned = tune_optimiser(
        fitness_function.optimiser(program),
        measure_for,
        judge.mean_error,
        rounds=rounds,
        seed=derive("tune", stage, settings.seed),
        workers=workers,
    )
    return tuned.routines[0].program
