"""A clickable handle on each robot."""

from __future__ import annotations

import itertools
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from rclpy.node import Node
from std_msgs.msg import Header
from visualization_msgs.msg import (
    InteractiveMarker,
    InteractiveMarkerControl,
    InteractiveMarkerFeedback,
    MenuEntry,
)

from cba_core.enums import StopCommand
from cba_core.scene import Shape
from cba_teacher_gui.markers import shapes
from cba_teacher_gui.markers.drawing import SELECTED, Place
from cba_teacher_gui.markers.menus import MenuItem
from cba_teacher_gui.markers.server import MarkerServer, moved

STOP_ID = 1  # the same in every menu, so that a stop works from a menu of any age


@dataclass
class _Handle:
    marker: InteractiveMarker
    choices: dict[int, MenuItem]


class Handles:
    def __init__(self, node: Node, namespace: str, on_choice: Callable[[MenuItem], None]) -> None:
        self._on_choice = on_choice
        self._handles: dict[str, _Handle] = {}
        # RViz leaves a menu open when its marker changes. As ids never repeat, even after a restart, a choice
        # from an old menu cannot answer a newer request.
        self._ids = itertools.count(random.randrange(STOP_ID + 1, 2**30))
        self._server = MarkerServer(node, namespace, self._on_feedback)

    def show(self, wanted: Mapping[str, tuple[Place, int, tuple[MenuItem, ...]]]) -> None:
        """Show a handle for each robot, given its place, the layer above all that is drawn there, and its menu."""
        self._handles = {name: handle for name, handle in self._handles.items() if name in wanted}
        markers = []
        for name, (where, layer, choices) in wanted.items():
            body = where.bodies[name]
            handle = self._handles.get(name)
            if handle is None or tuple(handle.choices.values()) != choices:
                self._handles[name] = handle = self._make(where, body, choices)
            markers.append(moved(handle.marker, shapes.pose(body.x, body.y, layer * shapes.LAYER)))
        self._server.show(markers)

    def _make(self, where: Place, body: Shape, choices: tuple[MenuItem, ...]) -> _Handle:
        size = where.girth(body)
        disc = shapes.marker(Shape("", "circle", 0, 0, size, color=SELECTED, opacity=0.08))
        disc.frame_locked = False  # with no frame, it is placed relative to its handle
        control = InteractiveMarkerControl(
            name="menu", interaction_mode=InteractiveMarkerControl.MENU, always_visible=True, markers=[disc]
        )
        numbered = {
            STOP_ID if choice.verb == StopCommand.STOP_ALL else next(self._ids): choice for choice in choices
        }
        # Qt reads a single ampersand as the mark of a shortcut.
        entries = [MenuEntry(id=number, title=c.title.replace("&", "&&")) for number, c in numbered.items()]
        marker = InteractiveMarker(
            header=Header(frame_id=where.frame),
            name=body.robot,
            scale=size,
            controls=[control],
            menu_entries=entries,
        )
        return _Handle(marker, numbered)

    def _on_feedback(self, feedback: InteractiveMarkerFeedback) -> None:
        handle = self._handles.get(feedback.marker_name)
        if handle and feedback.event_type == InteractiveMarkerFeedback.MENU_SELECT:
            choice = handle.choices.get(feedback.menu_entry_id)
            if choice and choice.verb:
                self._on_choice(choice)
