"""The search on a `Task`: one that comes with pushopt, or a user's own."""

from collections.abc import Mapping, Sequence
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
import pyarrow as pa

from pushopt.errors import InputError, error_context, optional, quote
from pushopt.qd import arm
from pushopt.qd.calls import checked_genomes, checked_results, joined_results
from pushopt.qd.emitter import Emitter, emitting_algorithm
from pushopt.qd.line import LineVariation
from pushopt.qd.search import Illuminator
from pushopt.qd.task import Task
from pushopt.runs.folder import Run
from pushopt.runs.workers import Workers
from pushopt.settings.declaration import Settings, Values, spelled
from pushopt.settings.qd import TaskIllumination
from pushopt.settings.supplied import Supplied
from pushopt.usercode.failures import users_code
from pushopt.usercode.fingerprints import digest, fingerprint

# The module and the name of each task in `settings.qd.TASK_NAMES`.
SHIPPED = {
    "arm": ("arm", "TASK"),
    "hexapod-turn": ("hexapod", "TURN"),
    "hexapod-gait": ("hexapod", "GAIT"),
    "sphere": ("sphere", "TASK"),
}


def load_task(named: str | Supplied) -> Task:
    if isinstance(named, str):
        module, name = SHIPPED[named]
        if module == "hexapod":  # So that a run is refused before it has a folder.
            optional("mujoco", "hexapod")
        named = Supplied(named, getattr(import_module(f"pushopt.qd.{module}"), name))
    with users_code(f"the task {named}"):
        if not isinstance(named.value, Task):
            raise InputError(f"expected a pushopt.qd.Task, but got {quote(named.value)}")
        return named.value


class TaskSearch(Illuminator[TaskIllumination]):
    name = "qd-task"
    settings_group = TaskIllumination

    @classmethod
    def new_settings(cls, given: Values) -> Settings:
        group, given = cls.settings_group, cls.settings_group.read(given)
        values = _defaults(load_task(given["task"])) | given
        for name, condition in group.unused(values).items():
            if name in given:
                raise InputError(f"{spelled(name)} has no effect here: it needs {condition.text}")
        return group.of(values)

    def __init__(self, settings: TaskIllumination) -> None:
        super().__init__(settings)
        self.task = task = load_task(settings.task)
        self._subject = f"the task {settings.task}"
        self.quality_offset = 0.0 - (task.least_quality or 0.0)
        genes, create, vary = settings.genes, task.create, task.vary
        if task.bounds is None and (genes.vary == "line" or genes.emitter != "none"):
            raise InputError(
                f"{self._subject} has no bounds, which line variation and emitters need"
            )
        if isinstance(settings.task, Supplied):
            self.operators.fingerprints["task"] = digest(fingerprint(task=task))
            create, vary = (
                f and partial(checked_genomes, f, self._subject) for f in (create, vary)
            )
        if task.bounds is not None and (genes.vary == "line" or not vary):
            vary = LineVariation(task.bounds, bounded=task.bounded, **genes.line.values())
        self.ranges = task.descriptors if isinstance(task.descriptors, Mapping) else {}
        self.make_loop(
            settings.diversity,
            settings.seed,
            list(task.descriptors),
            create=create or partial(_uniform, np.array(task.bounds)),
            vary=vary,
            emitter=self._emitter(),
            ranges=list(self.ranges.values()) or None,
        )

    def _emitter(self) -> Emitter | None:
        named, task = self.settings.genes.emitter, self.task
        if named == "none" or task.bounds is None:
            return None
        with error_context("emitter"):
            algorithm = emitting_algorithm(named if isinstance(named, str) else named.value)
        # From now on it travels with the settings, so other machines need not have its file.
        self.settings = self.settings.changed(emitter=Supplied(str(named), algorithm))
        self.operators.fingerprints["emitter"] = algorithm.hash
        emission = self.settings.genes.emission.values()
        options = {name.removeprefix("emitter_"): value for name, value in emission.items()}
        return Emitter(
            task.bounds, algorithm, bounded=task.bounded, floor=task.least_quality, **options
        )

    def record(self) -> dict[str, Any]:
        """With what a report needs of the task, so that making one never runs a user's code."""
        defaults = {name: value for name, value in _defaults(self.task).items() if _is_plain(value)}
        return super().record() | {"defaults": defaults, "axes": self._axes()}

    def _axes(self) -> dict[str, dict[str, Any]]:
        return {
            name: {"range": self.ranges.get(name, (0, 1)), "unit": self.task.units.get(name, "")}
            for name in self.axes
        }

    @property
    def can_use_cluster(self) -> bool:
        return bool(self.task.part_size)

    def prepare(self, workers: Workers) -> None:
        if self.task.part_size and not self.task.threads:
            workers.use_processes()

    def advance(self, workers: Workers) -> str:
        genomes, size = self.loop.ask(), self.task.part_size
        if size or isinstance(self.settings.task, Supplied):
            parts = np.split(genomes, range(size, len(genomes), size)) if size else [genomes]
            evaluate = partial(checked_results, self.task.evaluate, self._subject)
            results = workers.map(evaluate, parts)
            with error_context(self._subject):
                self.loop.tell(*joined_results(results))
        else:
            self.loop.tell(*self.task.evaluate(genomes))
        return self.note_batch()

    def encode(self, genomes: np.ndarray) -> list[Any]:
        return list(genomes.tolist())

    def decode(self, column: list[Any]) -> np.ndarray:
        return np.array(column)

    def rank(self, runs: Sequence[Run], workers: Workers) -> pa.Table:
        rows = [{"run": run.path.name, **run.table("summary").to_pylist()[0]} for run in runs]
        rows.sort(key=lambda row: -row["total_quality"])
        return pa.Table.from_pylist([{"rank": rank} | row for rank, row in enumerate(rows, 1)])


class ArmSearch(TaskSearch):
    """Runs on the arm have their own name in stored files."""

    name = "qd-arm"

    def _axes(self) -> dict[str, dict[str, Any]]:
        """Its descriptors are stored in [0, 1], and shown in metres."""
        return {name: {"real_range": (-arm.REACH, arm.REACH), "unit": "m"} for name in self.axes}


def _defaults(task: Task) -> dict[str, Any]:
    return {"vary": "own" if task.vary else "line", **task.settings}


def _is_plain(value: object) -> bool:
    return isinstance(value, str | int | float)


def _uniform(bounds: np.ndarray, rng: np.random.Generator, count: int) -> np.ndarray:
    return rng.uniform(bounds[:, 0], bounds[:, 1], (count, len(bounds)))
