"""An optimiser, and the file that holds everything needed to run it."""

import json
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from pushopt import limits
from pushopt.errors import InputError, error_context, quote
from pushopt.interpreter import Program, parse
from pushopt.interpreter.code import Routine
from pushopt.interpreter.outside import outside_digests
from pushopt.settings.language import Language
from pushopt.settings.swarm import SwarmSettings
from pushopt.storage.files import read_json, write_json
from pushopt.swarm.shipped import SHIPPED

FILE_NAME = "optimiser.json"  # In a run's folder.


@dataclass(frozen=True, kw_only=True)
class Optimiser:
    """A pool of programs, often of one, and the swarm that runs them."""

    routines: tuple[Routine, ...]
    swarm: int = SwarmSettings.swarm
    feedback: str = SwarmSettings.feedback
    assignment: str = SwarmSettings.assignment
    home_box: tuple[float, float] = SwarmSettings.home_box
    provenance: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)

    def __post_init__(self) -> None:
        # Compiled code trusts these, so nothing wrong may get past here.
        routines = tuple(self.routines) if isinstance(self.routines, list | tuple) else ()
        if not 1 <= len(routines) <= limits.POOL or not all(map(_is_routine, routines)):
            raise InputError(
                f"routines: expected 1 to {limits.POOL:,} of Routine(program, language), "
                f"but got {quote(self.routines)}"
            )
        checked = vars(SwarmSettings(**self.swarm_settings)) | {"routines": routines}
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @property
    def swarm_settings(self) -> dict[str, Any]:
        """`swarm`, `feedback`, `assignment` and `home_box`, by name."""
        return {name: getattr(self, name) for name in SwarmSettings.declared()}

    @classmethod
    def from_text(cls, text: str, **settings: Any) -> "Optimiser":
        """One program. `settings` are those of the swarm and of the language."""
        swarm, language = SwarmSettings.split(settings)
        return cls(routines=(Routine(parse(text), Language.of(language)),), **swarm.values())

    @classmethod
    def load(cls, path: str | Path) -> "Optimiser":
        """From a file, from a run's folder, or by the name of one that comes with pushopt."""
        file = SHIPPED.get(path.lower()) if isinstance(path, str) else None
        file = file or Path(path).expanduser()
        with error_context(path):
            content = read_json(file / FILE_NAME if file.is_dir() else file, "optimiser")
            programs, provenance = content.pop("programs", None), content.pop("provenance", {})
            if not isinstance(programs, list) or not 1 <= len(programs) <= limits.POOL:
                raise InputError(f"'programs' must be a list of 1 to {limits.POOL:,} programs")
            routines = []
            for number, stored in enumerate(programs, 1):
                with error_context(f"program {number}"):
                    if not isinstance(stored, dict) or not isinstance(stored.get("code"), str):
                        raise InputError("expected an object with the program's text as its 'code'")
                    routines.append(Routine(parse(stored.pop("code")), Language.of(stored)))
            if not isinstance(provenance, dict):
                raise InputError("'provenance' must be an object")
            swarm = SwarmSettings.of(content).values()
            return cls(routines=tuple(routines), provenance=provenance, **swarm)

    def save(self, path: str | Path) -> None:
        write_json(Path(path), "optimiser", self._behaviour() | {"provenance": self.provenance})

    def with_program(self, place: int, program: Program) -> "Optimiser":
        """With another program at one place of the pool."""
        routines = list(self.routines)
        routines[place] = routines[place]._replace(program=program)
        return replace(self, routines=tuple(routines))

    @property
    def size(self) -> int:
        """The points of all its programs."""
        return sum(program.size for program, _ in self.routines)

    @property
    def hash(self) -> str:
        """Equal for optimisers with the same programs and settings, wherever they came from."""
        own = "".join(d for each, _ in self.routines for d in outside_digests(each).values())
        return sha256((json.dumps(self._behaviour()) + own).encode()).hexdigest()[:16]

    def _behaviour(self) -> dict[str, Any]:
        programs = [
            {"code": str(program), **language.values()} for program, language in self.routines
        ]
        return {"programs": programs, **self.swarm_settings}


def _is_routine(value: object) -> bool:
    return (
        isinstance(value, Routine)
        and isinstance(value.program, Program)
        and isinstance(value.language, Language)
    )
