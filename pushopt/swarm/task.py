"""The record of what an optimiser was trained on."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from pushopt.benchmarks.families import check_dimensions
from pushopt.errors import InputError
from pushopt.settings.declaration import Settings, like, setting
from pushopt.settings.functions import OwnSuite
from pushopt.settings.training import STORED, Training
from pushopt.settings.values import TEXT, Reader, choice

# Not `several`, which would split a file's name at its spaces.
NAMES = Reader(
    lambda value: tuple(map(TEXT, [value] if isinstance(value, str) else value)) or None,
    "NAME,...",
    "one or more names",
    "Iterable[str]",
)


@dataclass(frozen=True, kw_only=True)
class TrainingTask(Settings):
    """What an optimiser was trained on. It is checked when it is made, and cannot be changed.

    `simplify`, `trace`, `explain` and `hybrid` run an optimiser on this task, unless they are
    given another. It has no effect on what the optimiser does, and is no part of its hash.

    Parameters
    ----------
    functions, dims, budget, budget_spread, budget_per_dim, fitness, anytime
        The settings of `evolve` that have these names.
    shifted_values, batched, transform, scale_range, offset_range
        The same.
    own_problems : tuple of str, optional
        How the user's own problems and suites were named. They are never loaded from here.
    genome : {"tree", "linear"}
        With "linear", `simplify` deletes instructions as a search with that genome does.
    measure : {"error", "value", "score"}
        What the figures of its training were: see `Run.measure`.

    Examples
    --------
    >>> pushopt.Optimiser.load("paper-f12").trained_on.functions
    ('F12',)
    >>> pushopt.TrainingTask(functions="f1,f9", budget=500).functions
    ('F1', 'F9')
    """

    functions: tuple[str, ...] | None = like(Training, "functions")
    dims: tuple[int, ...] = like(Training, "dims")
    own_problems: tuple[str, ...] | None = setting(None, NAMES, "The user's own problems.")
    budget: int = like(Training, "budget")
    budget_spread: float = like(Training, "budget_spread")
    budget_per_dim: tuple[int, int] | None = like(Training, "budget_per_dim")
    fitness: str = like(Training, "fitness")
    anytime: float = like(Training, "anytime")
    shifted_values: float = like(Training, "shifted_values")
    batched: float = like(Training, "batched")
    transform: bool = like(Training, "transform")
    scale_range: tuple[float, float] = like(Training, "scale_range")
    offset_range: tuple[float, float] = like(Training, "offset_range")
    genome: str = setting("tree", choice("tree", "linear"), "How its programs were varied.")
    measure: str = setting("error", choice("error", "value", "score"), "What its figures were.")

    def __post_init__(self) -> None:
        super().__post_init__()
        # A user's suite is kept by its label alone, so that no file can make us run its Python.
        if labels := [str(name) for name in self.functions or () if isinstance(name, OwnSuite)]:
            built_in = tuple(name for name in self.functions or () if name not in labels)
            object.__setattr__(self, "functions", built_in or None)
            object.__setattr__(self, "own_problems", (*(self.own_problems or ()), *labels))

    def check(self) -> None:
        check_dimensions(self.functions, self.dims)

    @classmethod
    def salvaged(cls, settings: object, swarm: int) -> Self | None:
        """From a search's settings that nothing has checked. What makes no sense is left out."""
        if not isinstance(settings, dict):
            return None
        given = {name: settings.get(name) for name in ("dims", *STORED, "genome")}
        task = blank = cls()
        for name, value in (given | {"own_problems": settings.get("problem")}).items():
            with suppress(InputError):
                task = replace(task, **cls.read({name: value}))
        if task.budget < swarm:
            task = replace(task, budget=max(swarm, blank.budget))
        # Whether the minimum of a user's problem was known is not among the settings.
        measure = "score" if task.fitness == "gain" else "value" if task.own_problems else "error"
        return None if task == blank else replace(task, measure=measure)
