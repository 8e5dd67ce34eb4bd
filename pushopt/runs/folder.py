"""Reading a run's folder."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pyarrow as pa

from pushopt.errors import InputError, error_context
from pushopt.settings.gp import Variation
from pushopt.settings.training import Training
from pushopt.storage.files import read_json
from pushopt.storage.parquet import read_table
from pushopt.swarm import Optimiser
from pushopt.swarm.optimiser import FILE_NAME as OPTIMISER

SETTINGS = "settings.json"
RANKING = "ranking"


@dataclass(frozen=True)
class Run:
    """The folder of a run, of a batch of independent runs, or of a study's batches.

    `evolve`, `study` and `illuminate` return one. It only reads, and it reads the folder afresh
    each time, so it can follow a search that is still going on.

    Parameters
    ----------
    path : str or path
        The folder.

    Examples
    --------
    >>> small = dict(dim=2, budget=50, population=10, generations=3, final_tries=5)
    >>> _ = pushopt.evolve(function="F1", **small, out="sphere", progress=False)
    >>> run = pushopt.Run("sphere")
    >>> run.is_finished, run.record["settings"]["population"]
    (True, 10)
    >>> run.table("generations")["generation"].to_pylist()
    [1, 2, 3]
    """

    path: Path

    def __init__(self, path: str | PathLike[str]) -> None:
        object.__setattr__(self, "path", Path(path).expanduser())

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def started(self) -> bool:
        """Whether the folder holds a run."""
        return (self.path / SETTINGS).exists()

    @property
    def record(self) -> dict[str, Any]:
        """What `settings.json` holds: the kind of `search`, its `settings`, and its progress."""
        with error_context(self.path / SETTINGS):
            record = read_json(self.path / SETTINGS, "run", keep="version")
            if not all(isinstance(record.get(key), dict) for key in ("settings", "problems")):
                raise InputError("'settings' or 'problems' is missing")
        if "genome" in record["settings"]:
            # A setting that is newer than the run has its plain default, whatever the preset.
            for name, declared in (Training.declared() | Variation.declared()).items():
                record["settings"].setdefault(name, declared.default)
        return record if "length" in record else _upgraded(record)

    @property
    def has_optimiser(self) -> bool:
        """Whether there is a winner, or a best program so far."""
        return (self.path / OPTIMISER).exists()

    @property
    def optimiser(self) -> Optimiser:
        """The winner, the best of a batch, or the best so far of a run that was stopped."""
        self._check_optimiser()
        return Optimiser.load(self.path / OPTIMISER)

    @property
    def error(self) -> float:
        """The winner's mean `measure` on fresh instances, which played no part in choosing it."""
        return float(self._result()["error"])

    @property
    def error_runs(self) -> int:
        """How many optimisation runs `error` is the mean of."""
        return int(self._result()["error_runs"])

    @property
    def measure(self) -> str:
        """What `error`, and the tables' columns of that name, hold. Lower is always better.

        It is "error", "value" if a problem's minimum is unknown, or "score" with fitness by gain.
        """
        return str(self.record["measure"])

    def _check_optimiser(self) -> None:
        if not self.has_optimiser:
            why = "holds no optimiser" if self.started else "is not a pushopt run"
            if self.started and not self.is_finished:
                why = "is unfinished; continue it with --resume"
            raise InputError(f"the folder {self.path} {why}")

    def _result(self) -> dict[str, Any]:
        self._check_optimiser()
        record = self.record
        if "result" not in record:  # pushopt 0.1 kept it only in the winner's provenance.
            record["result"] = self.optimiser.provenance
        result = record["result"]
        if not result or "error" not in result:
            raise InputError(f"{self.path} is unfinished, so its winner has not been measured")
        return dict(result)

    @property
    def is_finished(self) -> bool:
        """Whether every run in it has done all the rounds that were last asked of it."""
        for batch in self.batches():
            if not batch.started or (batch.repeats and not _is_ranked(batch)):
                return False
            length = batch.record["length"]
            if not all(
                run.started and run.record.get("finished") == length for run in batch.members()
            ):
                return False
        return self.has(RANKING) or not self.is_study

    def check_finished(self) -> None:
        """Raise InputError unless it is finished."""
        if not self.is_finished:
            raise InputError(f"{self.path} is unfinished; continue it with --resume")

    def has(self, table: str) -> bool:
        """Whether it has a table of this name."""
        return table_path(self, table).exists()

    def table(self, name: str) -> pa.Table:
        """One of its tables, such as "generations", "population", "collection" or "ranking"."""
        return read_table(table_path(self, name), name)[0]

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

    @property
    def is_study(self) -> bool:
        """Whether it holds several batches, each in a folder of its own."""
        return self.started and "batches" in self.record

    def batches(self) -> list["Run"]:
        """The batches of a study, or this folder alone."""
        if not self.started:
            raise InputError(f"{self.path} is not the folder of a pushopt run")
        return [Run(self.path / name) for name in self.record.get("batches", ())] or [self]


def table_path(run: Run, name: str) -> Path:
    return run.path / f"{name}.parquet"


def extent(batch: Run) -> dict[str, int]:
    """How large a batch was last asked to be. Its ranking notes the extent that it was made for."""
    record = batch.record
    return {"repeats": record["repeats"], "rounds": record["length"]}


def _is_ranked(batch: Run) -> bool:
    """A batch that is being extended still has its earlier ranking, which does not count."""
    if not batch.has(RANKING):
        return False
    notes, record = read_table(table_path(batch, RANKING), RANKING, [])[1], batch.record
    if "result" not in record:  # It is pushopt 0.1's, whose rankings may have no extent.
        return bool(notes.get("extent", extent(batch)) == extent(batch))
    has_result = record["result"] is not None or not batch.has_optimiser
    return has_result and notes.get("extent") == extent(batch)


def _upgraded(record: dict[str, Any]) -> dict[str, Any]:
    """A record of pushopt 0.1, with the keys that it left to be worked out."""
    settings = record["settings"]
    measure = "value" if settings.get("problem") else "error"  # Its minimum was not recorded.
    added = {
        "length": settings.get("generations", settings.get("batches")),
        "measure": "score" if settings.get("fitness") == "gain" else measure,
    }
    if record.get("search") == "study":
        swarms = settings["swarms"] or [settings["swarm"]]
        added["batches"] = [
            f"{function}-swarm{swarm}" for function in settings["functions"] for swarm in swarms
        ]
    return record | added
