"""The terminal teacher's node."""

from __future__ import annotations

import contextlib
import math
import os
import sys
import time
from collections import deque

from rclpy.node import Node
from rich.console import Console
from rich.live import Live

from cba_core.errors import Failure, InputError
from cba_core.nodes.running import Finished, every, run_front_end
from cba_teacher_gui.client import PATIENCE_SECONDS, TeacherClient
from cba_teacher_gui.terminal import keyboard, screen
from cba_teacher_gui.window import Window

POLL_SECONDS = 0.02


class TerminalNode(Node):
    def __init__(self, namespace: str | None = None, wait: float = math.inf) -> None:
        """`wait` is how long a session may take to appear."""
        # Standard output may be carrying JSON, so the screen goes to whichever stream is a terminal.
        stream = next((stream for stream in (sys.stdout, sys.stderr) if stream.isatty()), None)
        if stream is None or not sys.stdin.isatty():
            raise InputError(
                "the terminal teacher needs a terminal; run `cba teach` in one, or use the web console"
            )
        super().__init__(f"terminal_{os.getpid()}", namespace=namespace)
        self._client = TeacherClient(self)
        self._window = Window(self, self._client, self._draw, terminal=True)
        self._repeats = keyboard.RepeatFilter()
        self._give_up_at = time.monotonic() + wait
        self._leave_at = math.inf
        self._stamps = deque([(0.0, "")], maxlen=20)  # of the last screens drawn, each with its moment
        self._terminal = contextlib.ExitStack()
        self._terminal.enter_context(keyboard.unbuffered(sys.stdin.fileno()))
        self._live = self._terminal.enter_context(
            Live(console=Console(file=stream), screen=True, auto_refresh=False)
        )
        every(self, POLL_SECONDS, self._poll)

    def destroy_node(self) -> None:
        with contextlib.suppress(OSError):  # the terminal may have gone
            self._terminal.close()
        super().destroy_node()

    def _poll(self) -> None:
        now = time.monotonic()
        if now > self._give_up_at and not self._client.view.session:
            self._terminal.close()  # or the message would vanish with the screen
            raise Failure(f"no session is running as {self.get_namespace()}; check --name and ROS_DOMAIN_ID")
        try:
            keys = keyboard.read_keys(sys.stdin.fileno())
        except (EOFError, OSError):
            raise Finished from None
        for key, moment in self._repeats.feed(keys, now):
            if key == "q":
                self._leave_at = min(self._leave_at, now + PATIENCE_SECONDS)
            stamp = next((stamp for drawn, stamp in reversed(self._stamps) if drawn <= moment), "")
            self._window.receive({"gesture": "key", "stamp": stamp, "key": key})
        if now > self._leave_at or (self._leave_at < math.inf and self._client.calls.waited() is None):
            raise Finished

    def _draw(self, changes: dict[str, object]) -> None:
        self._live.update(screen.draw(self._window.screen, self._live.console.height), refresh=True)
        if stamp := str(changes.get("stamp", "")):
            self._stamps.append((time.monotonic(), stamp))
            self._window.receive({"gesture": "drawn", "stamp": stamp})


def main() -> None:
    run_front_end(TerminalNode)


if __name__ == "__main__":
    main()
