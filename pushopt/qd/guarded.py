"""The base of the objects that own arrays which compiled code changes."""

from copy import deepcopy
from threading import RLock
from typing import Any, Self


class Guarded:
    """An object with a lock, whose copies share nothing with it.

    Compiled code frees the GIL, so without the lock one thread could replace an array that another
    is writing to. A shallow copy would share the arrays but not their sizes, so every copy is deep.
    """

    _unsaved: tuple[str, ...] = ()  # Attributes that `__setstate__` makes again.

    def __init__(self) -> None:
        self._lock = RLock()

    def __getstate__(self) -> dict[str, Any]:
        left_out = "_lock", *self._unsaved
        return {name: value for name, value in vars(self).copy().items() if name not in left_out}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=RLock())

    def __copy__(self) -> Self:
        return deepcopy(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = object.__new__(type(self))
        with self._lock:
            twin.__setstate__(deepcopy(self.__getstate__(), memo))
        return twin
