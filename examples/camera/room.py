"""A furnished room in MuJoCo, and a base with one camera. The seed picks the floor, walls, furniture and light."""

import math
import os

import numpy as np

os.environ.setdefault("MUJOCO_GL", "egl")  # needs no display
import mujoco

RADIUS, NEAR, MARGIN = (
    0.15,
    0.7,
    0.1,
)  # metres: the base, what counts as in its way, and where either answer will do
_HALF_WIDTH = 0.22  # of the strip that must be free


def _material(name: str, rng: np.random.Generator) -> str:
    one, other = (" ".join(map(str, rng.uniform(0.2, 0.8) + rng.uniform(-0.2, 0.2, 3))) for _ in range(2))
    repeat = rng.uniform(1, 5)
    return f"""
    <texture name="{name}" type="{"2d" if name == "floor" else "cube"}" width="64" height="64"
      rgb1="{one}" rgb2="{other}"
      builtin="{rng.choice(["checker", "flat", "gradient"])}" mark="{rng.choice(["none", "edge", "random"])}"
      markrgb="{other}" random="0.2"/>
    <material name="{name}" texture="{name}" texrepeat="{repeat} {repeat}" texuniform="true" specular="0"/>"""


def _model(rng: np.random.Generator, half: float) -> str:
    things = [
        f'<geom type="box" pos="{x * half} {y * half} 1" '
        f'size="{abs(y) * half + 0.05} {abs(x) * half + 0.05} 1" material="wall"/>'
        for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1))
    ]
    for number in range(7):
        (x, y), (a, b), tall = (
            rng.uniform(-half, half, 2),
            rng.uniform(0.12, 0.35, 2),
            rng.uniform(0.12, 0.45),
        )
        shape = f'type="box" size="{a} {b} {tall}"' if number % 3 else f'type="cylinder" size="{a} {tall}"'
        things.append(
            f'<geom {shape} pos="{x} {y} {tall}" euler="0 0 {rng.uniform(0, 90)}" material="m{number}"/>'
        )
    (x, y), bright = rng.uniform(-1, 1, 2), rng.uniform(0.3, 0.6)
    return f"""<mujoco>
    <visual><quality offsamples="0"/><headlight ambient=".45 .45 .45" diffuse="0 0 0" specular="0 0 0"/></visual>
    <asset>{"".join(_material(name, rng) for name in ("floor", "wall", *(f"m{n}" for n in range(7))))}</asset>
    <worldbody>
      <light directional="true" dir="{x} {y} -1" diffuse="{bright} {bright} {bright}" castshadow="false"/>
      <geom type="plane" size="{half} {half} 1" material="floor"/>{"".join(things)}
      <body mocap="true"><camera name="eye" pos="0 0 0.25" xyaxes="0 -1 0 0.34 0 0.94" fovy="60"/></body>
    </worldbody></mujoco>"""


class Room:
    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self._half = self.rng.uniform(2, 2.8)
        self._model = mujoco.MjModel.from_xml_string(_model(self.rng, self._half))
        self._data, self._renderer = mujoco.MjData(self._model), mujoco.Renderer(self._model, 480, 640)
        mujoco.mj_forward(self._model, self._data)
        self.place()

    def place(self) -> None:
        """Put the base somewhere with room around it."""
        while True:
            self.at, self.yaw = self.rng.uniform(-0.8, 0.8, 2) * self._half, self.rng.uniform(0, math.tau)
            if self._ray((*self.at, 1.5), (0, 0, -1)) > 1.49 and self.gap() > 0.2:
                return

    def move(self, linear: float, angular: float, seconds: float) -> None:
        self.yaw += angular * seconds
        self.at = self.at + linear * seconds * np.array([math.cos(self.yaw), math.sin(self.yaw)])

    def picture(self) -> np.ndarray:
        self._data.mocap_pos[0] = *self.at, 0
        self._data.mocap_quat[0] = math.cos(self.yaw / 2), 0, 0, math.sin(self.yaw / 2)
        mujoco.mj_forward(self._model, self._data)
        self._renderer.update_scene(self._data, "eye")
        return self._renderer.render()

    def gap(self) -> float:
        """From the base's edge to the nearest thing."""
        rays = (
            self._ray((*self.at, 0.1), (math.cos(a), math.sin(a), 0)) for a in np.arange(0, math.tau, 0.2)
        )
        return min(rays) - RADIUS

    def clear(self) -> float:
        """How far the strip ahead is free. Only the scripted teacher knows this."""
        c, s = math.cos(self.yaw), math.sin(self.yaw)
        starts = (self.at + side * np.array([-s, c]) for side in np.linspace(-_HALF_WIDTH, _HALF_WIDTH, 9))
        return min(self._ray((*start, 0.1), (c, s, 0)) for start in starts)

    def _ray(self, start: tuple[float, ...], direction: tuple[float, ...]) -> float:
        hit = np.zeros(1, np.int32)
        distance = mujoco.mj_ray(
            self._model, self._data, np.array(start, float), np.array(direction, float), None, 1, -1, hit
        )
        return distance if distance >= 0 else 0.0

    def close(self) -> None:
        self._renderer.close()


def acceptable(clear: float) -> list[str]:
    """The scripted teacher's answers, its favourite first."""
    both = ["forward", "turn"] if clear > NEAR else ["turn", "forward"]
    return both if abs(clear - NEAR) < MARGIN else both[:1]
