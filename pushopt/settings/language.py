"""The settings that give a program its meaning. They are saved with it."""

from dataclasses import dataclass

from pushopt import limits
from pushopt.settings.declaration import Settings, setting
from pushopt.settings.values import float_in, integer_in, interval


@dataclass(frozen=True, kw_only=True)
class Language(Settings):
    section = "Language"

    step_limit: int = setting(
        100, integer_in(1, limits.STEPS), "Steps that a program may take in one move."
    )
    integer_range: tuple[int, int] = setting(
        (-10, 10),
        interval(integer_in(-limits.INTEGER, limits.INTEGER)),
        "Range of integer.rand and of random integer literals, without its upper end.",
    )
    integer_resolution: int = setting(
        1, integer_in(1, limits.INTEGER), "Spacing of random integers."
    )
    float_range: tuple[float, float] = setting(
        (0.0, 1.0),
        interval(float_in(-limits.FLOAT, limits.FLOAT)),
        "Range of float.rand and of random float literals, without its upper end.",
    )

    @property
    def integers(self) -> range:
        """What a random integer is drawn from."""
        return range(*self.integer_range, self.integer_resolution)
