"""Stop, pause and episode state, kept across restarts of the teacher node.

If its file is damaged, the session starts stopped.
"""

import json
import os
import time
from collections import deque
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from cba_core.enums import Activity, StopCommand
from cba_core.records import Control, Receipt, Status

# The file is overwritten in place at a fixed size, so a stop is saved even when the disk is full.
FILE_NAME = "control.json"
_FILE_BYTES = 4096
_REMEMBERED_COMMANDS = 20
_LONGEST_FAILURE = 300  # characters


class StopState:
    """`real_robots` have to be put back between episodes. Those in `resets` do that by the session's reset."""

    def __init__(
        self, session: str, folder: Path | None, real_robots: bool = False, resets: Collection[str] = ()
    ) -> None:
        self.resets = resets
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
            self.control = replace(self.control, resetting=self.control.resetting and bool(self.resets))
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
        return self._change(self._changes(name, put_back), input_id, halts)

    def begin_reset(self) -> None:
        """Have the robots put back before an episode in which none has set off."""
        self._change({"repositioning": True, "resetting": True, "reset_failure": ""})

    def follow_reset(self, statuses: Mapping[str, Status]) -> None:
        """Let the robots go once all are in place. If a reset has failed, they wait for a person."""
        control = self.control
        if not control.resetting or control.stopped or control.paused:
            return
        current = [
            one for robot in self.resets if (one := statuses.get(robot)) and one.episode == control.episode
        ]
        if failed := next((one for one in current if one.activity == Activity.NOT_IN_PLACE), None):
            why = f"{failed.robot}: {failed.hold}" if len(self.resets) > 1 else failed.hold
            self._change({"resetting": False, "reset_failure": why[:_LONGEST_FAILURE]})
        elif sum(one.activity == Activity.IN_PLACE for one in current) == len(self.resets):
            self._change({"resetting": False, "repositioning": False})

    def _change(self, changes: Mapping[str, Any], input_id: str = "", halts: bool = False) -> Receipt:
        control = replace(self.control, epoch=self.control.epoch + 1, **changes)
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
        anew = {"repositioning": waits, "resetting": waits and bool(self.resets), "reset_failure": ""}
        changes: dict[StopCommand, dict[str, Any]] = {
            StopCommand.STOP_ALL: {"stopped": True},
            StopCommand.RELEASE: {"stopped": False, "releases": self.control.epoch + 1},
            StopCommand.PAUSE: {"paused": True},
            StopCommand.RESUME: {
                "paused": False,
                "repositioning": self.control.resetting,
                "reset_failure": "",
            },
            StopCommand.NEW_EPISODE: {"episode": self.control.episode + 1, **anew},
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
