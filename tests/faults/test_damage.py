"""Damaged files are read or refused in one line. None gives a traceback."""

import json
import os
import re
import shutil
from pathlib import Path
from random import Random

import pyarrow.parquet as pq
import pytest
from helpers import CLIMBER, DATA, contents

import pushopt
from pushopt import InputError
from pushopt.algorithms import sources
from pushopt.runs.settings_files import gather
from pushopt.settings.gp import Evolution, EvolveOptions
from pushopt.settings.swarm import Reading

MUTANTS = int(os.environ.get("PUSHOPT_MUTANTS", 500))  # Of each file.
SAMPLES = DATA / "format-1"
PIECES = [
    *"()[]{}=,;#\\\"'\n\r\t\0 -.é٣²",
    *("null", "true", "[]", "{}", '""', "1e999", "nan", "NaN", "-1", "0", "9" * 5000, "include "),
]
PARAMETERS = """# A comment
optimisation.problems = F12
optimisation.dimensions = 10
optimisation.popsize = 5
optimisation.moves = 200
min-random-float = 0.0
mutation-mode = fair
instruction-set = (registered.float \\
  vector.best integer.erc)
"""
STAMP = {"format": "pushopt-optimiser", "format_version": 2}
POOL = STAMP | {
    "programs": [{"code": CLIMBER}, {"code": "(0.5 vector.axis stage.next 1.0 restart.best)"}],
    "feedback": ["raw", "rank"],
    "assignment": "adaptive",
    "schedule": {"stretch": 4, "greed": 2.5},
}
SPECIALIST = STAMP | {
    "programs": [{"code": CLIMBER}],
    "prior": {"start": [0.2, 0.5], "scales": [0.1, 0.3], "correlations": [[1, 0.5], [0.5, 1]]},
}


def read_settings(path):
    Evolution.of(Evolution.read(dict(gather(EvolveOptions, path, {}))))


def read_optimiser(path):
    pushopt.show(sources.read_optimiser(path, Reading(swarm=1)))


def replay(path):
    pushopt.minimize(sum, [(0, 1)], optimiser="centre", log=path)


FILES = {
    "program.push": (CLIMBER, read_optimiser),
    "pool.txt": (f"1.5 {CLIMBER}\n2.5E3 (vector.best (1.0 exec.if))\n", read_optimiser),
    "two-lines.txt": (f"{CLIMBER}{{p=1}}\n100\n", read_optimiser),
    "output1.txt": (
        f">> After Simplification:\n>> Best Program: {CLIMBER}\n>> Size: 7\n",
        read_optimiser,
    ),
    "optimiser.json": ((SAMPLES / "batch/optimiser.json").read_text(), read_optimiser),
    "pool.json": (json.dumps(POOL, indent=1), read_optimiser),
    "specialist.json": (json.dumps(SPECIALIST, indent=1), read_optimiser),
    "parameters.pushgp": (PARAMETERS, read_settings),
    "settings.toml": ('preset = "general"\ndims = [10, 30]\nbudget = 1e3\n', read_settings),
    "log.jsonl": ((SAMPLES / "log.jsonl").read_text(), replay),
    "results.csv": ((SAMPLES / "results.csv").read_text(), pushopt.compare),
}


def mutant(rng, text):
    """With a few words replaced, removed, repeated or put in."""
    words = re.findall(r'"[^"\n]*"|[\w.]+|.|\n', text)
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(words) + 1)
        new = rng.choice([[], [rng.choice(PIECES)], [rng.choice(words or [""])]])
        words[start : start + rng.choice([0, 1, 1, 1, 2, 20])] = new
    return "".join(words)


@pytest.mark.parametrize("name", FILES)
def test_any_mutant_is_read_or_refused(monkeypatch, name):
    monkeypatch.setattr(os, "fsync", int)
    (text, read), path, rng, refused = FILES[name], Path(name), Random(1), 0
    for _ in range(MUTANTS):
        path.write_text(mutant(rng, text), encoding="utf-8")
        try:
            read(path)
        except InputError as error:
            assert len(str(error).splitlines()) == 1 and len(str(error)) < 500
            refused += 1
    assert 0 < refused < MUTANTS


READERS = {
    "batch/optimiser.json": lambda: pushopt.show("batch"),
    "batch/ranking.parquet": lambda: pushopt.Run("batch").table("ranking"),
    **dict.fromkeys(
        ("batch/settings.json", "batch/run-01/settings.json"),
        lambda: pushopt.evolve(out="batch", resume=True),
    ),
    **dict.fromkeys(
        ("batch/run-01/population.parquet", "batch/run-01/generations.parquet"),
        lambda: pushopt.evolve(out="batch/run-01", resume=True, generations=3),
    ),
    **dict.fromkeys(
        ("qd/checkpoint.parquet", "qd/batches.parquet"),
        lambda: pushopt.illuminate(out="qd", resume=True, batches=4),
    ),
    "qd/collection.parquet": lambda: pushopt.hybrid("qd", top=1),
    "results.parquet": lambda: pushopt.compare("results.parquet"),
}


def make_newer(path):
    if path.suffix == ".json":
        path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 99}))
    else:
        table = pq.read_table(path)
        notes = json.loads(table.schema.metadata[b"pushopt"]) | {"format_version": 99}
        pq.write_table(table.replace_schema_metadata({"pushopt": json.dumps(notes)}), path)


@pytest.mark.parametrize("share", [0, 0.5, 0.99, "newer"])
@pytest.mark.parametrize("name", READERS)
def test_a_truncated_or_newer_file_is_named_and_nothing_is_changed(name, share):
    shutil.copytree(SAMPLES, ".", dirs_exist_ok=True)
    path = Path(name)
    if share == "newer":
        make_newer(path)
    else:
        os.truncate(path, int(share * path.stat().st_size))
    before = contents(Path())
    with pytest.raises(InputError, match=path.name + ".*upgrade" * (share == "newer")):
        READERS[name]()
    assert contents(Path()) == before


@pytest.mark.parametrize("name", ["log.jsonl", "results.csv"])
def test_newer_text_formats_are_refused(name):
    text, read = FILES[name]
    newer = text.replace('"format_version": 1', '"format_version": 99').replace(",1\n", ",99\n")
    Path(name).write_text(newer)
    with pytest.raises(InputError, match="upgrade"):
        read(Path(name))
