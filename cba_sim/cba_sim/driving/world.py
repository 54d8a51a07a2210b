"""One drive. The world moves only when the car has chosen, so it pauses while the car asks."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from cba_core.domain import World
from cba_core.scene import Scene
from cba_sim.driving import teacher
from cba_sim.driving.road import LANES, Road
from cba_sim.driving.scene import draw

FEATURES = ("lane", "left_car", "middle_car", "right_car")
MOST_ON_SHOULDERS = 2 / 3  # of steps; the scripted teacher spends a third there


@lru_cache(maxsize=64)
def teachers_drive(seed: int, steps: int) -> Road:
    road = Road(seed, steps)
    for _ in range(steps):
        road.drive(teacher.favourite(road.state))
    return road


class DrivingWorld(World):
    """One drive. With `until_failed`, it ends as soon as it cannot be a success."""

    def __init__(self, robot: str, seed: int, steps: int, until_failed: bool = False) -> None:
        self._robot = robot
        self._road = Road(seed, steps)
        self._length = steps
        self._until_failed = until_failed
        self._seed = seed
        self._action: str | None = None

    def observe(self, robot: str) -> Mapping[str, float]:
        return dict(zip(FEATURES, self._road.state, strict=True))

    def start(self, robot: str, action: str) -> None:
        self._action = action

    def halt(self, robot: str) -> None:
        self._action = None

    def advance(self) -> Sequence[str]:
        if self._action is None:
            return []
        self._road.drive(self._action)
        self._action = None
        return [self._robot]

    def why_failed(self) -> str:
        road = self._road
        if road.collisions:
            return "it hit a car"
        hid = road.lane_steps[0] + road.lane_steps[-1] > MOST_ON_SHOULDERS * self._length
        return "it spent over two thirds of the drive on a shoulder" if hid else ""

    @property
    def over(self) -> bool:
        return self._road.steps >= self._length or (self._until_failed and bool(self.why_failed()))

    @property
    def success(self) -> float:
        return float(self.over and not self.why_failed())

    def measures(self) -> dict[str, float]:
        steps = max(self._road.steps, 1)
        lanes = {f"lane: {name}": n / steps for name, n in zip(LANES, self._road.lane_steps, strict=True)}
        # For the papers' comparison: the total variation from the teacher's lane use on the same road.
        theirs = teachers_drive(self._seed, self._length).lane_steps
        astray = sum(max(own - its, 0) for own, its in zip(self._road.lane_steps, theirs, strict=True))
        return {"collisions": self._road.collisions / steps, "lane_divergence": astray / steps, **lanes}

    def scene(self) -> Scene:
        return draw(self._road, self._robot)
