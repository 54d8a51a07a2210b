"""Starts a plan's nodes, watches them, and stops them."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from cba_bringup.exits import Exits
from cba_bringup.plan import NodeSpec, Plan
from cba_core.nodes.programs import SUPERVISOR

GRACE_SECONDS = 10.0


def command_line(node: NodeSpec, namespace: str) -> list[str]:
    # JSON is YAML, and keeps a text such as "1" from being read as a number.
    parameters = (f"{key}:={json.dumps(value, ensure_ascii=False)}" for key, value in node.parameters.items())
    remaps = ["-r", f"__ns:={namespace}", *([] if node.optional else ["-r", f"__node:={node.name}"])]
    return [*node.command, "--ros-args", *remaps, *(word for text in parameters for word in ("-p", text))]


class Supervisor:
    def __init__(self, plan: Plan, tell: Callable[[str], None]) -> None:
        self.status: int | None = None  # set when the session is over
        self._plan, self._tell = plan, tell
        self._running: dict[str, subprocess.Popen[bytes]] = {}
        self._exits = Exits()

    def start(self) -> None:
        for node in self._plan.nodes:
            self._start(node)

    def _start(self, node: NodeSpec) -> None:
        self._running[node.name] = subprocess.Popen(
            command_line(node, self._plan.namespace),
            env={**os.environ, **self._plan.environment, **node.environment, SUPERVISOR: str(os.getpid())},
            stdin=None if node.terminal else subprocess.DEVNULL,
            stdout=sys.stderr,  # standard output is kept for --json
            start_new_session=not node.terminal,
        )

    def watch(self) -> None:
        for node in self._plan.nodes:
            code = self._running[node.name].poll() if node.name in self._running else None
            if code is not None and self.status is None:
                del self._running[node.name]
                self._on_exit(node, code)

    def _on_exit(self, node: NodeSpec, code: int) -> None:
        verdict = self._exits.judge(node, code)
        self.status = verdict.status
        if verdict.message:
            self._tell(verdict.message)
        if verdict.restart:
            self._start(node)

    def stop(self) -> None:
        """Bodies go first, so that a bridge can still reach its robots to stop them."""
        deadline = time.monotonic() + GRACE_SECONDS
        bridges = [process for name, process in self._running.items() if name.startswith("bridge")]
        for group in (bridges, list(self._running.values())):
            for process in group:
                process.terminate()
            for process in group:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(max(deadline - time.monotonic(), 1.0))
        for process in self._running.values():
            process.kill()
            process.wait()
