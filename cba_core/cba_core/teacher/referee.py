"""Follows each robot's run through an episode, and says how the episode ended.

In a test, every run that begins counts, and one that is stopped, given up or helped has failed.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace

from cba_core.config.session import Session
from cba_core.enums import FINISHED, Activity, Mark, Phase, StopCommand
from cba_core.errors import InputError
from cba_core.records import Control, Ending, Request, Status, Step
from cba_core.robot.liveness import SILENCE
from cba_core.storage.entries.entry import Entry
from cba_core.storage.entries.evidence import EpisodeMark
from cba_core.storage.entries.lessons import LessonEntry
from cba_core.storage.entries.settings import PhaseChange
from cba_core.storage.log import Log
from cba_core.storage.timeline import Timeline
from cba_core.task.episode import Outcome
from cba_core.teacher.stop_state import StopState


class Referee:
    def __init__(self, session: Session, log: Log, timeline: Timeline, stop_state: StopState) -> None:
        self.listeners: list[Callable[[Ending], None]] = []  # also hear an ending again if its mark changes
        self.unmarked: int | None = None  # the episode whose mark was taken back, until a robot sets off anew
        self.time = 0.0  # on the robots' clock
        self._session = session
        self._log = log
        self._timeline = timeline
        self._stop_state = stop_state
        self._runs: dict[str, Outcome | None] = {}  # of the robots that have begun; None while it goes on
        self._idle: dict[str, str] = {}  # the robots whose episode ended before their first step, and how
        self._held_since: dict[str, tuple[float, str]] = {}
        self._episode = stop_state.control.episode
        self._test = log.test
        self._closing: tuple[Ending, Mapping[str, float]] | None = None

    @property
    def begun(self) -> bool:
        return bool(self._runs)

    @property
    def testing(self) -> bool:
        """Whether the episode belongs to a test, even if that has just been ended."""
        return bool(self._test)

    @property
    def _under_way(self) -> list[str]:
        return [robot for robot, outcome in self._runs.items() if outcome is None]

    @property
    def _needs_reset(self) -> bool:
        return bool(self._session.resets) and not self._stop_state.control.resetting

    def hear_step(self, step: Step) -> None:
        # Its next heartbeat would say so too late.
        self._held_since.pop(step.robot, None)
        if self._counts(step) and step.robot not in self._runs:
            self.unmarked = self.unmarked if self._runs else None
            self._runs[step.robot] = None

    def hear_request(self, request: Request) -> None:
        # A robot that is deployed has nobody to ask.
        if self._test and self._counts(request):
            self._runs.setdefault(request.robot, None)
            self._fail([request.robot], request.why_it_stood)

    def _counts(self, heard: Step | Request) -> bool:
        return heard.episode == self._episode and heard.revision >= self._test

    def hear_status(self, status: Status) -> None:
        robot = status.robot
        # A simulator holds a robot that waits for its turn, or for the others to finish.
        holds = (
            (Activity.OFFLINE,)
            if robot in self._session.simulated
            else (Activity.HELD, Activity.NO_BODY, Activity.STARTING, Activity.OFFLINE)
        )
        if status.activity in holds:
            since, _ = self._held_since.get(robot, (self.time, ""))
            self._held_since[robot] = since, status.hold
        elif status.episode == self._episode:
            self._held_since.pop(robot, None)
        if status.activity in FINISHED and status.episode == self._episode:
            success = float(status.activity == Activity.SUCCEEDED)
            if self._test and status.request_id and status.revision >= self._test:
                self._runs.setdefault(robot, None)  # it had to ask, which its request may say only later
            if robot not in self._runs:
                self._idle[robot] = "it began where an episode succeeds" if success else status.hold
            elif self._runs[robot] is None:
                self._runs[robot] = Outcome(success, "" if success else status.hold)

    def hear_entry(self, entry: Entry) -> None:
        if isinstance(entry, EpisodeMark):
            self._hear_mark(entry.episode, entry.mark)
        elif isinstance(entry, PhaseChange) and entry.value == Phase.TELEOPERATION:
            self._fail([entry.robot] if entry.robot else self._under_way, "it was taken over")
        if self._log.test != self._test:
            self._fail(
                self._under_way, "it was helped" if isinstance(entry, LessonEntry) else "it was given up"
            )
            # A test begins with a fresh episode. Robots that have not set off are in one.
            if self._test and self._runs:
                self._close(self._ending())
            elif self._log.test and (self._runs or self._idle or self._needs_reset):
                put_back = self._session.episode.put_back or self._needs_reset
                self._close(Ending(self._episode, why="a test began"), put_back=put_back)
            self._test = self._log.test

    def hear_control(self, control: Control) -> None:
        # Whatever held a robot may have ended with this, so each gets its time again.
        self._held_since = {robot: (self.time, hold) for robot, (_, hold) in self._held_since.items()}
        if control.episode == self._episode:
            self._fail(self._under_way, "it was paused" if control.paused else "it was stopped")
            return
        self._fail(self._under_way, "it was given up")
        given_up = (
            self._ending() if self._test and self._runs else Ending(self._episode, why="it was given up")
        )
        (ending, measures), self._closing = self._closing or (given_up, {}), None
        self._episode = control.episode
        self._runs = {}
        self._idle = {}
        if ending.runs:
            self._timeline.note(
                "episode", **{**measures, "episode": ending.episode, "success": ending.success}
            )
        self._announce(ending)

    def interrupt(self, why: str) -> None:
        """Fail the runs of a test that are under way."""
        self._fail(self._under_way, why)

    def _fail(self, robots: Sequence[str], why: str) -> None:
        if self._test:
            self._runs |= {robot: Outcome(0.0, why) for robot in robots if robot in self._under_way}

    def poll(self) -> None:
        """End the episode once no robot is left to run."""
        stuck = {
            robot: hold for robot, (since, hold) in self._held_since.items() if self.time - since > SILENCE
        }
        for robot, hold in stuck.items():
            self._fail([robot], f"it could not go on: {hold}")
        ended = len(self._runs) - len(self._under_way)
        if not (ended or self._idle):
            return
        # A simulated world would wait for ever for a robot that stands.
        if self._session.simulated == self._session.names:
            self._runs = {robot: own or Outcome(0.0) for robot, own in self._runs.items()}
        absent = (robot for robot in self._session.names if robot not in self._runs | self._idle)
        held = self._stop_state.control.holds
        if not self._under_way and all(held or self._session.simulated or r in stuck for r in absent):
            self._close(self._ending())

    def end_in_world(
        self, success: float, measures: Mapping[str, float], runs: Sequence[float], why: str
    ) -> None:
        """End the episode with a simulator's or an emulator's score, unless the robots judge their own runs."""
        self._runs = {robot: own or Outcome(success, why) for robot, own in self._runs.items()}
        judged = self._session.episode.ends and not self._session.simulated
        failed = any(own and own.success < success for own in self._runs.values())
        if judged or failed or (self._test and not self._runs):
            self._close(self._ending(), measures)
        else:
            apart = bool(runs) and self._session.apart
            self._close(Ending(self._episode, tuple(runs) or (success,), why, apart), measures)

    def markable(self, mark: Mark) -> int:
        """Return the episode that a mark would be for."""
        if self._session.simulated:
            raise InputError("The simulator scores these episodes itself.")
        if mark == Mark.GOOD and self._session.episode.judges_success:
            raise InputError(f"The session file says when an episode has succeeded. {self._session.ending}")
        if self.unmarked is None and not self._runs:
            last = self._timeline.tally.endings.get(self._episode - 1)
            told = (
                f" Episode {self._episode} has been counted as failed: {last.reason}."
                if last and last.runs and last.reason
                else ""
            )
            raise InputError(f"No robot has moved in this episode, so there is nothing to mark.{told}")
        return self._episode if self.unmarked is None else self.unmarked

    def _hear_mark(self, episode: int, mark: Mark) -> None:
        if episode == self._episode:
            self._close(replace(self._ending(), mark=mark))
        elif ending := self._timeline.tally.endings.get(episode):
            self.unmarked = None if mark else episode
            self._announce(replace(ending, mark=mark))

    def _ending(self) -> Ending:
        session = self._session
        runs = dict(self._runs)
        # A team is tested whole, and so is each robot's own policy.
        if runs and self._test and not session.apart:
            runs |= {
                r: Outcome(0.0, self._idle.get(r, "it never moved")) for r in session.names if r not in runs
            }
        whys = {robot: own.why for robot, own in runs.items() if own and own.why} if runs else self._idle
        several = len(session.names) > 1
        told = [f"{robot}: {why}" if several else why for robot, why in list(whys.items())[:3]]
        scores = tuple(own.success if own else None for own in runs.values())
        why = "; ".join(told)
        if not runs:
            why = f"no robot moved: {why}" if told else "no robot moved"
        return Ending(self._episode, scores, why, session.apart and not session.simulated)

    def _close(
        self, ending: Ending, measures: Mapping[str, float] | None = None, put_back: bool | None = None
    ) -> None:
        put_back = self._session.episode.put_back or ending.success < 1 if put_back is None else put_back
        self._closing = ending, measures or {}
        self._stop_state.command(StopCommand.NEW_EPISODE, put_back=put_back)
        self._closing = None

    def _announce(self, ending: Ending) -> None:
        self._timeline.note("ending", **asdict(ending))
        for listener in self.listeners:
            listener(ending)
