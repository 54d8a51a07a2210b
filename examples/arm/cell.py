"""Two SCARA arms in MuJoCo that face each other, each with a tray and three bins. Friction holds a ball."""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import Any

import mujoco
import numpy as np

LINK, APART, RADIUS, STEP = 0.25, 0.62, 0.015, 0.02  # three lengths in metres, and the seconds of a step
COLOURS = {"red": (0.85, 0.2, 0.2), "yellow": (0.9, 0.75, 0.2), "blue": (0.2, 0.35, 0.85)}
# These are in each arm's own frame.
BINS = {"red": (0.14, 0.33), "yellow": (-0.02, 0.33), "blue": (0.06, -0.33)}
TRAY = (0.18, -0.16), (0.28, 0.16)
WORKING, DONE, SPOILT = range(3)
BALLS = 5  # the most in a batch
_UP, _DOWN, _OPEN, _SHUT = 0.0, -0.13, 0.0, 0.035
_TOUCH = 4, 8  # The arms have no planner to avoid each other, so each touches only its own balls.
_ROOM, _BIN_RADIUS = 0.07, 0.07

_FINGER = """<body pos="0 {y} -0.03"><joint name="{n}{name}" type="slide" axis="0 {way} 0" range="0 0.035" damping="4"/>
  <geom type="box" size="0.018 0.004 0.02" mass="0.05" condim="4" friction="1.5 0.05" contype="{touch}"/></body>"""
_GAINS = {"shoulder": 400, "elbow": 400, "wrist": 40, "lift": 1500}


def _arm(n: int) -> str:
    bins = (
        f'<geom type="cylinder" size="{_BIN_RADIUS} 0.001" pos="{x} {y} 0" rgba="{r} {g} {b} 1"/>'
        for (x, y), (r, g, b) in zip(BINS.values(), COLOURS.values(), strict=True)
    )
    fingers = (
        _FINGER.format(n=n, name=name, y=0.04 * -way, way=way, touch=_TOUCH[n])
        for name, way in (("left", -1), ("right", 1))
    )
    return f"""<body pos="{n * APART} 0 0" euler="0 0 {n * math.pi}">{"".join(bins)}
      <geom type="cylinder" size="0.03 0.15" pos="0 0 0.15"/>
      <body pos="0 0 0.3"><joint name="{n}shoulder"/><geom type="capsule" fromto="0 0 0 {LINK} 0 0" size="0.02"/>
        <body pos="{LINK} 0 0"><joint name="{n}elbow"/><geom type="capsule" fromto="0 0 0 {LINK} 0 0" size="0.02"/>
          <body pos="{LINK} 0 -0.115" gravcomp="1"><joint name="{n}wrist"/><joint name="{n}lift" type="slide"/>
            <geom type="capsule" fromto="0 0 0 0 0 0.26" size="0.008"/><geom type="box" size="0.018 0.045 0.01"/>
            {"".join(fingers)}</body></body></body></body>"""


def _motors(n: int) -> str:
    joints = "".join(f'<position joint="{n}{name}" kp="{kp}" dampratio="1"/>' for name, kp in _GAINS.items())
    return joints + f'<position joint="{n}left" kp="300"/><position joint="{n}right" kp="300"/>'


def _ball(n: int) -> str:
    return f"""<body><freejoint name="ball{n}"/><geom name="ball{n}" size="{RADIUS}" mass="0.03" contype="2"
      conaffinity="{sum(_TOUCH)}" condim="6" friction="1 0.02 0.01"/></body>"""


_MODEL = f"""<mujoco>
  <option timestep="0.004" integrator="implicitfast" cone="elliptic" impratio="10"/>
  <compiler angle="radian"/>
  <default><geom contype="0" conaffinity="0"/><joint armature="0.01"/></default>
  <worldbody>
    <light pos="0.3 0 1.5"/><geom type="plane" pos="0.3 0 0" size="0.6 0.5 1" conaffinity="2"/>
    {_arm(0)}{_arm(1)}{"".join(map(_ball, range(BALLS)))}
  </worldbody>
  <actuator>{_motors(0)}{_motors(1)}</actuator>
</mujoco>"""

Stage = tuple[
    str, np.ndarray, float, float, float
]  # its name, the hand's place, lift and grip, and its seconds
Motion = Generator[tuple[float, str], None, str]


class Slipped(Exception):
    pass


@dataclass
class Ball:
    id: int
    colour: str
    seen: np.ndarray  # its red, green and blue, as a camera has them in its own light
    arm: int  # whose tray it lies in, or whose gripper holds it
    position: np.ndarray  # MuJoCo's own numbers, which move with it
    geom: Any


def _joints(x: float, y: float, lift: float, grip: float) -> np.ndarray:
    elbow = 2 * math.acos(math.hypot(x, y) / (2 * LINK))
    shoulder = math.atan2(y, x) - elbow / 2
    return np.array([shoulder, elbow, -shoulder - elbow, lift, grip, grip])


def _across(place: np.ndarray, times: int = 1) -> np.ndarray:
    """Return a place as the opposite arm has it. The world's frame is the first arm's."""
    return np.array([APART - place[0], -place[1]]) if times else np.array(place[:2])


class Cell:
    """A skill is a generator. It yields its progress before each `step`, and the arm holds still if it is dropped."""

    def __init__(self, seed: int) -> None:
        self.model = mujoco.MjModel.from_xml_string(_MODEL)
        self.data = mujoco.MjData(self.model)
        self.balls: list[Ball] = []
        self._rng = np.random.default_rng(seed)
        self._poses = [np.array([*BINS["red"], _UP, _OPEN]) for _ in range(2)]
        self._held: list[Ball | None] = [None, None]
        self._dealt = 0
        self.data.qpos[:12] = self.data.ctrl[:] = np.tile(_joints(*self._poses[0]), 2)
        self.deal()

    def step(self) -> None:
        mujoco.mj_step(self.model, self.data, round(STEP / self.model.opt.timestep))

    @property
    def batch(self) -> int:
        return SPOILT if self.fault else WORKING if self.balls else DONE

    def deal(self) -> None:
        """Give one arm four balls, and the other one or none."""
        self.balls, self._held, self._passes, self.fault = [], [None, None], 0, ""
        busy = int(self._rng.integers(2))
        owners = [busy] * 4 + [1 - busy] * int(self._rng.integers(2))
        for number in range(BALLS):
            joint = self.data.joint(f"ball{number}")
            joint.qvel[:] = 0
            joint.qpos[:] = 5 + number, 5, RADIUS, 1, 0, 0, 0
            if number < len(owners):
                colour = str(self._rng.choice(list(COLOURS)))
                seen = self._rng.normal(self._rng.uniform(0.6, 1.1) * np.array(COLOURS[colour]), 0.03)
                joint.qpos[:2] = _across(self._free_place(owners[number]), owners[number])
                geom = self.model.geom(f"ball{number}")
                geom.rgba[:3], geom.conaffinity[:] = COLOURS[colour], _TOUCH[owners[number]]
                self._dealt += 1
                self.balls.append(
                    Ball(self._dealt, colour, seen.clip(0, 1), owners[number], joint.qpos, geom)
                )

    def seen_by(self, arm: int) -> list[tuple[Ball, np.ndarray]]:
        """Return an arm's own balls, each with its place in the arm's frame."""
        return [(ball, _across(ball.position, arm)) for ball in self.balls if ball.arm == arm]

    def _free_place(self, arm: int) -> np.ndarray:
        """Return a place in a tray that leaves room for the fingers, or the roomiest of many tries."""
        taken = [place for _, place in self.seen_by(arm)]
        tries = self._rng.uniform(*TRAY, (100, 2))
        return max(tries, key=lambda place: min([_ROOM, *(math.dist(place, other) for other in taken)]))

    def _through(self, arm: int, *stages: Stage) -> Iterator[tuple[float, str]]:
        for number, (stage, place, lift, grip, seconds) in enumerate(stages):
            start, end = self._poses[arm], np.array([*place, lift, grip])
            for share in np.linspace(0, 1, round(seconds / STEP)):
                eased = share * share * (3 - 2 * share)
                self._poses[arm] = (1 - eased) * start + eased * end
                self.data.ctrl[6 * arm : 6 * arm + 6] = _joints(*self._poses[arm])
                yield (number + share) / len(stages), stage

    def _set_down(self, arm: int, place: np.ndarray) -> Iterator[tuple[float, str]]:
        yield from self._through(
            arm,
            ("carrying", place, _UP, _SHUT, 1.0),
            ("lowering", place, _DOWN, _SHUT, 0.4),
            ("opening", place, _DOWN, _OPEN, 0.3),
            ("lifting", place, _UP, _OPEN, 0.3),
        )
        self._held[arm] = None

    def grasp(self, arm: int, name: str) -> Motion:
        """Take the ball with an id. One that a stop has left in the gripper goes back in the tray first."""
        if self._held[arm]:
            yield from self._set_down(arm, self._free_place(arm))
        ball, place = next((seen for seen in self.seen_by(arm) if str(seen[0].id) == name), (None, None))
        if ball is None:
            raise Slipped(f"it has no ball {name}")
        yield from self._through(
            arm,
            ("opening", self._poses[arm][:2], _UP, _OPEN, 0.1),
            ("reaching", place, _UP, _OPEN, 0.7),
            ("lowering", place, _DOWN, _OPEN, 0.4),
            ("closing", place, _DOWN, _SHUT, 0.3),
        )
        self._held[arm] = ball
        yield from self._through(arm, ("lifting", place, _UP, _SHUT, 0.4))
        if ball.position[2] < 3 * RADIUS:
            self._held[arm] = None
            raise Slipped("the gripper closed on nothing")
        return f"grasped a {ball.colour} ball"

    def drop(self, arm: int, name: str) -> Motion:
        """Put the ball in the bin of a colour, or in the tray of the `teammate`."""
        if (ball := self._held[arm]) is None or name not in (*BINS, "teammate"):
            raise Slipped("the gripper is empty" if ball is None else f"there is no bin {name}")
        place = np.array(BINS[name]) if name in BINS else _across(self._free_place(1 - arm))
        yield from self._set_down(arm, place)
        if math.dist(_across(ball.position, arm), place) > _BIN_RADIUS:
            self.fault = "a ball fell on the way"
            raise Slipped(self.fault)
        if name not in BINS:
            yield from self._through(arm, ("making way", np.array(TRAY[0]), _UP, _OPEN, 0.5))
            ball.arm, ball.geom.conaffinity[:] = 1 - arm, _TOUCH[1 - arm]
            self._passes += 1
            return f"passed a {ball.colour} ball"
        self.balls = [other for other in self.balls if other is not ball]
        ball.position[0] += 5  # The bin swallows it, or the next would land on top.
        if name != ball.colour:
            self.fault = "a ball went in the wrong bin"
        elif not (self.balls or self._passes):
            self.fault = "the work was not shared"
        return f"put a {ball.colour} ball in the {name} bin"
