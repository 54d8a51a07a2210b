"""The entries that change a setting."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from cba_core.enums import Phase, SettingKey
from cba_core.errors import InputError, unknown
from cba_core.storage.entries.entry import Entry, Reversible

if TYPE_CHECKING:
    from cba_core.storage.log import Log

V = TypeVar("V")


@dataclass(frozen=True, kw_only=True)
class SettingChange(Reversible, Generic[V]):
    """Gives a setting a new value.

    Args:
        value: The new value.
        robot: The robot that it is for. With none it is for all, and replaces what was set for single robots.
        previous: What undo would set again. It is None if nothing changed, or if this is nobody's to undo.
    """

    value: V
    robot: str = ""
    previous: V | None = None

    key: ClassVar[SettingKey]
    per_robot: ClassVar[bool] = False

    @staticmethod
    @abstractmethod
    def read(text: str) -> V:
        """Return the value for its text in a row or a service call. Raises InputError."""

    @staticmethod
    def write(value: Any) -> str:
        """Return the text that `read` takes."""
        return str(value)

    @property
    def is_undoable(self) -> bool:
        return self.previous is not None

    @property
    def subject(self) -> str:
        return f"the {self.key} of {self.robot or 'the session'}"

    def apply(self, log: Log) -> None:
        log.put_setting(self.key, self.robot, self.value)
        self._update_undo_list(log)

    def describe(self, log: Log) -> str:
        return f"{self.key} of {self.robot or 'the session'} is now {self.write(self.value)}"

    def reversal(self, log: Log) -> Reversible:
        assert self.previous is not None
        return replace(self, value=self.previous, previous=None, takes_back=True)

    def is_overruled(self, log: Log) -> bool:
        if log.setting_values(self.key, self.robot) == {self.value}:
            return False
        return any(self._is_crossed_by(later, log) for later in log.entries[self.revision :])

    def _is_crossed_by(self, later: Entry, log: Log) -> bool:
        """Return whether another teacher's entry gave the same setting of the same robot another value."""
        if not isinstance(later, SettingChange) or later.key != self.key or later.value == self.value:
            return False
        overlaps = later.robot == self.robot or not (later.robot and self.robot)
        by_session = not later.teacher and not later.is_undoable
        return overlaps and not by_session and log.present_name(later.teacher) != self.teacher


@dataclass(frozen=True, kw_only=True)
class PhaseChange(SettingChange[Phase]):
    """Sets when a robot asks. To put one robot in teleoperation is to take it over.

    Args:
        is_hold: Whether the robot only stands while it is corrected. A hold lapses unless it is renewed.
    """

    is_hold: bool = False

    key: ClassVar[SettingKey] = SettingKey.PHASE
    per_robot: ClassVar[bool] = True

    @staticmethod
    def read(text: str) -> Phase:
        if text not in tuple(Phase):
            raise InputError(unknown(SettingKey.PHASE, text, tuple(Phase)))
        return Phase(text)

    @property
    def hands_back_to(self) -> Phase:
        """The phase in which the robot goes on after this take-over."""
        return self.previous or Phase.CONFIDENT

    def apply(self, log: Log) -> None:
        log.put_setting(self.key, self.robot, self.value)
        robots = [self.robot] if self.robot else list(log.taken_over)
        ended = [log.taken_over.pop(robot) for robot in robots if robot in log.taken_over]
        # Handing a robot back leaves nothing to undo, for either teacher.
        if self.takes_back or not ended:
            self._update_undo_list(log)
        for take_over in ended:
            log.drop_from_undo_list(take_over.teacher, take_over.revision)
        if self.robot and self.value == Phase.TELEOPERATION and self.previous:
            log.taken_over[self.robot] = self


@dataclass(frozen=True, kw_only=True)
class AutonomyChange(SettingChange[float]):
    """Sets how readily a robot asks, from 0 (readily) to 1 (hardly ever)."""

    key: ClassVar[SettingKey] = SettingKey.AUTONOMY
    per_robot: ClassVar[bool] = True

    @staticmethod
    def read(text: str) -> float:
        try:
            if 0 <= float(text) <= 1:
                return float(text)
        except ValueError:
            pass
        raise InputError(f"autonomy: expected a number from 0 to 1, got {text!r}")

    def apply(self, log: Log) -> None:
        super().apply(log)
        log.autonomy_changed = self.revision


@dataclass(frozen=True, kw_only=True)
class ArbitrationChange(SettingChange[str]):
    """Sets the order of the queue, by its name."""

    key: ClassVar[SettingKey] = SettingKey.ARBITRATION

    @staticmethod
    def read(text: str) -> str:
        return text


@dataclass(frozen=True, kw_only=True)
class SuggestionsChange(SettingChange[bool]):
    """Sets whether a request shows what the robot would do."""

    key: ClassVar[SettingKey] = SettingKey.SUGGESTIONS

    @staticmethod
    def read(text: str) -> bool:
        if text not in ("true", "false"):
            raise InputError(unknown(SettingKey.SUGGESTIONS, text, ("true", "false")))
        return text == "true"

    @staticmethod
    def write(value: Any) -> str:
        return "true" if value else "false"


SETTING_CHANGES: dict[str, type[SettingChange[Any]]] = {
    PhaseChange.key: PhaseChange,
    AutonomyChange.key: AutonomyChange,
    ArbitrationChange.key: ArbitrationChange,
    SuggestionsChange.key: SuggestionsChange,
}
