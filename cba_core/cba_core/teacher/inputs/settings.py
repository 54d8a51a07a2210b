"""Checks the calls of `teacher/configure` that change a setting, mark an episode, switch a test or give a name."""

from collections.abc import Callable
from typing import Any

from cba_core.enums import Mark, Phase, SettingKey, Switch
from cba_core.errors import InputError, unknown
from cba_core.storage.entries.entry import Entry
from cba_core.storage.entries.evidence import EpisodeMark, ReadinessTestSwitch
from cba_core.storage.entries.settings import SETTING_CHANGES, SettingChange
from cba_core.storage.entries.teachers import NameChange
from cba_core.teacher.state import TeachingState


class SettingChecker:
    def __init__(self, teaching: TeachingState) -> None:
        # It returns why no test can begin now, if there is a reason.
        self.test_obstacle: Callable[[], str] = lambda: "This session makes no tests."
        self._teaching = teaching
        self._log = teaching.log

    def change(self, robot: str, key: str, text: str) -> Entry:
        """Return the entry that gives a key this value, or raise InputError."""
        if robot and robot not in self._teaching.members:
            raise InputError(unknown("robot", robot, self._teaching.members))
        if key == SettingKey.ARBITRATION:
            _check_among(key, text, tuple(self._teaching.session.arbitrations))
        if key in SETTING_CHANGES:
            return self._new_value(SETTING_CHANGES[key], robot, text)
        if key == SettingKey.MARK:
            _check_among(key, text, (Mark.GOOD, Mark.BAD))
            return EpisodeMark(episode=self._teaching.referee.markable(Mark(text)), mark=Mark(text))
        if key == SettingKey.TEST:
            _check_among(key, text, tuple(Switch))
            on = text == Switch.ON
            return self.allowed_switch(ReadinessTestSwitch(on=on, undoable=on != bool(self._log.test)))
        if key == SettingKey.NAME:
            return NameChange(name=text)
        if key == SettingKey.HOLD:
            raise InputError("hold: expected the name of a robot")
        raise InputError(unknown("setting", key, tuple(SettingKey)))

    def allowed_switch(self, switch: ReadinessTestSwitch) -> ReadinessTestSwitch:
        """Return the entry, unless it begins a test that cannot begin now."""
        if switch.on and (obstacle := self.test_obstacle()):
            raise InputError(obstacle)
        return switch

    def _new_value(self, change_type: type[SettingChange[Any]], robot: str, text: str) -> Entry:
        value = change_type.read(text)
        if not change_type.per_robot:
            robot = ""
        previous = self._log.setting(change_type.key, robot)
        # A robot that is taken over again is still handed back to the phase that it had at first.
        if value is Phase.TELEOPERATION and robot in self._log.taken_over:
            previous = self._log.taken_over[robot].previous
        return change_type(robot=robot, value=value, previous=None if previous == value else previous)


def _check_among(key: str, text: str, choices: tuple[str, ...]) -> None:
    if text not in choices:
        raise InputError(unknown(key, text, choices))
