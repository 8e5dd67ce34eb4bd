"""A loop's state, and its form in a checkpoint: a table, and notes that JSON can hold."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pushopt.qd.solutions import Solutions, read_ids
from pushopt.qd.store import Store
from pushopt.settings.values import integer_in

_COUNT = integer_in(0, 2**62)


@dataclass(slots=True)
class PendingBatch:
    """Genomes that were asked for, and whose results have not been told."""

    genomes: np.ndarray
    parents: np.ndarray | None  # Their ids, or None for a random batch.
    parent_rows: np.ndarray | None  # In the store, whose rows move only at the end of `tell`.
    emitted: int = 0  # How many of the last genomes are the emitter's.


@dataclass
class LoopState:
    """All that changes as a loop runs, but for its container and its selector."""

    store: Store
    rng: np.random.Generator
    batches: int = 0
    parents: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    children: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    asked: PendingBatch | None = None


def to_plain(
    state: LoopState, members: np.ndarray, needed: np.ndarray
) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """The columns of the `needed` solutions, and notes. Genomes that await results come last."""
    asked, store = state.asked, state.store
    if asked and asked.parents is not None:
        needed = np.concatenate([needed, asked.parents])
    ids, _ = store.distinct(needed)
    columns = store.take(ids)
    notes: dict[str, Any] = {
        "ids": ids.tolist(),
        "next_id": store.next_id,
        "members": members.tolist(),
        "parents": state.parents.tolist(),
        "children": state.children.tolist(),
        "batches": state.batches,
        "random": state.rng.bit_generator.state,
    }
    if asked:
        notes["asked_parents"] = None if asked.parents is None else asked.parents.tolist()
        if asked.emitted:
            notes["emitted"] = asked.emitted
        for name, column in columns.items():
            blank = np.zeros((len(asked.genomes), *column.shape[1:]), column.dtype)
            more = store.lend(asked.genomes) if name == "genome" else blank
            columns[name] = np.concatenate([column, more]) if len(ids) else more
    return columns, notes


def from_plain(
    like: Store, columns: Mapping[str, np.ndarray], notes: Mapping[str, Any]
) -> tuple[LoopState, Solutions]:
    """The checked inverse of `to_plain`. It also returns the container's members."""
    # Format 1 lists no ids, because there a solution's id is its row.
    ids = read_ids(notes.get("ids", range(len(columns["genome"]))))
    told = slice(len(ids) if "asked_parents" in notes else None)
    store = like.restored(
        {name: column[told] for name, column in columns.items()},
        ids,
        _COUNT(notes.get("next_id", len(ids))),
    )
    members, parents, children = (
        store.solutions(read_ids(notes[name])) for name in ("members", "parents", "children")
    )
    rng = np.random.default_rng(0)
    rng.bit_generator.state = notes["random"]
    state = LoopState(store, rng, _COUNT(notes["batches"]), parents.ids, children.ids)
    if "asked_parents" in notes:
        genomes, emitted = columns["genome"][told.stop :], _COUNT(notes.get("emitted", 0))
        if notes["asked_parents"] is None:
            state.asked = PendingBatch(store.own_copy(genomes, len(genomes)), None, None, emitted)
        else:
            chosen = read_ids(notes["asked_parents"])
            genomes = store.own_copy(genomes, len(chosen) + emitted)
            state.asked = PendingBatch(genomes, chosen, store.rows(chosen), emitted)
    return state, members
