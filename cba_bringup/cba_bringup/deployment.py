"""A frozen policy and its robots' bridge in one process, with no teacher node."""

import pkgutil
import sys
import time
import uuid
from pathlib import Path
from typing import Any

from rclpy.node import Node
from std_srvs.srv import Trigger

from cba_bringup.files import write_output
from cba_core import records
from cba_core.config.session import Session
from cba_core.enums import FINISHED, Activity, JobStatus, StopCommand
from cba_core.nodes.convert import to_message, to_record
from cba_core.nodes.learners import LearnerHost
from cba_core.nodes.qos import LATCHED
from cba_core.nodes.run_server import RunServer
from cba_core.nodes.running import every
from cba_core.robot.executive import Executive
from cba_core.robot.orders import on_offer
from cba_core.storage.field_record import FieldRecord
from cba_core.task.episode import Outcome
from cba_core.teacher.stop_state import StopState
from cba_msgs import msg, srv

_POLL_SECONDS, _SAVE_SECONDS = 0.1, 2.0
_STANDSTILL_SECONDS = 2.0  # for which a process that is ending waits for its robots to stand
_SHUT_DOWN = "its server was shut down"


class FrozenLearners(LearnerHost):
    """They have no session to join, and no log to wait for."""

    def __init__(self) -> None:
        super().__init__()
        self.executives = self._group.executives
        self._group.hear_entries((), 0)
        for executive in self.executives.values():
            executive.admitted = True

    def step(self) -> None:
        """Let the robots act on what has just been asked of them."""
        self._step()


class Deployment(Node):
    """Keeps the stop state and the field record. Its own robots hear it on `control`, in place of a teacher's."""

    def __init__(
        self, learners: FrozenLearners, control: str, release: bool, record: FieldRecord, file: Path
    ) -> None:
        self._executives, self._session = learners.executives, learners.session
        first = next(iter(self._executives))
        super().__init__(
            f"deployment_{first}", namespace=learners.get_namespace(), use_global_arguments=False
        )
        self._release_service = f"{self.get_namespace()}/{first}/release"
        self._record, self._file, self._unsaved = record, file, False
        self._asked: dict[str, str] = {}
        self._said: dict[str, object] = {}
        self._connected = False
        self._state = self._new_state()
        publisher = self.create_publisher(msg.Control, control, LATCHED)
        self._state.listeners.append(lambda state: publisher.publish(to_message(state, msg.Control)))
        self._stop()
        self._release_when_connected = release
        for robot in self._executives:
            self.create_service(Trigger, f"{robot}/release", self._on_release)
            self.create_subscription(msg.Request, f"{robot}/demonstration_request", self._on_request, LATCHED)
        self.create_service(srv.Command, "teacher/stop_all", self._on_stop_all)
        self.create_subscription(msg.Control, "teacher/control", self._on_teacher, LATCHED)
        self.create_subscription(msg.Tick, "world", self._on_tick, LATCHED)
        every(self, _POLL_SECONDS, self._watch)
        every(self, _SAVE_SECONDS, self._save)

    def _new_state(self) -> StopState:
        return StopState(uuid.uuid4().hex, None)

    def _stop(self) -> None:
        self._release_when_connected = False
        self._state.command(StopCommand.STOP_ALL)

    def _on_teacher(self, control: Any) -> None:
        """A teacher node of the same name can stop these robots, and never start them."""
        if control.stopped:
            self._stop()

    def _on_stop_all(self, _: Any, response: Any) -> Any:
        self._stop()
        response.accepted = True
        return response

    def _on_release(self, _: Any, response: Any) -> Any:
        if self._connected:
            self._release()
        response.success = self._connected
        response.message = (
            f"released {', '.join(self._executives)}" if self._connected else "not connected yet"
        )
        return response

    def _release(self) -> None:
        if any(executive.run.outcome for executive in self._executives.values()):
            self._state.command(StopCommand.NEW_EPISODE)
        self._state.command(StopCommand.RELEASE)

    def _on_request(self, message: Any) -> None:
        request = to_record(message, records.Request)
        if request.id and request.id != self._asked.get(request.robot):
            self._asked[request.robot], self._unsaved = request.id, True
            self._record.hear(request)

    def _on_tick(self, tick: Any) -> None:
        """A rehearsal's episodes follow each other, unless the robots judge their own as real ones would."""
        session, control = self._session, self._state.control
        judge_their_own = session.episode.ends and not session.simulated
        real = any(session.robot(name).body == "hardware" for name in self._executives)
        if tick.over and tick.episode == control.episode and not (real or judge_their_own or control.holds):
            say(f"Episode {tick.episode + 1}: success {tick.success:.0%}")
            self._state.command(StopCommand.NEW_EPISODE)

    def _watch(self) -> None:
        control, executives = self._state.control, self._executives.values()
        heard = all(
            e.senses.reading and e.observation and e.observation.epoch == control.epoch for e in executives
        )
        if heard and not self._connected:
            self._connected = True
            if self._release_when_connected:
                say("Connected.")
                self._release()
            else:
                say(f"Connected, and stopped. To go, call {self._release_service}.")
        for executive in executives:
            if executive.observation or self._connected:  # its body is in this process, and about to speak
                self._report(executive)
        self._go_on(heard)

    def _go_on(self, heard: bool) -> None:
        """Begin the next episode, if the robots need not be put back."""
        runs = (executive.run for executive in self._executives.values())
        succeeded = all(run.outcome and run.outcome.success == 1 and run.begun for run in runs)
        if heard and succeeded and not (self._session.episode.put_back or self._state.control.holds):
            self._state.command(StopCommand.NEW_EPISODE)

    def _report(self, executive: Executive) -> None:
        """Say what a robot does whenever that changes."""
        request, status = executive.request, executive.status
        doing, why = status.hold or ("stands still" if request else "running"), ""
        if status.activity == Activity.STOPPING:
            doing = f"not stopped yet: {doing}"
        elif status.activity in FINISHED:
            doing = doing if status.activity == Activity.SUCCEEDED else f"its episode has failed: {doing}"
            if self._session.episode.put_back or status.activity == Activity.FAILED:
                why = f". It stands until you call {self._release_service}."
        elif request and not status.hold:
            why = f": {request.reason}"
        # Sensor noise can change a standing robot's reason with every reading, so that is said only once.
        news = doing, status.episode if status.activity in FINISHED else None
        if news != self._said.get(executive.name):
            self._said[executive.name] = news
            say(f"{executive.name}: {doing}{why}")

    def _save(self) -> None:
        if self._unsaved:
            try:
                write_output(self._file, self._record.to_json(), force=True)
                self._unsaved = False
            except OSError as error:
                self.get_logger().error(f"cannot save the field record: {error}", throttle_duration_sec=60)

    def destroy_node(self) -> None:
        self._save()
        super().destroy_node()


class ServedDeployment(Deployment):
    """Its robots move only for a goal on `<robot>/run`, and each has its episodes to itself."""

    def __init__(
        self, learners: FrozenLearners, control: str, release: bool, record: FieldRecord, file: Path
    ) -> None:
        self._servers: list[RunServer] = []
        self._ending_since: float | None = None
        super().__init__(learners, control, release, record, file)
        for robot, executive in self._executives.items():
            names = [self._session.policy_of(robot), Path(self._session.frozen).stem]
            self._servers.append(RunServer(self, executive, names, self._why_stopped, learners.step, say))
            offered = ", ".join(on_offer(names, executive.job))
            say(f"{self.get_namespace()}/{robot}/run offers: {offered}")

    def wind_up(self) -> bool:
        """Stop the robots that have a job, and let their callers hear of it."""
        if self._ending_since is None:
            self._ending_since = time.monotonic()
            for server in self._servers:
                server.end(JobStatus.FAILED, _SHUT_DOWN)
            if any(server.owes_result for server in self._servers):
                self._stop()
        waited = time.monotonic() - self._ending_since
        for server in self._servers if waited > _STANDSTILL_SECONDS else ():
            server.abandon()
        return waited > _STANDSTILL_SECONDS + 1 or not any(server.owes_result for server in self._servers)

    def _why_stopped(self) -> str:
        if self._ending_since is not None:
            return _SHUT_DOWN
        stopped = self._state.control.holds and not self._release_when_connected
        return f"it is stopped; to let it take goals, call {self._release_service}" if stopped else ""

    def _stop(self) -> None:
        super()._stop()
        for server in self._servers:
            server.end(JobStatus.FAILED, "it was stopped")

    def _release(self) -> None:
        """A release ends every job, so it is passed on only if something is held."""
        if self._ending_since is not None:
            return
        observations = (executive.observation for executive in self._executives.values())
        if self._state.control.holds or any(seen is None or seen.held for seen in observations):
            for server in self._servers:
                server.end(JobStatus.FAILED, "the robots were released during it; send the goal again")
            self._state.command(StopCommand.RELEASE)

    def _on_tick(self, tick: Any) -> None:
        """A simulated world that ends by itself ends the jobs in it, and begins again."""
        control = self._state.control
        if (
            tick.over
            and tick.episode == control.episode
            and not (self._session.has_hardware or control.holds)
        ):
            for executive in self._executives.values():
                judges = executive.job.episode.ends
                world = Outcome(0.0 if judges else tick.success, tick.why or "its simulated world has ended")
                executive.run.outcome = executive.run.outcome or (
                    Outcome(1.0) if world.success == 1 else world
                )
            self._state.command(StopCommand.NEW_EPISODE)

    def _go_on(self, heard: bool) -> None:
        """Only a goal begins an episode."""

    def _report(self, executive: Executive) -> None:
        """The servers say how each job ends."""
        hold = executive.obstacle or "ready for a goal"
        if hold != self._said.get(executive.name):
            self._said[executive.name] = hold
            say(f"{executive.name}: {hold}")


def body_nodes(session: Session, robots: list[str]) -> list[Node]:
    """The bridge comes first, so that it is the first to be shut down."""
    bodies = {session.robot(robot).body for robot in robots}
    wanted = {
        "cba_aibo_bridge.node:BridgeNode": bodies - {"sim"},
        "cba_aibo_bridge.emulators.node:EmulatorNode": "emulator" in bodies,
        "cba_sim.node:SimulatorNode": "sim" in bodies,
    }
    return [pkgutil.resolve_name(name)() for name, needed in wanted.items() if needed]


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
