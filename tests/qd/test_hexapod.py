from itertools import product
from pathlib import Path

import numpy as np
import pytest
from helpers import contents
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

import pushopt
from pushopt import InputError
from pushopt.qd import hexapod, member, robot

mujoco = pytest.importorskip("mujoco")

SMALL = {"batch_size": 24, "progress": False}
# Three legs swing back on the ground while the other three swing forward in the air.
TRIPOD = np.ravel([[1, p, 0.5, 0.5, p + 0.25, 0.5] for p in (0, 0.5, 0.5, 0, 0, 0.5)])


def test_a_joint_follows_a_smoothed_square_wave():
    genome, times = np.random.default_rng(1).random(36), np.arange(4000) / 4000
    genome[2], genome[8] = 0, 1
    angles = robot.targets(genome[None], times)[0].reshape(-1, 6, 3)
    for leg, joint in product(range(6), range(2)):
        amplitude, phase, duty = genome.reshape(6, 2, 3)[leg, joint]
        square = np.where((times + phase) % 1 < duty, amplitude, -amplitude)
        expected = gaussian_filter1d(square, 120, mode="wrap") * np.pi / (8, 4)[joint]
        np.testing.assert_allclose(angles[:, leg, joint], expected, atol=0.01)
    np.testing.assert_array_equal(angles[..., 2], -angles[..., 1])


def test_the_robot_stands_still_or_walks_forward_as_it_is_told():
    quality, shares, _ = hexapod.evaluate_gait([np.zeros(36), TRIPOD])
    assert abs(quality[0]) < 1e-4 and shares[0].tolist() == [1] * 6
    # Each of six strides moves a foot 2 × 0.145 × sin(π/8) m.
    assert quality[1] == pytest.approx(0.67, abs=0.15) and shares[1].max() < 0.6
    assert robot.standing_robot()[0].body_mass.sum() == pytest.approx(1.031 + 6 * 0.244)


def test_an_episode_agrees_with_stepping_the_model_and_reading_its_contacts():
    genome = hexapod.create(np.random.default_rng(3), 1)
    episode, (model, standing) = robot.simulate(genome), robot.standing_robot()
    data, feet = mujoco.MjData(model), np.flatnonzero(model.geom_contype)
    mujoco.mj_setState(model, data, standing, mujoco.mjtState.mjSTATE_FULLPHYSICS)
    touching = []
    for data.ctrl in robot.targets(genome, np.arange(200) * 0.015)[0]:
        mujoco.mj_step(model, data)
        touching.append(np.isin(feet, data.contact.geom))
    np.testing.assert_allclose(episode.path[0, -1], data.qpos[:2] - standing[1:3], atol=1e-9)
    yaw = Rotation.from_quat(data.qpos[3:7], scalar_first=True).as_euler("ZYX")[0]
    assert episode.heading[0, -1] == pytest.approx(yaw)
    assert (episode.footfalls[0] == touching).mean() > 0.95


def test_the_mirror_image_of_a_genome_turns_the_other_way():
    genome = TRIPOD * np.tile(
        [0.25, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1], 3
    )  # Short steps on the left.
    quality, ends, _ = hexapod.evaluate_turn([genome, genome.reshape(3, 2, 6)[:, ::-1].ravel()])
    assert ends[0, 1] > 0.05 and quality[0] > -30
    np.testing.assert_allclose(ends[1], ends[0] * [1, -1], atol=0.02)


def test_the_wanted_heading_is_the_tangent_of_the_arc():
    turns = np.array([0.5, -2.0, 0.5, -2.0])
    radii = np.array([1, -1, -1, 1])  # Forward to the left and right, and then backward.
    ends = np.column_stack([radii * np.sin(turns), radii * (1 - np.cos(turns))])
    np.testing.assert_allclose(np.exp(1j * hexapod.arc_heading(ends)), np.exp(1j * turns))


def test_neighbouring_legs_cannot_touch():
    model, _ = robot.standing_robot()
    data, limbs = mujoco.MjData(model), np.arange(2, model.ngeom).reshape(6, 4)
    for (front, rear), lifts in product([(0, 2), (2, 4)], product((-1, 0, 1), repeat=2)):
        for leg, swing, lift in zip((front, rear), (-1, 1), lifts, strict=True):
            angles = swing * robot.SWING, lift * robot.LIFT, -lift * robot.LIFT
            data.qpos[7 + 3 * leg : 10 + 3 * leg] = angles
        mujoco.mj_forward(model, data)
        pairs = product(limbs[front], limbs[rear])
        assert min(mujoco.mj_geomDistance(model, data, *pair, 1, None) for pair in pairs) > 0.02


def test_a_robot_whose_body_touches_the_ground_has_gone_nowhere(monkeypatch):
    robot.standing_robot()
    monkeypatch.setattr(robot, "HALF_BODY", np.array([0.12, 0.1, 0.07]))
    crouch = TRIPOD.reshape(6, 6) * [1, 1, 1, 0, 0, 0] + [0, 0, 0, 1, 0, 1]
    quality, _, data = hexapod.evaluate_gait([crouch.ravel(), TRIPOD])
    assert data["fell"].tolist() == [True, False] and quality[0] == 0 < quality[1]


def test_a_gene_moves_to_a_neighbouring_value_one_time_in_twenty():
    rng = np.random.default_rng(1)
    parents = hexapod.create(rng, 2000)
    children = hexapod.vary(rng, parents)
    assert set(children.flat) == {0, 0.25, 0.5, 0.75, 1}
    assert set(abs(children - parents).flat) == {0, 0.25}
    assert (children != parents).mean() == pytest.approx(0.05, rel=0.05)


@pytest.mark.parametrize("task", ["hexapod-turn", "hexapod-gait"])
def test_a_resumed_run_on_two_cores_is_the_unbroken_one_and_can_be_drawn(command, task):
    run = pushopt.illuminate(task=task, **SMALL, batches=4, workers=1, out="whole")
    command("qd", task=task, **SMALL, batches=2, workers=2, out="parts")
    command("qd", batches=4, workers=2, out="parts", resume=True)
    assert contents(Path("parts")) == contents(Path("whole"))

    last = member(run, run.table("collection")["id"][-1].as_py())
    path = pushopt.plot("walk", f"whole@{last.id}").axes[0].lines[-1].get_xydata()
    assert path[-1, 0] == last.descriptors.get("x", last.quality)
    [squares, *_] = pushopt.plot("collection", run).axes[0].collections
    corners = {tuple(each.vertices[0].round(6)) for each in squares.get_paths()}
    assert len(corners) == len(run.table("collection"))


def test_one_run_on_a_cluster_gives_the_local_result():
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    settings = {"task": "hexapod-gait", **SMALL, "batches": 3, "workers": 1, "out": False}
    with distributed.LocalCluster(**local, n_workers=1, processes=False) as cluster:
        shared = pushopt.illuminate(**settings, scheduler=cluster.scheduler_address)
        assert cluster.workers[0].state.executed_count == 9
    assert shared.table("collection") == pushopt.illuminate(**settings).table("collection")


def test_bad_genomes_and_other_runs_are_refused():
    for genomes in [[0.5] * 35], [[2] * 36], [[np.nan] * 36]:
        with pytest.raises(InputError, match="expected"):
            hexapod.evaluate_turn(genomes)
    with pytest.raises(InputError, match="has no walk"):
        pushopt.plot("walk", pushopt.illuminate(task="arm", batches=2))
