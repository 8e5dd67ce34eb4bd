"""Solutions as arrays, and the checks that they pass before compiled code sees them.

Compiled code has no bounds checks. So whatever a caller hands over is checked here first.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pushopt.compiled.jit import entry
from pushopt.errors import InputError

ROUNDING = 1e-9  # How far outside [0, 1] a descriptor may be.
_FLOAT = np.dtype(np.float64)


class Solutions(NamedTuple):
    """Some solutions, as three arrays with a row for each.

    Parameters
    ----------
    ids : ndarray of int, shape (n,)
        A loop numbers its solutions in order of birth, and never changes or reuses a number.
    quality : ndarray, shape (n,)
        Higher is better.
    descriptors : ndarray, shape (n, dimensions)
        Each in [0, 1].

    Examples
    --------
    >>> from pushopt.qd import Solutions
    >>> solutions = Solutions.of([7, 8], [0.5, 2.0], [[0.1], [0.9]])
    >>> solutions.pick(solutions.quality > 1).ids.tolist()
    [8]
    """

    ids: np.ndarray
    quality: np.ndarray
    descriptors: np.ndarray

    @classmethod
    def of(cls, ids: ArrayLike, quality: ArrayLike, descriptors: ArrayLike) -> "Solutions":
        """Make solutions from lists or arrays, which are copied."""
        return cls(read_ids(ids), read_floats(quality).copy(), read_floats(descriptors).copy())

    def pick(self, index: np.ndarray | slice) -> "Solutions":
        """The solutions that a NumPy index selects."""
        return Solutions(self.ids[index], self.quality[index], self.descriptors[index])


def read_ids(values: ArrayLike) -> np.ndarray:
    """A copy of a list of ids."""
    try:
        ids = np.array(values)
    except ValueError:
        ids = np.array(None)
    if ids.ndim == 1 and ids.dtype.kind in "iu":
        return ids.astype(np.int64, copy=False)
    if (
        ids.ndim == 1
        and ids.dtype.kind == "f"
        and ((ids == ids.round()) & (abs(ids) < 2**53)).all()
    ):
        return ids.astype(np.int64)
    raise InputError("expected ids as a flat list of whole numbers")


def read_floats(values: ArrayLike) -> np.ndarray:
    """A contiguous array of floats, with NaN for each value that was masked."""
    if type(values) is np.ndarray and values.dtype is _FLOAT and values.flags.carray:
        return values
    try:
        array = np.asarray(_unmasked(values))
        if array.dtype.kind != "c":
            return array.astype(np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError("expected real numbers, in rows of one length")


def _unmasked(values: Any) -> Any:
    if isinstance(values, list | tuple):
        return [each if type(each) is float else _unmasked(each) for each in values]
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.nan, values.data)
    return values


def read_results(
    count: int, dimensions: int, quality: ArrayLike, descriptors: ArrayLike, scaled: bool = True
) -> tuple[np.ndarray, np.ndarray, np.ndarray | slice]:
    """The quality and descriptors of those of `count` results that did not fail, and which.

    Descriptors that are `scaled` must lie in [0, 1].
    """
    quality, descriptors = read_floats(quality), read_floats(descriptors)
    if not count and not descriptors.size:
        descriptors = descriptors.reshape(0, dimensions)
    shapes = (count,), (count, dimensions)
    if (quality.shape, descriptors.shape) != shapes:
        raise InputError(
            f"expected quality and descriptors of the shapes {shapes[0]} and {shapes[1]}, "
            f"but got {quality.shape} and {descriptors.shape}"
        )
    if _all_usable(quality, descriptors.ravel()):
        return quality, descriptors, slice(None)
    succeeded = np.isfinite(quality) & np.isfinite(descriptors).all(axis=1)
    quality, descriptors = quality[succeeded], descriptors[succeeded]
    outliers = descriptors[(descriptors < -ROUNDING) | (descriptors > 1 + ROUNDING)]
    if scaled and len(outliers):
        raise InputError(f"descriptors must lie in [0, 1], but one is {outliers[0]:.10g}")
    return quality, descriptors, succeeded


def read_solutions(solutions: Solutions, dimensions: int, scaled: bool = True) -> Solutions:
    """A checked copy of solutions, none of which may be a failure."""
    ids, quality, descriptors = Solutions.of(*solutions)
    quality, descriptors, _ = read_results(len(ids), dimensions, quality, descriptors, scaled)
    if len(quality) < len(ids):
        raise InputError("expected finite quality and descriptors")
    return Solutions(ids, quality, descriptors)


@entry
def _all_usable(quality: np.ndarray, descriptors: np.ndarray) -> bool:
    """A quick test for the usual case, in which nothing failed and nothing is out of range."""
    usable = True
    for index in range(len(quality)):
        usable &= abs(quality[index]) < math.inf
    for index in range(len(descriptors)):
        usable &= (descriptors[index] >= 0) & (descriptors[index] <= 1)
    return usable
