"""Nothing that a caller holds can change a loop, and a loop's ids and copies keep their meaning."""

import copy
import json
import pickle
import threading
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest

from pushopt import InputError
from pushopt.interpreter import parse
from pushopt.qd import NSLC, SELECTORS, Archive, Grid, Metrics, QualityDiversity, Solutions, arm
from pushopt.qd.rows import RowIndex

CONTAINERS = {"grid": lambda: Grid([9, 9]), "archive": lambda: Archive(2, distance=0.08)}
COPIERS = {
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "pickle": lambda value: pickle.loads(pickle.dumps(value)),
}


def arm_loop(selector="curiosity", container="grid", **settings):
    settings = {"create": arm.create, "vary": arm.vary, "batch_size": 20} | settings
    return QualityDiversity(CONTAINERS[container](), selector, **settings)


def outcome(loop):
    return {name: column.tolist() for name, column in loop.collection().items()}


@dataclass(frozen=True)
class Frozen:
    genes: list


def records(rows):
    batch = np.empty(len(rows), [("genes", object)])
    batch["genes"] = np.fromiter(rows.tolist(), object)
    return batch


# How to make a batch from rows of numbers, and how to reach the numbers of one genome.
FORMS = {
    "array": (lambda rows: rows, lambda genome: genome),
    "object array": (lambda rows: rows.astype(object), lambda genome: genome),
    "lists": (np.ndarray.tolist, lambda genome: genome),
    "list of views": (list, lambda genome: genome),
    "nested": (lambda rows: [{"a": [r]} for r in rows.tolist()], lambda genome: genome["a"][0]),
    "objects": (lambda rows: [SimpleNamespace(genes=r) for r in rows], lambda one: one.genes),
    "tuples of lists": (lambda rows: [(r,) for r in rows.tolist()], lambda genome: genome[0]),
    "frozen with a list": (lambda rows: list(map(Frozen, rows.tolist())), lambda one: one.genes),
    "records": (records, lambda genome: genome["genes"]),
}


@pytest.mark.parametrize("form", FORMS)
def test_changes_in_place_give_the_run_of_a_caller_who_makes_none(form):
    make, genes = FORMS[form]
    handed = []

    def spoil(*batches):
        for batch in batches:
            for genome in batch:
                genes(genome)[:] = [0.0] * 4

    def numbers(batch):
        return np.array([genes(genome) for genome in batch], float)

    def create(rng, count):
        handed.append(make(rng.random((count, 4))))
        return handed[-1]

    def vary(rng, parents, mates):
        for parent, mate, draw in zip(parents, mates, rng.random(len(parents)), strict=True):
            genes(parent)[:] = [*genes(mate)[1:3], genes(parent)[0], draw]
        handed.extend([parents, mates])
        return parents

    def evaluate(genomes):
        rows = numbers(genomes)
        spoil(genomes, *handed)
        handed.clear()
        return rows.sum(axis=1), rows[:, :2]

    loop = arm_loop(create=create, vary=vary, crossover=True)
    clean = arm_loop(
        create=lambda rng, count: rng.random((count, 4)),
        vary=lambda rng, x, y: np.column_stack([y[:, 1:3], x[:, 0], rng.random(len(x))]),
        crossover=True,
    )
    for _ in range(8):
        spoil(loop.ask(), loop.state()[0]["genome"])
        loop.run(evaluate, 1)
        loop.reassess(4, evaluate)
        spoil(loop.collection()["genome"], loop.genomes(loop.population))
        for array in *loop.container.members, loop.container.ids, loop.parents, loop.children:
            array[:] = -7
        clean.run(lambda x: (x.sum(axis=1), x[:, :2]), 1)
        clean.reassess(4, lambda x: (x.sum(axis=1), x[:, :2]))
    assert numbers(loop.collection()["genome"]).tolist() == outcome(clean)["genome"]
    assert loop.metrics() == clean.metrics()


def test_programs_are_not_copied():
    program = parse("(vector.best (1 2))")
    loop = arm_loop(create=lambda rng, count: [program] * count, vary=lambda rng, parents: parents)
    loop.run(lambda genomes: (np.zeros(20), np.zeros((20, 2))), 3)
    assert loop.collection()["genome"][0] is program


def test_a_genome_that_cannot_be_copied_is_refused():
    with pytest.raises(InputError, match="__deepcopy__"):
        arm_loop(create=lambda rng, count: [threading.Lock()] * count).ask()


class Remembering:
    """Breeds from the last 30 children that it noted, and checks that each is still itself."""

    def __init__(self):
        self.noted = []

    def __call__(self, loop, rng, count):
        child = loop.children[:1]
        self.noted = [*self.noted[-29:], [int(child[0]), loop.genomes(child)[0].tolist()]]
        ids, genomes = zip(*self.noted, strict=True)
        assert loop.genomes(ids).tolist() == list(genomes)
        return rng.choice(ids, count)

    def kept_ids(self):
        return {each[0] for each in self.noted}

    def state(self):
        return self.noted

    def restore(self, state):
        self.noted = state


def test_remembered_ids_keep_their_meaning_in_bounded_memory():
    loop = arm_loop(Remembering())
    loop.run(arm.evaluate, 200)
    size = len(pickle.dumps(loop))
    loop.run(arm.evaluate, 2000)
    assert loop.children.tolist() == list(range(2199 * 20, 2200 * 20))
    assert len(pickle.dumps(loop)) < 2 * size


def test_an_interrupt_while_rows_move_spoils_nothing(monkeypatch):
    def interrupt_once(*arguments):
        monkeypatch.undo()
        raise KeyboardInterrupt

    loop, whole = arm_loop(), arm_loop()
    loop.run(arm.evaluate, 5)
    monkeypatch.setattr("pushopt.qd.store.RowIndex", interrupt_once)
    with pytest.raises(KeyboardInterrupt):
        loop.run(arm.evaluate, 90)
    loop.run(arm.evaluate, 100 - loop.batches)
    whole.run(arm.evaluate, 100)
    assert outcome(loop) == outcome(whole)


def test_an_id_that_was_not_kept_is_said_to_be_gone():
    selector = Remembering()
    selector.kept_ids = None
    with pytest.raises(InputError, match=r"is gone.*kept_ids"):
        arm_loop(selector, batch_size=2).run(arm.evaluate, 2000)


@pytest.mark.parametrize("seed", range(5))
def test_the_row_index_agrees_with_a_dictionary(seed):
    rng = np.random.default_rng(seed)
    kept = np.unique(rng.integers(10**4, size=seed * 300)) * 1024
    first = 2**40
    rows = {each: row for row, each in enumerate([*kept.tolist(), *range(first, first + 50)])}
    index, ids = RowIndex(kept, first), rng.choice(list(rows), 500)
    for _ in range(30):
        ids[rng.integers(500, size=20)] = rng.choice(list(rows), 20)
        some = ids[: rng.integers(501)].copy()
        for find in index.find, index.find_again:
            assert find(some, first + 50).tolist() == [rows[each] for each in some]
            with pytest.raises(InputError):
                find(np.append(some, rng.choice([-1, 5, first + 50, -(2**63)])), first + 50)


@pytest.mark.parametrize("pending", [False, True])
@pytest.mark.parametrize("before", [0, 1, 60])
@pytest.mark.parametrize("selector", [lambda: "curiosity", lambda: "nslc", Remembering])
def test_a_restored_loop_goes_on_as_if_nothing_had_happened(selector, before, pending):
    whole, first, second = (arm_loop(selector(), "archive") for _ in range(3))
    whole.run(arm.evaluate, before + 40)
    first.run(arm.evaluate, before)
    if pending:
        first.ask()
    columns, notes = first.state()
    first.run(arm.evaluate, 40)
    second.restore(columns, json.loads(json.dumps(notes)))
    second.run(arm.evaluate, 40)
    assert outcome(whole) == outcome(first) == outcome(second)
    assert whole.state()[1] == second.state()[1]


@pytest.mark.parametrize("copier", COPIERS)
@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("selector", [*SELECTORS, "nslc"])
def test_a_copy_made_in_mid_batch_is_an_independent_equal(selector, container, copier):
    whole, loop = arm_loop(selector, container), arm_loop(selector, container)
    whole.run(arm.evaluate, 20)
    loop.run(arm.evaluate, 5)
    results = arm.evaluate(loop.ask())
    twin = COPIERS[copier](loop)
    for each in loop, twin:
        each.tell(*results)
        each.run(arm.evaluate, 14)
        assert outcome(each) == outcome(whole)


@pytest.mark.parametrize("copier", COPIERS)
@pytest.mark.parametrize("container", CONTAINERS)
def test_the_parts_copy_on_their_own(container, copier):
    loop, duplicate = arm_loop(NSLC(2), container), COPIERS[copier]
    loop.run(arm.evaluate, 4)
    holder, selector, state = (
        *map(duplicate, (loop.container, loop.selector)),
        loop.selector.state(),
    )
    assert duplicate(loop.metrics()) == loop.metrics()
    assert type(duplicate(loop.metrics())) is Metrics
    loop.run(arm.evaluate, 1)
    assert selector.state() == state != loop.selector.state()
    holder.offer(loop.solutions(loop.children))
    assert holder.ids.tolist() == loop.container.ids.tolist()


@pytest.mark.parametrize("container", CONTAINERS)
def test_threads_that_share_a_loop_give_the_run_of_one(container):
    shared, alone = (arm_loop("novelty", container, batch_size=100) for _ in range(2))

    def work():
        for _ in range(25):
            shared.run(arm.evaluate, 1)
            assert copy.copy(shared).metrics().size <= len(shared.container)

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    alone.run(arm.evaluate, 100)
    assert outcome(shared) == outcome(alone)


def test_threads_that_share_an_archive_lose_no_member():
    archive, points = Archive(2, distance=1e-9), np.random.default_rng(1).random((8000, 2))

    def work(ids):
        for some in np.split(ids, 20):
            archive.offer(Solutions(some, np.zeros(len(some)), points[some]))

    threads = [threading.Thread(target=work, args=[ids]) for ids in np.split(np.arange(8000), 4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(archive.ids) == list(range(8000))
