"""A base in MuJoCo with a 640x480 camera and no other sensor. It stops 0.5 s after its last `cmd_vel`.

python base.py [--room SEED] [--teach]
"""

import argparse
import time
import uuid
from array import array
from typing import Any

from geometry_msgs.msg import Twist
from rclpy.node import Node
from room import Room, acceptable
from sensor_msgs.msg import Image

from cba_core import records
from cba_core.nodes.convert import to_record
from cba_core.nodes.qos import LATCHED, RECENT
from cba_core.nodes.running import run_node
from cba_core.vision.picture import Picture
from cba_msgs import msg, srv

TIMEOUT = 0.5


class Base(Node):
    def __init__(self, room: int, rate: float, teach: bool) -> None:
        super().__init__("camera_base")
        self.room, self.teacher = Room(room), Teacher(self) if teach else None
        self.command, self.commanded, self.moved = Twist(), 0.0, time.monotonic()
        self.create_subscription(Twist, "cmd_vel", self.hear, 1)
        self.camera = self.create_publisher(Image, "camera/image_raw", 1)
        self.create_timer(1 / rate, self.shoot)

    def hear(self, command: Any) -> None:
        self.move()
        self.command, self.commanded = command, time.monotonic()

    def move(self) -> None:
        before, self.moved = self.moved, time.monotonic()
        seconds = max(min(self.moved, self.commanded + TIMEOUT) - before, 0)
        self.room.move(self.command.linear.x, self.command.angular.z, seconds)

    def shoot(self) -> None:
        self.move()
        if self.room.gap() < 0:
            print("It touched something, and was put somewhere else.", flush=True)
            self.room.place()
        image = Image(height=480, width=640, encoding="rgb8", step=3 * 640)
        image.header.stamp, pixels = self.get_clock().now().to_msg(), self.room.picture()
        image.data = array("B", pixels.tobytes())
        if self.teacher:
            self.teacher.know(Picture.of(pixels), acceptable(self.room.clear()))
        self.camera.publish(image)


class Teacher:
    """A script in the person's place. It knows what was in the way in each picture, and uses the public services."""

    def __init__(self, node: Node) -> None:
        self._right: dict[str, list[str]] = {}
        self._corrected, self._request = 0.0, records.Request("", "")
        self._clients = {
            name: node.create_client(srv.Input, f"/camera/teacher/{name}")
            for name in ("demonstrate", "correct")
        }
        node.create_subscription(
            msg.Request, "/camera/robot1/demonstration_request", self._on_request, LATCHED
        )
        node.create_subscription(msg.Decision, "/camera/robot1/decision", self._on_decision, RECENT)
        node.create_timer(0.3, self._answer)

    def know(self, picture: Picture, actions: list[str]) -> None:
        self._right[picture.uri] = actions
        if len(self._right) > 10_000:
            del self._right[next(iter(self._right))]

    def _on_request(self, message: Any) -> None:
        self._request = to_record(message, records.Request)

    def _answer(self) -> None:
        if self._request.id and (right := self._right.get(self._request.state[0])):
            self._give("demonstrate", self._request.id, right[0])

    def _on_decision(self, step: Any) -> None:
        right = self._right.get(to_record(step, records.Step).state[0], [step.action])
        if step.action not in right and time.monotonic() > self._corrected + 1:
            self._corrected = time.monotonic()
            self._give("correct", step.id, right[0])

    def _give(self, service: str, subject: str, action: str) -> None:
        request = srv.Input.Request(input_id=uuid.uuid4().hex, id=subject, action=action, teacher="scripted")
        self._clients[service].call_async(request)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--room", type=int, default=3)
    parser.add_argument("--rate", type=float, default=10, help="Pictures a second.")
    parser.add_argument("--teach", action="store_true", help="Answer and correct in your place.")
    run_node(lambda: Base(**vars(parser.parse_args())))
