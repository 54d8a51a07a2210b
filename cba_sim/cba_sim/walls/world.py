"""One lap. Each robot has a room to itself, and must pass close by every wall without touching one."""

import cmath
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from cba_core.domain import World
from cba_core.scene import Reading, Scene, Shape, sector
from cba_core.task import Task
from cba_core.task.moves import Move, Speeds, fixed_previews
from cba_sim.walls import room

TICK, SCAN_SECONDS = 0.5, 0.2
LAG = 0.12  # seconds for which a real base goes on as before: the link, and the change of speed
LAP_SECONDS = 150.0  # of motion
GAP, NEAR = 0.35, 0.3  # a mark lies GAP from a wall, and is passed within NEAR
MARKS = [room.beside(wall, along, GAP) for wall in range(len(room.WALLS)) for along in (0.35, 0.65)]
RANGE_NOISE, MOTION_NOISE = 0.01, 0.05  # m, and the share of each move
_STRIDE_SECONDS = 0.25


@dataclass(frozen=True)
class Guard:
    distance: float
    angle: float  # degrees, about the direction of travel
    patience: float  # seconds of travel that are added to the distance


@dataclass(frozen=True)
class Base:
    task: Task
    sectors: Mapping[str, tuple[np.ndarray, float]]  # each feature's rays, and its greatest value
    moves: Mapping[str, Move]
    guard: Guard | None
    bearings: Mapping[str, tuple[float, float]]  # between which each sector lies, in degrees

    def chosen(self, choice: str) -> tuple[Move, Speeds]:
        move = self.moves[self.task.action(choice).name]
        return move, move.speeds(self.task.choice(choice).values)


@dataclass
class _Lap:
    spot: complex
    heading: float
    ahead: list[complex] = field(default_factory=lambda: list(MARKS))
    seconds: float = 0.0
    bumped: bool = False
    blocked: str = ""
    abandoned: bool = False
    speeds: Speeds = field(default_factory=Speeds)

    @property
    def over(self) -> bool:
        return self.bumped or self.abandoned or not self.ahead or self.seconds > LAP_SECONDS


class WallsWorld(World):
    """One lap. With `alone`, as when deployed, robots decide on each scan, react late, and a block ends it."""

    def __init__(self, bases: Mapping[str, Base], rng: np.random.Generator, alone: bool = False) -> None:
        self._bases, self._rng, self._alone = bases, rng, alone
        self._laps = {robot: self._start() for robot in bases}
        self._doing: dict[str, tuple[Speeds, float]] = {}  # and the seconds left

    def _start(self) -> _Lap:
        wall, uniform = int(self._rng.integers(len(room.WALLS))), self._rng.uniform
        heading = cmath.phase(room.WALLS[wall]) + uniform(-0.4, 0.4)
        return _Lap(room.beside(wall, uniform(0.35, 0.6), uniform(0.28, 0.5)), heading)

    def scan(self, robot: str) -> np.ndarray:
        lap = self._laps[robot]
        return room.cast(lap.spot, lap.heading) + self._rng.normal(0, RANGE_NOISE, room.RAYS)

    def observe(self, robot: str) -> Mapping[str, float]:
        scan = self.scan(robot)
        return {
            name: min(float(scan[rays].min()), most)
            for name, (rays, most) in self._bases[robot].sectors.items()
        }

    def move(self, robot: str, speeds: Speeds, seconds: float) -> None:
        lap, strides = self._laps[robot], math.ceil(seconds / _STRIDE_SECONDS) or 1
        lasts, seconds = seconds, seconds * (self._rng.normal(1, MOTION_NOISE) / strides)
        for _ in range(strides):
            target = lap.spot + speeds.travel * cmath.rect(
                seconds, lap.heading + speeds.angular * seconds / 2
            )
            lap.heading += speeds.angular * seconds
            if room.clearance(target) >= room.ROBOT_RADIUS:
                lap.spot = target
            elif not lap.over:
                lap.bumped = True
            if not lap.over:
                lap.ahead = [mark for mark in lap.ahead if abs(mark - lap.spot) > NEAR]
        lap.seconds += 0 if lap.over else lasts

    def conclude(self, robot: str, action: str) -> None:
        """Count a primitive that was run outside this world. Only its motion has been counted, by `move`."""
        move, speeds = self._bases[robot].chosen(action)
        if not any(speeds):
            self.move(robot, speeds, move.seconds)

    def start(self, robot: str, action: str) -> None:
        base, lap = self._bases[robot], self._laps[robot]
        move, speeds = base.chosen(action)
        longest = SCAN_SECONDS if self._alone and not move.whole else math.inf
        self._doing[robot], lap.blocked = (speeds, min(move.seconds, longest)), ""
        if (guard := base.guard) and speeds.travel and not lap.over:
            ahead = math.degrees(cmath.phase(speeds.travel))
            rays = room.rays_between(ahead - guard.angle / 2, ahead + guard.angle / 2)
            nearest = self.scan(robot)[rays].min(initial=math.inf)
            if nearest < guard.distance + abs(speeds.travel) * guard.patience:
                lap.blocked, lap.abandoned = f"the laser sees an obstacle at {nearest:.2f} m", self._alone

    def blocked(self, robot: str) -> str:
        return self._laps[robot].blocked

    def halt(self, robot: str) -> None:
        self._doing.pop(robot, None)

    def advance(self) -> Sequence[str]:
        ended = []
        for robot, (wanted, left) in list(self._doing.items()):
            speeds = Speeds() if self.blocked(robot) else wanted
            lap, lag = self._laps[robot], min(LAG, left) if self._alone else 0
            if lag:
                self.move(robot, lap.speeds, lag)
            self.move(robot, speeds, min(left, TICK) - lag)
            lap.speeds = speeds
            self._doing[robot] = wanted, left - TICK
            if left <= TICK + 1e-9:
                del self._doing[robot]
                ended.append(robot)
        return ended

    @property
    def over(self) -> bool:
        return all(lap.over for lap in self._laps.values())

    @property
    def apart(self) -> bool:
        return True

    @property
    def runs(self) -> Sequence[float]:
        return [float(not lap.ahead) for lap in self._laps.values()]

    @property
    def success(self) -> float:
        return sum(self.runs) / len(self._laps)

    def why_failed(self) -> str:
        robot, lap = next(((robot, lap) for robot, lap in self._laps.items() if lap.ahead), ("", None))
        if lap is None:
            return ""
        missed = f"was blocked: {lap.blocked}" if lap.abandoned else f"missed {len(lap.ahead)} of the marks"
        return f"{robot} {'touched a wall' if lap.bumped else missed}"

    def measures(self) -> dict[str, float]:
        return {"bumps": sum(lap.bumped for lap in self._laps.values())}

    def scene(self) -> Scene:
        pitch, columns = room.SIDE + 0.4, math.ceil(math.sqrt(len(self._laps)))
        shapes = []
        for number, (robot, lap) in enumerate(self._laps.items()):
            origin = pitch * complex(number % columns, number // columns)
            for index, (corner, wall) in enumerate(
                zip(room.CORNERS.tolist(), room.WALLS.tolist(), strict=True)
            ):
                at, size = origin + corner + wall / 2, (abs(wall) + 0.05, 0.05, cmath.phase(wall))
                shapes.append(Shape(f"{robot}-wall{index}", "rect", at.real, at.imag, *size, color="#7d8794"))
            for mark in lap.ahead:
                at = origin + mark
                shapes.append(
                    Shape(
                        f"{robot}-mark{MARKS.index(mark)}", "circle", at.real, at.imag, 0.07, color="#22b14c"
                    )
                )
            at, across = origin + lap.spot, 2 * room.ROBOT_RADIUS
            color = "#d63b2f" if lap.bumped else "#46505c"
            shapes.append(
                Shape(
                    robot,
                    "robot",
                    at.real,
                    at.imag,
                    across,
                    across,
                    lap.heading,
                    color,
                    label=robot,
                    robot=robot,
                )
            )
        rows = math.ceil(len(self._laps) / columns)
        passed = sum(len(MARKS) - len(lap.ahead) for lap in self._laps.values())
        bounds = (-0.2, -0.2, columns * pitch - 0.2, rows * pitch - 0.2)
        previews = {robot: fixed_previews(base.moves) for robot, base in self._bases.items()}
        caption = f"{passed} of {len(MARKS) * len(self._laps)} marks passed"
        return Scene(
            bounds, shapes, caption, {}, previews, {robot: self._readings(robot) for robot in self._laps}
        )

    def _readings(self, robot: str) -> list[Reading]:
        """Return what the laser sees without its noise, since drawing must take nothing from the generator."""
        lap, base = self._laps[robot], self._bases[robot]
        scan = room.cast(lap.spot, lap.heading)
        return [
            sector(base.bearings[name], min(float(scan[rays].min()), most))
            for name, (rays, most) in base.sectors.items()
        ]
