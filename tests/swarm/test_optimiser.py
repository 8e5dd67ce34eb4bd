import json
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import CLIMBER

from pushopt import InputError, Optimiser


def test_a_file_holds_everything():
    settings = {"swarm": 5, "feedback": "rank", "step_limit": 30, "float_range": (-2, 3)}
    optimiser = replace(Optimiser.from_text(CLIMBER, **settings), provenance={"seed": 4})
    optimiser.save("a.json")
    loaded = Optimiser.load("a.json")
    assert (loaded, loaded.hash, loaded.provenance) == (optimiser, optimiser.hash, {"seed": 4})


def test_the_hash_follows_behaviour_alone():
    plain = Optimiser.from_text(CLIMBER)
    assert replace(plain, provenance={"seed": 1}).hash == plain.hash
    changes = [{"swarm": 2}, {"step_limit": 9}, {"float_range": (0, 2)}, {"feedback": "rank"}]
    assert (
        len({plain.hash, *(Optimiser.from_text(CLIMBER, **change).hash for change in changes)}) == 5
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "upgrade pushopt"),
        ({"format": "other"}, "not a pushopt optimiser"),
        ({"programs": []}, "list of 1 to"),
        ({"programs": ["(1)"]}, "program 1: expected an object"),
        ({"programs": [{"code": "(oops)"}]}, "unknown instruction"),
        ({"swarm": 0}, "swarm: expected a whole number"),
        ({"swram": 2}, "unknown setting 'swram'"),
    ],
)
def test_a_bad_file_is_explained(change, message):
    path = Path("a.json")
    Optimiser.from_text(CLIMBER).save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=f"a.json: .*{message}"):
        Optimiser.load(path)
