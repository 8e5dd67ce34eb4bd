"""Writing a run's folder.

Each file is replaced atomically, in an order that leaves a run that can be resumed wherever the
process is killed.
"""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from pushopt import __version__
from pushopt.errors import InputError
from pushopt.runs.folder import OPTIMISER, RANKING, SETTINGS, Run, extent, table_path
from pushopt.runs.search import Checkpoint, Search, Winner
from pushopt.storage.files import locked, write_json
from pushopt.storage.parquet import read_table, write_table
from pushopt.swarm import Optimiser


def claimed(run: Run) -> AbstractContextManager[None]:
    """Make the folder, and keep other writers out of it."""
    return locked(run.path, folder=True)


def write_record(run: Run, record: dict[str, Any]) -> None:
    """Replace `settings.json`, keeping a list of the other versions that have worked on the run."""
    if run.started:
        before = run.record
        versions = {*before.get("earlier_versions", ()), str(before.get("version"))}
        if earlier := sorted(versions - {__version__}):
            record = record | {"earlier_versions": earlier}
    write_json(run.path / SETTINGS, "run", record | {"version": __version__})


def write_ranking(run: Run, ranking: pa.Table) -> None:
    write_table(
        table_path(run, RANKING), RANKING, ranking, extent=extent(run) if run.repeats else {}
    )


@dataclass(frozen=True)
class RunWriter:
    """Saves one kind of search in a folder, which the caller has `claimed`."""

    run: Run
    kind: type[Search[Any]]

    def begin(self, search: Search[Any], **notes: int) -> None:
        """Store the settings. If a finished run is being extended, its winner is kept too."""
        run = self.run
        if run.has_optimiser and (earlier := run.record.get("finished")):
            run.optimiser.save(run.path / f"optimiser-{earlier}.json")
        write_record(run, search.record() | notes)

    def save(self, snapshot: Checkpoint, best: Optimiser | None) -> None:
        history, state, notes, views = snapshot
        self._write(self.kind.length_setting, history)
        self._write(self.kind.state_name, state, rounds=len(history), notes=notes)
        for name, view in views.items():
            self._write(name, view)
        if best:
            best.save(self.run.path / OPTIMISER)

    def finish(self, snapshot: Checkpoint, winner: Winner | None) -> None:
        self.save(snapshot, winner.optimiser if winner else None)
        ending = {"finished": len(snapshot.history), "result": winner.result if winner else None}
        write_record(self.run, self.run.record | ending)

    def load(self) -> Checkpoint | None:
        """The latest snapshot, if one was saved."""
        run, state_name, history_name = self.run, self.kind.state_name, self.kind.length_setting
        if not run.has(state_name):
            return None
        state, notes = read_table(table_path(run, state_name), state_name)
        # The history is written first, so it may be ahead of the state.
        history = run.table(history_name).slice(0, notes["rounds"])
        if len(history) < notes["rounds"]:
            raise InputError(
                f"{run.path}: {history_name}.parquet is older than {state_name}.parquet"
            )
        return Checkpoint(history, state, notes["notes"])

    def saved_rounds(self) -> int:
        name = self.kind.state_name
        if not self.run.has(name):
            return 0
        return int(read_table(table_path(self.run, name), name, [])[1].get("rounds", 0))

    def has_finished(self, length: int) -> bool:
        """Whether the run ended after `length` rounds. If it has done more, that is refused."""
        rounds = self.saved_rounds()
        if rounds > length:
            done = f"{rounds:,} {self.kind.length_setting}"
            raise InputError(f"{self.run.path} already has {done}, and a run cannot be shortened")
        return rounds == length and self.run.record.get("finished") == rounds

    def save_ranking(self, ranking: pa.Table) -> None:
        """Rank a batch, whose best run gives it its winner."""
        run, best = self.run, Run(self.run.path / ranking["run"][0].as_py())
        if best.has_optimiser:
            winner = Winner(best.optimiser, best.error, best.error_runs)
            winner.optimiser.save(run.path / OPTIMISER)
            write_record(run, run.record | {"result": winner.result})
        write_ranking(run, ranking)

    def _write(self, name: str, table: pa.Table, **notes: Any) -> None:
        write_table(table_path(self.run, name), name, table, **notes)
