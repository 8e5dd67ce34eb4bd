"""A run on disk. Each file is replaced atomically, in an order that is safe to stop anywhere."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from pushopt import __version__
from pushopt.errors import InputError, error_context
from pushopt.runs.search import Checkpoint, Search
from pushopt.storage.files import locked, read_json, write_json
from pushopt.storage.parquet import read_table, write_table
from pushopt.swarm import Optimiser
from pushopt.swarm.optimiser import FILE_NAME as OPTIMISER

SETTINGS = "settings.json"
STUDY = "study"  # In place of the name of a search.


@dataclass(frozen=True)
class Run:
    """The folder of a run, of a batch of runs, or of a study's batches."""

    path: Path

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", Path(self.path))

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def started(self) -> bool:
        return (self.path / SETTINGS).exists()

    @property
    def record(self) -> dict[str, Any]:
        """The kind of search, its settings, and a fingerprint of its problems."""
        with error_context(self.path / SETTINGS):
            record = read_json(self.path / SETTINGS, "run", keep="version")
            if not all(isinstance(record.get(key), dict) for key in ("settings", "problems")):
                raise InputError("'settings' or 'problems' is missing")
        return record

    @property
    def optimiser(self) -> Optimiser:
        """The winner, the best of a batch, or the best so far of a run that was stopped."""
        if not self.has_optimiser:
            why = "holds no optimiser" if self.started else "is not a pushopt run"
            if self.started and not self.is_finished:
                why = "is unfinished; continue it with --resume"
            raise InputError(f"the folder {self.path} {why}")
        return Optimiser.load(self.path / OPTIMISER)

    @property
    def error(self) -> float:
        """The winner's mean error on instances that played no part in choosing it."""
        if (error := self.optimiser.provenance.get("error")) is None:
            raise InputError(f"{self.path} is unfinished, so its error has not been measured")
        return float(error)

    @property
    def is_study(self) -> bool:
        return self.started and self.record.get("search") == STUDY

    @property
    def is_finished(self) -> bool:
        """Whether every run in it has come to the end that was last asked of it."""
        for batch in self.batches():
            if not batch.started or (batch.repeats and not batch.has("ranking")):
                return False
            settings = batch.record["settings"]
            length = settings.get("generations", settings.get("batches"))
            if not all(
                run.started and run.record.get("finished") == length for run in batch.members()
            ):
                return False
        return self.has("ranking") or not self.is_study

    def check_finished(self) -> None:
        if not self.is_finished:
            raise InputError(f"{self.path} is unfinished; continue it with --resume")

    @property
    def has_optimiser(self) -> bool:
        return (self.path / OPTIMISER).exists()

    def has(self, table: str) -> bool:
        return self._table_path(table).exists()

    def table(self, name: str) -> pa.Table:
        """One of the folder's tables, such as "generations", "population" or "ranking"."""
        return read_table(self._table_path(name), name)[0]

    @property
    def repeats(self) -> int | None:
        """How many runs it holds, if it is a batch."""
        return self.record.get("repeats") if self.started else None

    def member(self, number: int) -> "Run":
        """One run of a batch, counting from 1."""
        return Run(self.path / f"run-{number:02}")

    def members(self) -> list["Run"]:
        """The runs of a batch, or this run alone."""
        return [self.member(number + 1) for number in range(self.repeats or 0)] or [self]

    def batches(self) -> list["Run"]:
        """The batches of a study, or this folder alone."""
        if not self.started:
            raise InputError(f"{self.path} is not the folder of a pushopt run")
        if not self.is_study:
            return [self]
        settings = self.record["settings"]
        swarms = settings["swarms"] or [settings["swarm"]]
        return [
            self.batch(function, swarm) for function in settings["functions"] for swarm in swarms
        ]

    def batch(self, function: str, swarm: int) -> "Run":
        """One batch of a study."""
        return Run(self.path / f"{function}-swarm{swarm}")

    def _table_path(self, name: str) -> Path:
        return self.path / f"{name}.parquet"

    def claimed(self) -> AbstractContextManager[None]:
        """Make the folder, and keep other processes out of it."""
        return locked(self.path, folder=True)

    def check_empty(self) -> None:
        """Refuse to start in a folder that holds someone else's files."""
        if self.path.is_dir() and any(
            not path.name.startswith(".") for path in self.path.iterdir()
        ):
            raise InputError(f"the folder {self.path} is not empty, and holds no run")

    def finished(self, search: Search) -> bool:
        """Whether the search is over. One that would be shorter than what is done is refused."""
        rounds = self.saved_rounds(type(search))
        if rounds > search.length:
            done = f"{rounds:,} {search.length_setting}"
            raise InputError(f"{self.path} already has {done}, and a run cannot be shortened")
        return rounds == search.length and self.record.get("finished") == rounds

    def saved_rounds(self, kind: type[Search]) -> int:
        path = self._table_path(kind.state_name)
        return read_table(path, kind.state_name, columns=[])[1]["rounds"] if path.exists() else 0

    def begin(self, search: Search, **notes: Any) -> None:
        """Store the settings. The winner of a run that is being extended is kept beside the new."""
        if self.has_optimiser and (earlier := self.record.get("finished")):
            self.optimiser.save(self.path / f"optimiser-{earlier}.json")
        record = {"settings": search.settings.values(), "problems": search.fingerprint()}
        if self.started:
            before = self.record
            if versions := sorted(
                {*before.get("earlier_versions", ()), str(before.get("version"))} - {__version__}
            ):
                notes["earlier_versions"] = versions
        self.write_record({"search": search.name, **notes, **record})

    def write_record(self, record: dict[str, Any]) -> None:
        write_json(self.path / SETTINGS, "run", record | {"version": __version__})

    def save(
        self, kind: type[Search], checkpoint: Checkpoint, best: Optimiser | None, *, over: bool
    ) -> None:
        history, state, rounds = kind.length_setting, kind.state_name, len(checkpoint.history)
        write_table(self._table_path(history), history, checkpoint.history)
        write_table(
            self._table_path(state), state, checkpoint.state, rounds=rounds, notes=checkpoint.notes
        )
        for name, view in checkpoint.views.items():
            write_table(self._table_path(name), name, view)
        if best:
            best.save(self.path / OPTIMISER)
        if over:
            self.write_record(self.record | {"finished": rounds})

    def save_ranking(self, ranking: pa.Table, best: Optimiser | None, **extent: int) -> None:
        """`extent` says how far the runs had come."""
        if best:
            best.save(self.path / OPTIMISER)
        write_table(self._table_path("ranking"), "ranking", ranking, extent=extent)

    def is_ranked(self, **extent: int) -> bool:
        path = self._table_path("ranking")
        return path.exists() and read_table(path, "ranking", [])[1].get("extent") == extent

    def load(self, kind: type[Search]) -> Checkpoint | None:
        path = self._table_path(kind.state_name)
        if not path.exists():
            return None
        state, notes = read_table(path, kind.state_name)
        # The history is written first, so it may be ahead of the state.
        history = self.table(kind.length_setting).slice(0, notes["rounds"])
        if len(history) < notes["rounds"]:
            raise InputError(
                f"{self.path}: {kind.length_setting}.parquet is older than {path.name}"
            )
        return Checkpoint(history, state, notes["notes"])
