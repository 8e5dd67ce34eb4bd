"""The four figures by which Cully and Demiris (2018) judge a collection."""

from numbers import Integral, Real
from typing import NamedTuple, Self

from pushopt.errors import InputError, quote


class _Fields(NamedTuple):
    size: int
    best_quality: float | None
    total_quality: float
    total_novelty: float | None


class Metrics(_Fields):
    """A named tuple that sums up a collection. `QualityDiversity.metrics` makes one.

    Parameters
    ----------
    size : int
        The number of members.
    best_quality : float or None
        The highest quality, or None if there is no member.
    total_quality : float
        The sum over the members of their quality plus an offset. It is also called the QD score.
    total_novelty : float or None
        The sum of the members' novelty, or None if it was not asked for.

    Examples
    --------
    >>> from pushopt.qd import Metrics
    >>> Metrics(2, 0.75, 1.25, None).best_quality
    0.75
    """

    __slots__ = ()

    def __new__(
        cls,
        size: int,
        best_quality: float | None,
        total_quality: float,
        total_novelty: float | None,
    ) -> Self:
        if not isinstance(size, (int, Integral)) or size < 0:
            raise InputError(f"size: expected a whole number from 0, but got {quote(size)}")
        metrics = super().__new__(cls, size, best_quality, total_quality, total_novelty)
        for name, value in zip(cls._fields[1:], metrics[1:], strict=True):
            if not (
                (value is None and name != "total_quality") or isinstance(value, (float, Real))
            ):
                raise InputError(f"{name}: expected a number, but got {quote(value)}")
        return metrics
