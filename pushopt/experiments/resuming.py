"""Which stored runs an evaluation may keep, now that problems and algorithms may have changed."""

import logging
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from pushopt.algorithms.protocol import Algorithm
from pushopt.benchmarks.families import Family
from pushopt.errors import InputError, quote
from pushopt.usercode.fingerprints import CHANGED, matches

log = logging.getLogger(__name__)


def with_current_problems(
    stored: pa.Table, path: Path, families: Sequence[Family], accept_changes: bool
) -> pa.Table:
    """The runs, with today's fingerprint for each problem that is the same. Others are refused."""
    current = {(family.name, family.dim): family for family in families}
    # A CSV file of format 1 lost the outer spaces of a name.
    stripped = {(family.name.strip(), family.dim): family for family in families}
    names, hashes = stored["function"].to_pylist(), stored["problem_hash"].to_pylist()
    for place, key in enumerate(zip(names, stored["dim"].to_pylist(), strict=True)):
        family = current.get(key) or (None if "-" in hashes[place] else stripped.get(key))
        if family is None or hashes[place] == family.fingerprint:
            continue
        if not (accept_changes or matches(hashes[place], family.fingerprint)):
            raise InputError(
                f"{path} has runs on another version of the problem {quote(family.name)}; with "
                f"--resume, {CHANGED}, with --overwrite or another --out"
            )
        names[place], hashes[place] = family.name, family.fingerprint
    return replaced(stored, function=names, problem_hash=hashes)


def with_current_algorithms(
    stored: pa.Table, algorithms: Sequence[Algorithm], accept_changes: bool
) -> pa.Table:
    """The runs, with today's name for each algorithm.

    One that has been edited is a new algorithm, and is run afresh beside the old one's rows. With
    `accept_changes`, a search function takes over the rows of its latest version instead. An
    evolved optimiser never does: its hash changes only if its programs or settings do.
    """
    hashes, names = stored["hash"].to_pylist(), stored["optimiser"].to_pylist()
    current = {algorithm.hash: algorithm.name for algorithm in algorithms}
    latest = {name: key for name, key in zip(names, hashes, strict=True) if key not in current}
    present, taken_over = set(hashes), {}
    for algorithm in algorithms:
        if algorithm.hash in present or not (old := latest.get(algorithm.name)):
            continue
        if accept_changes and not algorithm.swarm:
            taken_over[old] = algorithm.hash
            continue
        hint = " If it does the same as before, give --resume --accept-changes to keep its runs."
        log.warning(
            f"{algorithm.name} has changed, so it is run afresh. Tables will call the old one "
            f"{algorithm.name}#{old[:6]} and the new one {algorithm.name}#{algorithm.hash[:6]}."
            + ("" if algorithm.swarm else hint)
        )
    hashes = [taken_over.get(key, key) for key in hashes]
    names = [current.get(key, name) for key, name in zip(hashes, names, strict=True)]
    return replaced(stored, hash=hashes, optimiser=names)


def replaced(table: pa.Table, **columns: list[str]) -> pa.Table:
    for name, texts in columns.items():
        table = table.set_column(table.column_names.index(name), name, pa.array(texts, pa.string()))
    return table
