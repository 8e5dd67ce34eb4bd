"""A search that pushopt knows nothing of is saved, resumed, repeated and read like its own."""

from dataclasses import dataclass
from pathlib import Path
from random import Random

import pyarrow as pa
import pytest
from helpers import contents

from pushopt import InputError, Optimiser, Run
from pushopt.runs.launch import launch
from pushopt.runs.search import Checkpoint, Search, Winner
from pushopt.settings.declaration import Settings, setting
from pushopt.settings.values import integer_in


@pytest.fixture
def dice():
    """The classes are local, so that they travel to other processes by value."""

    @dataclass(frozen=True, kw_only=True)
    class Throws(Settings):
        throws: int = setting(3, integer_in(1, 100), "")
        seed: int = setting(1, integer_in(0, 2**63), "")

    class Dice(Search):
        name, settings_group, unit = "dice", Throws, "throw"
        length_setting, state_name = "throws", "lowest"

        def __init__(self, settings):
            super().__init__(settings)
            self.values = []

        @property
        def rounds(self):
            return len(self.values)

        def advance(self, workers):
            self.values.append(Random(self.settings.seed + self.rounds).random())
            return ""

        def checkpoint(self):
            lowest = pa.table({"value": [min(self.values)]})
            return Checkpoint(pa.table({"value": self.values}), lowest)

        def restore(self, checkpoint):
            self.values = checkpoint.history["value"].to_pylist()

        def finish(self, workers):
            return Winner(Optimiser.from_text(f"({min(self.values)})"), min(self.values), 1)

        def rank(self, runs, workers):
            ordered = sorted(runs, key=lambda run: run.error)
            return pa.table({"run": [run.path.name for run in ordered]})

    return lambda **values: launch(Dice, {"progress": False, "workers": 1} | values)


def test_it_is_saved_and_extended(dice):
    whole = dice(throws=5)
    assert whole == Run("runs/dice") and whole.is_finished
    assert whole.error == min(Random(1 + throw).random() for throw in range(5))
    assert not whole.optimiser.provenance  # So the error cannot have come from there.
    dice(throws=2, out="parts")
    dice(throws=5, out="parts", resume=True)
    Path("parts/optimiser-2.json").unlink()
    assert contents(Path("parts")) == contents(whole.path)
    assert dice(throws=5, out=False).table("throws") == whole.table("throws")
    with pytest.raises(InputError, match="already has 5 throws"):
        dice(throws=4, out="parts", resume=True)


def test_it_is_repeated(dice):
    batch = dice(repeats=3, out="batch")
    errors = [run.error for run in batch.members()]
    assert batch.is_finished and len(set(errors)) == 3 and batch.error == min(errors)
    dice(throws=4, out="batch/run-02", resume=True)
    assert not batch.is_finished
