"""Finds the memory that would settle lessons which give one state different answers."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from cba_core.config.session import Session
from cba_core.errors import InputError
from cba_core.records import Request, Step
from cba_core.storage.entries.lessons import Label
from cba_core.storage.log import Log
from cba_core.task import Task
from cba_core.task.expressions import written
from cba_core.teacher.neighbours import Neighbours

_KEPT = 20_000  # steps and requests, of all robots' episodes together
_LONGEST = 1000  # of those, for one robot
_PASTS = 200  # lessons, of which the newest keep their pasts
_MOST_PAIRS = 50  # of lessons in conflict, of which the newest are looked at
_SETTLED = 0.8  # of the conflicts; a few others may be slips


class _Memory(NamedTuple):
    """An expression, and its value for a lesson given the steps before that."""

    text: str
    value: Callable[[Label, Sequence[Step]], object]
    of_list: str = ""  # the list of whose objects it is an attribute


class Hindsight:
    """Keeps what each robot had done before each lesson, for as long as the teacher node runs."""

    def __init__(self, session: Session) -> None:
        self._session = session
        has_pictures = any(task.heavy for task in session.policies.values())
        self._longest = 0 if has_pictures else min(_LONGEST, _KEPT // len(session.names))
        self._episodes: dict[str, list[Request | Step]] = defaultdict(list)  # by robot
        self._pasts: dict[str, list[Step]] = {}  # by the ref of a lesson
        self._known: dict[str, tuple[int, str]] = {}  # by policy: a revision, and the proposal at it

    def hear(self, record: Request | Step) -> None:
        records = self._episodes[record.robot]
        if records and records[-1].episode != record.episode:
            records.clear()
        if len(records) < self._longest and not (records and records[-1].id == record.id):
            records.append(record)

    def keep(self, label: Label) -> None:
        """Note the steps that led to a lesson, if it is from the episode that its robot is still in."""
        records = self._episodes[label.robot]
        at = next((at for at, record in enumerate(records) if record.id == label.ref), None)
        if at is not None and label.policy not in self._session.skills:
            steps = (one for one in records[:at] if isinstance(one, Step))
            self._pasts[label.ref] = [step for step in steps if step.policy == label.policy]
        if len(self._pasts) > _PASTS:
            del self._pasts[next(iter(self._pasts))]

    def proposals(self, log: Log, tasks: Mapping[str, Task]) -> list[str]:
        """Return a sentence for each policy whose conflicts one more memory would settle."""
        for policy, task in tasks.items():
            revision = log.changed.get(policy, 0)
            if self._pasts and self._known.get(policy, (0, ""))[0] != revision:
                self._known[policy] = revision, self._proposal(log, policy, task)
        return [text for _, text in self._known.values() if text]

    def _proposal(self, log: Log, policy: str, task: Task) -> str:
        known = (log.label(ref) for ref in self._pasts)
        neighbours = Neighbours(task, [label for label in known if label and label.policy == policy])
        pairs = list(islice(neighbours.conflicting_pairs(), _MOST_PAIRS))
        lessons = {one.ref: one for pair in pairs for one in pair}.values()
        if not pairs:
            return ""

        def settled(memory: _Memory) -> int:
            values = {one.ref: memory.value(one, self._pasts[one.ref]) for one in lessons}
            return sum(values[one.ref] != values[other.ref] for one, other in pairs)

        # Of those that settle as many, the first is the simplest.
        count, best = max(((settled(one), one) for one in _memories(task)), key=lambda pair: pair[0])
        if count < _SETTLED * len(pairs):
            return ""
        where = f"attribute to {best.of_list}" if best.of_list else "feature to the task"
        return (
            f"{len(lessons)} lessons give different answers in the same state, "
            f"but the robot's past tells them apart. If you meant them all, add this {where} and resume: "
            f'{{name: remembered, compute: "{best.text}"}}'
        )


def _memories(task: Task) -> Iterator[_Memory]:
    """Yield what the task could remember, the simplest first."""
    for action in task.actions:
        yield from _of_objects(task, action)
    for action in task.actions:
        yield _Memory(f"did({action!r})", _times(task, action, most=1))
    for at, feature in enumerate(task.features):
        for word, code in islice(feature.codes.items() if not feature.remembers else (), 12):
            yield _Memory(f"ever({written(feature.name)} == {word!r})", _ever(at, code))
    yield _Memory("last_action()", lambda _, past: [task.parse(step.action).action for step in past[-1:]])
    for action in task.actions:
        yield _Memory(f"times({action!r})", _times(task, action, most=_LONGEST))


def _times(task: Task, action: str, most: int) -> Callable[[Label, Sequence[Step]], int]:
    return lambda _, past: min(sum(task.parse(step.action).action == action for step in past), most)


def _ever(at: int, code: float) -> Callable[[Label, Sequence[Step]], bool]:
    return lambda lesson, past: lesson.state[at] == code or any(step.state[at] == code for step in past)


def _of_objects(task: Task, action: str) -> Iterator[_Memory]:
    for parameter in task.action(action).parameters:
        try:
            identity = task.features[task.index(parameter.of or "")].identity()
        except InputError:
            continue

        def named(_: Label, past: Sequence[Step], name: str = parameter.name, at: int = identity) -> object:
            choices = (task.parse(step.action) for step in past)
            return {choice.values[name][at] for choice in choices if choice.action == action}

        yield _Memory(f"did({action!r}, it)", named, parameter.of or "")
