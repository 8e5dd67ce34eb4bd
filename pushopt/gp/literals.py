"""The numbers of an optimiser that tuning may rescale."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from pushopt.interpreter import Program
from pushopt.interpreter.program import float_token, is_float
from pushopt.settings.swarm import SCHEDULE_RANGES
from pushopt.swarm import Optimiser

DIGITS = 3


def count_tunable(optimiser: Optimiser) -> int:
    """Its float literals and the constants of its schedule, but for zeros, which stay 0."""
    tokens = (token for program, _ in optimiser.routines for token in program.tokens)
    return sum(map(_is_tunable, tokens)) + len(_constants(optimiser))


def rescaled(optimiser: Optimiser, logarithms: np.ndarray) -> Optimiser:
    """With each of those numbers multiplied by exp of its item in `logarithms`, and rounded."""
    factors = iter(np.exp(logarithms).tolist())
    routines = []
    for routine in optimiser.routines:
        tokens = tuple(
            float_token(float(token) * next(factors), DIGITS) if _is_tunable(token) else token
            for token in routine.program.tokens
        )
        routines.append(routine._replace(program=Program(tokens)))
    constants = {
        name: float(np.clip(float(f"{value * next(factors):.{DIGITS}g}"), *SCHEDULE_RANGES[name]))
        for name, value in _constants(optimiser).items()
    }
    schedule = optimiser.schedule and replace(optimiser.schedule, **constants)
    return replace(optimiser, routines=tuple(routines), schedule=schedule)


def _constants(optimiser: Optimiser) -> dict[str, float]:
    if optimiser.schedule is None or len(optimiser.routines) == 1:
        return {}
    return {name: value for name, value in optimiser.schedule.values().items() if value}


@lru_cache(4096)
def _is_tunable(token: str) -> bool:
    return is_float(token) and float(token) != 0
