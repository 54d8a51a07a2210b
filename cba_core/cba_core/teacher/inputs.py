"""Checks each input from the teacher, and writes it to disk before anyone hears of it."""

import uuid
from collections.abc import Callable
from dataclasses import replace
from string import digits

from cba_core.enums import Chooser, Phase
from cba_core.errors import Failure, InputError, unknown
from cba_core.kinds.values import State
from cba_core.methods.stated.fitted import ActiveRules
from cba_core.records import LABELS, MARK, NAME, READY, SAID, TEST, Entry, Receipt, Step
from cba_core.storage.log import TAKE_BACK
from cba_core.task.statements import as_json, statement
from cba_core.teacher.holds import HOLD, Holds
from cba_core.teacher.members import Member
from cba_core.teacher.spot_checks import SKIP
from cba_core.teacher.state import TeachingState

# Their values are a statement as JSON, after the ref of any that it replaces; and the ref of one.
SAY, UNSAY = "say", "unsay"
SETTINGS = (
    "phase",
    "autonomy",
    "arbitration",
    "suggestions",
    "pick",
    SKIP,
    HOLD,
    NAME,
    MARK,
    TEST,
    SAY,
    UNSAY,
)


class InputRecorder:
    def __init__(self, teaching: TeachingState) -> None:
        self.listeners: list[Callable[[Entry], None]] = []
        self.test_obstacle: Callable[[], str] = lambda: "This session makes no tests."
        self.problem = ""  # why the last write failed
        self._teaching, self._log = teaching, teaching.log
        self.holds = Holds(self._log)
        teaching.step_listeners.append(self._follow_phase_rule)

    def demonstrate(self, input_id: str, request_id: str, action: str, teacher: str = "") -> Receipt:
        def entry() -> Entry:
            if first := self._log.labels.get(request_id):
                raise InputError(f"that request has already been answered with {first.action!r}{_by(first)}")
            request = self._teaching.queue.find(request_id)
            if request is None:
                raise InputError(f"unknown request {request_id!r}")
            return self._label(
                "demonstration", request.robot, request_id, request.state, action, request.suggestion
            )

        return self._accept(input_id, teacher, entry)

    def correct(self, input_id: str, decision_id: str, action: str, teacher: str = "") -> Receipt:
        def entry() -> Entry:
            step = self._recent(decision_id)
            # Correcting one's own answer replaces it. Two labels on one state would contradict each other.
            if step.chooser != Chooser.ROBOT and step.ref in self._log.labels:
                return self._relabelled(step.ref, action)
            if first := self._log.label(decision_id):
                raise InputError(f"that decision has already been corrected to {first.action!r}{_by(first)}")
            # Naming the action that it took confirms it.
            task = self._teaching.tasks[step.policy]
            kind = "demonstration" if task.agree(task.check_action(action), step.action) else "correction"
            self._check_commands(step, action)
            return self._label(kind, step.robot, decision_id, step.state, action, step.action)

        return self._accept(input_id, teacher, entry)

    def show(self, decision_id: str, action: str, teacher: str = "") -> Receipt:
        """A demonstration in the state of a step that was driven by stick."""

        def entry() -> Entry:
            step = self._recent(decision_id)
            return self._label("demonstration", step.robot, decision_id, step.state, action, "")

        return self._accept(f"stick-{decision_id}", teacher, entry)

    def _recent(self, decision_id: str) -> Step:
        for member in self._teaching.members.values():
            if decision_id in member.recent:
                return member.recent[decision_id].step
        raise InputError(f"unknown decision {decision_id!r}; only a robot's recent ones can be corrected")

    def relabel(self, input_id: str, ref: str, action: str, teacher: str = "") -> Receipt:
        return self._accept(input_id, teacher, lambda: self._relabelled(ref, action))

    def undo(self, input_id: str, ref: str = "", teacher: str = "") -> Receipt:
        """Withdraw the label on a request or decision or, with no id, take back the teacher's own newest input."""
        return self._accept(
            input_id, teacher, lambda: self._withdrawn(ref) if ref else self._taken_back(teacher)
        )

    def configure(self, input_id: str, robot: str, key: str, value: str, teacher: str = "") -> Receipt:
        if key == "pick" and (not robot or robot in self._teaching.members):
            self._teaching.queue.picked = robot
            self._teaching.queue.version += 1
            return Receipt(True, revision=self._log.revision)
        if key in (SAY, UNSAY):
            return self._accept(input_id, teacher, lambda: self._said(robot, key, value))
        if key == HOLD and robot in self._teaching.members:
            change = self.holds.change(robot, value == "on")
            return self._accept(input_id, teacher, lambda: change) if change else Receipt(True)
        if key == SKIP:
            self._teaching.spot_checks.skip(value)
            self._teaching.queue.version += 1
            return Receipt(True, "Skipped.", self._log.revision)
        return self._accept(input_id, teacher, lambda: self._setting(robot, key, value))

    def switch_test(self, on: bool) -> None:
        """By the session's own doing, which is nobody's to undo."""
        self._accept("", "", lambda: replace(self._setting("", TEST, "on" if on else "off"), predicted=""))

    def note_test(self, policy: str, test: str, region: str) -> None:
        """Tell a policy's robots where it has passed a test, as JSON, or with no `region` that this has lapsed."""
        self._accept("", "", lambda: Entry(kind="setting", policy=policy, ref=test, key=READY, value=region))

    def end_lapsed_holds(self) -> None:
        """A teacher who has left in the middle of a correction must not leave the robot standing."""
        for robot in self.holds.lapsed():
            self.configure("", robot, HOLD, "off")

    def _said(self, robot: str, key: str, value: str) -> Entry:
        """It holds for all robots that have that robot's task. No robot need be named if all have the same."""
        tasks = self._teaching.session.tasks
        if robot not in tasks and (robot or len({task.name for task in tasks.values()}) > 1):
            raise InputError(unknown("robot", robot, tasks))
        task = tasks[robot or next(iter(tasks))]
        said = self._log.said(task.name)
        if key == SAY:
            text = value.lstrip(digits)
            ref = value.removesuffix(text)
            if ref and ref not in said:
                raise InputError("the statement that this was to replace has been taken back")
            entry = Entry(
                kind="setting",
                policy=task.name,
                ref=ref or str(self._log.revision + 1),
                key=SAID,
                value=as_json(statement(text)),
                predicted=as_json(said[ref]) if ref else "",
            )
        elif value in said:
            entry = Entry(
                kind="setting", policy=task.name, ref=value, key=SAID, predicted=as_json(said[value])
            )
        else:
            raise InputError(f"there is no statement {value!r} to take back")
        return self._consistent(entry)

    def _consistent(self, entry: Entry) -> Entry:
        """A rule must make sense for the task, and so must those that are left when a definition goes."""
        said = self._log.said(entry.policy) | {entry.ref: statement(entry.value) if entry.value else None}
        task = next(task for task in self._teaching.tasks.values() if task.name == entry.policy)
        task.told(tuple(one for ref in sorted(said, key=int) if (one := said[ref])))
        return entry

    def _allowed(self, policy: str, state: State, choice: str) -> str:
        """The choice as it is stored."""
        task = self._log.told(self._teaching.tasks[policy])
        if rule := task.forbids(state, checked := task.check_action(choice)):
            raise InputError(f"A rule forbids that here. {rule}.")
        return checked

    def _check_commands(self, step: Step, choice: str) -> None:
        task = self._log.told(self._teaching.tasks[step.policy])
        rule = ActiveRules.of(task, task.known(step.state)).against(task, choice) if task.rules else None
        if rule and rule.do:
            raise InputError(
                f"That contradicts a rule, so it was not learned. {rule}. Change the rule if it is wrong."
            )

    def _label(self, kind: str, robot: str, ref: str, state: tuple, action: str, predicted: str) -> Entry:
        member = self._teaching.members[robot]
        action = self._allowed(member.policy, state, action)
        entry = Entry(0, "", kind, member.policy, robot, ref, state, action, predicted)
        return replace(
            entry, uncorrected=self._teaching.uncorrected(member.policy), step_seconds=member.pace.seconds
        )

    def _amendment(self, kind: str, ref: str, action: str) -> Entry:
        if ref not in self._log.labels:
            raise InputError(f"unknown demonstration {ref!r}")
        label, standing = self._log.labels[ref], self._log.label(ref)
        before = standing.action if standing else ""
        return Entry(0, "", kind, label.policy, label.robot, ref, action=action, predicted=before)

    def _relabelled(self, ref: str, action: str) -> Entry:
        entry = self._amendment("relabel", ref, action)
        return replace(entry, action=self._allowed(entry.policy, self._log.labels[ref].state, action))

    def _withdrawn(self, ref: str) -> Entry:
        if ref in self._log.withdrawn:
            raise InputError(f"demonstration {ref!r} has already been undone")
        return self._amendment("undo", ref, "")

    def _taken_back(self, teacher: str) -> Entry:
        if not self._log.undoable[teacher]:
            raise InputError("there is nothing to undo that you gave")
        newest = self._log.undoable[teacher][-1]
        if newest.key == TEST:
            return replace(self._setting("", TEST, newest.predicted), action=TAKE_BACK)
        if newest.kind == "setting":
            again = replace(newest, value=newest.predicted, predicted="", action=TAKE_BACK)
            return self._consistent(again) if again.key == SAID else again
        standing = self._log.label(newest.ref)
        if (
            not self._teaching.tasks[newest.policy].agree(standing.action, newest.action or None)
            if standing
            else newest.action
        ):
            raise InputError(f"your last input, for {newest.robot}, has been changed by someone else since")
        before = "" if newest.kind in LABELS else newest.predicted
        return replace(self._amendment("relabel" if before else "undo", newest.ref, before), key=TAKE_BACK)

    def _setting(self, robot: str, key: str, value: str) -> Entry:
        if robot and robot not in self._teaching.members:
            raise InputError(unknown("robot", robot, self._teaching.members))
        if key not in SETTINGS:
            raise InputError(unknown("setting", key, SETTINGS))
        choices = {
            "phase": tuple(Phase),
            MARK: ("good", "bad"),
            TEST: ("on", "off"),
            "arbitration": self._teaching.session.arbitrations,
            "suggestions": ("true", "false"),
        }
        if key in choices and value not in choices[key]:
            raise InputError(unknown(key, value, choices[key]))
        if key == "autonomy" and not _is_share(value):
            raise InputError(f"autonomy: expected a number from 0 to 1, got {value!r}")
        if key == HOLD:
            raise InputError("hold: expected the name of a robot")
        if key == MARK:
            return Entry(
                kind="setting", ref=str(self._teaching.referee.markable(value)), key=key, value=value
            )
        if (key, value) == (TEST, "on") and (obstacle := self.test_obstacle()):
            raise InputError(obstacle)
        own = robot if key in ("phase", "autonomy") else ""
        # What undo would set again, and what a robot that is taken over is handed back to.
        if key == TEST:
            before = "on" if self._log.test else "off"
        elif (key, value) == ("phase", Phase.TELEOPERATION) and own in self._log.taken_over:
            before = self._log.taken_over[own].predicted
        else:
            before = "" if key in ("pick", NAME) else self._log.setting(key, own)
        return Entry(
            kind="setting", robot=own, key=key, value=value, predicted="" if before == value else before
        )

    def _accept(self, input_id: str, teacher: str, make: Callable[[], Entry]) -> Receipt:
        if first := self._log.by_input.get(input_id):
            return Receipt(True, self._describe(first), first.revision)
        teaching = self._teaching
        try:
            entry = replace(
                make(),
                revision=self._log.revision + 1,
                input_id=input_id or uuid.uuid4().hex,
                time=teaching.timeline.time,
                teacher=teacher,
            )
            if teaching.session.frozen and (entry.kind != "setting" or entry.key == SAID):
                raise InputError("this session runs a frozen policy, which cannot be taught")
            teaching.store.append(entry)
        except InputError as error:
            return Receipt(False, str(error))
        except Failure as error:
            self.problem = f"{error}; the input was not recorded"
            return Receipt(False, self.problem)
        self.problem = ""
        self._log.append(entry)
        teaching.credit(entry)
        for listener in self.listeners:
            listener(entry)
        teaching.referee.hear_entry(entry)
        if entry.kind in LABELS:
            teaching.scenes.keep(entry.ref)
        if entry.kind == "demonstration":
            if teaching.queue.picked == entry.robot and not self._holds_pick(entry.robot):
                teaching.queue.picked = ""
            self._follow_phase_rule(teaching.members[entry.robot])
        return Receipt(True, self._describe(entry), entry.revision)

    def _describe(self, entry: Entry) -> str:
        if entry.key == MARK:
            marked = (
                f"marked as {entry.value}"
                if entry.value
                else "no longer marked, and fails unless you mark it again"
            )
            return f"Episode {int(entry.ref) + 1} is {marked}."
        if entry.key == SAID:
            return f"Stated: {statement(entry.value)}." if entry.value else "The statement is taken back."
        if entry.key == TEST:
            return "The test has begun." if entry.value == "on" else "The test has ended."
        if entry.key == NAME:
            return f"What you have taught is now credited to {entry.value}."
        if entry.kind == "setting":
            return f"{entry.key} of {entry.robot or 'the session'} is now {entry.value}"
        task = self._teaching.tasks[entry.policy]
        if entry.kind in LABELS:
            return f"{entry.robot}: {task.describe(entry.action)}"
        minutes, seconds = divmod(int(self._log.labels[entry.ref].time), 60)
        what = (
            f"withdrew {task.describe(entry.predicted)}"
            if entry.kind == "undo"
            else f"relabelled as {task.describe(entry.action)}"
        )
        return f"{entry.robot}: {what}, the lesson of {minutes}:{seconds:02}"

    def _holds_pick(self, robot: str) -> bool:
        return (
            self._log.setting("arbitration") == "pick"
            or self._log.setting("phase", robot) == Phase.TELEOPERATION
        )

    def _follow_phase_rule(self, member: Member) -> None:
        """Each rule fires once for a robot, so it never overrules a teacher who has set the phase back."""
        rule, phase = self._teaching.session.phases, self._log.setting("phase", member.name)
        if phase == Phase.TELEOPERATION == rule.start and rule.accuracy is not None:
            due = member.inputs >= max(rule.at_least, rule.window) and member.accuracy >= rule.accuracy
        else:
            # The newest step of the streak has only begun, and may yet be blocked.
            due = phase == Phase.CONFIDENT and member.streak > (rule.autonomous_after or float("inf"))
        if due and not self._log.test:
            following = Phase.CONFIDENT if phase == Phase.TELEOPERATION else Phase.AUTONOMOUS
            change = replace(self._setting(member.name, "phase", following), predicted="")  # nobody's to undo
            self._accept(f"rule-{member.name}-{following}", "", lambda: change)


def _is_share(text: str) -> bool:
    try:
        return 0 <= float(text) <= 1
    except ValueError:
        return False


def _by(entry: Entry) -> str:
    return f" by {entry.teacher}" if entry.teacher else ""
