"""A quality-diversity task, as `illuminate` takes it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pushopt.errors import InputError, error_context, quote
from pushopt.qd.ranges import Ranges
from pushopt.settings.qd import BATCH_SIZE, TaskIllumination
from pushopt.settings.values import SWITCH, TEXT, float_in

OPTIONAL = ("bounds", "least_quality", "part_size")


@dataclass(frozen=True, kw_only=True, eq=False)
class Task:
    """What to collect solutions of. A genome is a row of numbers.

    Parameters
    ----------
    evaluate : callable
        `evaluate(genomes)` returns their quality, their descriptors and perhaps a dict of data, as
        `QualityDiversity.tell` takes them.
    descriptors : dict or list
        The range (low, high) of each descriptor, by name. A list of names means [0, 1] for each.
    units : dict, optional
        The unit of any descriptor, such as "m", for the labels of maps.
    bounds : array_like, shape (genes, 2), optional
        The lowest and highest value of each gene, if genes are real numbers. Emitters and line
        variation need them.
    bounded : bool
        Whether genes must stay within `bounds`. If not, those only give their scale.
    create : callable, optional
        `create(rng, count)` makes random genomes. By default, they are uniform within `bounds`.
    vary : callable, optional
        `vary(rng, parents)` returns a child of each parent. By default, it is line variation.
    least_quality : float, optional
        The total quality counts each member's height above this, and an emitter's thresholds
        begin at it.
    part_size : int, optional
        For a slow task: a batch is cut into parts of this many genomes, which workers share.
    threads : bool
        Whether those workers may be threads, as `evaluate` frees the GIL and is safe in them. If
        not, they are processes.
    settings : dict, optional
        The task's own defaults for the settings of `illuminate`, such as `{"bins": 50}`.

    Examples
    --------
    >>> from pushopt.qd import Task
    >>> task = Task(
    ...     evaluate=lambda x: (-x.std(axis=1), x[:, :2]),
    ...     descriptors={"first": (-3, 3), "second": (-3, 3)},
    ...     bounds=[(-3, 3)] * 6,
    ... )
    >>> run = pushopt.illuminate(task=task, bins=4, batches=5, out=False, progress=False)
    >>> run.table("collection").column_names[:4], len(run.table("collection"))
    (['genome', 'quality', 'first', 'second'], 16)
    """

    evaluate: Callable[[np.ndarray], tuple[Any, ...]]
    descriptors: Mapping[str, tuple[float, float]] | Sequence[str]
    units: Mapping[str, str] = field(default_factory=dict)
    bounds: ArrayLike | None = None
    bounded: bool = True
    create: Callable[[np.random.Generator, int], Any] | None = None
    vary: Callable[[np.random.Generator, np.ndarray], Any] | None = None
    least_quality: float | None = None
    part_size: int | None = None
    threads: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in "evaluate", "create", "vary":
            function = getattr(self, name)
            if function is None and name != "evaluate":
                if self.bounds is None:
                    raise InputError(f"a task without bounds needs {name}")
            elif not callable(function):
                raise InputError(f"{name}: expected a function, but got {quote(function)}")
        readers: dict[str, Callable[[Any], Any]] = {
            "descriptors": _read_descriptors,
            "units": self._read_units,
            "bounds": _read_pairs,
            "bounded": SWITCH,
            "least_quality": float_in(-1e300, 1e300),
            "part_size": BATCH_SIZE,
            "threads": SWITCH,
            "settings": _read_settings,
        }
        for name, read in readers.items():
            if getattr(self, name) is not None or name not in OPTIONAL:
                with error_context(name):
                    object.__setattr__(self, name, read(getattr(self, name)))

    def _read_units(self, given: Any) -> dict[str, str]:
        if not (isinstance(given, Mapping) and set(given) <= set(self.descriptors)):
            raise InputError(f"expected a dict by descriptor's name, but got {quote(given)}")
        return {name: TEXT(unit) for name, unit in given.items()}


def _read_pairs(pairs: Any) -> list[tuple[float, float]]:
    ranges = Ranges(pairs)
    return list(zip(ranges.low.tolist(), ranges.high.tolist(), strict=True))


def _read_descriptors(given: Any) -> dict[str, tuple[float, float]] | tuple[str, ...]:
    names = tuple(given) if isinstance(given, Mapping | list | tuple) else ()
    for name in names:
        if not (isinstance(name, str) and name.isidentifier()):
            raise InputError(
                "expected names of letters, digits and underscores, such as 'foot_1', "
                f"but got {quote(name)}"
            )
    if not (names and len(set(names)) == len(names)):
        raise InputError(
            f"expected different names such as 'foot_1', or ranges by name, but got {quote(given)}"
        )
    if isinstance(given, Mapping):
        return dict(zip(names, _read_pairs(list(given.values())), strict=True))
    return names


def _read_settings(given: Any) -> dict[str, Any]:
    if not isinstance(given, Mapping) or "task" in given:
        raise InputError(f"expected a dict of settings other than task, but got {quote(given)}")
    return TaskIllumination.read(given)
