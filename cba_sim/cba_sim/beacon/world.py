"""One homing episode: noisy sensing and timed primitives in an arena."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from cba_core.domain import World
from cba_core.scene import Reading, Scene
from cba_sim.beacon.arena import Arena, Layout
from cba_sim.beacon.claim import Claim
from cba_sim.beacon.scene import draw
from cba_sim.beacon.task import BEACONS, NO_BEACON, UNSEEN_ANGLE, UNSEEN_DISTANCE

TICK = 0.5
# Metres forward, radians anticlockwise, and the fewest and most ticks that it takes.
PRIMITIVES = {
    "Forward": (0.18, 0.0, 2, 3),
    "Left": (0.0, 0.35, 1, 2),
    "Right": (0.0, -0.35, 1, 2),
    "Search": (0.0, 1.0, 2, 4),
    "Stop": (0.0, 0.0, 1, 1),
}
# Parked robots look up seldom and at different times, and one that leaves does so in a single tick.
# Otherwise a moment's crowding would scatter a whole beacon.
PARKED_TICKS = 6
DISTANCE_NOISE = 0.03  # of the distance
ANGLE_NOISE = 0.03  # rad
MOTION_NOISE = 0.1  # of each move
DRIFT = 0.03  # rad per move

_NAMES = {b: (f"B{b}_d", f"B{b}_a") for b in BEACONS}
_NOTHING_SEEN = {
    name: value
    for pair in _NAMES.values()
    for name, value in zip(pair, (UNSEEN_DISTANCE, UNSEEN_ANGLE), strict=True)
}


def deadline(layout: Layout) -> int:
    """The steps to walk to a beacon, find it full, and try both others."""
    return 20 + math.ceil(7 * layout.ring / PRIMITIVES["Forward"][0])


@dataclass
class _Motion:
    action: str
    forward: float
    turn: float
    ticks: int


class BeaconWorld(World):
    def __init__(
        self,
        layout: Layout,
        robots: Sequence[str],
        rng: np.random.Generator,
        view: float,
        noise: float,
        by_nearness: bool,
    ) -> None:
        self.arena = Arena(layout, robots, rng)
        self._view = view
        self._noise, self._by_nearness = noise, by_nearness
        self._random = Random(int(rng.integers(2**63)))  # far quicker than numpy for single numbers
        self._claims = {robot: Claim(1000 * layout.reach, by_nearness) for robot in robots}
        self._sights = {robot: self._look(robot) for robot in robots}
        self._reported: dict[str, dict[int, tuple[float, float]]] = {}  # the sights that each robot was given
        self._motions: dict[str, _Motion] = {}
        self._parked: dict[str, int] = {}  # robots that have stayed at the beacon that they claimed
        self._crowds = dict.fromkeys(BEACONS, 0)  # of those robots
        self._steps = dict.fromkeys(robots, 0)
        self._deadline = deadline(layout)
        # In a large fleet one look of a parked robot takes as long as many steps, and counts for several.
        self._look_steps = max(layout.capacity // 9, 1)
        self._hurrying = set(robots)  # neither parked nor past the deadline

    def _look(self, robot: str) -> dict[int, tuple[float, float]]:
        gauss, noise = self._random.gauss, self._noise
        return {
            beacon: (1000 * distance * gauss(1, DISTANCE_NOISE * noise), gauss(angle, ANGLE_NOISE * noise))
            for beacon, distance, angle in self.arena.bearings(robot)
            if abs(angle) <= self._view / 2
        }

    def observe(self, robot: str) -> Mapping[str, float]:
        features = {**_NOTHING_SEEN, "myBeaconID": float(self._claims[robot].beacon)}
        self._reported[robot] = self._sights[robot]
        for beacon, (distance, angle) in self._sights[robot].items():
            distance_name, angle_name = _NAMES[beacon]
            features[distance_name], features[angle_name] = distance, angle
        return features

    def start(self, robot: str, action: str) -> None:
        forward, turn, fewest, most = PRIMITIVES[action]
        claimed = self._claims[robot].beacon != NO_BEACON
        if action != "Stop":
            fewest, most = (1, 3) if claimed else (fewest, most)
            slip = self._random.gauss(1, MOTION_NOISE * self._noise)
            forward, turn = forward * slip, self._random.gauss(turn * slip, DRIFT * self._noise)
        elif robot in self._parked:
            fewest, most = PARKED_TICKS, 2 * (PARKED_TICKS + self.arena.layout.capacity)
        ticks = fewest + int(self._random.random() * (most - fewest + 1))
        self._motions[robot] = _Motion(action, forward / (ticks * TICK), turn / (ticks * TICK), ticks)

    def halt(self, robot: str) -> None:
        if (motion := self._motions.pop(robot, None)) and motion.action != "Stop":
            self.conclude(robot, motion.action)

    def advance(self) -> Sequence[str]:
        ended = []
        for robot, motion in self._motions.items():
            if motion.action != "Stop":
                self.arena.move(robot, motion.forward, motion.turn, TICK)
            motion.ticks -= 1
            if not motion.ticks:
                ended.append(robot)
        for robot in ended:
            self.conclude(robot, self._motions.pop(robot).action)
        return ended

    def conclude(self, robot: str, action: str) -> None:
        """Score a primitive that has ended. Whoever moves robots through `arena` calls this themselves."""
        claim = self._claims[robot]
        before = claim.beacon
        sights = self._sights[robot] = self._look(robot)
        if self._by_nearness:
            claim.update(action, {beacon: 1000 * far for beacon, far, _ in self.arena.bearings(robot)})
        else:
            claim.update(action, {beacon: sight[0] for beacon, sight in sights.items()})
        steps = self._look_steps if robot in self._parked else 1
        if robot in self._parked:
            self._crowds[self._parked.pop(robot)] -= 1
        if action == "Stop" and claim.beacon == before != NO_BEACON:
            self._parked[robot] = before
            self._crowds[before] += 1
        resting = self.resting(robot)
        self._steps[robot] += 0 if resting else steps
        if resting or self._steps[robot] > self._deadline:
            self._hurrying.discard(robot)
        else:
            self._hurrying.add(robot)

    def resting(self, robot: str) -> bool:
        beacon = self._parked.get(robot)
        return beacon is not None and self._crowds[beacon] <= self.arena.layout.capacity

    @property
    def over(self) -> bool:
        return not self._hurrying

    @property
    def success(self) -> float:
        home = [self.resting(robot) and steps <= self._deadline for robot, steps in self._steps.items()]
        return sum(home) / len(home)

    def why_failed(self) -> str:
        late = [
            robot for robot, steps in self._steps.items() if not self.resting(robot) or steps > self._deadline
        ]
        named = ", ".join(late) if len(late) < 4 else f"{len(late)} robots"
        return f"{named} did not park in time at a beacon with room" if late else ""

    def measures(self) -> dict[str, float]:
        return {"steps_per_robot": sum(self._steps.values()) / len(self._steps)}

    def scene(self) -> Scene:
        crowds = Counter(claim.beacon for claim in self._claims.values())
        previews = {
            action: (ahead, 0.0, turn) for action, (ahead, turn, *_) in PRIMITIVES.items() if ahead or turn
        }
        readings = {robot: self._readings(robot) for robot in self._claims}
        return replace(draw(self.arena, list(self._claims), crowds), previews=previews, readings=readings)

    def _readings(self, robot: str) -> list[Reading]:
        """It looks between steps, so on the move there is only its field of view."""
        moving = robot in self._motions and self._motions[robot].action != "Stop"
        sights = {} if moving else self._reported.get(robot, {})
        seen = [Reading(far / 1000, angle) for far, angle in sights.values()]
        return [Reading(self.arena.layout.ring, 0.0, self._view), *seen]
