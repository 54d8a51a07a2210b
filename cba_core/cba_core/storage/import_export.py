"""Brings demonstrations into a session, from a CSV file, a bag, another session or a frozen policy."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from cba_core import limits
from cba_core.config.policy_file import frozen_lessons, frozen_statements
from cba_core.config.session import Session
from cba_core.errors import InputError, about, unknown
from cba_core.kinds.member import Member
from cba_core.kinds.values import UNRECORDED
from cba_core.method import Lesson
from cba_core.storage.bags import Bag, Recorded, read_bag
from cba_core.storage.cells import meaning, spelled
from cba_core.storage.compatibility import drivers_of, register_session
from cba_core.storage.conversion import Conversion
from cba_core.storage.doubts import Doubts
from cba_core.storage.entries.lessons import LABELS, Correction, Demonstration, Label
from cba_core.storage.entries.task_changes import StatementChange
from cba_core.storage.exporting import capacity_column, demonstration_rows, has_capacity
from cba_core.storage.log import Log
from cba_core.storage.meaning import Meaning, check_meanings, meanings_in, meanings_of
from cba_core.storage.merging import Merge
from cba_core.storage.pauses import PauseFilter
from cba_core.storage.point_columns import points_of
from cba_core.storage.store import FILE_NAME, Store
from cba_core.storage.tables import PREFIX, ImpliedAction, Layout, Table, read_table
from cba_core.storage.user_files import is_bag
from cba_core.task import Task
from cba_core.task.action import Action
from cba_core.task.choice import Choice
from cba_core.task.feature import Feature
from cba_core.task.statements import Rule, Statement
from cba_core.terminal.progress import tracked

# Noise takes readings a little past a range. Most of them past this share of its width is another scale.
_BEYOND_RANGE = 0.25
_NUMBERS = {key: Feature(PREFIX + key) for key in ("uncorrected", "time", "step_seconds", "capacity")}


class Source:
    """Demonstrations as the given policies would take them. `robots` gives each robot's policy."""

    def __init__(
        self,
        path: Path,
        tasks: Mapping[str, Task],
        robots: Mapping[str, str],
        layout: Layout | None = None,
        conversion: Conversion | None = None,
        recorded: Recorded | None = None,
    ) -> None:
        self._path, self._tasks, self._robots = path, tasks, robots
        self._conversion = conversion = conversion or Conversion(tasks.values(), {}, {})
        self._taught, self._table, said = (
            ({}, recorded.table, []) if recorded else _open(path, conversion, layout or Layout(), tasks)
        )
        features, table = {name for task in tasks.values() for name in task.names}, self._table
        names = [spelled(conversion.column(name), features) for name in table.columns]
        self._names = [name if name in features else meaning(name) for name in names]
        if len(set(self._names)) < len(names):
            raise InputError(f"{path}: rename: two of its columns would have one name")
        # A bag has had its pauses taken out, and every row of an export was given as a lesson.
        self._is_raw_log = not (recorded or self._taught or f"{PREFIX}kind" in self._names)
        self._plans: dict[str, dict[str, dict[str, tuple[str, int]]]] = {}
        parameters = {one.name for task in tasks.values() for own in task.parameters.values() for one in own}
        used = {
            *(name for name in names if meaning(name) in map(meaning, parameters)),
            *features,
            *conversion.reads,
            names[table.action],
        }
        unused = ", ".join(
            name for name in names if name not in used and not meaning(name).startswith(PREFIX)
        )
        self.notes = table.notes + [f"Left out, as no features of the task: {unused}."] * bool(unused)
        self._said = list(self._fitting(said))

    def _fitting(self, said: Sequence[tuple[str, Statement]]) -> Iterator[tuple[str, Statement]]:
        """What was stated for each policy, under the name of each task that takes its lessons."""
        told = {task.name: task for task in self._tasks.values()}
        for named, one in said:
            for name in {
                self._tasks[policy].name for policy in _recipients(named, self._tasks, self._robots)
            }:
                try:
                    if one not in (*told[name].rules, *told[name].definitions):
                        self._conversion.check_carries(one, told[name], self._taught[named])
                        told[name] = told[name].told((one,))
                        yield name, one
                except InputError as error:
                    self._refuse_to_lose(one, told[name], error)
                    self.notes.append(
                        f"Left out, as it does not fit the task: “{one}”: {error}. State it again."
                    )

    def _refuse_to_lose(self, said: Statement, task: Task, problem: InputError) -> None:
        """A "never" may be left out only if its action has gone, or the new task has a "never" of its own for it."""
        if isinstance(said, Rule) and said.never:
            action = self._conversion.action(said.never)
            if action in task.actions and not any(rule.never == action for rule in task.rules):
                raise InputError(
                    f"“{said}” does not fit the task: {problem}. Write it anew under 'rules' in the session file"
                )

    @classmethod
    def of_start(cls, session: Session) -> "Source":
        """The demonstrations that a session's `start_from` names."""
        conversion = Conversion(session.taught.values(), session.rename, session.derive)
        path, tasks, robots = session.file(session.start_from), session.taught, session.robot_policies
        recorded = (
            read_bag(Bag(path), session.policies, robots, drivers_of(session)) if is_bag(path) else None
        )
        source = cls(path, tasks, robots, None, conversion, recorded)
        source.check_meanings(meanings_of(session), session.accept_changes)
        return source

    def check_meanings(self, given: Mapping[str, Meaning], accepted: bool) -> None:
        """Only a session or a frozen policy says what its features and actions meant."""
        taught = meanings_in(self._path) if self._taught else {}
        with about(str(self._path)):
            self.notes += check_meanings(taught, given, accepted)

    def check(self) -> None:
        """Read every row, and keep none."""
        for _ in self._entries("Checking"):
            pass

    def add_to(self, store: Store, log: Log) -> Merge:
        """Add every row or none."""
        merge = Merge(log, edits=not self._taught and f"{PREFIX}time" in self._names)
        stated = [
            StatementChange(task=name, statement=one, teacher="imported")
            for name, one in self._said
            if one not in log.said(name).values()
        ]
        entries = self._entries("Importing")
        pauses = PauseFilter(self._tasks)
        doubts = Doubts({policy: log.told(task) for policy, task in self._tasks.items()})
        store.extend(merge.entries(doubts(pauses(entries) if self._is_raw_log else entries), stated))
        self.notes += doubts.notes
        if pauses.left_out:
            self.notes.append(f"Left out {pauses.left_out:,} rows in which the robot only paused.")
        return merge

    def _entries(self, doing: str) -> Iterator[Label]:
        read: Counter[str] = Counter()
        strays: Counter[tuple[str, int]] = Counter()
        bounds = {policy: _bounds(task) for policy, task in self._tasks.items()}
        table = self._table
        with about(str(self._path)):
            for line, row in tracked(table.rows(), f"{doing} {self._path.name}", table.size):
                cells = dict(zip(self._names, row, strict=True))
                plans = self._plan(cells.get(f"{PREFIX}policy", ""))
                try:
                    cells = dict.fromkeys(self._conversion.added, UNRECORDED) | cells
                    taught = self._taught.get(cells.get(f"{PREFIX}policy", ""))
                    entries = []
                    for policy, plan in plans.items():
                        task = self._tasks[policy]
                        action, derived = self._conversion.carried(
                            table.columns, row, row[table.action], task, taught
                        )
                        own = cells | _reached(cells, plan) | derived
                        choice = _choice(task, action, own, is_converted=action != row[table.action])
                        entries.append(_entry(own, choice, policy, task))
                except InputError as error:
                    raise InputError(
                        f"{'demonstration' if self._taught else 'line'} {line}: {error}"
                    ) from None
                for entry in entries:
                    read[entry.policy] += 1
                    for index, low, high, unseen in bounds[entry.policy]:
                        if not low <= entry.state[index] <= high and entry.state[index] != unseen:
                            strays[entry.policy, index] += 1
                    yield entry
            self._conversion.check_used()
            for (policy, index), count in strays.items():
                if 2 * count > read[policy]:
                    feature = self._tasks[policy].features[index]
                    raise InputError(
                        f"{count} of {read[policy]} values of {feature.name!r} are far outside its range of "
                        f"{feature.range_text}; convert them with --derive, or widen the range"
                    )

    def _plan(self, named: str) -> dict[str, dict[str, tuple[str, int]]]:
        """The policies that take the rows of a named one, each with the features that it gets from counts."""
        if named not in self._plans:
            self._plans[named] = {
                policy: self._conversion.plan(self._tasks[policy], self._names, self._taught.get(named))
                for policy in _recipients(named, self._tasks, self._robots)
            }
        return self._plans[named]


def _reached(cells: Mapping[str, str], plan: Mapping[str, tuple[str, int]]) -> dict[str, str]:
    return {
        name: str(int(float(cells.get(count) or cells[meaning(count)]) >= least))
        for name, (count, least) in plan.items()
    }


def start_from(store: Store, session: Session) -> None:
    """Give a new session the demonstrations that its `start_from` names."""
    if session.start_from and not store.entries():
        register_session(store, session)
        Source.of_start(session).add_to(store, Log())


def _only_action(tasks: Mapping[str, Task]) -> Action | None:
    """Return the one action that all of the tasks have, if it takes values and there is no other."""
    actions = {task.action(name) for task in tasks.values() for name in task.actions}
    return next((action for action in actions if len(actions) == 1 and action.parameters), None)


def _open(
    path: Path, conversion: Conversion, layout: Layout, tasks: Mapping[str, Task]
) -> tuple[Mapping[str, Task], Table, list[tuple[str, Statement]]]:
    """The tasks that the rows were taught for, if that is known; the rows; and what was stated, by policy."""
    if (path / FILE_NAME).exists():
        with Store.read(path) as store:
            taught, entries = store.tasks(), (log := Log(store.entries())).standing()
        said = [(name, one) for name, task in taught.items() for one in log.said(task.name).values()]
    elif path.suffix.casefold() == ".json":
        frozen, said = frozen_lessons(path), frozen_statements(path)
        taught = {name: task for name, (task, _) in frozen.items()}
        entries = [_logged(name, lesson) for name, (_, lessons) in frozen.items() for lesson in lessons]
    else:
        known = conversion.old_features, conversion.old_actions
        implied = ImpliedAction(only) if (only := _only_action(tasks)) else None
        return (
            {},
            read_table(path, layout, *known, limits.DEMONSTRATIONS, implied, points_of(tasks.values())),
            [],
        )
    if layout != Layout():
        raise InputError(f"{path}: --label and --columns are for a CSV file")
    columns, rows = demonstration_rows(taught, entries)
    numbered = [(line, [str(cell) for cell in row]) for line, row in enumerate(rows, 1)]
    return taught, Table(columns, len(columns) - 1, len(rows), lambda: iter(numbered)), said


def _logged(policy: str, lesson: Lesson) -> Label:
    return (Correction if lesson.correction else Demonstration)(
        policy=policy,
        state=lesson.state,
        action=lesson.action,
        uncorrected=lesson.uncorrected,
        step_seconds=lesson.step_seconds,
    )


def _bounds(task: Task) -> list[tuple[int, float, float, float | None]]:
    return [
        (index, f.low - _BEYOND_RANGE * (f.high - f.low), f.high + _BEYOND_RANGE * (f.high - f.low), f.unseen)
        for index, f in enumerate(task.features)
        if f.low is not None and f.high is not None and not f.is_count
    ]


def _recipients(named: str, tasks: Mapping[str, Task], robots: Mapping[str, str]) -> list[str]:
    """The policy that a row names; else all of the robots' policies, if they have one task."""
    for candidate in (named, robots.get(named, "")):
        if candidate in tasks:
            return [candidate]
    # A taught skill takes only the rows that name it.
    tasks = {name: task for name, task in tasks.items() if not robots or name in robots.values()}
    by_task = [policy for policy, task in tasks.items() if task.name == named]
    if by_task or len({task.name for task in tasks.values()}) == 1:
        return by_task or list(tasks)
    raise InputError(
        unknown("policy", named, tasks) if named else f"expected each row's policy in a column {PREFIX}policy"
    )


def _entry(cells: Mapping[str, str], choice: Choice, policy: str, task: Task) -> Label:
    kind = spelled(cells.get(f"{PREFIX}kind") or Demonstration.kind, tuple(LABELS))
    if kind not in LABELS:
        raise InputError(unknown("kind", kind, LABELS))
    if all(cells[name] == UNRECORDED for name in task.names):
        raise InputError("none of its features is recorded")
    return LABELS[kind](
        policy=policy,
        robot=cells.get(f"{PREFIX}robot", ""),
        state=tuple([_value(feature, cells) for feature in task.features]),
        action=choice,
        uncorrected=max(0, int(min(_number(cells, "uncorrected"), 1e9))),
        time=_number(cells, "time"),
        step_seconds=max(0.0, _number(cells, "step_seconds")),
        teacher=cells.get(f"{PREFIX}teacher", ""),
        imported=True,
    )


def _choice(task: Task, cell: str, cells: Mapping[str, str], is_converted: bool) -> Choice:
    """Return a row's choice. Its values are in the action's own cell, or in columns named for them."""
    written = task.parse(spelled(cell, task.actions))
    action = task.action(task.check_name(spelled(written.action, task.actions)))
    columns = {
        one.name: cells.get(meaning(one.name)) for one in action.parameters if one.name not in task.names
    }
    # The columns still hold what converted values were made from.
    filled = {key: text for key, text in columns.items() if text and not (is_converted and written.values)}
    choice = _checked(action, {**filled, **written.values}, cells)
    if (
        filled
        and written.values
        and not action.agrees(choice, _checked(action, {**written.values, **filled}, cells))
    ):
        raise InputError(f"its action is {cell}, but the columns of {', '.join(filled)} say otherwise")
    return choice


def _checked(action: Action, values: dict[str, Any], cells: Mapping[str, str]) -> Choice:
    lists = {}
    for one in action.parameters:
        if one.categories and isinstance(values.get(one.name), str):
            values[one.name] = spelled(values[one.name], list(map(str, one.categories)))
        elif isinstance(one.kind, Member) and one.of:
            # An index counts the objects as this row lists them.
            lists[one.of] = one.kind.objects.as_given(cells[one.of], read=True)
    return action.choice(values, lists=lists)


def _number(cells: Mapping[str, str], key: str) -> float:
    return _NUMBERS[key].read(cell) if (cell := cells.get(PREFIX + key)) else 0.0


def _value(feature: Feature, cells: Mapping[str, str]) -> float:
    cell = cells[feature.name]
    value = feature.read(spelled(cell, list(map(str, feature.codes))) if feature.codes else cell)
    if not has_capacity(feature) or feature.capacity is None or cell == UNRECORDED:
        return value
    column = capacity_column(feature.name)
    if not (capacity := cells.get(meaning(column))):
        raise InputError(f"{feature.name} is a count, so it needs its capacity in a column named {column!r}")
    return rescaled_count(value, _NUMBERS["capacity"].read(capacity), feature.capacity)


def rescaled_count(count: float, old_capacity: float, capacity: int) -> float:
    """Keep what a count means in a fleet of another size: empty, with room, just full or over."""
    if count >= old_capacity:
        return count - old_capacity + capacity
    return float(round(count * (capacity - 1) / (old_capacity - 1))) if old_capacity > 1 else 0.0
