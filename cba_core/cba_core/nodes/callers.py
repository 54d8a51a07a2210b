"""Notices that the caller of an action has gone. ROS does not say who sent a goal, so all clients are watched."""

from collections.abc import Callable
from typing import Any

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile

# A client that has acknowledged nothing for this long is taken for dead.
PATIENCE = 1.0
_ASK_EVERY = 0.1
_DISCOVERY = 3.0  # seconds in which a caller's feedback topic has to turn up


class Callers:
    """Follows the clients of one action by their feedback topic, to which every action client subscribes.

    DDS says at once that a client has closed, but takes 20 s to give up one that was killed. So this sends feedback
    for no goal, which clients ignore, and sees whether their middleware acknowledges it.
    """

    def __init__(self, node: Node, action: Any, name: str, clock: Callable[[], float]) -> None:
        self._node = node
        self._clock = clock
        self._nothing = action.Impl.FeedbackMessage()
        # A full history makes Fast DDS ask for an acknowledgement with each message.
        self._publisher = node.create_publisher(
            type(self._nothing), f"{name}/_action/feedback", QoSProfile(depth=1)
        )
        self._first_seen: dict[bytes, float] = {}
        self._watched: set[bytes] = set()
        self._began = self._asked = self._answered = clock()
        self._confirmed = False

    def look(self) -> None:
        """Note which clients there are. Call this now and then, also while there is no goal."""
        found = self._node.get_subscriptions_info_by_topic(self._publisher.topic_name)
        now = self._clock()
        clients = (bytes(one.endpoint_gid) for one in found)
        self._first_seen = {client: self._first_seen.get(client, now) for client in clients}

    def expect(self) -> None:
        """A goal has come. Until all clients have answered, the newest is taken for its caller."""
        self._began = self._clock()
        self._confirmed = False
        self._watched = set()
        self._ask()

    @property
    def confirmed(self) -> bool:
        """Whether every client has answered since the goal came, so that the caller's death would be noticed."""
        return self._confirmed

    def absence(self) -> str:
        """Return why the caller has to be taken for gone, if it has. Call this often while there is a goal."""
        self.look()
        now = self._clock()
        if not self._watched <= self._first_seen.keys():
            return "its caller, or another client of this action, has gone"
        if not self._first_seen:
            return "no caller listens to its feedback" if now - self._began > _DISCOVERY else ""
        self._watched = self._watched or {max(self._first_seen, key=self._first_seen.__getitem__)}
        if self._publisher.wait_for_all_acked(Duration()):
            self._answered = now
            self._watched = self._watched if self._confirmed else set(self._first_seen)
            self._confirmed = True
        elif self._confirmed and now - self._answered > PATIENCE:
            return "its caller, or another client of this action, no longer answers"
        if now - self._asked >= _ASK_EVERY:
            self._ask()
        return ""

    def _ask(self) -> None:
        self._asked = self._clock()
        self._publisher.publish(self._nothing)
