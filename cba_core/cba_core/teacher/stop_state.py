"""Stop, pause and episode state, kept across restarts of the teacher node."""

import json
import os
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from cba_core.enums import StopCommand
from cba_core.records import Control, Receipt

# The file is overwritten in place at a fixed size, so a stop is saved even when the disk is full.
FILE_NAME = "control.json"
_FILE_BYTES = 4096
_REMEMBERED_COMMANDS = 20


class StopState:
    def __init__(self, session: str, folder: Path | None, real_robots: bool = False) -> None:
        self.control = Control(session, epoch=1)
        self.listeners: list[Callable[[Control], None]] = []
        self._real_robots = real_robots
        self._done: deque[str] = deque(maxlen=_REMEMBERED_COMMANDS)
        self._path = folder / FILE_NAME if folder else None
        if self._path and self._path.exists():
            self._load(self._path)
        self._save(self.control, "")

    def _load(self, path: Path) -> None:
        try:
            saved = json.loads(path.read_bytes())
            self.control = replace(Control(**saved["control"]), session=self.control.session)
            self._done.extend(saved["done"])
        except (ValueError, KeyError, TypeError):
            # It may have held a stop. The epoch must pass any that a body has heard.
            self.control = replace(self.control, stopped=True, epoch=time.time_ns() // 1000)

    def command(
        self, name: StopCommand, input_id: str = "", epoch: int = 0, put_back: bool = True
    ) -> Receipt:
        halts = StopCommand(name).halts
        if input_id and input_id in self._done:
            return Receipt(True)
        if not halts and epoch not in (0, self.control.epoch):
            return Receipt(False, "the session was stopped, paused or restarted in the meantime; look again")
        control = replace(self.control, epoch=self.control.epoch + 1, **self._changes(name, put_back))
        problem = ""
        try:
            self._save(control, input_id, flush=not halts)
        except OSError as error:
            problem = f"cannot save {self._path}: {error.strerror}"
            if not halts:
                return Receipt(False, problem)
        self.control = control
        self._done.append(input_id)
        for listener in self.listeners:
            listener(control)
        if halts and not problem:
            self._flush()
        return Receipt(True, problem)

    def _changes(self, name: StopCommand, put_back: bool) -> dict[str, Any]:
        waits = self._real_robots and (put_back or self.control.repositioning)
        changes: dict[StopCommand, dict[str, Any]] = {
            StopCommand.STOP_ALL: {"stopped": True},
            StopCommand.RELEASE: {"stopped": False, "releases": self.control.epoch + 1},
            StopCommand.PAUSE: {"paused": True},
            StopCommand.RESUME: {"paused": False, "repositioning": False},
            StopCommand.NEW_EPISODE: {"episode": self.control.episode + 1, "repositioning": waits},
        }
        return changes[name]

    def _save(self, control: Control, input_id: str, flush: bool = True) -> None:
        if self._path is None:
            return
        done = [*self._done, input_id]
        while len(text := json.dumps({"control": asdict(control), "done": done})) > _FILE_BYTES:
            done.pop(0)
        with os.fdopen(os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o644), "w") as file:
            file.write(text.ljust(_FILE_BYTES))
        if flush:
            self._flush()

    def _flush(self) -> None:
        """Wait for the disk. A stop goes out before this."""
        if self._path:
            with self._path.open("rb") as file, suppress(OSError):
                os.fsync(file)
