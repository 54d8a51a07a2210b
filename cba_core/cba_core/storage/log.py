"""The session's log, and what it amounts to."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from cba_core.enums import Phase, SettingKey
from cba_core.method import Lesson
from cba_core.storage.entries.entry import Entry, Reversible
from cba_core.storage.entries.evidence import ReadyRegion
from cba_core.storage.entries.lessons import Correction, Demonstration, Label, LessonEntry
from cba_core.storage.entries.settings import SETTING_CHANGES, PhaseChange
from cba_core.storage.entries.task_changes import TaskGrowth
from cba_core.task import Task
from cba_core.task.choice import Choice
from cba_core.task.statements import Statement

E = TypeVar("E", bound=Entry)
_ALL_ROBOTS = ""


class Log:
    """Holds the entries, and the lessons, statements and settings that stand after them.

    Args:
        entries: The entries so far, from the first.
        first_settings: The text of each setting's value until an entry changes it.
        tasks: Each policy's task. Without it, two choices agree only if they are equal.
    """

    def __init__(
        self,
        entries: Iterable[Entry] = (),
        first_settings: Mapping[str, str] | None = None,
        tasks: Mapping[str, Task] | None = None,
    ) -> None:
        self._tasks = {} if tasks is None else tasks
        self.entries: list[Entry] = []
        self.by_input: dict[str, Entry] = {}
        self.labels: dict[str, Label] = {}  # by ref, relabelled where they were, withdrawn ones included
        self.numbers: dict[str, int] = {}  # by ref, from 1; a lesson keeps its own when others are withdrawn
        self.withdrawn: set[str] = set()
        self.counts: Counter[str] = Counter()  # the standing labels of each kind
        self.undoable: defaultdict[str, list[Reversible]] = defaultdict(list)  # by teacher, oldest first
        self.taken_over: dict[str, PhaseChange] = {}  # by robot
        self.passed: dict[str, ReadyRegion] = {}  # the newest of each policy
        self.test = 0  # the revision that began the test which the robots are in, if they are in one
        self.changed: dict[str, int] = {}  # the revision at which each policy's lessons last changed
        self.restated = 0  # the revision at which something was last stated, or taken back
        self.last_surprise = 0  # the revision of the newest input that did not just confirm a suggestion
        self.autonomy_changed = 0  # the revision at which a teacher last set it
        self._said: dict[str, dict[str, Statement]] = defaultdict(dict)  # by the name of a task, and by ref
        self._relabellers: dict[str, dict[str, str]] = {}  # by ref, and by the action that they gave
        self._choices: dict[str, dict[str, Choice]] = defaultdict(dict)  # by policy, and by their text
        self._refs: dict[str, dict[str, None]] = defaultdict(dict)  # by policy, oldest first
        self._new_names: dict[str, str] = {}  # by the name that a teacher had as a guest
        self._settings: dict[str, dict[str, Any]] = defaultdict(dict)  # by key, and by robot
        for key, text in (first_settings or {}).items():
            self._settings[key][_ALL_ROBOTS] = SETTING_CHANGES[key].read(text)
        for entry in entries:
            self.append(entry)

    @property
    def revision(self) -> int:
        return len(self.entries)

    @property
    def inputs(self) -> int:
        return self.counts.total()

    def append(self, entry: Entry) -> bool:
        """Take the next entry. One that is repeated or early is ignored."""
        if entry.revision != len(self.entries) + 1:
            return False
        self.entries.append(entry)
        self.by_input[entry.input_id] = entry
        entry.apply(self)
        return True

    # Lessons

    def label(self, ref: str) -> Label | None:
        """Return the label that now stands on a request or decision."""
        return None if ref in self.withdrawn else self.labels.get(ref)

    def standing(self, policy: str | None = None) -> list[Label]:
        """Return the demonstrations and corrections, oldest first, with undos and relabels applied."""
        refs = self.labels if policy is None else self._refs.get(policy, {})
        return [self.labels[ref] for ref in refs if ref not in self.withdrawn]

    def lessons(self, policy: str, task: Task) -> list[Lesson]:
        """Return what a policy is fitted to. Its `task` says what the stored choices mean."""
        labels = self.standing(policy)
        choices = self._choices[policy]
        choices |= {
            label.action: task.choice(label.action) for label in labels if label.action not in choices
        }
        return [
            Lesson(one.state, choices[one.action], type(one) is Correction, one.uncorrected, one.step_seconds)
            for one in labels
        ]

    def relabeller(self, label: Label) -> str:
        """Return who gave a label its present action, if that was not its first teacher."""
        teacher = self._relabellers.get(label.ref, {}).get(label.action, "")
        return "" if teacher == label.teacher else teacher

    def agree(self, policy: str, one: str, other: str) -> bool:
        """Return whether two choices are the same to a policy's task."""
        task = self._tasks.get(policy)
        return task.agree(one, other or None) if task else one == other

    def choice_in_words(self, policy: str, choice: str) -> str:
        task = self._tasks.get(policy)
        return task.describe(choice) if task else choice

    def foreseen(self, label: Label) -> bool:
        """Return whether a label says what the policy would have done anyway."""
        return self.agree(label.policy, label.action, label.predicted)

    def put_label(self, label: Label) -> None:
        if before := self.label(label.ref):
            self.counts[before.kind] -= 1
        self.labels[label.ref] = label
        self.numbers.setdefault(label.ref, len(self.numbers) + 1)
        self.withdrawn.discard(label.ref)
        self.counts[label.kind] += 1
        self._refs[label.policy][label.ref] = None

    def withdraw_label(self, ref: str) -> None:
        if before := self.label(ref):
            self.counts[before.kind] -= 1
        self.withdrawn.add(ref)

    def credit_relabel(self, ref: str, action: str, teacher: str) -> None:
        self._relabellers.setdefault(ref, {})[action] = teacher

    # Statements

    def said(self, task: str) -> dict[str, Statement]:
        """Return what stands of all that was stated for the robots with that task, by ref and oldest first."""
        return dict(sorted(self._said.get(task, {}).items(), key=lambda item: int(item[0])))

    def told(self, task: Task) -> Task:
        """Return a task with all that has been stated for it."""
        return task.told(tuple(self.said(task.name).values())) if self.restated else task

    def put_statement(self, task: str, ref: str, statement: Statement | None) -> None:
        if statement is None:
            self._said[task].pop(ref, None)
        else:
            self._said[task][ref] = statement if statement.stored else replace(statement, stored=True)

    # Settings. A log with no first settings raises KeyError for one that no entry has set.

    def phase(self, robot: str = _ALL_ROBOTS) -> Phase:
        phase: Phase = self.setting(SettingKey.PHASE, robot)
        return phase

    def autonomy(self, robot: str = _ALL_ROBOTS) -> float:
        return float(self.setting(SettingKey.AUTONOMY, robot))

    @property
    def arbitration(self) -> str:
        return str(self.setting(SettingKey.ARBITRATION))

    @property
    def shows_suggestions(self) -> bool:
        return bool(self.setting(SettingKey.SUGGESTIONS))

    def setting(self, key: SettingKey, robot: str = _ALL_ROBOTS) -> Any:
        values = self._settings[key]
        return values[robot] if robot in values else values[_ALL_ROBOTS]

    def setting_values(self, key: SettingKey, robot: str) -> set[Any]:
        """Return the values that setting this for a robot, or for all robots, would replace."""
        return {self.setting(key, robot)} if robot else set(self._settings[key].values())

    def put_setting(self, key: SettingKey, robot: str, value: Any) -> None:
        if robot == _ALL_ROBOTS:
            self._settings[key].clear()
        self._settings[key][robot] = value

    # Teachers

    def present_name(self, teacher: str) -> str:
        """Return the name that a guest has taken since, or else the name itself."""
        return self._new_names.get(teacher, teacher)

    def rename_teacher(self, guest: str, name: str) -> None:
        def signed(entry: E) -> E:
            return replace(entry, teacher=name) if entry.teacher == guest else entry

        self._new_names[guest] = name
        inputs = [*self.undoable.pop(guest, ()), *self.undoable.pop(name, ())]
        self.undoable[name] = sorted(map(signed, inputs), key=lambda entry: entry.revision)
        self.labels = {ref: signed(label) for ref, label in self.labels.items()}
        self.taken_over = {robot: signed(entry) for robot, entry in self.taken_over.items()}
        for given in self._relabellers.values():
            given |= {action: name for action, teacher in given.items() if teacher == guest}

    def drop_from_undo_list(self, teacher: str, revision: int) -> None:
        self.undoable[teacher] = [entry for entry in self.undoable[teacher] if entry.revision != revision]

    # Tests

    def tested_region(self, policy: str) -> str:
        """Return, as JSON, where a policy has passed its test. A new lesson or a new autonomy empties it."""
        entry = self.passed.get(policy)
        in_force = entry is not None and entry.revision > max(self.last_surprise, self.autonomy_changed)
        return entry.region if entry and in_force else ""

    def as_taught_at(self, revision: int) -> bool:
        """Return whether the lessons since then only confirm the policy, or have all been taken back."""
        if self.last_surprise <= revision:
            return True
        since = self.entries[revision:]
        if any(isinstance(entry, TaskGrowth) for entry in since):
            return False
        if all(isinstance(entry, Label) for entry in since):
            return False
        then = Log(self.entries[:revision])
        if any(then.said(task) != self.said(task) for task in self._said):
            return False
        refs = (entry.ref for entry in since if isinstance(entry, LessonEntry))
        return all(self._teaches_nothing_new(self.label(ref), then.label(ref)) for ref in refs)

    def _teaches_nothing_new(self, now: Label | None, then: Label | None) -> bool:
        if then is None:
            return now is None or (isinstance(now, Demonstration) and self.foreseen(now))
        return now is not None and now.action == then.action
