"""Calling a task's functions, and checking what they return. Errors name the `subject`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pushopt.errors import InputError
from pushopt.qd.data import data_in, read_data
from pushopt.qd.solutions import read_floats
from pushopt.usercode.failures import users_code

Results = tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]


def checked_genomes(function: Callable[..., Any], subject: str, *arguments: Any) -> np.ndarray:
    """A user's genomes, in the type that they will have when a checkpoint is read back."""
    with users_code(subject):
        genomes = np.asarray(function(*arguments))
        if genomes.ndim != 2 or genomes.dtype.kind not in "biuf":
            raise InputError(
                "expected genomes as rows of numbers; for others, use pushopt.qd.QualityDiversity"
            )
    return genomes.astype({"b": bool, "f": np.float64}.get(genomes.dtype.kind, np.int64))


def checked_results(evaluate: Callable[..., Any], subject: str, genomes: np.ndarray) -> Results:
    """The quality, descriptors and data of some genomes. A worker may make this call."""
    with users_code(subject):
        results = evaluate(genomes)
        if not (isinstance(results, tuple | list) and len(results) in (2, 3)):
            raise InputError(
                "expected evaluate to return (quality, descriptors) or (quality, descriptors, data)"
            )
        quality, descriptors = read_floats(results[0]), read_floats(results[1])
        if quality.shape != (len(genomes),) or descriptors.shape[:-1] != quality.shape:
            raise InputError(
                f"expected a quality and a row of descriptors for each of {len(genomes)} genomes, "
                f"but got the shapes {quality.shape} and {descriptors.shape}"
            )
        data = results[2] if len(results) == 3 else None
        return quality, descriptors, data_in(read_data(len(genomes), data, None))


def joined_results(parts: Sequence[Results]) -> Results:
    """The results of a batch, from those of its parts."""
    qualities, descriptors, data = zip(*parts, strict=True)
    try:
        names = set[str]().union(*data)
        joined = {name: np.concatenate([part[name] for part in data]) for name in sorted(names)}
        return np.concatenate(qualities), np.concatenate(descriptors), joined
    except (KeyError, ValueError):
        raise InputError("the results for the parts of a batch differ in names or shapes") from None
