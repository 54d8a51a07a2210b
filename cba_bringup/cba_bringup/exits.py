"""What to do when a node exits, under `cba run` and `ros2 launch` alike."""

import signal
import time
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass

from cba_bringup.plan import NodeSpec

# A node that is killed comes back, unless that keeps happening.
MOST_RESTARTS, RESTART_WINDOW = 5, 20.0


@dataclass(frozen=True)
class Reaction:
    message: str = ""
    restart: bool = False
    status: int | None = None  # the session ends with this


class Exits:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._restarts: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=MOST_RESTARTS))

    def judge(self, node: NodeSpec, code: int) -> Reaction:
        if code == 0 and node.ends_session:
            return Reaction(status=0)
        how = (
            f"{node.name} died ({signal.strsignal(-code)})"
            if code < 0
            else f"{node.name} exited with status {code}"
        )
        if node.optional:
            return Reaction(f"{how}; the session goes on without it")
        restarts = self._restarts[node.name]
        flapping = len(restarts) == MOST_RESTARTS and self._clock() - restarts[0] < RESTART_WINDOW
        if code > 0 or node.terminal or flapping:
            return Reaction(f"{how}; stopping the session", status=2 if code == 2 else 1)
        restarts.append(self._clock())
        return Reaction(f"{how}; restarting it", restart=True)
