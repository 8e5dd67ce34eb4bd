"""Users' own parts of a search, such as a selection or a descriptor.

A search calls them in one thread and in a fixed order, so that their results cannot depend on the
number of workers. Each search works on its own copy, so repeats share nothing, and the user's
object stays as it was given.

An operator may keep state in its attributes. Those that are plain data are saved with the search.
If it changes anything else in itself, it needs the methods `state()` and `restore(state)`. The
state of a bound method is that of its object.
"""

import json
from copy import deepcopy
from dataclasses import dataclass
from types import MethodType
from typing import Any

from pushopt.errors import InputError, quote
from pushopt.settings.supplied import Supplied
from pushopt.usercode.failures import users_code
from pushopt.usercode.fingerprints import digest, fingerprint

NEEDS_METHODS = "give it the methods state() and restore(state)"


@dataclass(frozen=True)
class Operator:
    """A user's function or callable object. Whatever it raises becomes one line that names it."""

    subject: str  # How messages name it.
    given: Any
    copy: Any  # The one that is called.

    def __call__(self, *arguments: Any) -> Any:
        with users_code(self.subject):
            return self.copy(*arguments)

    def state(self) -> Any:
        """What `restore` needs, as JSON can hold it."""
        with users_code(self.subject):
            if _has_method(self.copy, "state"):
                return json.loads(json.dumps(_owner(self.copy).state()))
            return None if self.copy is self.given else deepcopy(self._changed_attributes()) or None

    def restore(self, state: Any) -> None:
        with users_code(self.subject):
            if _has_method(self.copy, "state"):
                _owner(self.copy).restore(state)
            else:
                vars(_owner(self.copy)).update(state)

    def _changed_attributes(self) -> dict[str, Any]:
        """Refuses an operator that could not be rebuilt from them, as its run could not resume."""
        rebuilt = deepcopy(self.given)
        before, after = (getattr(_owner(each), "__dict__", {}) for each in (rebuilt, self.copy))
        changed = {
            name: value
            for name, value in after.items()
            if name not in before or fingerprint(it=value) != fingerprint(it=before[name])
        }
        for name, value in changed.items():
            if not _is_plain(value):
                raise InputError(
                    f"it changes its attribute {quote(name)}, which cannot be saved as JSON; "
                    + NEEDS_METHODS
                )
            before[name] = value
        if fingerprint(it=rebuilt) != fingerprint(it=self.copy):
            raise InputError(
                "it changes state that cannot be saved, such as a slot or an argument of a "
                f"partial; {NEEDS_METHODS}"
            )
        return changed


class Operators:
    """The operators of one search, by their role in it, such as "selection"."""

    def __init__(self) -> None:
        self.fingerprints: dict[str, str] = {}
        self._by_role: dict[str, Operator] = {}

    def __len__(self) -> int:
        return len(self._by_role)

    def add(self, role: str, supplied: Supplied) -> Operator:
        """Load an operator, and make this search's copy of it."""
        subject = f"the {role} {supplied}"
        with users_code(subject):
            given = supplied.value
            if isinstance(given, type):
                raise InputError(f"expected an object, but got the class {given.__name__} itself")
            if not callable(given):
                raise InputError(f"expected a function, but got {quote(given)}")
            if _has_method(given, "state") != _has_method(given, "restore"):
                raise InputError("it must have both the methods state and restore, or neither")
            self._by_role[role] = Operator(subject, given, deepcopy(given))
        self.fingerprints[role] = digest(fingerprint(operator=given))
        return self._by_role[role]

    def state(self) -> dict[str, Any]:
        states = {role: operator.state() for role, operator in self._by_role.items()}
        return {role: state for role, state in states.items() if state is not None}

    def restore(self, states: dict[str, Any]) -> None:
        for role in states.keys() & self._by_role.keys():
            self._by_role[role].restore(states[role])


def _owner(operator: object) -> Any:
    """The object that holds an operator's state."""
    return operator.__self__ if isinstance(operator, MethodType) else operator


def _has_method(operator: object, name: str) -> bool:
    return callable(getattr(_owner(operator), name, None))


def _is_plain(value: object) -> bool:
    """Whether JSON gives it back as it is."""
    if type(value) is dict:
        return all(type(key) is str and _is_plain(item) for key, item in value.items())
    if type(value) is list:
        return all(map(_is_plain, value))
    return value is None or isinstance(value, int | float | str)
