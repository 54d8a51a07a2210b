"""Checks the inputs that state a rule or a definition, replace one or remove one."""

import json
from dataclasses import replace

from cba_core.errors import InputError, unknown
from cba_core.storage.entries.task_changes import StatementChange
from cba_core.task import Task
from cba_core.task.statements import Statement, as_json, statement
from cba_core.teacher.state import TeachingState

_REPLACES = "replaces"


def write_say(said: Statement, replaces: str = "") -> str:
    """Return the value of `say` for a statement, which may replace the one with the ref `replaces`."""
    parts = json.loads(as_json(said))
    if replaces:
        parts[_REPLACES] = replaces
    return json.dumps(parts)


def read_say(text: str) -> tuple[Statement, str]:
    """Return the statement in a value of `say`, and the ref of the one that it replaces, if it does."""
    try:
        parts = json.loads(text)
    except (ValueError, RecursionError):
        parts = None
    if not isinstance(parts, dict) or _REPLACES not in parts:
        return statement(text), ""
    replaces = str(parts.pop(_REPLACES))
    return statement(json.dumps(parts)), replaces


class StatementChecker:
    """A statement holds for all robots that have the named robot's task. If all have the same, none need be named.

    A taught skill may be named in the place of a robot.
    """

    def __init__(self, teaching: TeachingState) -> None:
        self._teaching = teaching
        self._log = teaching.log

    def say(self, robot: str, text: str) -> StatementChange:
        task = self._task_of(robot)
        new, replaces = read_say(text)
        said = self._log.said(task.name)
        if replaces and replaces not in said:
            raise InputError("the statement that this was to replace has been taken back")
        ref = replaces or str(self._log.revision + 1)
        return self.consistent(
            StatementChange(task=task.name, ref=ref, statement=new, previous=said.get(ref))
        )

    def unsay(self, robot: str, ref: str) -> StatementChange:
        task = self._task_of(robot)
        said = self._log.said(task.name)
        if ref not in said:
            raise InputError(f"there is no statement {ref!r} to take back")
        return self.consistent(StatementChange(task=task.name, ref=ref, previous=said[ref]))

    def consistent(self, change: StatementChange) -> StatementChange:
        """Return the entry if its statement makes sense for the task, and if all the others still do."""
        said = self._log.said(change.task)
        if change.statement:
            said[change.ref] = replace(change.statement, stored=False)
        else:
            said.pop(change.ref, None)
        task = next(task for task in self._teaching.tasks.values() if task.name == change.task)
        task.told(tuple(said[ref] for ref in sorted(said, key=int)))
        return change

    def _task_of(self, robot: str) -> Task:
        if skill := self._teaching.session.skills.get(robot):
            return skill.task
        tasks = self._teaching.session.tasks
        if robot not in tasks and (robot or len({task.name for task in tasks.values()}) > 1):
            raise InputError(unknown("robot", robot, tasks))
        return tasks[robot or next(iter(tasks))]
