"""Publishes the session's readiness, and plays its tests in a process of their own."""

import json
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import asdict, replace
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from rclpy.node import Node
from std_msgs.msg import String

from cba_core.config.session_file import load_session
from cba_core.errors import InputError
from cba_core.nodes.guardian import guard
from cba_core.nodes.qos import LATCHED
from cba_core.nodes.running import every
from cba_core.plugins import slow_calls
from cba_core.readiness.background import Progress
from cba_core.readiness.conditions import has_simulator
from cba_core.readiness.examiner import Examiner
from cba_core.readiness.ledger import Test
from cba_core.readiness.subject import changed, subject_of
from cba_core.sim.simulated_test import play_test
from cba_core.storage.log import Log
from cba_core.storage.store import Store
from cba_core.teacher.inputs.recorder import InputRecorder
from cba_core.teacher.state import TeachingState
from cba_core.tuning import collect_seldom


class ReadinessPublisher:
    def __init__(
        self, node: Node, teaching: TeachingState, recorder: InputRecorder, scripted: Examiner | None
    ) -> None:
        """A `scripted` session runs its examiner on its own clock, so as not to depend on the machine's pace."""
        start = partial(_Apart, teaching) if has_simulator(teaching.session) else None
        self._examiner = scripted or Examiner(teaching, recorder, start)
        self._polls = scripted is None
        self._publisher = node.create_publisher(String, "teacher/readiness", LATCHED)
        self._shown: object = None
        self.close = self._examiner.close
        every(node, 0.25, self._update)

    def _update(self) -> None:
        if self._polls:
            self._examiner.poll(time.monotonic())
        if (verdict := self._examiner.verdict) != self._shown:
            self._shown = verdict
            offered = {"by_key": not self._examiner.in_background}
            self._publisher.publish(String(data=json.dumps(asdict(verdict) | offered)))


class _Apart:
    def __init__(self, teaching: TeachingState, test: Test) -> None:
        session = teaching.session
        context = multiprocessing.get_context("spawn")
        self._progress = Progress(test)
        self._pipe, theirs = context.Pipe(duplex=False)
        job = session.path, dict(session.overrides), teaching.store.folder, test, theirs, os.getpid()
        self._process = context.Process(target=_play, args=job)
        self._process.start()
        theirs.close()

    def progress(self) -> Progress:
        try:
            while not (self._progress.ended or self._progress.error) and self._pipe.poll():
                self._progress = self._pipe.recv()
        except EOFError:
            self._progress = replace(self._progress, error="its process died")
        return self._progress

    def cancel(self) -> None:
        self._process.kill()  # A simulator may have taken SIGTERM for itself, as SDL does.
        self._pipe.close()


def _play(
    path: Path, overrides: Mapping[str, Any], folder: Path, test: Test, pipe: Connection, parent: int
) -> None:
    guard(parent)
    collect_seldom()
    os.nice(5)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    progress = Progress(test)
    sending = threading.Lock()

    def send(news: Progress) -> None:
        with sending:
            pipe.send(news)

    slow_calls.listeners.append(lambda line: send(replace(progress, waiting=line)))
    try:
        session = load_session(path, overrides)
        with Store.read(folder) as store:
            log = Log(store.entries()[: test.revision], tasks=store.tasks())
            subject = subject_of(session).for_session(store.get("id"))
        if edited := changed(test.subject, subject.tested(background=True)):
            raise InputError(f"{edited[0]} has changed since the session began; start the session again")
        assert session.simulation
        with closing(session.simulation):
            for progress in play_test(session, test, log, draw=True):
                send(progress)
    except BrokenPipeError:
        return
    except Exception as error:
        send(replace(progress, error=str(error) or repr(error)))
