"""Tuning float literals under noise, on their logarithms.

This is a separable natural evolution strategy (Schaul et al., 2011) with mirrored samples. The two
of a pair lie on opposite sides of the mean and run on the same instances. Their difference shows
the slope, which moves the mean. Their sum shows the curvature, which narrows the deviation of each
literal that is sensitive. Only ranks are used, so one wild result cannot throw the mean far.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from pushopt.interpreter import Program
from pushopt.interpreter.program import float_token, is_float
from pushopt.runs.memo import Memo
from pushopt.runs.progress import Progress
from pushopt.runs.workers import Workers
from pushopt.seeds import derive
from pushopt.settings.swarm import SCHEDULE_RANGES
from pushopt.swarm import Optimiser
from pushopt.training.fitness import FitnessFunction, InstanceSet

PAIRS = 10  # In a round.
FIRST_DEVIATION, NARROWEST, WIDEST = 0.25, 0.02, 0.4
MEAN_RATE = 1.5  # The learning rate of the mean, at first.
HALVED_AFTER = 60  # Rounds, for that rate.
DEVIATION_RATE = 0.3
# Each round, the logarithm of a deviation goes this share of the way to the widest. So a deviation
# stays narrow only while the results keep calling for that, and noise alone cannot collapse it.
WIDENING = 0.03

Measure = Callable[[Optimiser], float]  # On some instances. Lower is better.


class Strategy(NamedTuple):
    """Each array has the logarithm of a factor for each literal."""

    mean: np.ndarray
    deviation: np.ndarray
    total: np.ndarray  # Of the means in the second half of the rounds.

    def after(self, number: int, rounds: int, draws: np.ndarray, values: np.ndarray) -> "Strategy":
        """`values` are those of mean + deviation × draws, and then of their mirror images."""
        # Each value's rank, counted from the middle, with a spread of about 1. Higher is better.
        worse = values > values[:, None]
        utility = worse.sum(axis=1) - worse.sum(axis=0)
        plus, minus = np.split(utility * math.sqrt(3) / len(values), 2)
        slope = ((plus - minus)[:, None] * draws).sum(axis=0) / len(values)
        width = ((plus + minus)[:, None] * (draws**2 - 1)).sum(axis=0) / len(values)
        mean = self.mean + MEAN_RATE / (1 + number / HALVED_AFTER) * self.deviation * slope
        change = DEVIATION_RATE * width + WIDENING * np.log(WIDEST / self.deviation)
        deviation = np.clip(self.deviation * np.exp(change), NARROWEST, WIDEST)
        return Strategy(mean, deviation, self.total + mean * (number >= rounds // 2))


def tune_optimiser(
    optimiser: Optimiser,
    measure_for: Callable[[int], Measure],
    judge: Measure,
    *,
    rounds: int,
    seed: int,
    workers: Workers,
    progress: Progress | None = None,
    memo: Memo | None = None,
    name: str = "tuning",
) -> Optimiser:
    """The optimiser with better literals, or as it was if the `judge` finds no improvement.

    The constants of an adaptive pool's schedule are tuned with them.

    `measure_for(number)` measures on that round's own instances, so the best score of all rounds
    would mostly show luck. The tuned literals are therefore the strategy's mean, averaged over the
    second half of the rounds. Its state is kept in the `memo` after each round, under `name`.
    """
    count = count_tunable(optimiser)
    if not (count and rounds):
        return optimiser
    memo = memo or Memo()
    progress = progress or memo.progress
    first = [0, [0.0] * count, [FIRST_DEVIATION] * count, [0.0] * count]
    done, *arrays = memo.notes.get(name, first)
    strategy = Strategy(*map(np.array, arrays))
    progress.begin(f"{name}: round", rounds, done)
    for number in range(done, rounds):
        draws = np.random.default_rng([seed, number]).standard_normal((PAIRS, count))
        points = strategy.mean + strategy.deviation * np.vstack([draws, -draws])
        values = workers.map(
            measure_for(number), [with_scaled_literals(optimiser, each) for each in points]
        )
        strategy = strategy.after(number, rounds, draws, np.array(values))
        memo.put(name, [number + 1, *(array.tolist() for array in strategy)])
        progress.update(number + 1, f"median {sorted(values)[PAIRS]:.4g}")
    tuned = with_scaled_literals(optimiser, strategy.total / (rounds - rounds // 2))
    after, before = memo.once(f"{name} judged", lambda: workers.map(judge, [tuned, optimiser]))
    return tuned if after <= before else optimiser


def count_tunable(optimiser: Optimiser) -> int:
    """Its float literals and the constants of its schedule, but for zeros, which stay 0."""
    tokens = (token for program, _ in optimiser.routines for token in program.tokens)
    return sum(map(_is_tunable, tokens)) + len(_constants(optimiser))


def _constants(optimiser: Optimiser) -> dict[str, float]:
    if optimiser.schedule is None or len(optimiser.routines) == 1:
        return {}
    return {name: value for name, value in optimiser.schedule.values().items() if value}


def _is_tunable(token: str) -> bool:
    return is_float(token) and float(token) != 0


def with_scaled_literals(optimiser: Optimiser, logarithms: np.ndarray) -> Optimiser:
    factors = iter(np.exp(logarithms).tolist())
    routines = []
    for routine in optimiser.routines:
        tokens = tuple(
            float_token(float(token) * next(factors), 3) if _is_tunable(token) else token
            for token in routine.program.tokens
        )
        routines.append(routine._replace(program=Program(tokens)))
    constants = {
        name: float(np.clip(float(f"{value * next(factors):.3g}"), *SCHEDULE_RANGES[name]))
        for name, value in _constants(optimiser).items()
    }
    schedule = optimiser.schedule and replace(optimiser.schedule, **constants)
    return replace(optimiser, routines=tuple(routines), schedule=schedule)


def tune(
    program: Program,
    fitness_function: FitnessFunction,
    rounds: int,
    workers: Workers,
    stage: int = 1,
    memo: Memo | None = None,
) -> Program:
    """Tune one program on the problems of a search."""
    runs = fitness_function.settings.runs
    tuned = tune_optimiser(
        fitness_function.optimiser(program),
        lambda number: InstanceSet(fitness_function, runs, "tune", stage, number).mean_error,
        partial(_judge, fitness_function, stage),
        rounds=rounds,
        seed=derive("tune", stage, fitness_function.settings.seed),
        workers=workers,
        memo=memo,
        name=f"tuning {stage} of 2",
    )
    return tuned.routines[0].program


def _judge(fitness_function: FitnessFunction, stage: int, optimiser: Optimiser) -> float:
    runs = fitness_function.settings.final_runs
    return InstanceSet(fitness_function, runs, "judge the tuning", stage).mean_error(optimiser)
