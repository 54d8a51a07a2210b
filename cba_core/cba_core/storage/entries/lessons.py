"""The entries that give, change or withdraw a lesson."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

from cba_core.kinds.values import State
from cba_core.storage.entries.entry import Reversible

if TYPE_CHECKING:
    from cba_core.storage.log import Log


@dataclass(frozen=True, kw_only=True)
class LessonEntry(Reversible):
    """An entry about the lesson on one request or decision.

    Args:
        policy: The policy that learns from it.
        robot: The robot that met the state.
        ref: The id of the request or decision.
        imported: Whether it came from another session, so that its time is on that session's clock.
    """

    policy: str = ""
    robot: str = ""
    ref: str = ""
    imported: bool = False

    teaches: ClassVar[bool] = True

    @property
    def is_undoable(self) -> bool:
        return not self.imported

    @property
    def subject(self) -> str:
        return self.robot

    def outdates(self, policy: str, robot: str) -> bool:
        return self.policy == policy

    def _note_change(self, log: Log, surprising: bool = True) -> None:
        log.changed[self.policy] = self.revision
        log.test = 0
        if surprising:
            log.last_surprise = self.revision
        self._update_undo_list(log)

    def _restoring(self, log: Log, action: str) -> Reversible:
        """Return the take-back that gives the lesson this action again, or with no action withdraws it."""
        label = log.labels[self.ref]
        amendment = Relabel.of(label, action, log) if action else Withdrawal.of(label, log)
        return replace(amendment, takes_back=True)

    def _has_other_action(self, log: Log, action: str) -> bool:
        standing = log.label(self.ref)
        return standing is None or not log.agree(self.policy, standing.action, action)

    def _amendment_in_words(self, log: Log, what: str) -> str:
        return f"{self.robot}: {what}, lesson #{log.numbers[self.ref]}"


@dataclass(frozen=True, kw_only=True)
class Label(LessonEntry):
    """A state together with the action that a teacher wants in it.

    Args:
        state: The state that the teacher saw.
        action: The text of the teacher's choice.
        predicted: What the policy would have done before it learned this.
        uncorrected: The steps that the teacher had let pass since the previous input.
        step_seconds: How long the robot's recent steps took, or 0 if it had finished none.
    """

    state: State = ()
    action: str = ""
    predicted: str = ""
    uncorrected: int = 0
    step_seconds: float = 0.0

    kind: ClassVar[str]  # its name on the screen, in files and in totals

    def describe(self, log: Log) -> str:
        return f"{self.robot}: {log.choice_in_words(self.policy, self.action)}"

    def reversal(self, log: Log) -> Reversible:
        return self._restoring(log, "")

    def is_overruled(self, log: Log) -> bool:
        return self._has_other_action(log, self.action)


@dataclass(frozen=True, kw_only=True)
class Demonstration(Label):
    """The answer to a request, or the confirmation of a step."""

    kind: ClassVar[str] = "demonstration"

    def apply(self, log: Log) -> None:
        log.put_label(self)
        self._note_change(log, surprising=not log.foreseen(self))

    def outdates(self, policy: str, robot: str) -> bool:
        return self.policy == policy and self.robot == robot


@dataclass(frozen=True, kw_only=True)
class Correction(Label):
    """What a robot should have done in a step that it took alone."""

    kind: ClassVar[str] = "correction"

    def apply(self, log: Log) -> None:
        log.put_label(self)
        self._note_change(log)


LABELS: dict[str, type[Demonstration | Correction]] = {
    Demonstration.kind: Demonstration,
    Correction.kind: Correction,
}


@dataclass(frozen=True, kw_only=True)
class Relabel(LessonEntry):
    """Gives a lesson another `action`. `previous` is the one that it had, or is empty if it had been withdrawn."""

    action: str
    previous: str = ""

    kind: ClassVar[str] = "relabel"

    @classmethod
    def of(cls, label: Label, action: str, log: Log) -> Relabel:
        previous = _standing_action(label, log)
        return cls(policy=label.policy, robot=label.robot, ref=label.ref, action=action, previous=previous)

    def apply(self, log: Log) -> None:
        log.put_label(replace(log.labels[self.ref], action=self.action))
        if not self.takes_back:
            log.credit_relabel(self.ref, self.action, self.teacher)
        self._note_change(log)

    def describe(self, log: Log) -> str:
        return self._amendment_in_words(log, f"relabelled as {log.choice_in_words(self.policy, self.action)}")

    def reversal(self, log: Log) -> Reversible:
        return self._restoring(log, self.previous)

    def is_overruled(self, log: Log) -> bool:
        return self._has_other_action(log, self.action)


@dataclass(frozen=True, kw_only=True)
class Withdrawal(LessonEntry):
    """Removes a lesson, whose action was `previous`."""

    previous: str = ""

    kind: ClassVar[str] = "undo"

    @classmethod
    def of(cls, label: Label, log: Log) -> Withdrawal:
        previous = _standing_action(label, log)
        return cls(policy=label.policy, robot=label.robot, ref=label.ref, previous=previous)

    def apply(self, log: Log) -> None:
        log.withdraw_label(self.ref)
        self._note_change(log)

    def describe(self, log: Log) -> str:
        return self._amendment_in_words(log, f"withdrew {log.choice_in_words(self.policy, self.previous)}")

    def reversal(self, log: Log) -> Reversible:
        return self._restoring(log, self.previous)

    def is_overruled(self, log: Log) -> bool:
        return log.label(self.ref) is not None


def _standing_action(label: Label, log: Log) -> str:
    standing = log.label(label.ref)
    return standing.action if standing else ""
