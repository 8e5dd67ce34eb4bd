"""How an optimiser's programs are run, and how an optimiser is read from a file."""

from dataclasses import dataclass
from typing import Any

from pushopt import limits
from pushopt.errors import InputError
from pushopt.settings.declaration import Settings, setting
from pushopt.settings.values import choice, float_in, integer_in, interval

SWARM = integer_in(1, limits.SWARM)


@dataclass(frozen=True, kw_only=True)
class SwarmSettings(Settings):
    """These are saved with an optimiser."""

    swarm: int = setting(1, SWARM, "Members of the swarm, each with its own point and stacks.")
    feedback: str = setting(
        "raw",
        choice("raw", "rank"),
        "What a program is told of a point: its error, or its rank among the last 16 values.",
    )
    assignment: str = setting(
        "move",
        choice("move", "member", "adaptive"),
        "Draw one of a pool's programs for every move; give each member one for the whole run; or "
        "give stretches of moves to the programs that make the most progress.",
    )
    home_box: tuple[float, float] = setting(
        (-5.0, 5.0),
        interval(float_in(-limits.FLOAT, limits.FLOAT)),
        "The interval that it was trained in. Each axis of your own problem is mapped onto it.",
    )


# The least and the most that each constant of a schedule may be.
SCHEDULE_RANGES = {
    "stretch": (0.0, 1e6),
    "memory": (1.0, 1e6),
    "greed": (0.0, 100.0),
    "exploration": (0.0, 1.0),
    "sharing": (0.0, 1e6),
}


def _constant(name: str, default: float, help: str) -> Any:
    return setting(default, float_in(*SCHEDULE_RANGES[name]), help)


@dataclass(frozen=True, kw_only=True)
class Schedule(Settings):
    """The constants of an adaptive pool, which are saved with it.

    Parameters
    ----------
    stretch : float
        The moves in a stretch, for each dimension, divided among the members. A short budget
        lowers it.
    memory : float
        About how many of a program's stretches its credit is a mean of. At least 1.
    greed : float
        A program is drawn in proportion to its credit to this power. At most 100.
    exploration : float
        The probability that a stretch goes to a random program, whatever its credit.
    sharing : float
        Before each move, a member takes the swarm's best point as its own with probability
        sharing × t², where t is the share of the budget that has been used.

    Examples
    --------
    >>> routines = pushopt.Optimiser.load("paper-hybrid").routines
    >>> patient = pushopt.Schedule(stretch=20)
    >>> pool = pushopt.Optimiser(routines=routines, assignment="adaptive", schedule=patient)
    >>> pool.schedule.stretch
    20.0
    """

    stretch: float = _constant("stretch", 6.0, "Moves in a stretch, for each dimension.")
    memory: float = _constant("memory", 16.0, "Stretches that a credit is a mean of.")
    greed: float = _constant("greed", 2.5, "The power of its credit that a program is drawn by.")
    exploration: float = _constant("exploration", 0.1, "Share of stretches given at random.")
    sharing: float = _constant("sharing", 1.0, "Chance of taking the best point, at a run's end.")


@dataclass(frozen=True, kw_only=True)
class Reading(Settings):
    section = "Reading optimisers"

    swarm: int | None = setting(
        None, SWARM, "Swarm size. A file of program text needs it. It overrides a stored size."
    )
    dialect: str = setting(
        "pushopt",
        choice("pushopt", "optopsh"),
        "With optopsh, a file of program text is run as OptoPsh ran it: exec.if, the loops and "
        "others that did nothing there become exec.noop.",
    )


def check_budget(swarm: int, budget: int) -> None:
    if swarm > budget:
        raise InputError(
            f"a swarm of {swarm:,} is larger than the budget of {budget:,}, "
            "and every starting point uses one unit"
        )
