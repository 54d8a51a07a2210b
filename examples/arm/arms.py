"""Arms in MuJoCo, each behind a ROS action and a service in a namespace of its own. They know nothing of cba.

python arms.py arm1 arm2 [--speed 4] [--show]
"""

import argparse
import time
from typing import Any

from cell import BINS, STEP, Cell, Slipped
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.node import Node
from std_msgs.msg import Bool, Float32
from std_srvs.srv import Trigger

from cba_core.nodes.running import run_node
from cba_msgs.action import Skill


class Arm(Node):
    def __init__(self, name: str, seed: int, speed: int, show: bool) -> None:
        super().__init__("arm", namespace=name)
        self.name, self.cell, self.speed, self.viewer = name, Cell(seed), speed, None
        self.goal: Any = None
        self.holding, self.red = (
            self.create_publisher(Bool, "holding", 1),
            self.create_publisher(Float32, "red", 1),
        )
        self.create_service(Trigger, "look", self.look)
        self.server = ActionServer(
            self,
            Skill,
            "move",
            lambda _: Skill.Result(),
            goal_callback=self.admit,
            handle_accepted_callback=self.begin,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )
        self.create_timer(2 * STEP, self.tick)
        self.published = 0.0
        if show:
            import mujoco.viewer

            self.viewer = mujoco.viewer.launch_passive(self.cell.model, self.cell.data)

    def look(self, _: Any, response: Any) -> Any:
        self.cell.look()
        response.success = True
        return response

    def admit(self, goal: Any) -> GoalResponse:
        return GoalResponse.ACCEPT if goal.name in ("grasp", *BINS) and not self.goal else GoalResponse.REJECT

    def begin(self, goal: Any) -> None:
        name = goal.request.name
        self.goal, self.skill = goal, self.cell.grasp() if name == "grasp" else self.cell.drop_in(name)

    def end(self, how: str, message: str) -> None:
        def conclude(goal: Any) -> Any:
            (goal.canceled if goal.is_cancel_requested else getattr(goal, how))()
            return Skill.Result(success=how == "succeed", message=message)

        print(f"{self.name}: {message}", flush=True)
        goal, self.goal = self.goal, None
        goal.execute(conclude)

    def tick(self) -> None:
        feedback = None
        for _ in range(2 * self.speed):
            if self.goal and self.goal.is_cancel_requested:
                self.end("canceled", "cancelled")
            try:
                feedback = self.goal and next(self.skill)
            except StopIteration as done:
                self.end("succeed", done.value)
            except Slipped as reason:
                self.end("abort", str(reason))
            self.cell.step()
        if time.monotonic() > self.published + 0.07:
            self.published = time.monotonic()
            self.holding.publish(Bool(data=self.cell.holding))
            self.red.publish(Float32(data=self.cell.red))
            if self.goal and feedback:
                self.goal.publish_feedback(Skill.Feedback(progress=float(feedback[0]), stage=feedback[1]))
            if self.viewer:
                self.viewer.sync()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+")
    parser.add_argument("--speed", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="Open a window on the first arm.")
    given = parser.parse_args()
    run_node(lambda: [Arm(name, n, given.speed, given.show and not n) for n, name in enumerate(given.names)])
