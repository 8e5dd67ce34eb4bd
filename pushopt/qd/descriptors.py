"""How an optimiser behaves, as numbers in [0, 1]. Add one to DESCRIPTORS, and the flag has it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pushopt.errors import InputError, quote, suggest
from pushopt.settings.functions import SUITES
from pushopt.swarm.state import TARGET
from pushopt.swarm.watching import DECADES

FUNCTIONS = [f"F{number}" for number in SUITES["cec2005"]]


class Evidence(NamedTuple):
    """Some runs of one optimiser."""

    conduct: dict[str, float]  # The totals of their BEHAVIOUR records.
    curves: np.ndarray  # Their best errors: after the starting points, then at even intervals.

    def ratio(self, above: str, below: str) -> float:
        return self.conduct[above] / max(self.conduct[below], 1)


def gain(curves: np.ndarray) -> float:
    """The decades by which the mean error falls from that of the starting points."""
    return float(np.log10((curves[..., 0].sum() + TARGET) / (curves[..., -1].sum() + TARGET)))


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
    return runs.conduct["coverage"] / len(runs.curves)


def spread(runs: Evidence) -> float:
    """The mean log of the distance between two members' points, on the scale of step-size."""
    return runs.ratio("spread_decades", "samples") / DECADES


def earliness(runs: Evidence) -> float:
    """The share of the final gain that has been made, on average over the run."""
    logs = np.log(runs.curves + TARGET).sum(axis=0)
    return (
        float((logs[0] - logs[1:-1]).mean() / (logs[0] - logs[-1])) if logs[0] > logs[-1] else 0.0
    )


DESCRIPTORS: dict[str, Callable[[Evidence], float]] = {
    measure.__name__.replace("_", "-"): measure
    for measure in (step_size, improvement, axes_changed, coverage, spread, earliness)
}


def performance(own_gain: float, random_gain: float) -> float:
    """The descriptor named after a function: 0 for no gain on it, and ½ for random search's."""
    return own_gain / (own_gain + random_gain) if own_gain > 0 else 0.0


def descriptor_names(words: Sequence[str], swarm: int) -> list[str]:
    """The standard spellings of the descriptors that a user chose."""
    known = {name.lower(): name for name in (*DESCRIPTORS, *FUNCTIONS)}
    names = []
    for word in words:
        if word.replace("_", "-") not in known:
            raise InputError(f"unknown descriptor {quote(word)}; {suggest(word, known.values())}")
        names.append(known[word.replace("_", "-")])
    if len(set(names)) < max(2, len(names)):
        raise InputError("descriptors: expected two or more, each once")
    if "spread" in names and swarm == 1:
        raise InputError("descriptors: a swarm of 1 has no spread")
    return names


def column_name(descriptor: str) -> str:
    return descriptor.replace("-", "_")
