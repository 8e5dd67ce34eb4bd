"""How an optimiser behaves, as numbers in [0, 1]. Add one to DESCRIPTORS, and the flag has it."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from pushopt.benchmarks.problem import TARGET
from pushopt.errors import InputError, quote, suggest
from pushopt.settings.functions import SUITES
from pushopt.settings.values import NAME
from pushopt.swarm.behaviour import DECADES


class Evidence(NamedTuple):
    """Some runs of one optimiser."""

    behaviour: dict[str, float]  # The means of their BEHAVIOUR records.
    gains: np.ndarray  # What they have gained on their starting points, at even intervals.

    def ratio(self, above: str, below: str) -> float:
        return self.behaviour[above] / self.behaviour[below] if self.behaviour[below] else 0.0


def gains(curves: np.ndarray, errors: bool) -> np.ndarray:
    """How far the mean of some runs' curves has fallen from its start; for errors, in decades."""
    levels = curves.reshape(-1, curves.shape[-1]).mean(axis=0)
    if errors:
        levels = np.log10(np.maximum(levels, TARGET))
    return np.asarray(levels[0] - levels)


def step_size(runs: Evidence) -> float:
    """The mean log of a step's length, from a millionth of the diagonal (0) to all of it (1)."""
    return runs.ratio("step_decades", "steps") / DECADES


def improvement(runs: Evidence) -> float:
    """The square root of the share of moves that improve on the member's best."""
    return float(np.sqrt(runs.ratio("improvements", "moves")))


def axes_changed(runs: Evidence) -> float:
    """The share of the axes that a step changes."""
    return runs.ratio("axes", "steps")


def coverage(runs: Evidence) -> float:
    """The share of 16 slices of each axis that a run evaluates a point in."""
    return runs.behaviour["coverage"]


def spread(runs: Evidence) -> float:
    """The mean log of the distance between two members' points, on the scale of step-size."""
    return runs.ratio("spread_decades", "samples") / DECADES


def earliness(runs: Evidence) -> float:
    """The share of the final gain that has been made, on average over the run."""
    return float(runs.gains.mean() / runs.gains[-1]) if runs.gains[-1] > 0 else 0.0


DESCRIPTORS: dict[str, Callable[[Evidence], float]] = {
    measure.__name__.replace("_", "-"): measure
    for measure in (step_size, improvement, axes_changed, coverage, spread, earliness)
}


def performance(own_gain: float, random_gain: float) -> float:
    """The descriptor named after a function: 0 for no gain on it, and ½ for random search's."""
    return own_gain / (own_gain + random_gain) if own_gain > 0 else 0.0


def descriptor_names(words: Sequence[str], swarm: int, cases: Iterable[str]) -> list[str]:
    """The standard spellings of the descriptors that a user chose."""
    known = {NAME(name): name for name in (*DESCRIPTORS, *SUITES["cec2005"], *cases)}
    names = []
    for word in words:
        if NAME(word) not in known:
            raise InputError(f"unknown descriptor {quote(word)}; {suggest(word, known.values())}")
        names.append(known[NAME(word)])
    if len(set(names)) < max(2, len(names)):
        raise InputError("descriptors: expected two or more, each once")
    if "spread" in names and swarm == 1:
        raise InputError("descriptors: a swarm of 1 has no spread")
    return names


def column_name(descriptor: str) -> str:
    return descriptor.replace("-", "_")
