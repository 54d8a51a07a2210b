"""One drive. The world moves only when the car has chosen, so it pauses while the car asks."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from cba_core.domain import World
from cba_core.scene import Scene
from cba_sim.driving import teacher
from cba_sim.driving.road import LANES, Road
from cba_sim.driving.scene import draw

FEATURES = ("lane", "left_car", "middle_car", "right_car")
MOST_COLLISIONS = 0.01  # of steps
MOST_DIVERGENCE = 0.15  # total variation from the teacher's lane use


@lru_cache(maxsize=64)
def teachers_drive(seed: int, steps: int) -> Road:
    road = Road(seed, steps)
    for _ in range(steps):
        road.drive(teacher.favourite(road.state))
    return road


class DrivingWorld(World):
    """With `until_failed`, the drive ends as soon as it cannot be a success."""

    def __init__(self, robot: str, seed: int, steps: int, until_failed: bool = False) -> None:
        self._robot = robot
        self._road = Road(seed, steps)
        self._length = steps
        self._until_failed = until_failed
        self._teachers = teachers_drive(seed, steps).lane_steps
        self._astray = 0  # steps in lanes that the teacher had used less by the end of its drive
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
        road = self._road
        road.drive(self._action)
        self._action = None
        self._astray += road.lane_steps[road.lane] > self._teachers[road.lane]
        return [self._robot]

    @property
    def _failed(self) -> bool:
        crashed = self._road.collisions >= MOST_COLLISIONS * self._length
        return crashed or self._astray > MOST_DIVERGENCE * self._length

    @property
    def over(self) -> bool:
        return self._road.steps >= self._length or (self._until_failed and self._failed)

    @property
    def success(self) -> float:
        return float(self.over and not self._failed)

    def measures(self) -> dict[str, float]:
        steps = max(self._road.steps, 1)
        lanes = {f"lane: {name}": n / steps for name, n in zip(LANES, self._road.lane_steps, strict=True)}
        return {"collisions": self._road.collisions / steps, "lane_divergence": self._astray / steps, **lanes}

    def scene(self) -> Scene:
        return draw(self._road, self._robot)
