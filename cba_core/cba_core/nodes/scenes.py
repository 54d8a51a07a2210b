"""The topics of scenes. A scene is drawn and sent only while somebody looks."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from rclpy.node import Node
from std_msgs.msg import String

from cba_core.nodes.qos import LATCHED
from cba_core.scene import Scene
from cba_core.teacher.scenes import WORLD


def _topic(robot: str) -> str:
    return "scene" if robot == WORLD else f"{robot}/scene"


class ScenePublisher:
    def __init__(self, node: Node, draw: Callable[[], Scene | None], robot: str = WORLD) -> None:
        self._publisher = node.create_publisher(String, _topic(robot), LATCHED)
        self._draw = draw
        self._watched = False

    def show(self) -> None:
        self._watched = bool(self._publisher.get_subscription_count())
        if self._watched and (scene := self._draw()):
            self._publisher.publish(String(data=scene.to_json()))

    def greet(self) -> None:
        """Show the scene to whoever has just begun to look."""
        if not self._watched:
            self.show()


class SceneFollower:
    """`hear` is given a robot's name and its scene, which is empty once it is no longer followed."""

    def __init__(self, node: Node, hear: Callable[[str, str], None]) -> None:
        self._node = node
        self._hear = hear
        self._subscriptions: dict[str, Any] = {}

    @property
    def others_look(self) -> bool:
        return bool(self._node.count_subscribers(_topic(WORLD)) > (WORLD in self._subscriptions))

    def follow(self, robots: Collection[str]) -> None:
        for robot in self._subscriptions.keys() - robots:
            self._node.destroy_subscription(self._subscriptions.pop(robot))
            self._hear(robot, "")
        for robot in robots - self._subscriptions.keys():
            hear = partial(self._on_scene, robot)
            self._subscriptions[robot] = self._node.create_subscription(String, _topic(robot), hear, LATCHED)

    def _on_scene(self, robot: str, message: String) -> None:
        self._hear(robot, message.data)
