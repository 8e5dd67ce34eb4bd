"""Tuning a program's float literals with CMA-ES, on their logarithms."""

import logging

import numpy as np

from pushopt.algorithms.strategies import cma_strategy
from pushopt.interpreter import Program
from pushopt.interpreter.program import float_token, is_float
from pushopt.runs.workers import Workers
from pushopt.seeds import derive
from pushopt.training.fitness import FitnessFunction, InstanceSet

POPULATION = 20
DEVIATION = 0.25

log = logging.getLogger(__name__)


def tune(
    program: Program,
    fitness_function: FitnessFunction,
    rounds: int,
    workers: Workers,
    stage: int = 1,
) -> Program:
    """The program with better literals, or as it was if fresh instances show no improvement.

    Each round has its own instances, so the best score of all rounds would mostly show luck. The
    tuned literals are therefore CMA-ES's mean, averaged over the last third of the rounds.
    """
    places = [place for place, token in enumerate(program.tokens) if is_float(token)]
    if not (places and rounds):
        return program

    def scaled(logarithms: np.ndarray) -> Program:
        tokens = list(program.tokens)
        for place, factor in zip(places, np.exp(logarithms), strict=True):
            tokens[place] = float_token(float(tokens[place]) * factor, 3)
        return Program(tuple(tokens))

    settings = fitness_function.settings
    log.info(f"Tuning its constants, stage {stage} of 2.")
    rng = np.random.default_rng(derive("tune", stage, settings.seed))
    strategy = cma_strategy(np.zeros(len(places)), DEVIATION, rng, popsize=POPULATION)
    means = []
    for number in range(rounds):
        instance_set = InstanceSet(fitness_function, settings.runs, "tune", stage, number)
        points = strategy.ask()
        optimisers = [fitness_function.optimiser(scaled(point)) for point in points]
        strategy.tell(points, workers.map(instance_set.mean_error, optimisers))
        means.append(strategy.mean.copy())
    tuned = scaled(np.mean(means[2 * rounds // 3 :], axis=0))
    judge = InstanceSet(fitness_function, settings.final_runs, "judge the tuning", stage)
    errors = workers.map(
        judge.mean_error, [fitness_function.optimiser(each) for each in (tuned, program)]
    )
    return tuned if errors[0] <= errors[1] else program
