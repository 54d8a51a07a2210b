"""An executor for a process with topics for hundreds of robots. It alone uses private parts of rclpy.

rclpy's events executor is no way out, since it busy-loops in the pinned version.
"""

import inspect
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.subscription import Subscription
from rclpy.waitable import NumberOfEntities

# A wait costs more with every entity, so beyond a few, waits are this much further apart for each.
_FEW, _GATHER_SECONDS = 250, 2e-5


class FleetExecutor(SingleThreadedExecutor):
    """rclpy's builds its wait set anew at every wake-up, and then searches it once for each action.

    This one keeps it until a node gains or loses an entity, which must happen on the executor's own thread.
    Each round serves all that is ready, and then the tasks in their order. No callback may await anything.
    """

    def __init__(self) -> None:
        super().__init__()
        self._jobs: deque[Callable[[], Any]] = deque()
        self._stale = True
        self._woke = 0.0

    def wake(self) -> None:
        self._stale = True
        super().wake()

    def create_task(self, callback: Any, *arguments: Any, **options: Any) -> Any:
        self._jobs.append(partial(callback, *arguments, **options))
        super().wake()

    def spin(self) -> None:
        while self.context.ok():
            if self._stale:
                self._survey()
            for take, entity in self._wait():
                # A topic that many hosts share may get several messages in a round.
                for _ in range(entity.qos_profile.depth if isinstance(entity, Subscription) else 1):
                    if (job := take(entity)) is None:
                        break
                    _finish(job)
            for _ in range(len(self._jobs)):
                _finish(self._jobs.popleft())

    def _survey(self) -> None:
        self._stale, nodes = False, self.get_nodes()

        def of_all(kind: str) -> dict[int, Any]:
            return {entity.handle.pointer: entity for node in nodes for entity in getattr(node, kind)}

        self._kinds = {
            "timer": (self._take_timer, of_all("timers")),
            "subscription": (self._take_subscription, of_all("subscriptions")),
            "guard_condition": (self._take_guard_condition, of_all("guards")),
            "client": (self._take_client, of_all("clients")),
            "service": (self._take_service, of_all("services")),
        }
        self._waitables = [waitable for node in nodes for waitable in node.waitables]
        timers, subscriptions, guards, clients, services = (len(kind[1]) for kind in self._kinds.values())
        count = NumberOfEntities(subscriptions, guards + 1, timers, clients, services)
        for waitable in self._waitables:
            count += waitable.get_num_entities()
        sizes = (
            count.num_subscriptions,
            count.num_guard_conditions,
            count.num_timers,
            count.num_clients,
            count.num_services,
            count.num_events,
        )
        self._wait_set = rclpy_implementation.WaitSet(*sizes, self.context.handle)
        self._gather = _GATHER_SECONDS * (sum(sizes) - _FEW)
        self._additions = [
            (getattr(self._wait_set, f"add_{name}"), entity.handle)
            for name, (_, entities) in self._kinds.items()
            for entity in entities.values()
        ]
        self._additions.append((self._wait_set.add_guard_condition, self._guard.handle))
        self._additions += [(waitable.add_to_wait_set, self._wait_set) for waitable in self._waitables]

    def _wait(self) -> list[tuple[Callable[[Any], Any], Any]]:
        wait_set = self._wait_set
        if (early := self._woke + self._gather - time.monotonic()) > 0:
            time.sleep(early)
        wait_set.clear_entities()
        for add, entity in self._additions:
            add(entity)
        wait_set.wait(0 if self._jobs else -1)
        self._woke = time.monotonic()
        ready = [
            (take, entities[pointer])
            for name, (take, entities) in self._kinds.items()
            for pointer in wait_set.get_ready_entities(name)
            if pointer in entities
        ]
        return ready + [(self._take_waitable, one) for one in self._waitables if one.is_ready(wait_set)]


def _finish(job: Callable[[], Any]) -> None:
    if inspect.iscoroutine(running := job()):
        try:
            running.send(None)
        except StopIteration:
            return
        raise RuntimeError(f"{running.__qualname__} awaits something, which this executor cannot run")
