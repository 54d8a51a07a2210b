"""A frozen policy as the way in which one of a task's actions is carried out."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from cba_core.task.description import Task
from cba_core.task.episode import Episode


@dataclass(frozen=True)
class TaughtSkill:
    """One use of a frozen policy as a step of another.

    Args:
        name: What the teacher and the log call its policy. This is the name of its file, without the ending.
        path: Its file.
        digest: Of that file.
        task: What it senses and does.
        episode: What ends it.
        given: For some of its features, an expression over the caller's state and the values of the action.
        features, actions: What the body calls each feature that it reads, and each primitive that it uses.
        skills: By action, the taught skills that it has itself.
    """

    name: str
    path: Path
    digest: str
    task: Task
    episode: Episode
    given: Mapping[str, str] = field(default_factory=dict)
    features: Mapping[str, str] = field(default_factory=dict)
    actions: Mapping[str, str] = field(default_factory=dict)
    skills: Mapping[str, "TaughtSkill"] = field(default_factory=dict)


Skills = Mapping[str, TaughtSkill]  # by the action that each carries out


def within(skills: Skills) -> Iterator[TaughtSkill]:
    """Yield each skill, and then those that it has, at any depth."""
    for skill in skills.values():
        yield skill
        yield from within(skill.skills)
