"""A task as bytes, with the users' code that another process needs in order to do it."""

import pickle
import threading
from collections.abc import Callable, Iterable
from functools import partial
from types import ModuleType
from typing import Any, NamedTuple

import cloudpickle

_registry_lock = threading.Lock()  # cloudpickle has one list of modules for the whole process.


class Undeliverable(NamedTuple):
    """In place of a parcel that could not be made, or of the result of one that could not be
    opened."""

    reason: str

    @classmethod
    def because(cls, error: Exception) -> "Undeliverable":
        return cls(f"{type(error).__name__}: {' '.join(str(error).split())[:200]}")


def pack(
    function: Callable[[Any], Any], task: Any, by_value: Iterable[ModuleType]
) -> bytes | Undeliverable:
    """Whatever the task uses from the modules `by_value` is copied in, and not imported there."""
    # Imported here, so that a worker which only calls a user's function never has to load numba.
    from pushopt.interpreter.outside import OUTSIDE, register

    declarations = [partial(register, instruction) for instruction in OUTSIDE.values()]
    with _registry_lock:
        registered = cloudpickle.list_registry_pickle_by_value()
        added = {module for module in by_value if module.__name__ not in registered}
        try:
            for module in added:
                cloudpickle.register_pickle_by_value(module)
            return cloudpickle.dumps((declarations, function, task))
        except Exception as error:  # Whatever holds a handle refuses, each in its own way.
            return Undeliverable.because(error)
        finally:
            for module in added:
                cloudpickle.unregister_pickle_by_value(module)


def perform(parcel: bytes) -> Any:
    """The result of the task in a parcel."""
    try:
        declarations, function, task = pickle.loads(parcel)
    except Exception as error:
        return Undeliverable.because(error)
    for declare in declarations:
        declare()
    return function(task)
