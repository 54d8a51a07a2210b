"""The server's side of the interactive_markers protocol, whose own library has no wheel."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy

from rclpy.node import Node
from visualization_msgs.msg import (
    InteractiveMarker,
    InteractiveMarkerFeedback,
    InteractiveMarkerPose,
    InteractiveMarkerUpdate,
)
from visualization_msgs.srv import GetInteractiveMarkers


class MarkerServer:
    def __init__(self, node: Node, namespace: str, hear: Callable[[InteractiveMarkerFeedback], None]) -> None:
        self._markers: dict[str, InteractiveMarker] = {}
        self._sequence = 0
        self._updates = node.create_publisher(InteractiveMarkerUpdate, f"{namespace}/update", 100)
        node.create_subscription(InteractiveMarkerFeedback, f"{namespace}/feedback", hear, 20)
        node.create_service(GetInteractiveMarkers, f"{namespace}/get_interactive_markers", self._on_get)

    def show(self, markers: Sequence[InteractiveMarker], put_back: bool = False) -> None:
        """Send what differs from the last markers. With `put_back`, all poses are sent, as after a drag."""
        before, self._markers = self._markers, {marker.name: marker for marker in markers}
        update = InteractiveMarkerUpdate(type=InteractiveMarkerUpdate.UPDATE)
        update.erases = [name for name in before if name not in self._markers]
        for name, marker in self._markers.items():
            known = before.get(name)
            if known is None or moved(known, marker.pose) != marker:
                update.markers.append(marker)
            elif put_back or known.pose != marker.pose:
                update.poses.append(InteractiveMarkerPose(header=marker.header, name=name, pose=marker.pose))
        if update.markers or update.poses or update.erases:
            update.seq_num = self._sequence = self._sequence + 1
            self._updates.publish(update)

    def _on_get(
        self, request: GetInteractiveMarkers.Request, response: GetInteractiveMarkers.Response
    ) -> GetInteractiveMarkers.Response:
        response.sequence_number = self._sequence
        response.markers = list(self._markers.values())
        return response


def moved(marker: InteractiveMarker, pose: object) -> InteractiveMarker:
    other = copy(marker)
    other.pose = pose
    return other
