"""What a teacher has opened and typed in the console's lower tabs."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from cba_core.errors import InputError
from cba_core.task import Task
from cba_core.task.statements import Definition, Rule, Statement

LISTED = 200  # lessons at a time


@dataclass
class LessonBrowser:
    search: str | None = None  # None until the list has been opened
    most_listed: int = LISTED
    opened: str = ""  # the ref of the lesson that is shown in full

    def list_more(self) -> None:
        self.most_listed += LISTED


@dataclass
class PolicyBrowser:
    is_open: bool = False  # the teacher is looking at what the policy has learned
    map_axes: tuple[str, ...] = ()  # the two features of a map that has yet to be asked for


@dataclass(frozen=True)
class Draft:
    """A statement as it is typed.

    Args:
        kind: `do`, `never`, `define`, or `adopt` for a `do` rule that comes after the others.
        subject: The action of a rule, or the name of a definition.
        text: The expression.
        replaces: The ref of the statement that is being changed, if one is.
        numbers: The numbers of its sentence as a JSON list of texts, if any has been changed there.
        was: The expression of the statement that is being changed, as the teacher saw it.
    """

    kind: str
    subject: str
    text: str
    replaces: str
    numbers: str = ""
    was: str = ""

    @classmethod
    def of(cls, said: Statement, ref: str) -> Draft:
        if isinstance(said, Definition):
            return cls("define", said.name, said.expression, ref, was=said.text)
        kind = "adopt" if said.adopted else "do" if said.do else "never"
        return cls(kind, said.do or said.never, said.when, ref, was=said.text)

    def check_current(self, said: Mapping[str, Statement]) -> None:
        """Refuse to replace a statement that is no longer as the teacher saw it."""
        if self.replaces in said and said[self.replaces].text != self.was:
            raise InputError(
                "Someone else has changed this since you opened it. Press Clear, and change it as it is now."
            )

    def statement(self, task: Task) -> Statement:
        """Return what it states. Raises InputError."""
        if not self.numbers:
            return self.as_written()
        try:
            numbers = list(map(str, json.loads(self.numbers)))
        except (ValueError, TypeError, RecursionError):
            raise InputError("numbers: expected a list as JSON") from None
        return replace(self, text=task.words.of(self.as_written()).with_numbers(numbers)).as_written()

    def as_written(self) -> Statement:
        """Return what it states before any number is changed in its sentence."""
        kind = self.kind.strip()
        subject = self.subject.strip()
        text = self.text.strip()
        if kind == "define":
            return Definition(subject, text)
        return (
            Rule(text, never=subject) if kind == "never" else Rule(text, do=subject, adopted=kind == "adopt")
        )


@dataclass
class Tabs:
    lessons: LessonBrowser = field(default_factory=LessonBrowser)
    learned: PolicyBrowser = field(default_factory=PolicyBrowser)
    draft: Draft | None = None  # None until the statements have been opened
    stated: int = 0  # how many of this seat's drafts have been accepted
