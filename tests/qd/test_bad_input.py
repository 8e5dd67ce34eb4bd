"""Compiled code has no bounds checks, so what it must not see is refused before it runs."""

import numpy as np
import pytest

from pushopt import InputError
from pushopt.qd import NSLC, Archive, Grid, Metrics, QualityDiversity, Solutions, arm

containers = pytest.mark.parametrize("make", [lambda: Grid([9, 9]), lambda: Archive(2)])


def arm_loop(container, selector="random", **settings):
    settings = {"create": arm.create, "vary": arm.vary, "batch_size": 3} | settings
    return QualityDiversity(container, selector, **settings)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Grid(5),
        lambda: Grid("55"),
        lambda: Grid([]),
        lambda: Grid([0]),
        lambda: Grid([5], window=-1),
        lambda: Archive(0),
        lambda: Archive(2, distance=np.nan),
        lambda: Archive(2, neighbours=0),
        lambda: NSLC(2, threshold=np.nan),
        lambda: NSLC(2, neighbours=-1),
        lambda: Metrics(-1, None, 0.0, None),
        lambda: Metrics(1, "high", 0.0, None),
        lambda: arm_loop(Grid),
        lambda: arm_loop(Grid([5]), create=None),
        lambda: arm_loop(Grid([5]), crossover="perhaps"),
        lambda: arm_loop(Grid([5]), batch_size=0),
    ],
)
def test_an_object_is_checked_when_it_is_made(make):
    with pytest.raises(InputError):
        make()


@containers
@pytest.mark.parametrize("method", ["offer", "scores", "refill"])
@pytest.mark.parametrize(
    "solutions",
    [
        ([1], [0.0], [[0.5]]),
        ([1], [0.0], [[0.5] * 3]),
        ([1], [0.0], [0.5, 0.5]),
        ([1, 2], [0.0], [[0.5, 0.5]]),
        ([1], [0.0, 1.0], [[0.5, 0.5]] * 2),
        ([1.5], [0.0], [[0.5, 0.5]]),
        ([1], [1j], [[0.5, 0.5]]),
        ([1], ["good"], [[0.5, 0.5]]),
        ([1], [0.0], [[0.5, 1e300]]),
        ([1], [0.0], [[-0.1, 0.5]]),
    ],
)
def test_a_container_refuses_malformed_solutions(make, method, solutions):
    container = make()
    container.offer(Solutions.of([0], [0], [[0, 0]]))
    with pytest.raises(InputError):
        getattr(container, method)(Solutions(*solutions))
    assert container.ids.tolist() == [0]


@containers
def test_a_container_takes_no_failure(make):
    container = make()
    some = Solutions.of([0, 1, 2], [np.nan, 0, 0], [[0, 0], [np.inf, 0], [1, 1]])
    assert container.offer(some).tolist() == [False, False, True]
    for method in container.scores, container.refill:
        with pytest.raises(InputError, match="finite"):
            method(some)


def test_a_grid_is_not_refilled_with_two_in_a_cell():
    with pytest.raises(InputError, match="share a cell"):
        Grid([2]).refill(Solutions.of([0, 1], [0, 0], [[0.1], [0.2]]))


@pytest.mark.parametrize("form", [lambda masked: masked, list])
def test_a_masked_result_is_a_failure(form):
    loop = arm_loop(Grid([9, 9]))
    loop.ask()
    quality = np.ma.array([0, 0, 0], mask=[1, 0, 0])
    descriptors = np.ma.array([[0, 0], [0, 1], [1, 1]], mask=[[0, 0], [0, 1], [0, 0]])
    assert loop.tell(form(quality), form(descriptors)).tolist() == [False, False, True]


def test_what_compiled_code_relies_on_cannot_be_assigned():
    grid = Grid([9, 9])
    names = {
        grid: "bins window dimensions ids members",
        Archive(2): "settings dimensions",
        NSLC(2): "threshold",
        arm_loop(grid): "container selector batch_size batches parents children",
    }
    for owner, attributes in names.items():
        for name in attributes.split():
            with pytest.raises(AttributeError):
                setattr(owner, name, 10**6)


@pytest.mark.parametrize("ids", [[0, 1], [0, 1, 99], [0, 1, -1], [0, 1, 0.5], [[0, 1, 2]], "abc"])
def test_a_selector_must_return_the_ids_of_a_batch(ids):
    with pytest.raises(InputError, match="selector"):
        arm_loop(Grid([9, 9]), lambda loop, rng, count: ids).run(arm.evaluate, 3)


@pytest.mark.parametrize("children", [None, np.zeros((2, 8)), np.zeros((3, 1)), [[0], [0, 0], []]])
def test_vary_must_return_a_batch_like_its_parents(children):
    with pytest.raises(InputError, match="genomes"):
        arm_loop(Grid([9, 9]), vary=lambda rng, parents: children).run(arm.evaluate, 3)


def test_two_loops_cannot_share_a_container_or_an_nslc():
    grid, selector = Grid([9, 9]), NSLC(2)
    first, second = arm_loop(grid, selector), arm_loop(grid)
    first.run(arm.evaluate, 30)
    with pytest.raises(InputError, match="another loop"):
        second.run(arm.evaluate, 1)
    with pytest.raises(InputError, match="another loop"):
        arm_loop(Grid([9, 9]), selector, seed=2).run(arm.evaluate, 30)


@containers
def test_a_damaged_state_is_refused_and_changes_nothing(make):
    loop = arm_loop(make(), "nslc")
    loop.run(arm.evaluate, 5)
    columns, notes = loop.state()
    loop.run(arm.evaluate, 5)
    before = loop.state()[1]
    damaged = [(columns | {name: column[1:]}, notes) for name, column in columns.items()]
    damaged += [(columns | {"descriptors": columns["descriptors"] * x}, notes) for x in (9, np.nan)]
    damaged += [(columns, notes | {name: bad}) for name in notes for bad in ([10**9], None)]
    for state in damaged:
        with pytest.raises(InputError, match="the saved state"):
            loop.restore(*state)
        assert loop.state()[1] == before


@pytest.mark.parametrize("shape", [(4, 7), (4, 9), (8,), (4, 2, 4), ()])
def test_the_arm_takes_only_rows_of_eight(shape):
    with pytest.raises(InputError, match="shape"):
        arm.evaluate(np.zeros(shape))
    with pytest.raises(InputError, match="shape"):
        arm.vary(np.random.default_rng(1), np.zeros(shape))


def test_the_arm_reads_any_layout_and_fails_on_a_missing_gene():
    genomes = np.random.default_rng(1).random((4, 8))
    quality = arm.evaluate(genomes)[0]
    for other in np.asfortranarray(genomes), genomes.tolist(), genomes.astype(">f8"):
        assert (arm.evaluate(other)[0] == quality).all()
    missing = np.ma.array(genomes, mask=np.eye(4, 8))
    assert np.isnan(arm.evaluate(missing)[0]).all()
