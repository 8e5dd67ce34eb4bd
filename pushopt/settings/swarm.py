"""How an optimiser's programs are run, and how an optimiser is read from a file."""

from dataclasses import dataclass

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
        choice("move", "member"),
        "Draw one of a pool's programs for every move, or give each member one for the whole run.",
    )
    home_box: tuple[float, float] = setting(
        (-5.0, 5.0),
        interval(float_in(-limits.FLOAT, limits.FLOAT)),
        "The interval that it was trained in. Each axis of your own problem is mapped onto it.",
    )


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
