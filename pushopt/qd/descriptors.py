"""How an optimiser behaves, as numbers in [0, 1]. DESCRIPTORS has those that have a name."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from numbers import Real
from typing import NamedTuple

import numpy as np

from pushopt.benchmarks.families import Family
from pushopt.benchmarks.problem import TARGET
from pushopt.errors import InputError, quote, suggest
from pushopt.interpreter import Program
from pushopt.runs.operators import Operator, Operators
from pushopt.settings.functions import SMOOTH, SUITES
from pushopt.settings.supplied import Supplied
from pushopt.settings.values import NAME
from pushopt.swarm.behaviour import DECADES

ROUNDING = 1e-9  # How far outside [0, 1] a user's descriptor may be.
CONTRAST_FACTOR = 4.0  # Good programs' performances seldom differ by more than an eighth.


class Observation(NamedTuple):
    """What was seen of one program in its training runs.

    A descriptor is a function that takes one of these and returns a number from 0 to 1.

    Attributes
    ----------
    program : Program
        The program that was run.
    gains : numpy.ndarray
        How far the runs had improved on their starting points, at the start and after each tenth
        of the budget, in the unit of quality. The last is the program's quality.
    behaviour : dict
        The mean over the runs of what the swarm counted, such as "moves" and "improvements".

    Examples
    --------
    >>> def length(observation):
    ...     return observation.program.size / 100
    >>> small = dict(function="F1", dim=2, budget=50, batches=3, batch_size=10, final_tries=5)
    >>> run = pushopt.illuminate(**small, descriptors=["step-size", length], progress=False)
    >>> run.table("collection").column_names[:4]
    ['program', 'quality', 'step_size', 'length']
    """

    program: Program
    gains: np.ndarray
    behaviour: dict[str, float]

    def ratio(self, above: str, below: str) -> float:
        """One count of `behaviour` divided by another, or 0 if that is 0."""
        return self.behaviour[above] / self.behaviour[below] if self.behaviour[below] else 0.0


Descriptor = Callable[[Observation], float]


def gains(curves: np.ndarray, errors: bool) -> np.ndarray:
    """How far the mean curve of some runs has fallen. For `errors`, that is in powers of ten."""
    levels = curves.reshape(-1, curves.shape[-1]).mean(axis=0)
    if errors:
        levels = np.log10(np.maximum(levels, TARGET))
    return np.asarray(levels[0] - levels)


def step_size(runs: Observation) -> float:
    """The mean log of a step's length: 0 is a millionth of the box's diagonal, and 1 all of it."""
    return runs.ratio("step_decades", "steps") / DECADES


def improvement(runs: Observation) -> float:
    """The square root of the share of moves that improve on the member's best."""
    return float(np.sqrt(runs.ratio("improvements", "moves")))


def axes_changed(runs: Observation) -> float:
    """The share of the axes that a step changes."""
    return runs.ratio("axes", "steps")


def coverage(runs: Observation) -> float:
    """The share of 16 slices of each axis that a run evaluates a point in."""
    return runs.behaviour["coverage"]


def spread(runs: Observation) -> float:
    """The mean log of the distance between two members' points, on the scale of step-size."""
    return runs.ratio("spread_decades", "samples") / DECADES


def earliness(runs: Observation) -> float:
    """The share of the final gain that has been made, on average over the run."""
    return float(runs.gains.mean() / runs.gains[-1]) if runs.gains[-1] > 0 else 0.0


DESCRIPTORS: dict[str, Descriptor] = {
    measure.__name__.replace("_", "-"): measure
    for measure in (step_size, improvement, axes_changed, coverage, spread, earliness)
}


def performance(own_gain: float, random_gain: float) -> float:
    """The descriptor named after a function: 0 for no gain on it, and ½ for random search's."""
    return own_gain / (own_gain + random_gain) if own_gain > 0 else 0.0


def _are_rugged(families: Sequence[Family]) -> list[bool]:
    return [family.name not in SMOOTH for family in families]


def _are_large(families: Sequence[Family]) -> list[bool]:
    middle = np.median(np.unique([family.dim for family in families]))
    return [bool(family.dim > middle) for family in families]


# Each of these divides the training problems in two, and says on which part a program does better.
CONTRASTS = {
    "ruggedness": (_are_rugged, "some smooth and some rugged built-in functions"),
    "dimensions": (_are_large, "two or more dims"),
}


def parts(name: str, families: Sequence[Family]) -> tuple[np.ndarray, np.ndarray]:
    """A mask for each of the two sets of families that a contrast compares."""
    divide, need = CONTRASTS[name]
    in_first = np.array(divide(families))
    if in_first.all() or not in_first.any():
        raise InputError(f"descriptors: {name} needs {need}")
    return in_first, ~in_first


def contrast(on_one: float, on_other: float) -> float:
    """From the `performance` on each part. It is ½ if they are equal, and higher for the first."""
    return 0.5 + CONTRAST_FACTOR * (on_one - on_other)


def named_descriptors(
    chosen: Sequence[str | Supplied], swarm: int, functions: Iterable[str], operators: Operators
) -> dict[str, Descriptor | None]:
    """What a user chose, by its standard name. None stands for a function or a contrast."""
    names = *DESCRIPTORS, *CONTRASTS, *SUITES["cec2005"], *functions
    known = {NAME(name): name for name in names}
    found: dict[str, Descriptor | None] = {}
    for number, each in enumerate(chosen, 1):
        if isinstance(each, Supplied):
            operator = operators.add(f"descriptor {number}", each)
            name = each.name or getattr(operator.given, "__name__", type(operator.given).__name__)
            if not name.isidentifier() or name in map(column_name, found):
                name = f"descriptor_{number}"
            found[name] = partial(_checked, operator)
        elif each in known:
            found[known[each]] = DESCRIPTORS.get(known[each])
        else:
            raise InputError(f"unknown descriptor {quote(each)}; {suggest(each, known.values())}")
    if len(set(map(column_name, found))) < max(2, len(chosen)):
        raise InputError("descriptors: expected two or more, each once")
    if found.get("spread") is spread and swarm == 1:
        raise InputError("descriptors: a swarm of 1 has no spread")
    return found


def _checked(descriptor: Operator, runs: Observation) -> float:
    # It gets copies, because programs that behave alike share these.
    value = descriptor(Observation(runs.program, runs.gains.copy(), dict(runs.behaviour)))
    if not (isinstance(value, Real | np.bool_) and -ROUNDING <= float(value) <= 1 + ROUNDING):
        raise InputError(
            f"{descriptor.subject}: expected it to return a number from 0 to 1, "
            f"but got {' '.join(quote(value).split())}"
        )
    return float(value)


def column_name(descriptor: str) -> str:
    return descriptor.replace("-", "_")
