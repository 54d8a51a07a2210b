"""The names of the states that robots, requests and tests are in, and of what a teacher can command.

Each member is also its text, so it goes into a message or the log as it is, and equals what is read back.
"""

from enum import Enum


class TextEnum(str, Enum):
    """Stands in for `enum.StrEnum`, which Python 3.10 lacks."""

    def __str__(self) -> str:
        return str(self.value)

    def __repr__(self) -> str:
        return repr(self.value)


class Phase(TextEnum):
    """When a robot asks. A session's own rules take it through these in order."""

    TELEOPERATION = "teleoperation"  # at every step
    CONFIDENT = "confident"  # when it is unsure
    AUTONOMOUS = "autonomous"  # only after a step has gone wrong


class Reason(TextEnum):
    """Why a robot acts or asks. A gate of the user's own may give any other word."""

    CONFIDENT = "confident"
    STATED = "stated"  # a rule says what to do
    UNTAUGHT = "untaught"
    UNFAMILIAR = "unfamiliar"
    TORN = "torn"  # two choices are about as likely
    ARRIVED = "arrived"  # it would only repeat a reach that has ended
    CIRCLING = "circling"  # it gets nowhere
    FORBIDDEN = "forbidden"  # a rule is against what it would do
    TELEOPERATION = "teleoperation"
    BLOCKED = "blocked"  # its last step was
    FAILED = "failed"  # its last step did
    SPOT_CHECK = "spot_check"  # no robot waits for the answer


class StepOutcome(TextEnum):
    """How a robot's last step has ended."""

    PENDING = ""  # it is under way, or there has been none
    DONE = "done"
    BLOCKED = "blocked"
    FAILED = "failed"
    CANCELLED = "cancelled"
    REFUSED = "refused"  # the body never began it


class ResetState(TextEnum):
    """How far a body has got with the session's `episode.reset`. Each is also an activity."""

    NONE = ""
    RUNNING = "resetting"
    DONE = "in_place"
    FAILED = "not_in_place"


class Activity(TextEnum):
    """What a robot says that it is doing."""

    STARTING = "starting"
    NO_BODY = "no_body"
    HELD = "held"
    STOPPING = "stopping"  # it is held, but has not come to a standstill
    RESETTING = "resetting"  # its reset puts it back
    IN_PLACE = "in_place"  # its reset has ended well
    NOT_IN_PLACE = "not_in_place"  # its reset has failed
    IDLE = "idle"  # it is served, and has no goal
    LEARNING = "learning"
    ASKING = "asking"
    ACTING = "acting"
    SUCCEEDED = "succeeded"  # its episode has
    FAILED = "failed"  # its episode has
    OFFLINE = "offline"  # the teacher node says this of a robot that has gone silent


class JobStatus(TextEnum):
    """How a job stands."""

    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    UNSURE = "unsure"  # it would have had to ask a teacher
    CANCELLED = "cancelled"  # by its caller


class Chooser(TextEnum):
    """Who chose a step."""

    ROBOT = "robot"
    TEACHER = "teacher"
    STICK = "stick"


class SettingKey(TextEnum):
    """A key of the service `teacher/configure`."""

    PHASE = "phase"
    AUTONOMY = "autonomy"
    ARBITRATION = "arbitration"
    SUGGESTIONS = "suggestions"
    PICK = "pick"  # puts a robot first in the queue
    SKIP = "skip"  # passes over the spot check with that id
    HOLD = "hold"  # keeps a robot standing while it is corrected
    NAME = "name"  # gives a guest a name
    MARK = "outcome"
    TEST = "test"
    SAY = "say"
    UNSAY = "unsay"


class Switch(TextEnum):
    """The value of the settings `hold` and `test`."""

    ON = "on"
    OFF = "off"


class Mark(TextEnum):
    """How a teacher says that an episode went."""

    GOOD = "good"
    BAD = "bad"
    NONE = ""  # it was not marked, or the mark has been taken back


class EndingKind(TextEnum):
    """How an episode counts."""

    SUCCEEDED = "succeeded"
    PARTIAL = "partial"  # its score is between 0 and 1
    FAILED = "failed"
    UNCOUNTED = "uncounted"  # it was no attempt


class StopCommand(TextEnum):
    """What changes whether robots may move. Each is also a service of the teacher node."""

    STOP_ALL = "stop_all"
    RELEASE = "release"
    PAUSE = "pause"
    RESUME = "resume"
    NEW_EPISODE = "new_episode"

    @property
    def halts(self) -> bool:
        """Whether it stops robots. Such a command is never refused."""
        return self in (StopCommand.STOP_ALL, StopCommand.PAUSE)


class RequestFate(TextEnum):
    """How a request left the queue."""

    ANSWERED = "answered"
    RELEASED = "released"  # its robot went on without an answer
    DROPPED = "dropped"  # its robot was stopped, went offline or asked something else


class EvidenceSource(TextEnum):
    """Where the episodes of a readiness test were run."""

    BACKGROUND = "simulated"  # in a simulator of the test's own
    LIVE = "live"  # by the session's simulated robots
    ROS_SIMULATOR = "ros_simulator"  # by the session's robots, in a simulator behind their topics
    EMULATED = "emulated"
    REAL = "real"


# After these outcomes a robot asks, and gives the reason of the same name.
SETBACKS = (StepOutcome.BLOCKED, StepOutcome.FAILED)
FINISHED = (Activity.SUCCEEDED, Activity.FAILED)
