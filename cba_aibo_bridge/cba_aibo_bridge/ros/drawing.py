"""A ROS base from above: its scan, its features' sectors, its guard, its trail, its frames and its map."""

import cmath
import math
from collections import deque
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node

from cba_aibo_bridge.driver import Setup
from cba_aibo_bridge.ros.guard import guarded_sectors
from cba_aibo_bridge.ros.odometry import ODOMETRY, yaw_of
from cba_aibo_bridge.ros.sensors import Sensors
from cba_core.nodes.qos import LATCHED
from cba_core.scene import Reading, Scene, Shape, sector
from cba_core.task.moves import fixed_previews, moves_of
from cba_core.teacher.bodies import body_shape
from cba_core.vision.picture import Picture

# In metres: what is shown round the trail, the most that is shown round the robot, and the trail's step.
_MARGIN, _REACH, _STRIDE = 1.25, 4.0, 0.04
_MOST_POINTS, _MAP_PIXELS = 720, 320
_SCAN, _OLD, _TRAIL, _GUARD, _FRAME = "#1c2430", "#aab2bd", "#2a9d8f", "#f08c00", "#6b3fc4"

Pose = tuple[complex, complex]  # a place, and a heading of length 1


class Drawing:
    """It only reads what the sensors hold, so it can run beside the guards without holding them up."""

    def __init__(
        self, setup: Setup, options: Mapping[str, Any], sensors: Sensors, guard: Mapping[str, Any]
    ) -> None:
        self._setup, self._options, self._sensors, self._guard = setup, options, sensors, guard
        moves = moves_of(setup.task, options)
        self._previews = fixed_previews(moves)
        self._guarded = guarded_sectors(guard, options["patience"], moves.values()) if guard else []
        self._pose: Pose | None = None  # by odometry
        self._trail: deque[complex] = deque(maxlen=_MOST_POINTS)
        self._map: Any = None
        self._cut: tuple[Any, object, str] = None, None, ""  # the map, the bounds and their picture
        self._maps: list[Any] = []

    def hear_odometry(self, odometry: Any) -> None:
        x, y, yaw = (ODOMETRY[key](odometry) for key in ("x", "y", "yaw"))
        if math.isfinite(x + y + yaw):
            self._pose = complex(x, y), cmath.rect(1, yaw)
            if not self._trail or abs(self._pose[0] - self._trail[-1]) > _STRIDE:
                self._trail.append(self._pose[0])

    def forget(self) -> None:
        self._trail.clear()

    def follow_map(self, node: Node, topics: set[str]) -> None:
        """A map can be large, so it is asked for only once somebody looks."""
        hear = partial(setattr, self, "_map")
        self._maps = self._maps or [node.create_subscription(OccupancyGrid, t, hear, LATCHED) for t in topics]

    def scene(self, complaint: str) -> Scene:
        own, on_map = self._pose or (0j, 1j), self._on_map()
        at, heading = pose = on_map or own
        trail = at + (np.array([*self._trail.copy(), own[0]]) - own[0]) * heading / own[1]
        robot, bounds, old = self._setup.robot, _bounds(at, trail), bool(self._sensors.complaint())
        shapes = [
            Shape("trail", "line", 0, 0, color=_TRAIL, points=_flat(trail)),
            *self._guard_shapes(pose),
            *self._scans(pose, bounds),
            *self._frames(pose),
            body_shape(robot, at, cmath.phase(heading), old),
        ]
        caption = f"Out of date: {complaint}" if old else ""
        readings = {robot: [] if old else list(self._sectors())}
        picture = self._map_within(bounds) if on_map else ""
        return Scene(bounds, shapes, caption, self._previews, {}, readings, picture)

    def _on_map(self) -> Pose | None:
        """Return the robot's pose among the map's cells, if TF gives one."""
        grid, trees = self._map, self._sensors.feeds.trees
        if not (grid and trees.bases and grid.info.resolution > 0):
            return None
        frame, origin = grid.header.frame_id.lstrip("/"), grid.info.origin
        place = trees.frames.locate(trees.bases[0], [frame], math.inf)
        turn = trees.frames.rotation(trees.bases[0], [frame])
        if place is None or turn is None or not 0 < len(grid.data) == grid.info.width * grid.info.height:
            return None
        back = cmath.rect(1, -yaw_of(origin.orientation))
        at = complex(place[0] - origin.position.x, place[1] - origin.position.y)
        return at * back, cmath.rect(1, math.atan2(turn[1, 0], turn[0, 0])) * back

    def _map_within(self, bounds: tuple[float, ...]) -> str:
        grid = self._map
        if self._cut[0] is not grid or self._cut[1] != bounds:
            left, bottom, right, top = np.array(bounds) / grid.info.resolution
            rows = np.floor(np.linspace(top, bottom, _MAP_PIXELS)).astype(int)[:, None]
            columns = np.floor(np.linspace(left, right, _MAP_PIXELS)).astype(int)
            cells = np.frombuffer(grid.data, np.int8).reshape(grid.info.height, grid.info.width)
            inside = (rows >= 0) & (rows < len(cells)) & (columns >= 0) & (columns < grid.info.width)
            taken = np.where(inside, cells[rows * inside, columns * inside], -1).astype(float)
            grey = np.where(taken < 0, 228, 255 - 1.1 * taken).astype(np.uint8)
            self._cut = grid, bounds, Picture.of(np.dstack([grey] * 3)).uri
        return self._cut[2]

    def _guard_shapes(self, pose: Pose) -> Iterator[Shape]:
        at, heading = pose
        for index, (bearing, reach) in enumerate(self._guarded):
            opening, angle = math.radians(self._guard["angle"]), cmath.phase(heading) + math.radians(bearing)
            yield Shape(f"guard-{index}", "wedge", at.real, at.imag, reach, opening, angle, _GUARD, 0.35)

    def _scans(self, pose: Pose, bounds: tuple[float, ...]) -> Iterator[Shape]:
        feeds, (left, bottom, right, top) = self._sensors.feeds, bounds
        for topic, laser in feeds.lasers.items():
            hits = pose[0] + pose[1] * laser.returns
            hits = hits[(left < hits.real) & (hits.real < right) & (bottom < hits.imag) & (hits.imag < top)]
            color = _OLD if feeds.topics[topic].complaint() else _SCAN
            yield Shape(
                topic, "dots", 0, 0, color=color, points=_flat(hits[:: len(hits) // _MOST_POINTS + 1])
            )

    def _frames(self, pose: Pose) -> Iterator[Shape]:
        for frame, place in self._sensors.feeds.trees.in_sight.items():
            at = pose[0] + pose[1] * complex(place[0], place[1])
            yield Shape(f"frame-{frame}", "ring", at.real, at.imag, 0.25, color=_FRAME, label=frame)

    def _sectors(self) -> Iterator[Reading]:
        for feature in self._setup.task.sensed:
            source = self._options["features"][feature.name]
            if source.keys() >= {"scan", "from", "to"} and feature.high is not None:
                bearings = source["from"], source["to"]
                nearest = self._sensors.feeds.lasers[source["scan"]].nearest(*bearings)
                if nearest is not None:
                    nearest = min(nearest, feature.high)
                    yield sector(bearings, nearest, feature.describe(nearest))


def _bounds(at: complex, trail: np.ndarray) -> tuple[float, ...]:
    """Return bounds in whole half metres, so that the view stands still while the robot moves in it."""
    low, high = [], []
    for own, along in ((at.real, trail.real), (at.imag, trail.imag)):
        low.append(math.floor(2 * max(along.min() - _MARGIN, own - _REACH)) / 2)
        high.append(math.ceil(2 * min(along.max() + _MARGIN, own + _REACH)) / 2)
    return *low, *high


def _flat(points: np.ndarray) -> list[float]:
    return np.column_stack([points.real, points.imag]).round(3).ravel().tolist()
