"""What a teacher has opened and typed in the console's lower tabs."""

from __future__ import annotations

from dataclasses import dataclass, field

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
        kind: `do`, `never` or `define`.
        subject: The action of a rule, or the name of a definition.
        text: The expression.
        replaces: The ref of the statement that is being changed, if one is.
    """

    kind: str
    subject: str
    text: str
    replaces: str

    @classmethod
    def of(cls, said: Statement, ref: str) -> Draft:
        if isinstance(said, Definition):
            return cls("define", said.name, said.expression, ref)
        return cls("do" if said.do else "never", said.do or said.never, said.when, ref)

    def statement(self) -> Statement:
        """Return what it states. Raises InputError."""
        kind = self.kind.strip()
        subject = self.subject.strip()
        text = self.text.strip()
        if kind == "define":
            return Definition(subject, text)
        return Rule(text, never=subject) if kind == "never" else Rule(text, do=subject)


@dataclass
class Tabs:
    lessons: LessonBrowser = field(default_factory=LessonBrowser)
    learned: PolicyBrowser = field(default_factory=PolicyBrowser)
    draft: Draft | None = None  # None until the statements have been opened
    stated: int = 0  # how many of this seat's drafts have been accepted
