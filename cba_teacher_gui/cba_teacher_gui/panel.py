"""The RViz panel's seat. The panel starts this process, and they exchange lines of JSON over its pipes."""

import json
import os
import threading
from functools import partial
from typing import TextIO

from rclpy.node import Node
from std_msgs.msg import String

from cba_core.nodes.programs import SUPERVISOR
from cba_core.nodes.qos import LATCHED
from cba_core.nodes.running import Finished, every, run_front_end
from cba_core.teacher.seat.screen import Screen
from cba_teacher_gui.client import TeacherClient
from cba_teacher_gui.inbox import Inbox
from cba_teacher_gui.markers.pointer import Pointer
from cba_teacher_gui.window import Window

HEARTBEAT_SECONDS = 1.0
PICTURE_SECONDS = 0.1


class PanelNode(Node):
    def __init__(self, panel: TextIO) -> None:
        super().__init__(f"panel_{os.getpid()}")
        self._panel = panel
        self._window = Window(self, TeacherClient(self), self._show)
        self._pointer = Pointer(self, self._window.seat, self._window.receive)
        self._selected = self.create_publisher(String, "markers/selected", LATCHED)
        self._inbox = Inbox(self)
        every(self, HEARTBEAT_SECONDS, partial(self._show, {}))
        self._scene = self._pictured = ""
        every(self, PICTURE_SECONDS, self._show_picture)
        threading.Thread(target=self._read, daemon=True).start()

    def _show(self, changes: Screen) -> None:
        if changes.get("robot"):
            self._selected.publish(String(data=changes["robot"]["name"]))
        if changes.keys() & {"pointing", "stamp"}:
            self._pointer.show(self._window.screen)
        print(json.dumps(changes), file=self._panel, flush=True)

    def _show_picture(self) -> None:
        """Markers cannot show a scene that is a picture, so the panel does."""
        if (scene := self._window.seat.view.scene) != self._scene:
            self._scene = scene
            pictured = scene if scene and json.loads(scene).get("picture") else ""
            if pictured != self._pictured:
                self._pictured = pictured
                self._show({"live_scene": pictured})

    def _read(self) -> None:
        # A file of its own, since Python cannot shut down while a thread is reading sys.stdin.
        for line in os.fdopen(os.dup(0), "rb"):
            self._inbox.later(self._window.receive)(line)
        self._inbox.later(_finish)()


def _finish() -> None:
    raise Finished


def main() -> None:
    os.environ.pop(SUPERVISOR, None)  # it ends with the panel instead
    # DDS writes its warnings to standard output, where they would break into a line for the panel.
    panel = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    run_front_end(partial(PanelNode, panel))


if __name__ == "__main__":
    main()
