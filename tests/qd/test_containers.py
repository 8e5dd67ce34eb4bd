import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from pushopt import InputError
from pushopt.qd import Archive, Grid, Solutions


def offer(container, *children):
    """Each child is a quality and then its descriptors."""
    rows = np.array(children, float)
    ids = container.members.ids.max(initial=-1) + 1 + np.arange(len(rows))
    return container.offer(Solutions.of(ids, rows[:, 0], rows[:, 1:])).tolist()


def test_a_cell_goes_only_to_a_strictly_better_child():
    grid = Grid([4])
    assert offer(grid, (-2, 0.0), (-2, 0.1), (-3, 0.2), (-1, 0.249)) == [True, False, False, True]
    assert offer(grid, (0, 0.25), (0, 0.75), (0, 1.0)) == [True, True, False]
    assert grid.members.quality.tolist() == [-1, 0, 0]


# The rival is at 0.5, and its one neighbour is at 0.9, so its novelty is 0.4.
@pytest.mark.parametrize(
    ("rival", "child", "place", "enters"),
    [
        pytest.param(10, -99, 0.39, True, id="far from all"),
        pytest.param(10, 11, 0.5, True, id="better"),
        pytest.param(10, 10, 0.5, False, id="the same"),
        pytest.param(10, 10, 0.48, True, id="more novel"),
        pytest.param(10, 9.5, 0.46, True, id="gives up 5% of quality for 10% of novelty"),
        pytest.param(10, 9.5, 0.49, False, id="gives up 5% of quality for 2.5% of novelty"),
        pytest.param(10, 8.9, 0.41, False, id="gives up more quality than epsilon"),
        pytest.param(10, 11, 0.52, True, id="gives up 5% of novelty for 10% of quality"),
        pytest.param(10, 99, 0.55, False, id="gives up more novelty than epsilon"),
        pytest.param(-10, -9, 0.5, True, id="negative: better"),
        pytest.param(-10, -10.5, 0.46, True, id="negative: a good trade"),
        pytest.param(-10, -10.5, 0.49, False, id="negative: a bad trade"),
        pytest.param(-10, -11.1, 0.41, False, id="negative: beyond epsilon"),
        pytest.param(0, 0.1, 0.5, True, id="zero: better"),
        pytest.param(0, -0.1, 0.45, False, id="zero: worse"),
    ],
)
def test_each_branch_of_the_archives_rule(rival, child, place, enters):
    archive = Archive(1, distance=0.1)
    offer(archive, (rival, 0.5), (0, 0.9))
    assert offer(archive, (child, place)) == [enters]
    assert len(archive) == (3 if place < 0.4 else 2)
    assert (child in archive.members.quality) == (enters or child == rival)


def test_with_no_other_neighbour_quality_alone_decides():
    assert offer(Archive(1, distance=0.1), (1, 0.5), (1, 0.55), (0.99, 0.41), (2, 0.55)) == [
        True,
        False,
        False,
        True,
    ]


@pytest.mark.parametrize(("clearance", "enters"), [(1, False), (0.9, True)])
def test_a_second_member_within_the_clearance_rejects(clearance, enters):
    archive = Archive(1, distance=0.1, clearance=clearance)
    offer(archive, (1, 0.5), (1, 0.602))
    assert offer(archive, (9, 0.505)) == [enters]


def plain_archive(children, distance, neighbours):
    """The rule as the specification words it, by brute force."""
    members = []
    for child in children:
        gaps = cdist([child[1:]], [member[1:] for member in members])[0] if members else []
        order = np.argsort(gaps)
        if not members or gaps[order[0]] > distance:
            members.append(child)
        elif len(members) == 1:
            members[0] = max(members[0], child, key=lambda row: row[0])
        elif gaps[order[1]] > distance:
            rival, others = members[order[0]], [members[index][1:] for index in order[1:]]
            new, old = np.sort(cdist([child[1:], rival[1:]], others))[:, :neighbours].mean(axis=1)
            good = new >= 0.9 * old and child[0] >= rival[0] - 0.1 * abs(rival[0])
            if good and (new - old) * abs(rival[0]) + (child[0] - rival[0]) * old > 0:
                members[order[0]] = child
    return np.array(members)


@pytest.mark.parametrize(("dimensions", "distance"), [(1, 0.01), (2, 0.05), (6, 0.45)])
def test_the_archive_agrees_with_brute_force_and_keeps_its_spacing(dimensions, distance):
    rng = np.random.default_rng(dimensions)
    children = np.column_stack([rng.normal(size=2000), rng.random((2000, dimensions))])
    archive = Archive(dimensions, distance=distance, neighbours=5)
    for batch in np.split(children, 40):
        offer(archive, *batch)
        assert pdist(archive.members.descriptors).min() > distance
    _, quality, descriptors = members = archive.members
    assert (
        np.column_stack([quality, descriptors]).tolist()
        == plain_archive(children, distance, 5).tolist()
    )

    gaps = cdist(descriptors, descriptors)
    nearest = np.argsort(gaps)[:, 1:6]
    novelty, local_quality = archive.scores(members)
    np.testing.assert_allclose(novelty, np.take_along_axis(gaps, nearest, 1).mean(axis=1))
    assert (local_quality == (quality[nearest] < quality[:, None]).sum(axis=1)).all()


@pytest.mark.parametrize(("bins", "window"), [([30], 2), ([7, 12], 3), ([5] * 6, 1)])
def test_the_grid_agrees_with_brute_force(bins, window):
    rng, grid, best = np.random.default_rng(1), Grid(bins, window=window), {}
    for _ in range(10):
        children = np.column_stack([rng.normal(size=60), rng.random((60, len(bins)))])
        offer(grid, *children)
        for child in children:
            cell = tuple((child[1:] * bins).astype(int))
            best[cell] = max(best.get(cell, -np.inf), child[0])
        cells = (grid.members.descriptors * bins).astype(int)
        assert dict(zip(map(tuple, cells), grid.members.quality, strict=True)) == best
    near, quality = cdist(cells, cells, "chebyshev") <= window, grid.members.quality
    novelty, local_quality = grid.scores(grid.members)
    assert (novelty == -near.sum(axis=1)).all()
    assert (local_quality == (near & (quality < quality[:, None])).sum(axis=1)).all()


def test_a_grid_too_large_to_hold_is_refused():
    with pytest.raises(InputError, match="at most"):
        Grid([100] * 6)


@pytest.mark.parametrize("dimensions", [1, 2, 5])
def test_the_members_novelty_stays_that_of_a_brute_force_search(dimensions):
    rng, archive = np.random.default_rng(dimensions), Archive(dimensions, distance=0.02)
    for count in [1, 1, 3, 20, 300, 0, *rng.integers(1, 30, 40)]:
        if count:
            offer(archive, *rng.random((count, 1 + dimensions)))
        distances = np.sort(cdist(*[archive.members.descriptors] * 2))[:, 1:16]
        expected = distances.sum(axis=1) / max(distances.shape[1], 1)
        assert archive.novelty() == pytest.approx(expected)
