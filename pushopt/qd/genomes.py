"""Copies of genomes that share nothing which could be changed."""

from copy import deepcopy
from dataclasses import fields
from typing import Any

import numpy as np

from pushopt.errors import InputError

_SCALARS = frozenset({bool, int, float, complex, str, bytes, type(None), np.float64, np.int64})


def has_mutable_objects(genomes: np.ndarray) -> bool:
    """Whether a plain copy of an array of objects would share something that can be changed."""
    return not all(map(_is_immutable, genomes.flat))


def deep_copy(genomes: np.ndarray) -> np.ndarray:
    """Each genome is copied on its own, so a parent that was drawn twice becomes two objects."""
    if genomes.dtype == object and genomes.ndim == 1:
        return np.fromiter(map(_copy, genomes), object)
    return np.concatenate([genomes[:0], *map(_copy, genomes[:, None])])


def _copy(genome: Any) -> Any:
    if type(genome) is list and _SCALARS.issuperset(map(type, genome)):
        return genome.copy()  # The commonest case, and many times faster than `deepcopy`.
    try:
        return deepcopy(genome)
    except TypeError as error:
        raise InputError(
            f"a genome cannot be copied ({error}); give its class a __deepcopy__ method"
        ) from None


def _is_immutable(value: Any) -> bool:
    """True of numbers and text, and of tuples and frozen dataclasses of them, such as programs."""
    kind = type(value)
    if kind is tuple or kind is frozenset:
        return _SCALARS.issuperset(map(type, value)) or all(map(_is_immutable, value))
    if getattr(vars(kind).get("__dataclass_params__"), "frozen", False):
        return all(_is_immutable(getattr(value, field.name)) for field in fields(value))
    return kind in _SCALARS
