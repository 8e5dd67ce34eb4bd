"""How an optimiser's programs are run. These settings are saved with it."""

from dataclasses import dataclass

from pushopt import limits
from pushopt.settings.declaration import Settings, setting
from pushopt.settings.values import choice, float_in, integer_in, interval

SWARM = integer_in(1, limits.SWARM)
ASSIGNMENT = choice("move", "member")


@dataclass(frozen=True, kw_only=True)
class Membership(Settings):
    swarm: int = setting(1, SWARM, "Members of the swarm; 1 is a local optimiser.")
    feedback: str = setting(
        "raw",
        choice("raw", "rank"),
        "What a program is told of a point: its error, or its rank among the last 16 values.",
    )


@dataclass(frozen=True, kw_only=True)
class Formation(Membership):
    assignment: str = setting(
        "move",
        ASSIGNMENT,
        "Draw one of a pool's programs for every move, or deal one to each member.",
    )
    home_box: tuple[float, float] = setting(
        (-5.0, 5.0),
        interval(float_in(-limits.FLOAT, limits.FLOAT)),
        "The box, on every axis, whose scale the programs have learnt.",
    )
