"""What the teacher node knows: it hears what robots ask and do, and keeps the queue."""

from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from cba_core import limits
from cba_core.config.session import Session
from cba_core.enums import Activity, Chooser, Phase, Reason, RequestFate, StopCommand
from cba_core.errors import InputError
from cba_core.records import Control, Ending, Receipt, Request, Status, Step
from cba_core.storage.compatibility import difference, register_session
from cba_core.storage.entries.entry import Entry
from cba_core.storage.entries.lessons import Correction, Demonstration, Label, LessonEntry
from cba_core.storage.field_record import stored_standstills
from cba_core.storage.log import Log
from cba_core.storage.meaning import changes, stored_meanings
from cba_core.storage.store import Store
from cba_core.storage.timeline import Timeline
from cba_core.task import Task
from cba_core.teacher.hindsight import Hindsight
from cba_core.teacher.members import OFFLINE, Member, Witnessed, precedes
from cba_core.teacher.oversight import UncorrectedSteps
from cba_core.teacher.queue import RequestQueue
from cba_core.teacher.referee import Referee
from cba_core.teacher.scenes import Scenes
from cba_core.teacher.spot_checks import SpotChecks
from cba_core.teacher.stop_state import StopState

STANDSTILL_SECONDS = 60.0


class TeachingState:
    def __init__(self, session: Session, store: Store) -> None:
        register_session(store, session)
        self.session = session
        self.store = store
        self.tasks = store.tasks()
        self._meanings = stored_meanings(store)
        self.log = Log(store.entries(), session.first_settings, self.tasks)
        self.timeline = Timeline(store)
        given_here = (e for e in self.log.entries if not (isinstance(e, LessonEntry) and e.imported))
        self.timeline.time = max([self.timeline.time, *(entry.time for entry in given_here)])
        self.queue = RequestQueue(self.timeline)
        self.stop_state = StopState(
            store.get("id"), store.folder, session.simulated != session.names, session.resets
        )
        if session.resets and session.in_ros_simulator:
            self.stop_state.begin_reset()
        self.stop_state.listeners.append(self._control_changed)
        self.members: dict[str, Member] = {}
        self._statuses: dict[str, Status] = {}  # each robot's newest
        self.scenes = Scenes(store.folder)
        self.hindsight = Hindsight(session)
        self.judge: Callable[[Step], bool] | None = None  # says whether a step was wrong
        # A step that goes uncorrected counts as approved only if somebody could have seen it.
        self.watched: Callable[[], bool] = lambda: session.teacher == "scripted"
        self.step_listeners: list[Callable[[Member], None]] = []
        self._uncorrected: dict[str, UncorrectedSteps] = defaultdict(UncorrectedSteps)
        for robot, policy in store.get("robots").items():
            self._add_member(robot, policy)
        for entry in self.log.entries:
            self.credit(entry)
        field = stored_standstills(store)
        self.spot_checks = SpotChecks(field, self.tasks, store.get("robots"))
        self.referee = Referee(session, self.log, self.timeline, self.stop_state)
        self.referee.listeners.append(self._ended)
        self._corrections = self.log.counts[Correction.kind]  # when the episode began
        self._stood: list[Request] = []  # where robots stood still in this episode of a test

    @property
    def control(self) -> Control:
        return self.stop_state.control

    @property
    def troubles(self) -> int:
        """Count the corrections, and the questions that were more than a close call."""
        return self.timeline.tally.standstills + self.log.counts[Correction.kind]

    @property
    def results(self) -> list[tuple[int, float]]:
        """The newest episodes that were scored, each with its success."""
        return [(one.episode, one.success) for one in self.timeline.tally.endings.values() if one.runs]

    def command(self, name: StopCommand, input_id: str = "", epoch: int = 0) -> Receipt:
        """A new episode puts simulated robots back, and nothing may move while they are held."""
        halted = self.control.stopped or self.control.paused
        if name == StopCommand.NEW_EPISODE and self.session.simulated and halted:
            return Receipt(False, f"no new episode while the robots are {self.control.hold}")
        return self.stop_state.command(name, input_id, epoch)

    def end_standstill(self) -> None:
        """Nobody answers a frozen policy, so a simulated episode would wait for its unsure robot for ever."""
        if self.session.frozen and self.session.simulated == self.session.names and not self.control.holds:
            waits = (self.queue.waited(request) for request in self.ordered())
            if max(waits, default=0.0) * self.session.speed > STANDSTILL_SECONDS:
                self.end_episode(0.0, {"stood_still": 1.0}, why="a robot stood still")

    def advance(self, seconds: float, robot_seconds: float | None = None) -> None:
        """Let time pass. `robot_seconds` is for robots whose clock has another pace than the session's."""
        if not self.control.holds:
            self.timeline.time += seconds
            self.referee.time += seconds if robot_seconds is None else robot_seconds
        self.referee.poll()

    def ordered(self) -> list[Request]:
        order = self.session.arbitrations.get(self.log.arbitration, self.session.arbitration)
        return self.queue.ordered(order, self.tasks)

    def spot_check(self) -> Request | None:
        busy = self.queue or self.session.frozen or self.log.test
        request = None if busy else self.spot_checks.next(self.log)
        self.scenes.pin([*self.spot_checks.suggested, *filter(None, [request])])
        if request:
            self.queue.remember(request)
        return request

    def skip_spot_check(self, request_id: str) -> None:
        self.spot_checks.skip(request_id)
        self.queue.version += 1

    def join(self, robot: str, policy: str, task: Task, recipe: Mapping[str, Any]) -> None:
        """Admit a robot, unless it would learn something else from this log than the others do."""
        for key, value in self.session.recipe.items():
            if recipe.get(key) != value:
                raise InputError(f"{robot} has {key} {recipe.get(key)!r}, but the session has {value!r}")
        known = self.tasks.get(policy, task)
        if change := difference(known, task):
            raise InputError(f"{robot} has another task than the session's policy {policy!r}: {change}")
        if changed := changes(self._meanings.get(policy, {}), recipe.get("meaning", {})):
            raise InputError(f"{robot} has another session file than the teacher node: {changed[0]}")
        for name, digest in recipe.get("skills", {}).items():
            if name not in self.session.skills or self.session.skills[name].digest != digest:
                raise InputError(f"{robot} has another file for the skill {name!r} than the teacher node")
        if robot in self.members:
            if self.members[robot].policy != policy:
                raise InputError(f"{robot} has the policy {self.members[robot].policy!r} in this session")
            return
        if len(self.members) >= limits.ROBOTS:
            raise InputError(f"the session has reached its limit of {limits.ROBOTS} robots")
        self.store.set(
            tasks=self.store.get("tasks") | {policy: known.to_dict()},
            robots=self.store.get("robots") | {robot: policy},
        )
        self.tasks[policy] = known
        self._add_member(robot, policy)

    def _add_member(self, robot: str, policy: str) -> None:
        self.members[robot] = Member(robot, policy, deque(maxlen=self.session.phases.window))

    def fault_in(self, heard: Status | Request | Step) -> str:
        """Return what is wrong with a message from the network, if anything is."""
        member = self.members.get(heard.robot)
        if member is None:
            return "no such robot has joined"
        try:
            if not isinstance(heard, Status) and heard.id:
                policy = heard.policy if heard.policy in self.session.skills else member.policy
                self.tasks[policy].check_state(heard.state)
                if choice := heard.action if isinstance(heard, Step) else heard.suggestion:
                    self.tasks[policy].check_action(choice)
                if heard.policy != policy:
                    return f"it names the policy {heard.policy!r}"
        except InputError as error:
            return str(error)
        return ""

    def hear_status(self, status: Status) -> None:
        member = self.members[status.robot]
        member.activity = status.activity
        member.revision = status.revision
        member.boot_id = status.boot_id
        member.hold = status.hold
        member.progress = status.progress
        if self.log.test and member.request and not self.queue.open_for(member.name):
            member.activity, member.hold = Activity.FAILED, member.request.why_it_stood
        self.referee.hear_status(status)
        self._statuses[status.robot] = status
        self.stop_state.follow_reset(self._statuses)
        if not member.online:
            member.online = True
            self.timeline.note("presence", member.name, online=True)
            self._enqueue(member)

    def lose(self, robot: str) -> None:
        member = self.members[robot]
        if member.online:
            member.online = False
            member.activity = Activity.OFFLINE
            member.hold = OFFLINE
            member.progress = ""
            self.timeline.note("presence", robot, online=False)
            self.queue.close(robot, RequestFate.DROPPED)
            self.referee.hear_status(
                Status(robot, member.boot_id, Activity.OFFLINE, hold="its program has gone")
            )

    def hear_request(self, request: Request) -> None:
        member = self.members[request.robot]
        if not request.id:
            member.request = None
            self.queue.close(member.name, RequestFate.RELEASED)
            return
        self.queue.remember(request)
        self.scenes.note(request.id, request.robot)
        self.hindsight.hear(request)
        self.referee.hear_request(request)
        if self.log.test:
            self._stood.append(request)
        if not precedes(request.id, member.newest_id):
            member.request = request
            member.show(request)
            member.newest_id = request.id
            member.pace.end(self.timeline.time)
            self._discount(member)
            self._enqueue(member)

    def _discount(self, member: Member) -> None:
        """A step that was blocked or failed is no evidence of autonomy. It and its request come in any order."""
        step = member.counted
        request = member.request
        if step is None or request is None or request.decision_id != step.id:
            return
        member.counted = None
        member.streak = 0
        if request.reason == Reason.BLOCKED:
            member.blocked.append(step)
            self.queue.version += 1
        alone = step.chooser == Chooser.ROBOT and not step.resting
        if alone:
            self._uncorrected[step.policy].discard_newest()
        self.timeline.note(
            "setback", member.name, id=step.id, outcome=request.reason, detail=request.detail, alone=alone
        )

    def _enqueue(self, member: Member) -> None:
        request = member.request if member.online else None
        # An answer would end a test, so what a robot asks in one comes back afterwards, as a spot check.
        shown = request and (not self.log.test or request.reason == Reason.TELEOPERATION)
        if request and shown and request.id not in self.log.labels:
            self.queue.put(request)

    def hear_step(self, step: Step) -> None:
        member = self.members[step.robot]
        newest = self.timeline.tally.newest_step.get(step.robot, "")
        if step.id in member.recent:
            return
        member.witness(Witnessed(step, self.timeline.time))
        self.scenes.note(step.id, step.robot)
        self.hindsight.hear(step)
        # After a restart, DDS delivers steps again that are already on record.
        if step.id == newest or precedes(step.id, newest):
            return
        if not precedes(step.id, member.newest_id):
            member.newest_id = step.id
            member.pace.begin(self.timeline.time)
        if member.request and precedes(member.request.id, step.id):
            member.request = None
            self.queue.close(member.name, RequestFate.RELEASED)
        self.referee.hear_step(step)
        alone = step.chooser == Chooser.ROBOT
        verdict = {"wrong": self.judge(step)} if self.judge and alone else {}
        self.timeline.note(
            "step",
            step.robot,
            id=step.id,
            action=step.action,
            chooser=step.chooser,
            resting=step.resting,
            **verdict,
        )
        if alone and not step.resting:
            if self.watched():
                member.streak += 1
                self._uncorrected[step.policy].add(self.timeline.time)
            if self.log.test or (self.log.phase(step.robot) == Phase.CONFIDENT and not self.session.frozen):
                self.spot_checks.hear(step, self.log, routine=not (self.session.simulated or self.log.test))
        if member.counted:
            member.blocked.clear()
        member.counted = step
        self._discount(member)
        for listener in self.step_listeners:
            listener(member)

    def uncorrected(self, policy: str) -> int:
        return self._uncorrected[policy].count(self.timeline.time)

    def credit(self, entry: Entry) -> None:
        """Bring a robot's figures and the queue up to date with an entry in the log."""
        if not isinstance(entry, Label) or entry.imported or entry.robot not in self.members:
            return
        member = self.members[entry.robot]
        member.inputs += 1
        member.streak = 0
        self._uncorrected[entry.policy].clear()
        if isinstance(entry, Demonstration):
            member.matches.append(self.log.foreseen(entry))
        request = self.queue.open_for(member.name)
        if request and request.id == entry.ref:
            self.scenes.note(request.id, member.name)  # as the teacher saw it
            self.queue.close(member.name, RequestFate.ANSWERED)

    def hear_entry(self, entry: Entry) -> None:
        """Follow up a new entry, once the robots have been told of it."""
        self.referee.hear_entry(entry)
        if isinstance(entry, Label):
            self.scenes.keep(entry.ref)
            self.hindsight.keep(entry)
        if isinstance(entry, Demonstration) and self.queue.picked == entry.robot:
            stays_first = self.log.arbitration == "pick" or self.log.phase(entry.robot) == Phase.TELEOPERATION
            if not stays_first:
                self.queue.picked = ""

    def end_episode(
        self, success: float, measures: Mapping[str, float], runs: Sequence[float] = (), why: str = ""
    ) -> None:
        self.referee.end_in_world(success, measures, runs, why)

    def _ended(self, ending: Ending) -> None:
        corrected = self.log.counts[Correction.kind] > self._corrections
        self.spot_checks.end_episode(ending, corrected, self._stood, self.log)
        self._corrections = self.log.counts[Correction.kind]
        self._stood = []

    def _control_changed(self, control: Control) -> None:
        for member in self.members.values():
            member.request = None
            member.blocked.clear()
            self.queue.close(member.name, RequestFate.DROPPED)
        self.referee.hear_control(control)
        state = {key: getattr(control, key) for key in ("stopped", "paused", "repositioning", "episode")}
        self.timeline.note("control", **state)
