import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
from helpers import TINY, contents

import pushopt
from pushopt import InputError
from pushopt.gp import PushGP


def same(one, other):
    tables = all(one.table(name) == other.table(name) for name in ("generations", "population"))
    facts = [(run.optimiser, run.optimiser.provenance, run.error) for run in (one, other)]
    return tables and facts[0] == facts[1]


def test_stepping_gives_the_result_of_the_command(command):
    assert command("evolve", **TINY, out="run").status == 0
    search = PushGP(**TINY | {"generations": 2}, workers=2)
    assert (search.population, len(search.errors), len(search.history)) == ([], 0, 0)
    for _ in range(4):
        row = search.step()
        search.winner()  # This must not disturb the later steps.
    run = pushopt.Run("run")
    assert same(search.result(), run) and row == run.table("generations").to_pylist()[-1]
    assert list(map(str, search.population)) == run.table("population")["program"].to_pylist()
    np.testing.assert_array_equal(search.errors, run.table("population")["error"].to_numpy())
    assert same(PushGP(**TINY).run(), run)


def test_a_run_without_a_folder_writes_nothing():
    unsaved = pushopt.evolve(**TINY, out=False)
    assert not list(Path().iterdir())
    saved = pushopt.evolve(**TINY)
    assert same(unsaved, saved) and unsaved.record == saved.record and unsaved.is_finished
    assert pickle.loads(pickle.dumps(unsaved)) == unsaved != saved
    with pytest.raises(InputError, match="no folder"):
        pushopt.Run(unsaved)


@pytest.mark.parametrize("duplicate", [copy.copy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copy_goes_on_alone(duplicate):
    search = PushGP(**TINY, workers=2)
    search.step()
    other = duplicate(search)
    result = search.run()
    assert other.generation == 1 and same(other.run(), result)


def raising(search):
    if search.generation == 2:
        raise StopIteration


@pytest.mark.parametrize("callback", [lambda search: search.generation == 2, raising])
def test_a_stopped_search_is_a_shorter_one_and_can_be_extended(callback):
    pushopt.evolve(**TINY | {"generations": 2}, out="short")
    assert pushopt.evolve(**TINY, callback=callback, out="stopped").is_finished
    assert contents(Path("stopped")) == contents(Path("short"))
    longer = pushopt.evolve(out="stopped", resume=True, generations=4, progress=False)
    assert same(longer, pushopt.evolve(**TINY, out=False))


def test_a_callback_sees_every_generation_though_it_is_falsy():
    class Recorder(list):
        def __call__(self, search):
            self.append(np.nanmin(search.errors))
            return len(self)

    seen = Recorder()
    run = pushopt.evolve(**TINY, callback=seen)
    assert seen == run.table("generations")["best_error"].to_pylist() and len(seen) == 4


def test_a_failing_callback_loses_no_generation():
    with pytest.raises(ZeroDivisionError):
        pushopt.evolve(**TINY, callback=lambda search: 1 / (3 - search.generation), out="run")
    assert len(pushopt.Run("run").table("generations")) == 3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"out": False, "repeats": 2}, "need a folder"),
        ({"out": False, "resume": True}, "needs the run's folder"),
        ({"out": True}, "expected a path"),
        ({"callback": print, "repeats": 2}, "single run"),
        ({"callback": 3}, "expected a function"),
    ],
)
def test_what_cannot_work_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        pushopt.evolve(**TINY, **settings)
    assert not list(Path().iterdir())


def test_it_takes_the_settings_of_a_stored_run_and_can_show_progress(capsys):
    run = pushopt.evolve(**TINY)
    assert same(PushGP(**run.record["settings"]).run(), run) and not capsys.readouterr().err
    PushGP(**TINY | {"progress": True}).run(2)
    assert "generation 2/2  best error" in capsys.readouterr().err


def test_there_is_no_winner_before_the_first_step():
    with pytest.raises(InputError, match="first step"):
        PushGP(**TINY).winner()
