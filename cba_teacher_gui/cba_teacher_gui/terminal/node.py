"""The terminal teacher's node."""

from __future__ import annotations

import contextlib
import os
import sys
import time

from rclpy.node import Node
from rich.console import Console
from rich.live import Live

from cba_core.errors import Failure, InputError
from cba_core.nodes.running import Finished, every, run_node
from cba_teacher_gui.calls import PATIENCE_SECONDS
from cba_teacher_gui.client import TeacherClient
from cba_teacher_gui.terminal import keyboard, screen
from cba_teacher_gui.terminal.controls import Controls

POLL_SECONDS = 0.02
REDRAW_SECONDS = 0.5


class TerminalNode(Node):
    def __init__(self, namespace: str | None = None, wait: float = float("inf")) -> None:
        """`wait` is how long a session may take to appear."""
        # Standard output may be carrying JSON, so the screen goes to whichever stream is a terminal.
        stream = next((stream for stream in (sys.stdout, sys.stderr) if stream.isatty()), None)
        if stream is None or not sys.stdin.isatty():
            raise InputError(
                "the terminal teacher needs a terminal; run `cba teach` in one, or use the web console"
            )
        super().__init__(f"terminal_{os.getpid()}", namespace=namespace)
        self._client = TeacherClient(self)
        self._controls = Controls(self._client)
        self._repeats = keyboard.RepeatFilter()
        self._give_up_at = time.monotonic() + wait
        self._leave_at = float("inf")
        self._drawn_at = 0.0
        self._drawn: tuple[object, ...] = ()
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
        now, controls = time.monotonic(), self._controls
        if now > self._give_up_at and not self._client.view.session:
            self._terminal.close()  # or the message would vanish with the screen
            raise Failure(f"no session is running as {self.get_namespace()}; check --name and ROS_DOMAIN_ID")
        try:
            keys = keyboard.read_keys(sys.stdin.fileno())
        except (EOFError, OSError):
            raise Finished from None
        for key, moment in self._repeats.feed(keys, now):
            controls.press(key, moment)
        controls.collect_replies()
        if controls.quitting:
            self._leave_at = min(self._leave_at, now + PATIENCE_SECONDS)
            if not controls.busy or now > self._leave_at:
                raise Finished
        controls.seat.follow()
        self._draw(now)

    def _draw(self, now: float) -> None:
        seat, view = self._controls.seat, self._client.view
        # These are drawn at once. The rest, such as waiting times, can wait for the next redraw.
        urgent = (
            seat.name,
            seat.subject,
            seat.seen(now),
            self._controls.notice,
            view.control,
            view.connected,
        )
        if urgent != self._drawn or now - self._drawn_at > REDRAW_SECONDS:
            self._drawn, self._drawn_at = urgent, now
            page = screen.draw(
                seat, self._controls.notice, ready=seat.seen(now), height=self._live.console.height
            )
            self._live.update(page, refresh=True)
        seat.drawn(time.monotonic())


def main() -> None:
    run_node(TerminalNode)


if __name__ == "__main__":
    main()
