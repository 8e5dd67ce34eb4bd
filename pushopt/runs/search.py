"""What a search must offer to be run, stopped, resumed and repeated."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import pyarrow as pa

from pushopt.runs.workers import Workers
from pushopt.settings.declaration import Settings
from pushopt.swarm import Optimiser

if TYPE_CHECKING:
    from pushopt.runs.folder import Run


class Checkpoint(NamedTuple):
    """All that a search needs to carry on."""

    history: pa.Table  # A row for each round.
    state: pa.Table
    notes: Mapping[str, Any] = {}  # Whatever of the state is not a table.
    views: Mapping[str, pa.Table] = {}  # Tables for users, by name. They are never read back.


class Search(ABC):
    """A search goes in rounds, and can be saved after any of them."""

    name: ClassVar[str]
    settings_group: ClassVar[type[Settings]]
    unit: ClassVar[str]  # What a round is called.
    length_setting: ClassVar[str]  # The setting that counts rounds. The history's file is named so.
    state_name: ClassVar[str]
    # Whether an interrupted round leaves the state as it was. If not, the last save must do.
    whole_rounds: ClassVar[bool] = True

    settings: Settings

    @abstractmethod
    def __init__(self, settings: Any) -> None:
        """Refuse settings that cannot work, before anything is written."""

    @cached_property
    def length(self) -> int:
        return int(self.settings.values()[self.length_setting])

    def provenance(self) -> dict[str, Any]:
        """Where an optimiser that is taken from the search now came from."""
        return {"search": self.name, "settings": self.settings.values(), "rounds": self.rounds}

    @property
    @abstractmethod
    def rounds(self) -> int:
        """How many rounds are done."""

    def identity(self) -> tuple[str | int, ...]:
        """What the seeds of its repeats are derived from."""
        return (self.settings.values()["seed"],)

    def check_machine(self, workers: int) -> None:  # noqa: B027
        """Refuse a search that this machine is too small for."""

    def prepare(self, workers: Workers) -> None:  # noqa: B027
        """Compile whatever the workers will run."""

    def forecast(self, runs: int, workers: int) -> None:  # noqa: B027
        """Say so if that many runs of this search will be slow."""

    def fingerprint(self) -> dict[str, str]:
        """For each problem, something that changes if it does."""
        return {}

    @abstractmethod
    def advance(self, workers: Workers) -> str:
        """Do one round, and describe how things stand."""

    @abstractmethod
    def checkpoint(self) -> Checkpoint: ...

    @abstractmethod
    def restore(self, checkpoint: Checkpoint) -> None: ...

    def best_so_far(self) -> Optimiser | None:
        return None

    def finish(self, workers: Workers) -> Optimiser | None:
        """The winner, with its error in its provenance."""
        return None

    @abstractmethod
    def rank(self, runs: Sequence["Run"], workers: Workers) -> tuple[pa.Table, Optimiser | None]:
        """The finished repeats of this search, best first, and the best one's optimiser."""
