"""Publishes the session's readiness, and runs its trials in a process of their own."""

import json
import multiprocessing
import os
import signal
import threading
import time
from dataclasses import asdict
from functools import partial

from rclpy.node import Node
from std_msgs.msg import String

from cba_core.nodes.qos import LATCHED
from cba_core.nodes.running import every
from cba_core.sim.trial import Trial, trial_of_folder
from cba_core.teacher.readiness import Readiness
from cba_core.teacher.readiness_watch import ReadinessWatch
from cba_core.teacher.state import TeachingState


class ReadinessPublisher:
    def __init__(self, node: Node, teaching: TeachingState) -> None:
        self._publisher = node.create_publisher(String, "teacher/readiness", LATCHED)
        # A scripted session is tested by its stopping rule, and must not depend on the machine's pace.
        tests = teaching.store.get("simulator") and teaching.session.teacher != "scripted"
        self._watch = ReadinessWatch(teaching, partial(_Apart, teaching) if tests else None, time.monotonic())
        self._shown: object = None
        self.close = self._watch.close
        every(node, 1.0, self._update)

    def _update(self) -> None:
        self._watch.poll(time.monotonic())
        if (verdict := self._watch.verdict) != self._shown:
            self._shown = verdict
            self._publisher.publish(String(data=json.dumps(asdict(verdict) | {"summary": verdict.summary})))


class _Apart:
    def __init__(self, teaching: TeachingState) -> None:
        self._revision = teaching.log.revision
        self._pool = multiprocessing.get_context("spawn").Pool(1, _in_background)
        self._job = self._pool.apply_async(trial_of_folder, (teaching.store.folder, teaching.session.recipe))

    def result(self) -> Trial | None:
        try:
            return self._job.get() if self._job.ready() else None
        except Exception as error:
            missing = [f"The test failed: {error}"]
            return Trial(Readiness(source="simulated", missing=missing, revision=self._revision))

    def cancel(self) -> None:
        # Ending it may take a moment, and a stop may be next in line on this thread.
        threading.Thread(target=self._pool.terminate).start()


def _in_background() -> None:
    os.nice(5)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
