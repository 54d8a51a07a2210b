"""The session's log, and what it amounts to."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from cba_core.enums import Phase
from cba_core.method import Lesson
from cba_core.records import GROWN, LABELS, MARK, NAME, READY, SAID, TEST, Entry
from cba_core.task import Task
from cba_core.task.choice import Choice
from cba_core.task.statements import Statement, stored_statement

# An undo or relabel with this key, or a setting with this action, takes back the newest input and is none itself.
TAKE_BACK = "take_back"
# The key of a label that was given in another session, and whose time is on that session's clock.
IMPORTED = "imported"


class Log:
    """Without each policy's `tasks`, only the very action that was suggested confirms a suggestion."""

    def __init__(
        self,
        entries: Iterable[Entry] = (),
        first_settings: Mapping[str, str] | None = None,
        tasks: Mapping[str, Task] | None = None,
    ) -> None:
        self._tasks = {} if tasks is None else tasks
        self.test = 0  # the revision that began the test which the robots are in, if they are in one
        self.entries: list[Entry] = []
        self.by_input: dict[str, Entry] = {}
        self.labels: dict[str, Entry] = {}  # by ref, relabelled where they were, withdrawn ones included
        self.withdrawn: set[str] = set()
        self.undoable: defaultdict[str, list[Entry]] = defaultdict(list)  # by teacher, oldest first
        self.taken_over: dict[str, Entry] = {}  # by robot; `predicted` is the phase that it had
        self.changed: dict[str, int] = {}  # the revision at which each policy's lessons last changed
        self.restated = 0  # the revision at which something was last stated, or taken back
        self.last_surprise = 0  # the revision of the newest input that did not just confirm a suggestion
        self.counts: Counter[str] = Counter()  # standing labels of each kind
        self.passed: dict[str, Entry] = {}  # by policy: the newest entry that says where it passed its test
        self._autonomy_set = 0  # the revision at which a teacher last did so
        self._said: dict[str, dict[str, Statement]] = defaultdict(dict)  # by the name of a task, and by ref
        self._relabellers: dict[str, dict[str, str]] = {}  # by ref, and by the action that they gave
        self._choices: dict[str, dict[str, Choice]] = defaultdict(
            dict
        )  # by policy, so that each is read once
        self._refs: dict[str, dict[str, None]] = {}
        self._settings = {key: {"": value} for key, value in (first_settings or {}).items()}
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
        if entry.revision != self.revision + 1:
            return False
        self.entries.append(entry)
        self.by_input[entry.input_id] = entry
        if entry.kind == "setting":
            # A setting for every robot replaces those made for single robots.
            earlier = self._settings.get(entry.key, {}) if entry.robot else {}
            self._settings[entry.key] = earlier | {entry.robot: entry.value}
            self._follow_setting(entry)
            return True
        self._apply(entry)
        self.changed[entry.policy], self.test = entry.revision, 0
        if entry.kind != "demonstration" or not self.foreseen(entry):
            self.last_surprise = entry.revision
        own = self.undoable[entry.teacher]
        if entry.key == TAKE_BACK:
            del own[-1:]
        elif entry.key != IMPORTED:
            own.append(entry)
        return True

    def foreseen(self, label: Entry) -> bool:
        """Whether a label says what the policy would have done anyway."""
        task = self._tasks.get(label.policy)
        return task.agree(label.action, label.predicted or None) if task else label.action == label.predicted

    def _follow_setting(self, entry: Entry) -> None:
        own = self.undoable[entry.teacher]
        if entry.action == TAKE_BACK:
            del own[-1:]
        if entry.key == SAID:
            self._follow_statement(entry)
        if entry.key in (GROWN, SAID):
            self.last_surprise, self.test = entry.revision, 0
        elif entry.key == TEST:
            self.test = entry.revision if entry.value == "on" else 0
            for inputs in self.undoable.values():  # only the newest beginning or end can be taken back
                inputs[:] = [earlier for earlier in inputs if earlier.key != TEST]
        elif entry.key == READY:
            self.passed[entry.policy] = entry
        elif entry.key == "autonomy":
            self._autonomy_set = entry.revision
        elif entry.key == NAME:
            self._rename(entry.teacher, entry.value)
        elif entry.key == "phase" and self._hands_back(entry):
            return
        if entry.action != TAKE_BACK and (entry.predicted or (entry.key in (MARK, SAID) and entry.value)):
            own.append(entry)

    def _follow_statement(self, entry: Entry) -> None:
        self.restated, said = entry.revision, self._said[entry.policy]
        if entry.value:
            said[entry.ref] = stored_statement(entry.value)
        else:
            said.pop(entry.ref, None)

    def _rename(self, guest: str, name: str) -> None:
        def signed(entry: Entry) -> Entry:
            return replace(entry, teacher=name) if entry.teacher == guest else entry

        inputs = [*self.undoable.pop(guest, ()), *self.undoable.pop(name, ())]
        self.undoable[name] = sorted(map(signed, inputs), key=lambda entry: entry.revision)
        self.labels = {ref: signed(label) for ref, label in self.labels.items()}
        self.taken_over = {robot: signed(entry) for robot, entry in self.taken_over.items()}
        for given in self._relabellers.values():
            given |= {action: name for action, teacher in given.items() if teacher == guest}

    def _hands_back(self, entry: Entry) -> bool:
        """Follow who has taken over which robot. Handing one back leaves nothing to undo."""
        robots = [entry.robot] if entry.robot else list(self.taken_over)
        ended = [self.taken_over.pop(robot) for robot in robots if robot in self.taken_over]
        for earlier in ended:
            self.undoable[earlier.teacher] = [e for e in self.undoable[earlier.teacher] if e != earlier]
        if entry.robot and entry.value == Phase.TELEOPERATION and entry.predicted:
            self.taken_over[entry.robot] = entry
        return bool(ended)

    def tested_region(self, policy: str) -> str:
        """Return, as JSON, where a policy has passed its test. A new lesson or a new autonomy empties it."""
        entry = self.passed.get(policy)
        return entry.value if entry and entry.revision > max(self.last_surprise, self._autonomy_set) else ""

    def as_taught_at(self, revision: int) -> bool:
        """Whether the lessons since then only confirm the policy, or have all been taken back."""
        if self.last_surprise <= revision:
            return True
        since = self.entries[revision:]
        if any(entry.key == GROWN for entry in since) or all(entry.kind in LABELS for entry in since):
            return False
        then = Log(self.entries[:revision])
        return all(then.said(task) == self.said(task) for task in list(self._said)) and all(
            (now and now.action) == (old and old.action)
            or (old is None and now and now.kind == "demonstration" and self.foreseen(now))
            for now, old in ((self.label(e.ref), then.label(e.ref)) for e in since if e.kind != "setting")
        )

    def _apply(self, entry: Entry) -> None:
        if before := self.label(entry.ref):
            self.counts[before.kind] -= 1
        if entry.kind == "undo":
            self.withdrawn.add(entry.ref)
            return
        label = entry if entry.kind in LABELS else replace(self.labels[entry.ref], action=entry.action)
        if entry.kind == "relabel" and entry.key != TAKE_BACK:
            self._relabellers.setdefault(entry.ref, {})[entry.action] = entry.teacher
        self.labels[entry.ref] = label
        self.withdrawn.discard(entry.ref)
        self.counts[label.kind] += 1
        self._refs.setdefault(entry.policy, {})[entry.ref] = None

    def label(self, ref: str) -> Entry | None:
        """The label that now stands on a request or decision."""
        return None if ref in self.withdrawn else self.labels.get(ref)

    def relabeller(self, label: Entry) -> str:
        """Who gave a label its present action, if that was not its first teacher."""
        teacher = self._relabellers.get(label.ref, {}).get(label.action, "")
        return "" if teacher == label.teacher else teacher

    def standing(self, policy: str | None = None) -> list[Entry]:
        """Demonstrations and corrections, oldest first, with undos and relabels applied."""
        refs = self.labels if policy is None else self._refs.get(policy, {})
        return [self.labels[ref] for ref in refs if ref not in self.withdrawn]

    def lessons(self, policy: str, task: Task) -> list[Lesson]:
        """Return what a policy is fitted to. Its `task` says what the stored choices mean."""
        entries, choices = self.standing(policy), self._choices[policy]
        choices |= {
            entry.action: task.choice(entry.action) for entry in entries if entry.action not in choices
        }
        return [
            Lesson(
                one.state, choices[one.action], one.kind == "correction", one.uncorrected, one.step_seconds
            )
            for one in entries
        ]

    def said(self, task: str) -> dict[str, Statement]:
        """What stands of all that was stated for the robots with that task, by ref and oldest first."""
        return dict(sorted(self._said.get(task, {}).items(), key=lambda item: int(item[0])))

    def told(self, task: Task) -> Task:
        return task.told(tuple(self.said(task.name).values())) if self.restated else task

    def setting(self, key: str, robot: str = "") -> str:
        values = self._settings[key]
        return values[robot] if robot in values else values[""]
