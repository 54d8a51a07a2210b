"""A teacher drives by stick. The robot follows without stopping, and picks the few moments that teach it something."""

import json
from collections import deque
from dataclasses import asdict, dataclass

from cba_core import limits
from cba_core.errors import InputError
from cba_core.kinds.values import State
from cba_core.method import Decision
from cba_core.task import Task

REPEAT_SECONDS, LAPSE_SECONDS = 0.1, 0.35  # a stick's position is sent this often, and holds this long
REACTION_SECONDS = 0.3  # a hand answers what the eye saw this much earlier
_SETTLING_SECONDS = 0.5  # at first the hand is still on its way
_LESSON_SECONDS = 0.8  # between two lessons, so that the policy has the one before it is asked about the next


@dataclass(frozen=True)
class Steering:
    robot: str
    choice: str  # empty once the stick is let go
    epoch: int
    teacher: str = ""
    teaches: bool = True  # a stick at rest says only that the teacher is thinking

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Steering":
        try:
            steering = cls(**json.loads(text[: 2 * limits.TEXT_LENGTH]))
            texts = steering.robot, steering.choice, steering.teacher
            if all(map(limits.is_printable, texts)) and len(steering.teacher) <= limits.NAME_LENGTH:
                return steering
        except (ValueError, TypeError, AttributeError, RecursionError):
            pass
        raise InputError(f"expected a robot, a choice and an epoch as JSON, got {text!r:.60}")


def teaches(task: Task, choice: str, decision: Decision) -> bool:
    """A moment teaches something if the policy would have asked then, or done otherwise than the stick."""
    return decision.ask or not task.agree(choice, decision.choice)


class Stretch:
    """The steps of one drive by stick."""

    def __init__(self, began: float) -> None:
        self._steps: deque[tuple[float, str, State]] = deque(maxlen=64)
        self._next_lesson = began + _SETTLING_SECONDS

    def add(self, stamp: float, step: str, state: State) -> None:
        self._steps.append((stamp, step, state))

    def answered(self, now: float) -> tuple[str, State] | None:
        """Return the step whose state the hand is answering now, unless it is too soon for a lesson."""
        if now < self._next_lesson or not self._steps:
            return None
        _, step, then = min(self._steps, key=lambda one: abs(now - one[0] - REACTION_SECONDS))
        return step, then

    def taught(self, now: float) -> None:
        self._next_lesson = now + _LESSON_SECONDS
