"""A SCARA arm with a two-finger gripper in MuJoCo, two bins, and one cube after another. Friction holds the cube."""

import math
from collections.abc import Generator, Iterator

import mujoco
import numpy as np

LINK, STEP = 0.25, 0.02  # metres; seconds
PICK, BINS = np.array([0.35, 0.0]), {"red_bin": np.array([0.2, 0.3]), "blue_bin": np.array([0.2, -0.3])}
_UP, _DOWN, _OPEN, _SHUT = 0.0, -0.13, 0.0, 0.035
_FINGER = """<body pos="0 {y} -0.03"><joint name="{name}" type="slide" axis="0 {way} 0" range="0 0.035" damping="4"/>
  <geom type="box" size="0.012 0.004 0.02" mass="0.05" condim="4" friction="1.5 0.05" contype="1"/></body>"""
_MODEL = f"""<mujoco>
  <option timestep="0.004" integrator="implicitfast" cone="elliptic" impratio="10"/>
  <compiler angle="radian"/>
  <default><geom contype="0" conaffinity="0"/><joint armature="0.01"/></default>
  <worldbody>
    <light pos="0 0 1.5"/><geom type="plane" size="0.6 0.6 1" conaffinity="2"/>
    <geom type="cylinder" size="0.07 0.001" pos="0.2 0.3 0" rgba="1 0 0 1"/>
    <geom type="cylinder" size="0.07 0.001" pos="0.2 -0.3 0" rgba="0 0 1 1"/>
    <geom type="cylinder" size="0.03 0.15" pos="0 0 0.15"/>
    <body pos="0 0 0.3"><joint name="shoulder"/><geom type="capsule" fromto="0 0 0 {LINK} 0 0" size="0.02"/>
      <body pos="{LINK} 0 0"><joint name="elbow"/><geom type="capsule" fromto="0 0 0 {LINK} 0 0" size="0.02"/>
        <body pos="{LINK} 0 -0.115" gravcomp="1"><joint name="wrist"/><joint name="lift" type="slide"/>
          <geom type="capsule" fromto="0 0 0 0 0 0.26" size="0.008"/><geom type="box" size="0.012 0.045 0.01"/>
          {_FINGER.format(name="left", y=0.04, way=-1)}{_FINGER.format(name="right", y=-0.04, way=1)}
    </body></body></body>
    <body name="cube"><freejoint name="cube"/>
      <geom name="cube" type="box" size="0.015 0.015 0.015" mass="0.03" contype="2" conaffinity="1"/></body>
  </worldbody>
  <actuator>
    <position joint="shoulder" kp="400" dampratio="1"/><position joint="elbow" kp="400" dampratio="1"/>
    <position joint="wrist" kp="40" dampratio="1"/><position joint="lift" kp="1500" dampratio="1"/>
    <position joint="left" kp="300"/><position joint="right" kp="300"/>
  </actuator>
</mujoco>"""


Motion = Generator[tuple[float, str], None, str]


class Slipped(Exception):
    pass


def _joints(x: float, y: float, lift: float, grip: float) -> np.ndarray:
    elbow = 2 * math.acos(math.hypot(x, y) / (2 * LINK))
    shoulder = math.atan2(y, x) - elbow / 2
    return np.array([shoulder, elbow, -shoulder - elbow, lift, grip, grip])


class Cell:
    """A skill is a generator. It yields its progress before each `step`, and the arm holds still if it is dropped."""

    def __init__(self, seed: int) -> None:
        self.model = mujoco.MjModel.from_xml_string(_MODEL)
        self.data, self._rng = mujoco.MjData(self.model), np.random.default_rng(seed)
        self._pose, self._seen, self.red = np.array([*PICK, _UP, _OPEN]), PICK, 0.0
        self.data.qpos[:6] = self.data.ctrl[:] = _joints(*self._pose)
        self._cube, self._colour = self.data.joint("cube").qpos, self.model.geom("cube").rgba
        self._next_cube()

    def step(self) -> None:
        mujoco.mj_step(self.model, self.data, round(STEP / self.model.opt.timestep))

    @property
    def holding(self) -> bool:
        return bool(self._pose[3] == _SHUT and self.data.qpos[4:6].sum() < 0.055)

    def _next_cube(self) -> None:
        self._cube[:] = *PICK + self._rng.uniform(-0.04, 0.04, 2), 0.015, 1, 0, 0, 0
        self.data.joint("cube").qvel[:] = 0
        self._colour[:3] = [(0.9, 0.1, 0.1), (0.1, 0.1, 0.9)][self._rng.integers(2)]

    def look(self) -> None:
        """Measure the cube's place and colour. One time in three it is then knocked aside."""
        if not self.holding and np.abs(self._cube[:2] - PICK).max() > 0.08:
            self._next_cube()
        self.red = float(np.clip(self._colour[0] + self._rng.normal(0, 0.05), 0, 1))
        if not self.holding:
            self._seen = self._cube[:2].copy()
            self._cube[0] += math.copysign(0.05, PICK[0] - self._cube[0]) * (self._rng.random() < 1 / 3)

    def _through(self, *stages: tuple[str, np.ndarray, float, float, float]) -> Iterator[tuple[float, str]]:
        for number, (stage, place, lift, grip, seconds) in enumerate(stages):
            start, end = self._pose, np.array([*place, lift, grip])
            for share in np.linspace(0, 1, round(seconds / STEP)):
                eased = share * share * (3 - 2 * share)
                self._pose = np.where(start == end, end, (1 - eased) * start + eased * end)
                self.data.ctrl[:] = _joints(*self._pose)
                yield (number + share) / len(stages), stage

    def grasp(self) -> Motion:
        if self.holding:
            raise Slipped("the gripper is full")
        yield from self._through(
            ("opening", self._pose[:2], _UP, _OPEN, 0.3),
            ("reaching", self._seen, _UP, _OPEN, 0.8),
            ("lowering", self._seen, _DOWN, _OPEN, 0.5),
            ("closing", self._seen, _DOWN, _SHUT, 0.4),
            ("lifting", self._seen, _UP, _SHUT, 0.5),
        )
        if not self.holding:
            raise Slipped("the gripper closed on nothing")
        return "grasped"

    def drop_in(self, name: str) -> Motion:
        if not self.holding:
            raise Slipped("the gripper is empty")
        yield from self._through(
            ("carrying", BINS[name], _UP, _SHUT, 1.0),
            ("lowering", BINS[name], _DOWN, _SHUT, 0.5),
            ("opening", BINS[name], _DOWN, _OPEN, 0.3),
            ("lifting", BINS[name], _UP, _OPEN, 0.4),
        )
        landed = math.dist(self._cube[:2], BINS[name]) < 0.07
        result = f"a {'red' if self._colour[0] > 0.5 else 'blue'} cube in {name}"
        self._next_cube()
        if not landed:
            raise Slipped("the cube fell on the way")
        return result
