"""A py_trees tree that calls the deployed round, cancels it in mid-motion, and calls it again.

Run it as: python tree.py [ROBOT...]
`RunPolicy` is all that a tree needs of cba. Copy it into your own.
"""

import json
import sys

import py_trees
import rclpy
from action_msgs.msg import GoalStatus
from py_trees.common import ParallelPolicy, Status
from rclpy.action import ActionClient

from cba_msgs.action import Run


class RunPolicy(py_trees.behaviour.Behaviour):
    """Runs a served policy to its end. If the tree interrupts it, the robot stops."""

    def __init__(self, name, node, action, policy="", **values):
        super().__init__(name)
        self.client = ActionClient(node, Run, action)
        self.goal = Run.Goal(policy=policy, values=json.dumps(values))
        self.sent = self.ended = None

    def initialise(self):
        self.sent = self.ended = None

    def update(self):
        if self.sent is None and self.client.server_is_ready():
            self.sent = self.client.send_goal_async(self.goal, self.on_feedback)
        if self.sent and not (self.client.server_is_ready() or (self.ended and self.ended.done())):
            self.feedback_message = "the server has gone"
            self.sent = None
            return Status.FAILURE
        if not (self.sent and self.sent.done()):
            return Status.RUNNING
        if not self.sent.result().accepted:
            self.feedback_message = "the robot has another goal"
            return Status.FAILURE
        self.ended = self.ended or self.sent.result().get_result_async()
        if not self.ended.done():
            return Status.RUNNING
        reply = self.ended.result()
        self.feedback_message = f"{reply.result.outcome} {reply.result.reason}".strip()
        return Status.SUCCESS if reply.status == GoalStatus.STATUS_SUCCEEDED else Status.FAILURE

    def on_feedback(self, message):
        if self.status == Status.RUNNING:
            self.feedback_message = message.feedback.doing

    def terminate(self, new_status):
        if self.sent and not (self.ended and self.ended.done()):
            self.feedback_message = "cancelled"
            # The goal may not have been accepted yet.
            self.sent.add_done_callback(
                lambda sent: sent.result().accepted and sent.result().cancel_goal_async()
            )


class Drives(py_trees.behaviour.Behaviour):
    """Succeeds once a job's robot is driving forward. It stands for whatever interrupts a job in your own tree."""

    def __init__(self, job):
        super().__init__("until it drives")
        self.job = job

    def update(self):
        return Status.SUCCESS if self.job.feedback_message.endswith("forward") else Status.RUNNING


def shift(node, robot):
    action = f"/cba/{robot}/run"
    first = RunPolicy("a round", node, action)
    interrupted = py_trees.composites.Parallel(
        "interrupted", ParallelPolicy.SuccessOnOne(), [first, Drives(first)]
    )
    pause = py_trees.timers.Timer("a pause", duration=1.0)
    again = RunPolicy("a round again", node, action)
    return py_trees.composites.Sequence(robot, memory=True, children=[interrupted, pause, again])


def main(robots):
    rclpy.init()
    node = rclpy.create_node("tree")
    shifts = [shift(node, robot) for robot in robots]
    root = py_trees.composites.Parallel("the fleet", ParallelPolicy.SuccessOnAll(), shifts)
    node.create_timer(0.05, root.tick_once)
    while root.status not in (Status.SUCCESS, Status.FAILURE):
        rclpy.spin_once(node)
    print(py_trees.display.unicode_tree(root, show_status=True))
    return root.status == Status.SUCCESS


if __name__ == "__main__":
    sys.exit(0 if main(sys.argv[1:] or ["robot1", "robot2", "robot3"]) else 1)
