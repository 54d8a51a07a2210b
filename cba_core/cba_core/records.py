"""What the parts of a session tell each other. Each record has the fields of its namesake in cba_msgs.

A message's `others` are among the values of its record's state.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from cba_core.enums import Activity, Chooser, EndingKind, Mark, Phase, Reason, ResetState, StepOutcome
from cba_core.kinds.values import State

# This ends the detail of a request whose state is not the one in which its robot now stands.
ON_THE_MOVE = "it met this state on the move, and has braked since"
_STOOD: dict[str, str] = {
    Reason.UNTAUGHT: "it had not been shown anything",
    Reason.UNFAMILIAR: "it stood still, in a state unlike any that it was shown",
    Reason.TORN: "it stood still, since it was torn between two actions",
    Reason.ARRIVED: "it stood still at a place, and did not know what comes next",
    Reason.CIRCLING: "it stood still, since it was getting nowhere",
    Reason.TELEOPERATION: "it was taken over",
    Reason.BLOCKED: "it was blocked",
    Reason.FAILED: "a step failed",
}


@dataclass(frozen=True)
class Observation:
    stamp: float = 0.0
    boot_id: str = ""
    number: int = 0
    names: tuple[str, ...] = ()
    values: State = ()
    episode: int = 0
    epoch: int = 0
    moving: bool = False
    held: bool = False
    resting: bool = False
    last_decision: str = ""
    steerable: bool = False
    outcome: StepOutcome = StepOutcome.PENDING
    detail: str = ""
    hold: str = ""
    progress: str = ""
    simulated: bool = False
    simulated_time: float = 0.0
    reset: ResetState = ResetState.NONE

    @property
    def time(self) -> float:
        """The seconds on the body's own clock, by which memories and episodes are timed."""
        return self.simulated_time if self.simulated else self.stamp


@dataclass(frozen=True)
class Goal:
    decision_id: str
    action: str
    boot_id: str
    epoch: int
    observation: int
    by_teacher: bool = False


@dataclass(frozen=True)
class Shared:
    robot: str
    boot_id: str
    episode: int
    names: tuple[str, ...]
    values: State


@dataclass(frozen=True)
class Status:
    robot: str
    boot_id: str
    activity: Activity
    revision: int = 0
    request_id: str = ""
    hold: str = ""
    progress: str = ""
    episode: int = 0


@dataclass(frozen=True)
class Request:
    id: str
    robot: str
    policy: str = ""
    state: State = ()
    suggestion: str = ""
    rival: str = ""
    confidence: float = 0.0
    reason: str = ""
    revision: int = 0
    episode: int = 0
    detail: str = ""
    decision_id: str = ""

    @property
    def met_on_the_move(self) -> bool:
        """Whether its state is from just before the robot braked."""
        return self.detail.endswith(ON_THE_MOVE)

    @property
    def why_it_stood(self) -> str:
        """Why a run has failed, if the robot had to make this request when it should have managed alone."""
        why = _STOOD.get(self.reason, f"it stood still to ask ({self.reason})")
        return f"{why}: {self.detail.removesuffix('.')}" if self.detail else why


@dataclass(frozen=True)
class Step:
    """Sent as cba_msgs/Decision."""

    id: str
    robot: str
    policy: str
    state: State
    action: str
    confidence: float = 0.0
    revision: int = 0
    chooser: Chooser = Chooser.ROBOT
    # The request that it answers. By stick, it names the earlier step that its choice is a lesson for.
    request_id: str = ""
    episode: int = 0
    resting: bool = False

    @property
    def ref(self) -> str:
        """The id under which a label on this step's state is stored."""
        return self.request_id if self.chooser == Chooser.TEACHER and self.request_id else self.id


@dataclass(frozen=True)
class Control:
    session: str = ""
    epoch: int = 0
    stopped: bool = False
    paused: bool = False
    repositioning: bool = False
    releases: int = 0
    episode: int = 0
    resetting: bool = False
    reset_failure: str = ""

    @property
    def holds(self) -> bool:
        return bool(self.hold)

    @property
    def waits_for_a_person(self) -> bool:
        """Whether the robots have to be put back by hand."""
        return self.repositioning and not self.resetting

    @property
    def hold(self) -> str:
        if self.stopped:
            return "stopped until the next release"
        if self.paused:
            return "paused"
        if self.resetting:
            return "being put back for the next episode"
        cause = f"the reset failed ({self.reset_failure}), so it is " if self.reset_failure else ""
        return f"{cause}waiting to be put back in place; then resume" if self.repositioning else ""


@dataclass(frozen=True)
class Receipt:
    """The teacher node's reply to an input."""

    accepted: bool
    message: str = ""
    revision: int = 0


@dataclass(frozen=True)
class Robot:
    name: str
    policy: str
    online: bool
    activity: Activity
    phase: Phase
    autonomy: float
    accuracy: float
    steps: int
    autonomous_steps: int
    inputs: int
    revision: int
    state: State
    action: str
    hold: str = ""
    progress: str = ""


@dataclass(frozen=True)
class Fleet:
    robots: tuple[Robot, ...]
    time: float
    demonstrations: int
    corrections: int
    mean_wait: float
    suggestions: bool
    conflicts: tuple[str, ...]
    problem: str


@dataclass(frozen=True)
class Tick:
    boot_id: str
    number: int
    time: float
    episode: int
    epoch: int
    robots: tuple[str, ...]
    observations: tuple[int, ...]
    over: bool = False
    success: float = 0.0
    measures: str = ""
    runs: tuple[float, ...] = ()
    why: str = ""


@dataclass(frozen=True)
class Settled:
    party: str
    boot_id: str
    tick: int
    revision: int
    epoch: int
    robots: tuple[str, ...] = ()
    requests: tuple[str, ...] = ()
    decisions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Ending:
    """How an episode ended. One with no `runs` was no attempt, or was given up outside a test."""

    episode: int
    runs: Sequence[float | None] = ()  # each robot's success, or the team's; None leaves it to the `mark`
    why: str = ""  # it fell short, or has no runs
    apart: bool = False  # no run says anything of another
    mark: Mark = Mark.NONE

    def __post_init__(self) -> None:
        # An ending that was stored, or sent as JSON, has the mark's text.
        object.__setattr__(self, "mark", Mark(self.mark))

    @property
    def scores(self) -> tuple[float, ...]:
        return tuple(float(self.mark == Mark.GOOD) if run is None else run for run in self.runs)

    @property
    def success(self) -> float:
        return sum(self.scores) / len(self.runs) if self.runs else 0.0

    @property
    def reason(self) -> str:
        """Why it is no full success, if it is not."""
        marked = {Mark.GOOD: "", Mark.BAD: "it was marked as bad", Mark.NONE: "its mark was taken back"}
        return self.why or (marked[self.mark] if None in self.runs else "")

    @property
    def kind(self) -> EndingKind:
        if not self.runs:
            return EndingKind.UNCOUNTED
        return {0.0: EndingKind.FAILED, 1.0: EndingKind.SUCCEEDED}.get(self.success, EndingKind.PARTIAL)

    def __str__(self) -> str:
        """Return the words that follow "Episode 7"."""
        words = {EndingKind.PARTIAL: f"scored {self.success:.0%}", EndingKind.UNCOUNTED: "does not count"}
        ended = words.get(self.kind, self.kind)
        return f"{ended}: {self.reason}" if self.reason else ended


@dataclass(frozen=True)
class Event:
    """A line of the session's history, kept for reports. It has no part in any policy.

    Kinds and their data:
      step        action, chooser, resting; wrong, if a scripted teacher judged it
      setback     id of the step, outcome (blocked or failed), detail; alone, if it counted as autonomous
      request     id, reason
      closed      id, waited, outcome (answered, released or dropped)
      episode     episode, success and the world's measures
      ending      the fields of an Ending; a later one for the same episode replaces it
      evaluation  inputs, success
      control     stopped, paused, repositioning, episode
      presence    online
    """

    time: float  # seconds on the session clock
    wall: float  # Unix time
    kind: str
    robot: str
    data: dict
