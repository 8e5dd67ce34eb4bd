"""A six-legged robot in MuJoCo, and the open-loop controller that a genome stands for.

Sizes and masses are those of the hexapod of Cully and Demiris (2018), and the hips are placed as in
resibots' model of it. It faces along x, and y is to its left.
"""

import math
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from pushopt.errors import InputError, optional
from pushopt.qd.ranges import Ranges

LEGS = ("left_front", "right_front", "left_middle", "right_middle", "left_rear", "right_rear")
GENES = 6 * len(LEGS)  # Amplitude, phase and duty cycle, for a leg's swing and then for its lift.
SECONDS, TIME_STEP = 3.0, 0.015
HALF_BODY = np.array([0.12, 0.10, 0.02])
# Of each left leg: the hip's x and y, and how far the leg is turned forward.
HIPS = ((0.12, 0.04, 0.3), (0.0, 0.08, 0.0), (-0.12, 0.04, -0.3))
SWING, LIFT = math.pi / 8, math.pi / 4  # The angles at an amplitude of 1.
SMOOTHING = 0.03  # The deviation of the Gaussian that rounds a square wave, in seconds.

# Only the feet collide, and only with the ground. The legs cannot reach each other, and an episode
# ends when the body is down. A servo stalls at 2.5 N m, and its damping holds it to 6 rad/s.
MODEL = """<mujoco>
<compiler angle="radian"/>
<option timestep="{time_step}" solver="PGS" cone="elliptic" tolerance="1e-4"/>
<default>
  <geom type="capsule" size="0.01" contype="0" conaffinity="0" friction="1" solref="0.03 1"/>
  <joint damping="0.4" armature="0.005"/>
  <position kp="15" forcerange="-2.5 2.5"/>
</default>
<worldbody>
  <geom type="plane" size="0 0 1" conaffinity="1"/>
  <body pos="0 0 0.105"><freejoint/><geom type="box" size="{half_body}" mass="1.031"/>{legs}</body>
</worldbody>
<actuator>{servos}</actuator>
<sensor>{sensors}</sensor>
</mujoco>"""
# A leg lies along its own x. On either side, a positive swing is forward and a positive lift is up.
LEG = """<body pos="{x} {y} 0" euler="0 0 {turn}">
  <joint name="{name}_swing" axis="0 0 {swing}"/><geom fromto="0 0 0 0.06 0 0" mass="0.02"/>
  <body pos="0.06 0 0">
    <joint name="{name}_lift" axis="0 -1 0"/><geom fromto="0 0 0 0.085 0 0" mass="0.184"/>
    <body pos="0.085 0 0">
      <joint name="{name}_knee" axis="0 -1 0"/><geom fromto="0 0 0 0 0 -0.095" mass="0.04"/>
      <geom type="sphere" pos="0 0 -0.095" mass="0" contype="1"/>
      <site name="{name}" pos="0 0 -0.095" size="0.02"/>
    </body>
  </body>
</body>"""


class Episodes(NamedTuple):
    """Each array has a row for each genome. The first three then have one for each time step."""

    path: np.ndarray  # The body's x and y, in metres.
    heading: np.ndarray  # In radians, anticlockwise from x.
    footfalls: np.ndarray  # Whether each leg is on the ground.
    steps: np.ndarray  # How many time steps count: all, or up to that in which the body fell.
    fell: np.ndarray


def targets(genomes: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The angle that each servo is sent to, by genome, time and servo.

    A joint follows a square wave of 1 Hz, which is high for the duty cycle's share of a period. The
    knee undoes the lift, so that the lower leg stays upright.
    """
    amplitude, phase, duty = np.moveaxis(genomes.reshape(len(genomes), 1, -1, 2, 3), -1, 0)
    half = duty / 2
    gap = np.abs((times[:, None, None] + (phase - half + 0.5)) % 1 - 0.5)  # To mid-pulse.
    # The nearest pulse has two edges, and the next pulse's first edge may be near too.
    high = ndtr((half - gap) / SMOOTHING) - ndtr((-half - gap) / SMOOTHING)
    high += ndtr((gap + half - 1) / SMOOTHING)
    waves = amplitude * (2 * high - 1)
    angles = waves[..., [0, 1, 1]] * (SWING, LIFT, -LIFT)
    return np.ascontiguousarray(angles.reshape(len(genomes), len(times), -1))


def simulate(genomes: ArrayLike, time_step: float = TIME_STEP) -> Episodes:
    """Let the robot walk with each genome, from standing still. It frees the GIL."""
    genes = Ranges([(0, 1)] * GENES).read_points(genomes)
    if not (len(genes) and ((genes >= 0) & (genes <= 1)).all()):
        raise InputError("expected one genome or more, with every gene in [0, 1]")
    mujoco, (model, standing) = optional("mujoco", "hexapod"), standing_robot(time_step)
    count = round(SECONDS / time_step)
    controls = targets(genes, np.arange(count) * time_step)
    rollout = optional("mujoco.rollout", "hexapod").rollout
    states, forces = rollout(model, mujoco.MjData(model), standing, controls)
    # A step's state is that at its end, and its forces are those at its start. A state begins
    # with the time, the body's position, and its rotation as a quaternion.
    height, w, x, y, z = np.moveaxis(states[..., 3:8], -1, 0)
    heading = np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
    upward = 2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)
    # The body is down if its lowest corner is. `upward` has the height of each of its unit axes.
    is_down = height <= sum(half * abs(up) for half, up in zip(HALF_BODY, upward, strict=True))
    fell = is_down.any(axis=1)
    steps = np.where(fell, is_down.argmax(axis=1) + 1, count)
    return Episodes(states[..., 1:3] - standing[1:3], heading, forces > 0, steps, fell)


@cache
def standing_robot(time_step: float = TIME_STEP) -> tuple[Any, np.ndarray]:
    """The model, which threads can share, and its state once it has settled on the ground."""
    mujoco = optional("mujoco", "hexapod")
    legs = [
        LEG.format(name=name, x=x, y=side * y, turn=side * (math.pi / 2 - splay), swing=-side)
        for name, ((x, y, splay), side) in zip(LEGS, product(HIPS, (1, -1)), strict=True)
    ]
    joints = product(LEGS, ("swing", "lift", "knee"))
    text = MODEL.format(
        time_step=time_step,
        half_body=" ".join(map(str, HALF_BODY)),
        legs="".join(legs),
        servos="".join(f'<position joint="{leg}_{joint}"/>' for leg, joint in joints),
        sensors="".join(f'<touch site="{leg}"/>' for leg in LEGS),
    )
    model = mujoco.MjModel.from_xml_string(text)
    data, kind = mujoco.MjData(model), mujoco.mjtState.mjSTATE_FULLPHYSICS
    mujoco.mj_step(model, data, round(1 / time_step))
    state = np.empty(mujoco.mj_stateSize(model, kind))
    mujoco.mj_getState(model, data, state, kind)
    return model, state
