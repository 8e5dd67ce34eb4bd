"""The loop as a run that can be saved, resumed and repeated."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from pushopt.qd import arm
from pushopt.qd.archive import Archive
from pushopt.qd.container import Solutions
from pushopt.qd.grid import Grid
from pushopt.qd.loop import Metrics, QualityDiversity
from pushopt.qd.selectors import NSLC
from pushopt.runs.folder import Run
from pushopt.runs.search import Checkpoint, Search
from pushopt.runs.workers import Workers
from pushopt.settings.qd import ArmIllumination, Illumination, Spacing

HISTORY = pa.schema(
    {
        "batch": pa.int64(),
        "size": pa.int64(),
        "best_quality": pa.float64(),
        "total_quality": pa.float64(),
        "total_novelty": pa.float64(),
    }
)


def descriptor_columns(columns: Iterable[str]) -> list[str]:
    """The descriptors among the names of a collection's columns."""
    names = list(columns)
    return names[names.index("quality") + 1 : names.index("curiosity")]


class Illuminator(Search):
    """What the arm and the programs share."""

    unit = "batch"
    length_setting = "batches"
    state_name = "checkpoint"
    whole_rounds = False
    quality_offset = 0.0
    genome_column = "genome"

    def open(self, axes: Sequence[str], **operators: Any) -> None:
        """Make the loop, with a descriptor for each name in `axes`."""
        settings: Illumination = self.settings
        self.axes, dimensions = axes, len(axes)
        container: Any = Archive(dimensions, **settings.part(Spacing).values())
        if settings.container == "grid":
            container = Grid([settings.bins] * dimensions, window=settings.window)
        selector: Any = settings.selector
        if selector == "nslc":
            selector = NSLC(dimensions, threshold=settings.distance, neighbours=settings.neighbours)
        self.loop = QualityDiversity(
            container, selector, batch_size=settings.batch_size, seed=settings.seed, **operators
        )
        self.history: list[Metrics] = []

    @property
    def rounds(self) -> int:
        return len(self.history)

    @abstractmethod
    def encode(self, genomes: np.ndarray) -> list[Any]:
        """Genomes as a column of a table."""

    @abstractmethod
    def decode(self, column: list[Any]) -> np.ndarray: ...

    def note_batch(self) -> str:
        # Novelty is dear, so it is noted only after batch 1, 2, ... 10, 20, ... 100, 200, ...
        round_number = len(str(self.loop.batches).rstrip("0")) == 1
        metrics = self.loop.metrics(self.quality_offset, novelty=round_number)
        self.history.append(metrics)
        return f"size {metrics.size:,}  best quality {metrics.best_quality or 0:.4g}"

    def collection(self) -> dict[str, Any]:
        columns = self.loop.collection()
        first = {
            self.genome_column: self.encode(columns.pop("genome")),
            "quality": columns.pop("quality"),
        }
        return first | dict(zip(self.axes, columns.pop("descriptors").T, strict=True)) | columns

    def summary(self, collection: dict[str, Any]) -> dict[str, Any]:
        quality = collection["quality"]
        total = float(quality.sum() + self.quality_offset * len(quality))
        metrics = Metrics(
            len(quality), float(quality.max()), total, float(collection["novelty"].sum())
        )
        return metrics._asdict() | {"quality_offset": self.quality_offset}

    def checkpoint(self) -> Checkpoint:
        loop = self.loop
        loop.tidy()
        columns: dict[str, Any] = {
            name: column[: loop.lineage.size] for name, column in loop.lineage.columns.items()
        }
        columns |= {
            "genome": self.encode(columns["genome"]),
            "descriptors": columns["descriptors"].tolist(),
        }
        notes = {
            "members": loop.container.members.ids.tolist(),
            "parents": loop.parents.tolist(),
            "children": loop.children.tolist(),
        }
        if isinstance(loop.selector, NSLC):
            archived = loop.selector.archive.members
            notes |= {
                "novel": [column.tolist() for column in archived],
                "threshold": loop.selector.threshold,
            }
        history = pa.table([range(1, self.rounds + 1), *zip(*self.history, strict=True)], HISTORY)
        collection = self.collection()
        views = {
            "collection": pa.table(collection),
            "summary": pa.Table.from_pylist([self.summary(collection)]),
        }
        return Checkpoint(history, pa.table(columns), notes, views)

    def restore(self, checkpoint: Checkpoint) -> None:
        loop, notes, columns = self.loop, checkpoint.notes, checkpoint.state.to_pydict()
        genomes = self.decode(columns["genome"])
        loop.lineage.columns = {
            name: genomes if name == "genome" else np.array(values)
            for name, values in columns.items()
        }
        loop.lineage.size, loop.batches = len(genomes), len(checkpoint.history)
        members, loop.parents, loop.children = (
            np.array(notes[name], np.int64) for name in ("members", "parents", "children")
        )
        loop.container.refill(loop.lineage.solutions(members))
        if isinstance(loop.selector, NSLC):
            ids, quality, descriptors = notes["novel"]
            loop.selector.archive.refill(
                Solutions.of(ids, quality, np.reshape(descriptors, (-1, len(self.axes))))
            )
            loop.selector.threshold = notes["threshold"]
        self.history = list(
            map(Metrics, *(column.to_pylist() for column in checkpoint.history.columns[1:]))
        )


class ArmSearch(Illuminator):
    name = "qd-arm"
    settings_group = ArmIllumination
    quality_offset = arm.QUALITY_OFFSET

    def __init__(self, settings: ArmIllumination) -> None:
        self.settings = settings
        self.open(("x", "y"), create=arm.create, vary=arm.vary)

    def advance(self, workers: Workers) -> str:
        self.loop.run(arm.evaluate, 1)
        return self.note_batch()

    def encode(self, genomes: np.ndarray) -> list[Any]:
        return list(genomes.tolist())

    def decode(self, column: list[Any]) -> np.ndarray:
        return np.array(column)

    def rank(self, runs: Sequence[Run], workers: Workers) -> tuple[pa.Table, None]:
        rows = [{"run": run.path.name, **run.table("summary").to_pylist()[0]} for run in runs]
        rows.sort(key=lambda row: -row["total_quality"])
        return pa.Table.from_pylist(
            [{"rank": rank} | row for rank, row in enumerate(rows, 1)]
        ), None
