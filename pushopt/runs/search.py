"""What a search must offer to be run, stopped, resumed and repeated."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import pyarrow as pa

from pushopt.runs.folder import Run
from pushopt.runs.memo import Memo
from pushopt.runs.operators import Operators
from pushopt.runs.progress import Progress
from pushopt.runs.workers import Workers
from pushopt.settings.declaration import Settings, Values
from pushopt.swarm import Optimiser

SettingsT = TypeVar("SettingsT", bound=Settings)


class Checkpoint(NamedTuple):
    """All that a search needs to carry on."""

    history: pa.Table  # A row for each round.
    state: pa.Table
    notes: Mapping[str, Any] = {}  # Whatever of the state is not a table, as JSON can hold it.
    views: Mapping[str, pa.Table] = {}  # Tables for users, by name. They are never read back.


class Winner(NamedTuple):
    """The optimiser that a search ends with, and its mean error over some fresh runs."""

    optimiser: Optimiser
    error: float
    error_runs: int

    @property
    def result(self) -> dict[str, float]:
        """What a run's record says of it."""
        return {"error": self.error, "error_runs": self.error_runs}


class Search(ABC, Generic[SettingsT]):
    """A search goes in rounds, and can be saved after any of them.

    Its settings must include `seed` and the one that `length_setting` names.
    """

    name: ClassVar[str]
    settings_group: type[SettingsT]
    unit: ClassVar[str]  # What one round is called.
    length_setting: ClassVar[str]  # The setting that counts rounds, and the history table's name.
    state_name: ClassVar[str]  # The state table's name.
    # Whether an interrupted round leaves the state as it was. If not, it is not saved at Ctrl-C.
    atomic_rounds: ClassVar[bool] = True

    memo: Memo  # Where `finish` notes its steps. It exists only during `conclude`.

    def __init__(self, settings: SettingsT) -> None:
        """Refuse settings that cannot work, before anything is written."""
        self.settings = settings
        self.length = int(settings.values()[self.length_setting])
        self.operators = Operators()
        self._finishing: dict[str, Any] = {}  # The notes of a `finish` that has not ended.

    @classmethod
    def new_settings(cls, given: Values) -> Settings:
        """The settings of a new search, from those that the user gave."""
        return cls.settings_group.from_user(given)

    @property
    @abstractmethod
    def rounds(self) -> int:
        """How many rounds are done."""

    @abstractmethod
    def advance(self, workers: Workers) -> str:
        """Do one round, and return a few words for the progress line."""

    @abstractmethod
    def checkpoint(self) -> Checkpoint:
        """The state after the latest round."""

    @abstractmethod
    def restore(self, checkpoint: Checkpoint) -> None:
        """Go back to the state of a checkpoint."""

    @abstractmethod
    def rank(self, runs: Sequence[Run], workers: Workers) -> pa.Table:
        """The finished repeats of this search, best first. The column `run` names their folders."""

    def best_so_far(self) -> Optimiser | None:
        """What the folder holds until there is a winner."""
        return None

    def finish(self, workers: Workers) -> Winner | None:
        """Choose and measure a winner. The search can still be advanced afterwards."""
        return None

    @property
    def measure(self) -> str:
        """What its figures are called; see `Run.measure`."""
        return "error"

    @property
    def can_use_cluster(self) -> bool:
        """Whether a round is slow enough for a single run to share it out on a cluster."""
        return False

    def standing(self) -> tuple[str, int, int]:
        """For the progress line: a unit of work, how many there are, and how many are done."""
        return self.unit, self.length, self.rounds

    def identity(self) -> tuple[str | int, ...]:
        """What the seeds of its repeats are derived from."""
        return (self.settings.values()["seed"],)

    def fingerprint(self) -> dict[str, str]:
        """For each problem, something that changes if it does."""
        return {}

    def check_new(self) -> None:
        """Refuse a search that is not worth starting. One that is resumed is not asked."""

    def check_machine(self, workers: int) -> None:
        """Refuse a search that this machine is too small for."""

    def prepare(self, workers: Workers) -> None:
        """Compile whatever the workers will run."""

    def forecast(self, runs: int, workers: int) -> None:
        """Tell the user if that many runs of this search will be slow."""

    # The rest is the same for every search.

    def record(self) -> dict[str, Any]:
        """What a run's `settings.json` says before the search is finished."""
        return {
            "search": self.name,
            "settings": self.settings.values(),
            "length": self.length,
            "measure": self.measure,
            "problems": self.fingerprint(),
            "operators": self.operators.fingerprints,
            "result": None,
        }

    def settings_so_far(self) -> dict[str, Any]:
        """The settings of a search that would end with the latest round."""
        return self.settings.values() | {self.length_setting: self.rounds}

    def stop(self) -> None:
        """Make the latest round the last."""
        self.settings = self.settings.changed(**{self.length_setting: self.rounds})
        self.length = self.rounds

    @property
    def is_finishing(self) -> bool:
        """Whether `conclude` was begun after the latest round, and has not ended."""
        return self._finishing.get("rounds") == self.rounds

    def conclude(
        self, workers: Workers, progress: Progress, save: Callable[[], None] | None = None
    ) -> Winner | None:
        """`finish`, from where it was stopped. `save` is called whenever a snapshot would help."""
        if not self.is_finishing:
            self._finishing = {"rounds": self.rounds}
        self.memo = Memo(self._finishing, save, progress)
        try:
            winner = self.finish(workers)
        finally:
            del self.memo
        self._finishing = {}
        return winner

    def snapshot(self) -> Checkpoint:
        """A checkpoint that also holds the state of the user's operators, and of `conclude`."""
        checkpoint = self.checkpoint()
        notes = dict(checkpoint.notes)
        if state := self.operators.state():
            notes["operators"] = state
        if self.is_finishing:
            notes["finishing"] = dict(self._finishing)
        return checkpoint._replace(notes=notes)

    def resume(self, snapshot: Checkpoint) -> None:
        """Go back to the state of a snapshot."""
        self.operators.restore(snapshot.notes.get("operators", {}))
        self._finishing = dict(snapshot.notes.get("finishing", {}))
        self.restore(snapshot)


def as_stored(content: dict[str, Any]) -> dict[str, Any]:
    """As it would be read back from a JSON file."""
    return dict(json.loads(json.dumps(content, default=str)))
