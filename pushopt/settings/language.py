"""The settings that give a program its meaning. They are saved with it."""

from dataclasses import dataclass

from pushopt import limits
from pushopt.settings.declaration import Condition, Settings, Values, setting
from pushopt.settings.supplied import Supplied
from pushopt.settings.values import float_in, integer_in, interval


def drawn(text: str, *words: str) -> Condition:
    """Random code can hold an instruction that `words` name, alone or in a set.

    The sets are listed here because expanding them would import the whole interpreter.
    """

    def holds(values: Values) -> bool:
        # A user's own variation can write any instruction.
        own_variation = isinstance(values.get("genome"), Supplied)
        return own_variation or not {*words, "all"}.isdisjoint(values.get("instructions", words))

    return Condition(f"{text} among the instructions", holds)


WITH_FLOAT_ERC = "float.erc", "paper", "lean", "extended", "registered.float"
FLOAT_LITERALS = drawn("float.erc", *WITH_FLOAT_ERC)
RANDOM_FLOATS = drawn(
    "float.erc, float.rand or vector.rand",
    *(*WITH_FLOAT_ERC, "float.rand", "vector.rand", "registered.vector"),
)
RANDOM_INTEGERS = drawn(
    "integer.erc or integer.rand",
    *("integer.erc", "integer.rand", "paper", "lean", "registered.integer"),
)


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
        RANDOM_INTEGERS,
    )
    integer_resolution: int = setting(
        1, integer_in(1, limits.INTEGER), "Spacing of random integers.", RANDOM_INTEGERS
    )
    float_range: tuple[float, float] = setting(
        (0.0, 1.0),
        interval(float_in(-limits.FLOAT, limits.FLOAT)),
        "Range of float.rand and of random float literals, without its upper end.",
        RANDOM_FLOATS,
    )

    @property
    def integers(self) -> range:
        """What a random integer is drawn from."""
        return range(*self.integer_range, self.integer_resolution)
