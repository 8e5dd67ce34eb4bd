"""Users' own selections, variations, selectors and descriptors."""

import runpy
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from helpers import TINY, contents

import pushopt
from pushopt import InputError
from pushopt.runs import batch

SOURCE = """
import numpy as np

class Narrowing:
    '''Picks among fewer programs at each call.'''
    def __init__(self):
        self.best = 12
    def __call__(self, errors, rng, count):
        self.best = max(1, self.best - 3)
        return rng.choice(np.argsort(errors.mean(axis=1), kind="stable")[: self.best], count)

class Numbering:
    '''Its state is not plain data, so it saves it itself.'''
    def __init__(self):
        self.made = np.zeros(1, int)
    def __call__(self, parent, mate, rng):
        self.made += 1
        return f"({self.made[0]} {parent if rng.random() < 0.5 else mate})"
    def state(self):
        return self.made.tolist()
    def restore(self, state):
        self.made = np.array(state)

class Rotating:
    def __init__(self):
        self.calls = 0
    def __call__(self, loop, rng, count):
        self.calls += 1
        return np.resize(np.roll(loop.container.members.ids, self.calls), count)

def length(observation):
    return observation.program.size / 100

narrowing, numbering, rotating = Narrowing(), Numbering(), Rotating()
"""
QD = {"function": "F9", "dim": 2, "budget": 60, "runs": 2, "batch_size": 12, "final_tries": 5}
QD |= {"batches": 4, "progress": False}
# A call, its settings, the one that counts rounds, and the user's operators.
JOBS = {
    "evolve": (TINY, "generations", {"selection": "narrowing", "variation": "numbering"}),
    "illuminate": (QD, "batches", {"selector": "rotating", "variation": "numbering"}),
}


@pytest.fixture(autouse=True)
def mine(in_a_scratch_folder):
    Path("my parts.py").write_text(SOURCE)
    return runpy.run_path("my parts.py")


def by_name(job):
    named = {role: f"my parts.py:{name}" for role, name in JOBS[job][2].items()}
    return named | ({"descriptors": "step-size,my parts.py:length"} if job == "illuminate" else {})


def tables(path):
    return {name: data for name, data in contents(Path(path)).items() if name.endswith("parquet")}


@pytest.mark.parametrize("job", JOBS)
def test_objects_and_names_agree_at_any_number_of_workers_and_across_a_resume(job, mine):
    call, (settings, length, roles) = getattr(pushopt, job), JOBS[job]
    call(**settings, **by_name(job), workers=1, out="whole")
    call(**settings | {length: 3}, **by_name(job), workers=3, out="named")
    call(out="named", resume=True, progress=False, **{length: 4})
    objects = {role: mine[name] for role, name in roles.items()}
    if job == "illuminate":
        objects["descriptors"] = ["step-size", mine["length"]]
    call(**settings | {length: 3}, **objects, workers=2, out="objects")
    with pytest.raises(InputError, match="must be given again"):
        call(out="objects", resume=True, **{length: 4})
    call(out="objects", resume=True, progress=False, **objects, **{length: 4})
    assert tables("whole") == tables("named") == tables("objects")
    assert tables(call(**settings, out="built-in").path) != tables("whole")
    assert (mine["narrowing"].best, mine["rotating"].calls, mine["numbering"].made) == (12, 0, 0)


@pytest.mark.parametrize("job", JOBS)
def test_each_repeat_has_its_own_state_and_keeps_it_between_chunks(job, monkeypatch):
    call, settings = getattr(pushopt, job), JOBS[job][0] | by_name(job)

    def one_round(chunk):
        from pushopt.runs import batch

        batch.CHUNK_SECONDS = 0
        return batch._run_chunk(chunk)

    monkeypatch.setattr(batch, "_run_chunk", one_round)
    second = call(**settings, repeats=2, workers=1, out="batch").member(2)
    alone = call(**settings, seed=second.record["settings"]["seed"], out="alone")
    assert contents(second.path) == contents(alone.path)


def test_operators_work_beside_a_python_objective_in_processes():
    problem = pushopt.problem(lambda x: x @ x, [(-1, 1)] * 2)
    settings = {"problem": problem, "budget": 10, "runs": 1, "population": 8, "generations": 3}
    settings |= by_name("evolve") | {"final_tries": 2, "out": False, "progress": False}
    one, two = (pushopt.evolve(**settings, workers=count) for count in (1, 2))
    assert one.table("population") == two.table("population")


def test_a_selection_decides_the_parents_and_a_variation_the_children():
    class Wrapping:
        def create(self, rng):
            return f"({rng.integers(10**6)})"

        def __call__(self, parent, mate, rng):
            return f"({parent} {mate})"

    search = pushopt.gp.PushGP(
        function="F1",
        budget=10,
        population=5,
        simplification=0,
        mutation=30,
        selection=lambda errors, rng, count: [3, 1] * (count // 2),
        variation=Wrapping(),
        max_points=9,
    )
    search.step()
    first = search.population
    search.step()
    assert set(map(str, search.population)) == {f"({first[3]} {first[1]})"}
    second = search.population
    search.step()
    assert search.population == second  # Their children would have 10 points.


def test_a_descriptor_is_a_column_of_the_collection(command):
    Path("run.toml").write_text('descriptors = ["coverage", "my parts.py:length"]')
    assert command("qd", "run.toml", **QD, out="run").status == 0
    collection = pushopt.Run("run").table("collection").to_pydict()
    sizes = [pushopt.interpreter.parse(text).size / 100 for text in collection["program"]]
    assert collection["length"] == pytest.approx(sizes)


def test_a_selector_object_keeps_its_solutions_and_its_state():
    arm = {"task": "arm", "batch_size": 50, "progress": False}
    named = pushopt.illuminate(**arm, selector="nslc", batches=30, out=False)
    nslc = pushopt.qd.NSLC(2)
    pushopt.illuminate(**arm, selector=nslc, batches=15, out="run")
    run = pushopt.illuminate(**arm, selector=nslc, batches=30, out="run", resume=True)
    assert run.table("collection").to_pylist() == named.table("collection").to_pylist()


def test_a_study_takes_them(command):
    settings = TINY | {"generations": 2, "selection": "my parts.py:narrowing"}
    assert command("study", **settings, workers=1, out="study").status == 0
    Path("my parts.py").write_text(SOURCE.replace("- 3", "- 4"))
    assert "the selection has changed" in command("study", resume=True, out="study").err


def test_an_edited_operator_is_refused_until_the_change_is_accepted():
    pushopt.evolve(**TINY, **by_name("evolve"), out="run")
    Path("my parts.py").write_text("# A comment changes nothing.\n" + SOURCE)
    pushopt.evolve(out="run", resume=True, generations=5, progress=False)
    Path("my parts.py").write_text(SOURCE.replace("= 12", "= 13"))
    with pytest.raises(InputError, match=r"the selection has changed.*--accept-changes"):
        pushopt.evolve(out="run", resume=True, generations=6)
    with pytest.raises(InputError, match=r"selection was my parts\.py:narrowing and is now lex"):
        pushopt.evolve(out="run", resume=True, selection="lexicase", accept_changes=True)
    pushopt.evolve(out="run", resume=True, generations=6, accept_changes=True, progress=False)
    assert pushopt.evolve(out="run", resume=True, generations=7, progress=False).is_finished


def test_the_state_of_a_bound_method_is_its_objects(mine):
    settings = TINY | {"selection": mine["Narrowing"]().__call__, "generations": 5}
    pushopt.evolve(**settings, out="whole")
    pushopt.evolve(**settings | {"generations": 3}, out="resumed")
    pushopt.evolve(**settings, out="resumed", resume=True)
    assert tables("whole") == tables("resumed")


def test_choosing_a_winner_leaves_a_descriptors_state_alone():
    class Cycling:
        calls = 0

        def __call__(self, observation):
            self.calls += 1
            return self.calls % 101 / 100

    settings = QD | {"descriptors": ["step-size", Cycling()]}
    pushopt.illuminate(**settings, out="whole")
    pushopt.illuminate(**settings | {"batches": 2}, out="resumed")
    pushopt.illuminate(**settings, out="resumed", resume=True)
    assert tables("whole") == tables("resumed")


def remembering(calls, errors, rng, count):
    calls.append(count)
    return [len(calls)] * count


class Slotted:
    __slots__ = ("last",)

    def __call__(self, errors, rng, count):
        self.last = count
        return [0] * count


class OneWay(Slotted):
    def state(self):
        return 1


class Forgetful:
    def __call__(self, errors, rng, count):
        self.last = errors
        return [0] * count


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"selection": lambda errors, rng, count: [0]}, "32 whole numbers from 0 to 15"),
        ({"selection": lambda errors, rng, count: [-1] * count}, "from 0 to 15"),
        ({"selection": lambda errors, rng, count: np.full(count, 16)}, "from 0 to 15"),
        ({"selection": lambda errors, rng, count: np.full(count, 0.5)}, "whole numbers"),
        ({"selection": lambda errors, rng, count: [[0], 1]}, "whole numbers"),
        ({"selection": lambda errors: 0}, "the selection .* raised TypeError"),
        ({"selection": Forgetful()}, "attribute 'last'.*state()"),
        ({"selection": Slotted()}, "state that cannot be saved"),
        ({"selection": partial(remembering, [])}, "state that cannot be saved"),
        ({"selection": OneWay()}, "both the methods state and restore"),
        ({"selection": Forgetful}, "the class Forgetful itself"),
        ({"selection": "my parts.py:np"}, "expected a function"),
        ({"selection": "my parts.py"}, "file.py:name"),
        ({"selection": "roulette"}, "expected one of tournament"),
        ({"variation": lambda parent, mate, rng: None}, "a program or its text"),
        ({"variation": lambda parent, mate, rng: "(flot.+)"}, "variation .*unknown instruction"),
        ({"descriptors": ["coverage", lambda runs: 2]}, "descriptor 2 .*from 0 to 1, but got 2"),
        ({"descriptors": ["coverage", lambda runs: np.nan]}, "from 0 to 1"),
        ({"descriptors": ["coverage", lambda runs: "0.5"]}, "from 0 to 1"),
        ({"selector": lambda loop, rng, count: [10**9] * count}, "selector"),
    ],
)
def test_what_an_operator_returns_is_checked(settings, message):
    in_qd = {"descriptors", "selector"} & settings.keys()
    with pytest.raises(InputError, match=message) as refused:
        (pushopt.illuminate if in_qd else pushopt.evolve)(**(QD if in_qd else TINY), **settings)
    assert "\n" not in str(refused.value)
