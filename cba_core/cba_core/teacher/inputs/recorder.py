"""Writes each input from the teacher to disk before anyone hears of it."""

import uuid
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from cba_core.enums import SettingKey, Switch
from cba_core.errors import Failure, InputError
from cba_core.records import Receipt
from cba_core.storage.entries.entry import Entry
from cba_core.storage.entries.evidence import ReadinessTestSwitch, ReadyRegion
from cba_core.storage.entries.lessons import Demonstration
from cba_core.teacher.inputs.holds import Holds
from cba_core.teacher.inputs.labels import LabelChecker
from cba_core.teacher.inputs.phase_rule import due_phase_change
from cba_core.teacher.inputs.settings import SettingChecker
from cba_core.teacher.inputs.statements import StatementChecker
from cba_core.teacher.inputs.undo import UndoChecker
from cba_core.teacher.members import Member
from cba_core.teacher.state import TeachingState


class InputRecorder:
    """Has a method for each service of the teacher node. A checker makes the entry, or refuses the input.

    An input whose `input_id` is in the log already is not recorded again, and gets its first receipt.
    """

    def __init__(self, teaching: TeachingState) -> None:
        self.listeners: list[Callable[[Entry], None]] = []
        self.problem = ""  # why the last write failed
        self.holds = Holds(teaching.log)
        self.settings = SettingChecker(teaching)
        self._labels = LabelChecker(teaching)
        self._statements = StatementChecker(teaching)
        self._undo = UndoChecker(teaching.log, self.settings, self._statements)
        self._teaching = teaching
        self._log = teaching.log
        teaching.step_listeners.append(self._follow_phase_rule)

    def demonstrate(self, input_id: str, request_id: str, action: str, teacher: str = "") -> Receipt:
        return self._record(input_id, teacher, partial(self._labels.answer, request_id, action))

    def correct(self, input_id: str, decision_id: str, action: str, teacher: str = "") -> Receipt:
        return self._record(input_id, teacher, partial(self._labels.correction, decision_id, action))

    def demonstrate_by_stick(self, decision_id: str, action: str, teacher: str = "") -> Receipt:
        """Record a demonstration in the state of a step that was driven by stick."""
        make = partial(self._labels.stick_lesson, decision_id, action)
        return self._record(f"stick-{decision_id}", teacher, make)

    def relabel(self, input_id: str, ref: str, action: str, teacher: str = "") -> Receipt:
        return self._record(input_id, teacher, partial(self._labels.relabel, ref, action))

    def undo(self, input_id: str, ref: str = "", teacher: str = "") -> Receipt:
        """Withdraw the label on a request or decision or, with no id, take back the teacher's own newest input."""
        if ref:
            return self._record(input_id, teacher, partial(self._labels.withdrawal, ref))
        return self._record(input_id, teacher, partial(self._undo.take_back, teacher))

    def configure(self, input_id: str, robot: str, key: str, value: str, teacher: str = "") -> Receipt:
        """Carry out a call of `teacher/configure`. Picking a robot and skipping a check leave no entry."""
        teaching = self._teaching
        if key == SettingKey.PICK and (not robot or robot in teaching.members):
            teaching.queue.pick(robot)
            return Receipt(True, revision=self._log.revision)
        if key == SettingKey.SKIP:
            teaching.skip_spot_check(value)
            return Receipt(True, "Skipped.", self._log.revision)
        if key == SettingKey.HOLD and robot in teaching.members:
            return self._hold(input_id, robot, value == Switch.ON, teacher)
        if key == SettingKey.SAY:
            return self._record(input_id, teacher, partial(self._statements.say, robot, value))
        if key == SettingKey.UNSAY:
            return self._record(input_id, teacher, partial(self._statements.unsay, robot, value))
        return self._record(input_id, teacher, partial(self.settings.change, robot, key, value))

    def switch_test(self, on: bool) -> None:
        """Begin or end a test by the session's own doing, which is nobody's to undo."""
        self._record("", "", lambda: self.settings.allowed_switch(ReadinessTestSwitch(on=on)))

    def note_test(self, policy: str, test: int, region: str) -> None:
        """Tell a policy's robots where it has passed a test, as JSON, or with no `region` that this has lapsed."""
        self._record("", "", lambda: ReadyRegion(policy=policy, test=test, region=region))

    def end_lapsed_holds(self) -> None:
        """Let the robots go on whose teacher has left in the middle of a correction."""
        for robot in self.holds.lapsed():
            self._hold("", robot, False, "")

    def _hold(self, input_id: str, robot: str, on: bool, teacher: str) -> Receipt:
        change = self.holds.change(robot, on)
        return self._record(input_id, teacher, lambda: change) if change else Receipt(True)

    def _follow_phase_rule(self, member: Member) -> None:
        # The id makes each rule fire once for a robot, so it never overrules a teacher who has set the phase back.
        if change := due_phase_change(self._teaching.session.phases, member, self._log):
            self._record(f"rule-{member.name}-{change.value}", "", lambda: change)

    def _record(self, input_id: str, teacher: str, make: Callable[[], Entry]) -> Receipt:
        if first := self._log.by_input.get(input_id):
            return self._receipt(first)
        teaching = self._teaching
        try:
            entry = replace(
                make(),
                revision=self._log.revision + 1,
                input_id=input_id or uuid.uuid4().hex,
                time=teaching.timeline.time,
                teacher=teacher,
            )
            if teaching.session.frozen and entry.teaches:
                raise InputError("this session runs a frozen policy, which cannot be taught")
            teaching.store.append(entry)
        except InputError as error:
            return Receipt(False, str(error))
        except Failure as error:
            self.problem = f"{error}; the input was not recorded"
            return Receipt(False, self.problem)
        self.problem = ""
        self._announce(entry)
        return self._receipt(entry)

    def _announce(self, entry: Entry) -> None:
        self._log.append(entry)
        self._teaching.credit(entry)
        for listener in self.listeners:
            listener(entry)
        self._teaching.hear_entry(entry)
        if isinstance(entry, Demonstration):
            self._follow_phase_rule(self._teaching.members[entry.robot])

    def _receipt(self, entry: Entry) -> Receipt:
        caveat = self._labels.caveat(entry) if isinstance(entry, Demonstration) else ""
        return Receipt(entry.accepted, entry.describe(self._log) + caveat, entry.revision)
