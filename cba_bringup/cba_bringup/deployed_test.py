"""A deployment whose episodes are counted as a test."""

import time
import uuid
from typing import Any

from cba_bringup.deployment import Deployment, say
from cba_core import records
from cba_core.enums import StopCommand
from cba_core.nodes.clock_follower import ClockFollower
from cba_core.nodes.convert import to_record
from cba_core.nodes.qos import RECENT
from cba_core.nodes.running import Finished
from cba_core.readiness.deployed_test import DeployedTest
from cba_core.robot.liveness import SILENCE
from cba_core.robot.simulated_time import RESTARTED, SimulatedTime
from cba_core.teacher.stop_state import StopState
from cba_msgs import msg


class TestedDeployment(Deployment):
    """Begins each episode itself, unless a person has to put the robots back. It ends its process with the test."""

    def __init__(self, *deployment: Any, test: DeployedTest, wait: float) -> None:
        self._test = test
        self._wait = wait  # seconds for which it waits for a connection or a release
        self._waiting_since = time.monotonic()
        self._counted = -1  # the newest episode that has ended
        self._held_since: dict[str, float] = {}
        super().__init__(*deployment)
        self._state.listeners.append(self._on_control)
        self._simulated = SimulatedTime()
        self._follower = ClockFollower(self, self._simulated) if self._session.follows_clock else None
        for robot in self._executives:
            self.create_subscription(msg.Decision, f"{robot}/decision", self._on_decision, RECENT)

    def _on_decision(self, message: Any) -> None:
        self._test.hear_step(to_record(message, records.Step))

    def _follow_clock(self) -> bool:
        """Return whether the robots' time goes on."""
        if self._follower is None:
            return True
        resets = self._simulated.resets
        self._follower.poll()
        if self._simulated.resets != resets:
            self._test.interrupt(self._executives.values(), RESTARTED)
        return not self._simulated.paused

    def _new_state(self) -> StopState:
        resets = self._session.resets
        return StopState(uuid.uuid4().hex, None, bool(resets), resets)

    def _release(self) -> None:
        if self._state.resets and not self._state.control.releases:
            self._state.begin_reset()
        super()._release()

    def _on_control(self, control: records.Control) -> None:
        if control.reset_failure:
            self._test.problem = f"The test has ended, because the reset failed: {control.reset_failure}."
            raise Finished
        if control.holds:
            self._test.interrupt(self._executives.values(), "it was stopped")

    def _on_request(self, message: Any) -> None:
        super()._on_request(message)
        request = to_record(message, records.Request)
        if request.id and request.episode == self._state.control.episode:
            self._test.hear_request(self._executives[request.robot], request)

    def _on_tick(self, tick: Any) -> None:
        if tick.over and tick.episode == self._state.control.episode:
            self._test.end_in_world(self._executives.values(), tick.success, tick.why)

    def _go_on(self, heard: bool) -> None:
        self._state.follow_reset({robot: executive.status for robot, executive in self._executives.items()})
        control = self._state.control
        executives = self._executives.values()
        self._fail_held()
        is_going = self._follow_clock() and self._connected and self._test.has_begun(executives)
        if self._counted == control.episode or not is_going:
            self._give_up_waiting()
        else:
            self._waiting_since = time.monotonic()
        in_episode = all(one.observation and one.observation.episode == control.episode for one in executives)
        if self._counted != control.episode and in_episode and self._test.is_over(executives):
            self._counted = control.episode
            self._end_episode(self._test.count(control.episode, executives))

    def _fail_held(self) -> None:
        for robot, executive in self._executives.items():
            seen = executive.observation
            now = seen.simulated_time if seen and seen.simulated else time.monotonic()
            if not executive.obstacle:
                self._held_since.pop(robot, None)
            elif now - self._held_since.setdefault(robot, now) > SILENCE:
                self._test.interrupt([executive], f"it could not go on: {executive.obstacle}")

    def _give_up_waiting(self) -> None:
        if time.monotonic() - self._waiting_since > self._wait:
            is_paused = self._follower and self._simulated.paused
            idle = "/clock has stood still" if is_paused else "No episode has begun"
            say(f"{idle} for {self._wait:g} s, so the test ends.")
            raise Finished

    def _end_episode(self, ending: records.Ending) -> None:
        self._unsaved = True
        say(f"Episode {ending.episode + 1} {ending}. {self._test.test.left} to go.")
        if self._test.has_ended:
            raise Finished
        goes_on = not self._session.episode.put_back and ending.success == 1
        if not self._state.control.holds and (
            goes_on or self._state.resets or not self._session.has_hardware
        ):
            self._state.command(StopCommand.NEW_EPISODE, put_back=not goes_on)
        else:
            say(f"Put the robots back, and call {self._release_service}.")

    def _report(self, executive: Any) -> None:
        """Only the ends of episodes are told."""

    def destroy_node(self) -> None:
        episode = self._state.control.episode
        if self._counted != episode and self._test.has_begun(self._executives.values()):
            self._test.interrupt(self._executives.values(), "the test was ended during it")
            self._test.count(episode, self._executives.values())
            self._unsaved = True
        super().destroy_node()
