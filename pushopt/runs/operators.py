"""Users' own parts of a search, such as a selection or a descriptor.

A search calls them in one thread and in a fixed order, so that their results cannot depend on the
number of workers. Each search works on its own copy, so repeats share nothing, and the user's
object stays as it was given.

An operator may keep state in its attributes. Those that are plain data are saved with the search.
If it changes any others, it needs the methods `state()` and `restore(state)`.
"""

import json
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from pushopt.errors import InputError, quote
from pushopt.settings.supplied import Supplied
from pushopt.usercode.failures import users_code
from pushopt.usercode.fingerprints import digest, fingerprint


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
            if hasattr(self.copy, "state") and callable(self.copy.state):
                return json.loads(json.dumps(self.copy.state()))
            before = getattr(self.given, "__dict__", {})
            changed = {
                name: value
                for name, value in getattr(self.copy, "__dict__", {}).items()
                if name not in before or fingerprint(it=value) != fingerprint(it=before[name])
            }
            for name, value in changed.items():
                if not _is_plain(value):
                    raise InputError(
                        f"it changes its attribute {quote(name)}, which cannot be saved as JSON; "
                        "give it the methods state() and restore(state)"
                    )
            return deepcopy(changed) or None

    def restore(self, state: Any) -> None:
        with users_code(self.subject):
            if hasattr(self.copy, "state") and callable(self.copy.state):
                self.copy.restore(state)
            else:
                vars(self.copy).update(state)


class Operators:
    """Those of one search, by their role in it."""

    def __init__(self) -> None:
        self.fingerprints: dict[str, str] = {}
        self._saved: dict[str, Operator] = {}

    def __len__(self) -> int:
        return len(self._saved)

    def add(self, role: str, supplied: Supplied) -> Operator:
        """Load an operator, and make this search's copy of it."""
        subject = f"the {role} {supplied}"
        with users_code(subject):
            given = supplied.value
            if isinstance(given, type):
                raise InputError(f"expected an object, but got the class {given.__name__} itself")
            if not callable(given):
                raise InputError(f"expected a function, but got {quote(given)}")
            self._saved[role] = Operator(subject, given, deepcopy(given))
        self.fingerprints[role] = digest(fingerprint(operator=given))
        return self._saved[role]

    def state(self) -> dict[str, Any]:
        states = {role: operator.state() for role, operator in self._saved.items()}
        return {role: state for role, state in states.items() if state is not None}

    def restore(self, states: dict[str, Any]) -> None:
        for role in states.keys() & self._saved.keys():
            self._saved[role].restore(states[role])


def _is_plain(value: object) -> bool:
    """Whether JSON gives it back as it is."""
    if type(value) is dict:
        return all(type(key) is str and _is_plain(item) for key, item in value.items())
    if type(value) is list:
        return all(map(_is_plain, value))
    return value is None or isinstance(value, int | float | str)
