"""`cba deploy --serve` on real DDS."""

import runpy
import signal
import sys
from contextlib import ExitStack

import pytest
from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient
from std_srvs.srv import Trigger

from cba_core.nodes.qos import RECENT, STREAM
from cba_experiments.rigs.processes import CBA, EXAMPLES, PATIENCE, own_domain, probe, started
from cba_msgs import msg, srv
from cba_msgs.action import Run
from support import corridor

CALLER = """
import rclpy
from rclpy.action import ActionClient
from cba_msgs.action import Run

rclpy.init()
node = rclpy.create_node("caller")
client = ActionClient(node, Run, "/cba/robot2/run")
client.wait_for_server()
client.send_goal_async(Run.Goal(policy="further", values="{gap: 3}"))
rclpy.spin(node)
"""


class Served:
    def __init__(self, domain, ros, said, process):
        self.domain, self.ros, self.said, self.process = domain, ros, said, process
        self.client = ActionClient(ros.node, Run, "robot1/run")
        self.feedback = []
        ros.until(self.client.server_is_ready)

    def send(self, policy="", values=""):
        self.feedback.clear()
        sent = self.client.send_goal_async(
            Run.Goal(policy=policy, values=values), lambda told: self.feedback.append(told.feedback)
        )
        self.ros.until(sent.done)
        return sent.result()

    def result(self, goal):
        self.ros.until((ended := goal.get_result_async()).done)
        return ended.result()

    def set_off(self):
        """Begin a job that never gets there, since its goal stays 3 m away."""
        goal = self.send("further", "{gap: 3}")
        self.ros.until(lambda: any("up" in told.steps for told in self.feedback))
        return goal

    def is_idle(self, robot="robot1"):
        return self.ros.newest(
            msg.Status, f"{robot}/status", lambda status: status.activity == "idle", STREAM
        )


@pytest.fixture(scope="module")
def served(taught_corridor, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    for name, source in (("errand", "errand"), ("go", "go"), ("further", "go")):
        text = (taught_corridor / f"{source}.json").read_text()
        (folder / f"{name}.json").write_text(
            text.replace('"seconds": 30', '"seconds": 3000') if name == "further" else text
        )
    options = corridor.ERRAND["options"] | {"max_steps": 10**6}
    session = corridor.write(folder, "errand", corridor.ERRAND | {"speed": 12, "options": options})
    command = CBA, "deploy", "errand.json", "further.json", session, "--serve", "--release"
    with ExitStack() as stack:
        domain = stack.enter_context(own_domain())
        said = stack.enter_context((folder / "said").open("w"))
        process = stack.enter_context(started(domain, *command, stop=signal.SIGTERM, cwd=folder, stderr=said))
        yield Served(domain, stack.enter_context(probe(domain)), folder / "said", process)
    assert process.returncode == 0


def test_a_released_robot_does_nothing_without_a_goal(served):
    steps = served.ros.heard(msg.Decision, "robot1/decision", RECENT)
    assert served.is_idle()
    assert not steps


def test_an_empty_goal_runs_the_policy_to_its_end(served):
    ended = served.result(served.send())
    assert (ended.status, ended.result.outcome) == (GoalStatus.STATUS_SUCCEEDED, "succeeded")
    assert ["errand", "fetch"] in [told.steps[:2] for told in served.feedback]


def test_a_goal_may_name_one_step(served):
    assert served.result(served.send("fetch")).result.outcome == "succeeded"
    assert (
        abs(
            served.ros.newest(
                msg.Observation, "robot1/observation", lambda seen: abs(seen.values[1]) < 1
            ).values[1]
        )
        < 0.4
    )


def test_a_policy_that_is_unsure_aborts_and_says_why(served):
    ended = served.result(served.send("further", "{gap: 900}"))
    assert (ended.status, ended.result.outcome) == (GoalStatus.STATUS_ABORTED, "unsure")
    assert "unlike any that it was shown" in ended.result.reason


@pytest.mark.parametrize(
    ("policy", "values", "said"),
    [
        ("erand", "", "did you mean 'errand'"),
        ("further", "", "expected a value for gap"),
        ("further", "{gap: far}", "gap: expected"),
        ("", "{x: 3}", "cannot give 'x'"),
        ("", "[", "values: line 1"),
    ],
)
def test_a_bad_goal_aborts_and_says_why(served, policy, values, said):
    assert said in served.result(served.send(policy, values)).result.reason


def test_a_cancel_stops_the_robot(served):
    goal = served.set_off()
    goal.cancel_goal_async()
    ended = served.result(goal)
    assert (ended.status, ended.result.outcome) == (GoalStatus.STATUS_CANCELED, "cancelled")
    assert served.is_idle()


def test_a_behaviour_tree_cancels_a_job_and_calls_another(served):
    py_trees = pytest.importorskip("py_trees")
    leaf = runpy.run_path(str(EXAMPLES / "delivery" / "tree.py"))["RunPolicy"]
    endless = leaf("endless", served.ros.node, "robot1/run", "further", gap=3)
    served.ros.until(lambda: endless.tick_once() or endless.feedback_message.endswith("up"))
    endless.stop(py_trees.common.Status.INVALID)
    served.ros.until(endless.ended.done)
    arrived = leaf("arrived", served.ros.node, "robot1/run", "further", gap=0)
    served.ros.until(lambda: arrived.tick_once() or arrived.status != py_trees.common.Status.RUNNING)
    assert (endless.ended.result().result.outcome, arrived.feedback_message) == ("cancelled", "succeeded")


def test_a_second_goal_is_rejected(served):
    goal = served.set_off()
    assert not served.send().accepted
    goal.cancel_goal_async()
    assert served.result(goal).result.outcome == "cancelled"


@pytest.mark.parametrize(("kind", "stop"), [(srv.Command, "teacher/stop_all"), (Trigger, "robot1/stop")])
def test_a_stop_ends_the_job_for_good(served, kind, stop):
    goal = served.set_off()
    served.ros.call(kind, stop)
    assert "stopped" in served.result(goal).result.reason
    assert served.ros.call(Trigger, "robot1/release").success
    served.ros.heard(msg.Status, "robot1/status", STREAM).clear()
    assert served.is_idle()


def test_a_goal_for_a_stopped_robot_is_not_kept_for_its_release(served):
    served.ros.call(srv.Command, "teacher/stop_all")
    assert "release" in served.result(served.send()).result.reason
    assert served.ros.call(Trigger, "robot1/release").success


def test_a_caller_that_is_killed_leaves_no_robot_driving(served):
    with started(served.domain, sys.executable, "-c", CALLER, stop=signal.SIGKILL):
        served.ros.newest(msg.Status, "robot2/status", lambda status: status.activity == "acting", STREAM)
    assert served.is_idle("robot2")
    # ROS itself would take 20 s to say that the caller has gone.
    served.ros.until(lambda: "no longer answers" in served.said.read_text())


def test_a_server_that_is_shut_down_gives_its_caller_a_result(served):
    """This ends the server, so it comes last."""
    goal = served.set_off()
    served.process.send_signal(signal.SIGTERM)
    result = served.result(goal).result
    assert (result.outcome, result.reason) == ("failed", "its server was shut down")
    assert served.process.wait(PATIENCE) == 0
