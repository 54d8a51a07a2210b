"""Publishes the session's readiness, and tries each new policy in the simulator while the teacher is idle."""

import json
import multiprocessing
import os
import signal
import threading
import time
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from rclpy.node import Node
from std_msgs.msg import String

from cba_core.errors import Failure
from cba_core.nodes.qos import LATCHED
from cba_core.nodes.running import every
from cba_core.sim.trial import stored_trial, trial_of_folder
from cba_core.teacher.readiness import Readiness, overall
from cba_core.teacher.state import TeachingState

IDLE_SECONDS = 5.0
_TESTING = Readiness(
    source="simulated", missing=["A test in the simulator, which runs while you give no input."]
)


class ReadinessPublisher:
    def __init__(self, node: Node, teaching: TeachingState) -> None:
        self._node, self._teaching = node, teaching
        self._publisher = node.create_publisher(String, "teacher/readiness", LATCHED)
        # A scripted session is tested by its stopping rule, and must not depend on the machine's pace.
        self._tests = bool(teaching.store.get("simulator")) and teaching.session.teacher != "scripted"
        self._trial = stored_trial(teaching.store, teaching.log)
        self._taught, self._taught_at = dict(teaching.log.changed), time.monotonic()
        self._shown: object = None
        self._pool: Any = None
        self._running: Any = None
        every(node, 1.0, self._update)

    def _update(self) -> None:
        teaching, tally = self._teaching, self._teaching.timeline.tally
        if teaching.log.changed != self._taught:
            self._taught, self._taught_at, self._trial = dict(teaching.log.changed), time.monotonic(), None
            self.close()
        if self._tests and self._taught and not self._trial:
            self._test()
        if self._shown != (shown := (self._taught_at, tally.episodes, self._trial)):
            self._shown = shown
            trial = self._trial or (_TESTING if self._tests else None)
            verdict = overall(teaching.log, teaching.tasks, tally.unaided, trial)
            self._publisher.publish(String(data=json.dumps(asdict(verdict) | {"summary": verdict.summary})))

    def _test(self) -> None:
        store, recipe = self._teaching.store, self._teaching.session.recipe
        if self._running is None and time.monotonic() - self._taught_at > IDLE_SECONDS:
            self._pool = multiprocessing.get_context("spawn").Pool(1, _in_background)
            self._running = self._pool.apply_async(trial_of_folder, (store.folder, recipe))
        elif self._running and self._running.ready():
            try:
                result = self._running.get()
                self._trial = Readiness(**result["verdict"])
                with suppress(Failure):  # on a full disk it is only tried again later
                    store.set(trial=result)
            except Exception as error:
                self._trial = Readiness(source="simulated", missing=[f"The test failed: {error}"])
            self.close()

    def close(self) -> None:
        if self._pool:
            # Ending it may take a moment, and a stop may be next in line on this thread.
            threading.Thread(target=self._pool.terminate).start()
        self._pool = self._running = None


def _in_background() -> None:
    os.nice(5)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
