"""One batch of balls, dealt so unevenly that it cannot be sorted in time without passing."""

from collections import deque
from collections.abc import Mapping, Sequence
from random import Random

from cba_core.domain import World
from cba_core.scene import Scene
from cba_sim.sorting.scene import draw
from cba_sim.sorting.task import BALLS, BINS, CHANNELS, EMPTY_RAMP

TICKS = {**dict.fromkeys(BINS, 6), "pass": 2, "wait": 2}
LONG_QUEUE, SHORT_QUEUE = (8, 10), (0, 2)
LIGHT = (0.5, 1.1)
CAMERA_NOISE = 10.0
# Of the time that the longer queue would take alone.
TIME_ALLOWED = 0.9


class SortingWorld(World):
    """One round of sorting. With `until_failed`, it ends as soon as it cannot be a success."""

    def __init__(self, robots: Sequence[str], seed: int, until_failed: bool = False) -> None:
        random = self._random = Random(seed)
        lengths = [random.randint(*LONG_QUEUE), random.randint(*SHORT_QUEUE)][: len(robots)]
        random.shuffle(lengths)
        colours = [random.choice(list(BALLS)) for _ in range(sum(lengths))]
        balls = iter(enumerate(colours))
        self._queues = {
            robot: deque(next(balls) for _ in range(length))
            for robot, length in zip(robots, lengths, strict=True)
        }
        self._bins: dict[str, list[tuple[int, str]]] = {colour: [] for colour in BALLS}
        self._allowed = TIME_ALLOWED * max(lengths) * max(TICKS.values())
        self._until_failed = until_failed
        self._worked = dict.fromkeys(robots, 0)  # ticks; waiting for a ball or for the teacher is free
        self._doing: dict[str, tuple[str, int, bool]] = {}  # action, ticks left, whether it began with a ball
        self._passes = self._misplaced = 0
        self._seen: dict[str, list[float]] = {}

    def observe(self, robot: str) -> Mapping[str, float]:
        queue, light = self._queues[robot], self._random.uniform(*LIGHT)
        colour = BALLS[queue[0][1]] if queue else EMPTY_RAMP
        seen = [min(max(self._random.gauss(light * value, CAMERA_NOISE), 0.0), 255.0) for value in colour]
        self._seen[robot] = seen
        return {**dict(zip(CHANNELS, seen, strict=True)), "queue": float(len(queue))}

    def start(self, robot: str, action: str) -> None:
        self._doing[robot] = (action, TICKS[action], bool(self._queues[robot]))

    def halt(self, robot: str) -> None:
        self._doing.pop(robot, None)

    def advance(self) -> Sequence[str]:
        ended = []
        for robot, (action, ticks, has_ball) in list(self._doing.items()):
            self._worked[robot] += has_ball or action != "wait"
            self._doing[robot] = (action, ticks - 1, has_ball)
            if ticks == 1:
                del self._doing[robot]
                ended.append(robot)
                if has_ball and action != "wait":
                    self._hand_over(robot, action)
        return ended

    def _hand_over(self, robot: str, action: str) -> None:
        ball = self._queues[robot].popleft()
        if action == "pass":
            self._queues[next((other for other in self._queues if other != robot), robot)].append(ball)
            self._passes += 1
        else:
            self._bins[BINS[action]].append(ball)
            self._misplaced += BINS[action] != ball[1]

    @property
    def _failed(self) -> bool:
        return self._misplaced > 0 or max(self._worked.values()) > self._allowed

    @property
    def over(self) -> bool:
        if self._until_failed and self._failed:
            return True
        return not any(self._queues.values()) or max(self._worked.values()) > 2 * self._allowed

    @property
    def success(self) -> float:
        return float(not any(self._queues.values()) and not self._failed)

    def why_failed(self) -> str:
        if self._misplaced:
            return "a ball went in the wrong bin"
        return "it took too long, so the work was not shared well" if self._failed else ""

    def measures(self) -> dict[str, float]:
        return {"passes": self._passes, "misplaced": self._misplaced}

    def scene(self) -> Scene:
        return draw(
            self._queues, self._bins, self._seen, f"{self._passes} passed, {self._misplaced} in the wrong bin"
        )
