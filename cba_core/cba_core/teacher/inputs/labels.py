"""Checks the inputs that give, change or withdraw a lesson."""

from cba_core.enums import Chooser
from cba_core.errors import InputError
from cba_core.kinds.values import State
from cba_core.methods.stated.fitted import overruling
from cba_core.records import Request, Step
from cba_core.storage.entries.lessons import Correction, Demonstration, Label, Relabel, Withdrawal
from cba_core.teacher.state import TeachingState


class LabelChecker:
    """Each public method returns the entry for an input, or raises InputError."""

    def __init__(self, teaching: TeachingState) -> None:
        self._teaching = teaching
        self._log = teaching.log

    def answer(self, request_id: str, action: str) -> Label:
        if first := self._log.labels.get(request_id):
            raise InputError(f"that request has already been answered with {first.action!r}{_by(first)}")
        request = self._teaching.queue.find(request_id)
        if request is None:
            raise InputError(f"unknown request {request_id!r}")
        return self._label(Demonstration, request, action, request.suggestion)

    def correction(self, decision_id: str, action: str) -> Label | Relabel:
        step = self._recent_step(decision_id)
        # Correcting one's own answer replaces it. Two labels on one state would contradict each other.
        if step.chooser != Chooser.ROBOT and step.ref in self._log.labels:
            return self.relabel(step.ref, action)
        if first := self._log.label(decision_id):
            raise InputError(f"that decision has already been corrected to {first.action!r}{_by(first)}")
        task = self._teaching.tasks[step.policy]
        confirms = task.agree(task.check_action(action, state=step.state), step.action)
        self._check_commands(step.policy, step.state, action)
        return self._label(Demonstration if confirms else Correction, step, action, step.action)

    def stick_lesson(self, decision_id: str, action: str) -> Label:
        return self._label(Demonstration, self._recent_step(decision_id), action, "")

    def relabel(self, ref: str, action: str) -> Relabel:
        label = self._known_label(ref)
        choice = self._allowed_choice(label.policy, label.state, action)
        self._check_commands(label.policy, label.state, choice)
        return Relabel.of(label, choice, self._log)

    def caveat(self, label: Label) -> str:
        """Return a warning if a rule overrules a lesson. A teacher who drives may act against a `do` rule."""
        task = self._log.told(self._teaching.tasks[label.policy])
        rule = overruling(task, label.state, label.action)
        return f". On its own it will follow a rule instead. {task.words.of(rule)}" if rule else ""

    def withdrawal(self, ref: str) -> Withdrawal:
        if ref in self._log.withdrawn:
            raise InputError(f"demonstration {ref!r} has already been undone")
        return Withdrawal.of(self._known_label(ref), self._log)

    def _label(self, label_type: type[Label], shown: Request | Step, action: str, predicted: str) -> Label:
        member = self._teaching.members[shown.robot]
        return label_type(
            policy=shown.policy,
            robot=shown.robot,
            ref=shown.id,
            state=shown.state,
            action=self._allowed_choice(shown.policy, shown.state, action),
            predicted=predicted,
            uncorrected=self._teaching.uncorrected(shown.policy),
            step_seconds=member.pace.seconds,
        )

    def _known_label(self, ref: str) -> Label:
        if ref not in self._log.labels:
            raise InputError(f"unknown demonstration {ref!r}")
        return self._log.labels[ref]

    def _recent_step(self, decision_id: str) -> Step:
        for member in self._teaching.members.values():
            if decision_id in member.recent:
                return member.recent[decision_id].step
        raise InputError(f"unknown decision {decision_id!r}; only a robot's recent ones can be corrected")

    def _allowed_choice(self, policy: str, state: State, choice: str) -> str:
        """Return the choice as it is stored, unless a rule forbids it."""
        task = self._log.told(self._teaching.tasks[policy])
        checked = task.check_action(choice, state=state)
        if rule := task.forbids(state, checked):
            raise InputError(f"A rule forbids that here. {task.words.of(rule)}")
        return checked

    def _check_commands(self, policy: str, state: State, choice: str) -> None:
        task = self._log.told(self._teaching.tasks[policy])
        rule = overruling(task, state, choice)
        if rule and rule.do:
            raise InputError(
                f"That contradicts a rule, so it was not learned. {task.words.of(rule)} Change the rule if it is wrong."
            )


def _by(label: Label) -> str:
    return f" by {label.teacher}" if label.teacher else ""
