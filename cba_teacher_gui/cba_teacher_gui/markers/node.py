"""Publishes the scene for RViz, and turns choices from the robots' menus into commands."""

from __future__ import annotations

from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import String
from visualization_msgs.msg import Marker, MarkerArray

from cba_core.enums import StopCommand
from cba_core.nodes.qos import LATCHED
from cba_core.nodes.running import every, run_front_end
from cba_core.records import Receipt
from cba_core.vision.picture import Picture
from cba_teacher_gui.client import TeacherClient
from cba_teacher_gui.markers import drawing, shapes
from cba_teacher_gui.markers.handles import Handles
from cba_teacher_gui.markers.menus import MenuItem, menu
from cba_teacher_gui.window import own_name

DRAW_SECONDS = 0.1


class MarkersNode(Node):
    def __init__(self) -> None:
        super().__init__("markers")
        self._frame = self.declare_parameter("frame", "map").value
        self._stale = True
        self._selected = ""
        self._most = 0
        self._client = TeacherClient(self)
        self._client.listeners.append(self._changed)
        self._client.onlookers += 1
        self._markers = self.create_publisher(MarkerArray, "markers/scene", LATCHED)
        self._pictures = self.create_publisher(Image, "markers/picture", LATCHED)
        self._picture = ""
        self._handles = Handles(self, "markers/robots", self._choose)
        self.create_subscription(String, "markers/selected", self._on_selected, LATCHED)
        every(self, DRAW_SECONDS, self._draw)

    def _changed(self, part: str) -> None:
        self._stale = True

    def _on_selected(self, message: String) -> None:
        self._selected = message.data
        self._stale = True

    def _draw(self) -> None:
        if not self._stale:
            return
        self._stale, view = False, self._client.view
        markers: list[Marker] = []
        handles: dict[str, tuple[drawing.Place, int, tuple[MenuItem, ...]]] = {}
        for place in drawing.places(view, self._frame):
            self._show_picture(place.scene.picture)
            drawn = list(drawing.draw(view, place, self._selected))
            markers += [shapes.marker(shape, place.frame, layer) for layer, shape in enumerate(drawn)]
            handles |= {name: (place, len(drawn), menu(view, name)) for name in place.bodies}
        for number, marker in enumerate(markers):
            marker.id = number
        # RViz may skip a message, so each deletes every id that was ever used and is not now.
        self._most = max(self._most, len(markers))
        gone = [
            Marker(ns=shapes.NAMESPACE, id=n, action=Marker.DELETE) for n in range(len(markers), self._most)
        ]
        self._markers.publish(MarkerArray(markers=markers + gone))
        self._handles.show(handles)

    def _show_picture(self, uri: str) -> None:
        if uri and uri != self._picture:
            self._picture = uri
            pixels = Picture(uri).pixels
            height, width, _ = pixels.shape
            image = Image(height=height, width=width, encoding="rgb8", step=3 * width, data=pixels.tobytes())
            image.header.frame_id = self._frame
            self._pictures.publish(image)

    def _choose(self, choice: MenuItem) -> None:
        def report(receipt: Receipt) -> None:
            if not receipt.accepted:
                self.get_logger().warning(f"{choice.title}: {receipt.message}")

        signed = {} if choice.verb in tuple(StopCommand) else {"teacher": own_name()}
        self._client.send(choice.verb, report, **dict(choice.fields), **signed)


def main() -> None:
    run_front_end(MarkersNode)


if __name__ == "__main__":
    main()
