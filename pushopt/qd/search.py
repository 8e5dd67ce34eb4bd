"""The loop as a run that can be saved, resumed and repeated."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from pushopt.errors import InputError
from pushopt.qd.archive import Archive
from pushopt.qd.container import Container
from pushopt.qd.cvt import CVT
from pushopt.qd.grid import Grid
from pushopt.qd.loop import QualityDiversity
from pushopt.qd.metrics import Metrics
from pushopt.qd.selectors import Selector, named_selector
from pushopt.runs.collection import OTHER_COLUMNS
from pushopt.runs.operators import Operator
from pushopt.runs.search import Checkpoint, Search, SettingsT
from pushopt.settings.qd import DATA_PREFIX, Diversity
from pushopt.usercode.failures import users_code

HISTORY = pa.schema(
    {
        "batch": pa.int64(),
        "size": pa.int64(),
        "best_quality": pa.float64(),
        "total_quality": pa.float64(),
        "total_novelty": pa.float64(),
    }
)


def _with_listed_data(columns: dict[str, Any]) -> dict[str, Any]:
    """A table takes a column of arrays only as lists. Those also read back in the same type."""
    return {
        name: column.tolist() if name.startswith(DATA_PREFIX) else column
        for name, column in columns.items()
    }


class OwnSelector:
    """A user's selector, as the loop sees it. Its state is saved with the other operators'."""

    def __init__(self, operator: Operator) -> None:
        self.operator = operator

    def __call__(self, loop: object, rng: np.random.Generator, count: int) -> Any:
        return self.operator(loop, rng, count)

    def kept_ids(self) -> Any:
        with users_code(self.operator.subject):
            return getattr(self.operator.copy, "kept_ids", list)()


class Illuminator(Search[SettingsT]):
    """What the searches on a task and for programs share."""

    unit = "batch"
    length_setting = "batches"
    state_name = "checkpoint"
    atomic_rounds = False
    quality_offset = 0.0
    genome_column = "genome"

    def make_loop(
        self,
        settings: Diversity,
        seed: int,
        axes: Sequence[str],
        **parts: Any,
    ) -> None:
        """Make the loop, with a descriptor for each name in `axes`, and its other `parts`."""
        self.axes, dimensions = axes, len(axes)
        if taken := [name for name in axes if name in OTHER_COLUMNS]:
            raise InputError(f"descriptors: a collection has another use for the name {taken[0]}")
        container: Container
        if settings.container == "grid":
            container = Grid([settings.bins] * dimensions, window=settings.window)
        elif settings.container == "cvt":
            container = CVT(
                dimensions, cells=settings.cells, neighbours=settings.spacing.neighbours
            )
        else:
            container = Archive(dimensions, **settings.spacing.values())
        selector: Selector
        if isinstance(settings.selector, str):
            selector = named_selector(settings.selector, container, settings.spacing)
        else:
            selector = OwnSelector(self.operators.add("selector", settings.selector))
        self.loop = QualityDiversity(
            container,
            selector,
            batch_size=settings.batch_size,
            seed=seed,
            **parts,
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
        # Novelty is slow to compute, so it is noted only after batch 1, 2, ... 10, 20, ... 100, ...
        is_round_figure = len(str(self.loop.batches).rstrip("0")) == 1
        metrics = self.loop.metrics(self.quality_offset, novelty=is_round_figure)
        self.history.append(metrics)
        if not metrics.size:
            return "size 0  every evaluation has failed"
        return f"size {metrics.size:,}  best quality {metrics.best_quality:.4g}"

    def collection(self) -> dict[str, Any]:
        columns = self.loop.collection()
        first = {
            self.genome_column: self.encode(columns.pop("genome")),
            "quality": columns.pop("quality"),
        }
        descriptors = dict(zip(self.axes, columns.pop("descriptors").T, strict=True))
        return first | descriptors | _with_listed_data(columns)

    def summary(self, collection: dict[str, Any]) -> dict[str, Any]:
        quality = collection["quality"]
        total = float(quality.sum() + self.quality_offset * len(quality))
        best = float(quality.max()) if len(quality) else None
        metrics = Metrics(len(quality), best, total, float(collection["novelty"].sum()))
        return metrics._asdict() | {"quality_offset": self.quality_offset}

    def checkpoint(self) -> Checkpoint:
        stored, notes = self.loop.state()
        columns = _with_listed_data(stored) | {
            "genome": self.encode(stored["genome"]),
            "descriptors": stored["descriptors"].tolist(),
        }
        history = pa.table([range(1, self.rounds + 1), *zip(*self.history, strict=True)], HISTORY)
        collection = self.collection()
        views = {
            "collection": pa.table(collection),
            "summary": pa.Table.from_pylist([self.summary(collection)]),
        }
        return Checkpoint(history, pa.table(columns), notes, views)

    def restore(self, checkpoint: Checkpoint) -> None:
        columns = checkpoint.state.to_pydict()
        arrays = {
            name: (self.decode if name == "genome" else np.array)(values)
            for name, values in columns.items()
        }
        self.loop.restore(arrays, dict(checkpoint.notes))
        self.history = list(
            map(Metrics, *(column.to_pylist() for column in checkpoint.history.columns[1:]))
        )
