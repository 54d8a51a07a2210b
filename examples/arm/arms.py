"""Two arms in MuJoCo, each behind two ROS actions in a namespace of its own. They know nothing of cba.

python arms.py [--speed 4] [--seed 0] [--show]
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from cell import RADIUS, STEP, WORKING, Cell, Motion, Slipped
from geometry_msgs.msg import Point, Pose, Vector3
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.node import Node
from std_msgs.msg import ColorRGBA, Header, UInt8
from visualization_msgs.msg import Marker, MarkerArray

from cba_core.nodes.running import run_node
from cba_msgs.action import Skill

REPORT_SECONDS = 0.07
DEAL_SECONDS = 1.0  # for which both arms stand after a batch, before the next is dealt


class Arm:
    def __init__(self, node: Node, cell: Cell, index: int) -> None:
        self.name, self.cell, self.index = f"arm{index + 1}", cell, index
        self.goal: Any = None
        self.progress: tuple[float, str] | None = None
        self.balls = node.create_publisher(MarkerArray, f"/{self.name}/balls", 1)
        self.left = node.create_publisher(UInt8, f"/{self.name}/left", 1)
        self.servers = [
            ActionServer(
                node,
                Skill,
                f"/{self.name}/{skill.__name__}",
                lambda _: Skill.Result(),
                goal_callback=lambda _: GoalResponse.REJECT if self.goal else GoalResponse.ACCEPT,
                handle_accepted_callback=partial(self.begin, skill),
                cancel_callback=lambda _: CancelResponse.ACCEPT,
            )
            for skill in (cell.grasp, cell.drop)
        ]

    def begin(self, skill: Callable[[int, str], Motion], goal: Any) -> None:
        self.goal, self.motion = goal, skill(self.index, goal.request.name)

    def end(self, how: str, message: str) -> None:
        def conclude(goal: Any) -> Any:
            (goal.canceled if goal.is_cancel_requested else getattr(goal, how))()
            return Skill.Result(success=how == "succeed", message=message)

        print(f"{self.name}: {message}", flush=True)
        goal, self.goal = self.goal, None
        goal.execute(conclude)

    def advance(self) -> None:
        if self.goal and self.goal.is_cancel_requested:
            self.end("canceled", "cancelled")
        try:
            self.progress = self.goal and next(self.motion)
        except StopIteration as done:
            self.end("succeed", done.value)
        except Slipped as reason:
            self.end("abort", str(reason))

    def report(self) -> None:
        markers = [
            Marker(
                header=Header(frame_id="base_link"),
                id=ball.id,
                type=Marker.SPHERE,
                pose=Pose(position=Point(x=float(x), y=float(y), z=float(ball.position[2]))),
                scale=Vector3(x=2 * RADIUS, y=2 * RADIUS, z=2 * RADIUS),
                color=ColorRGBA(**dict(zip("rgba", [*ball.seen.tolist(), 1.0], strict=True))),
            )
            for ball, (x, y) in self.cell.seen_by(self.index)
        ]
        self.balls.publish(MarkerArray(markers=markers))
        self.left.publish(UInt8(data=len(markers)))
        if self.goal and self.progress:
            self.goal.publish_feedback(
                Skill.Feedback(progress=float(self.progress[0]), stage=self.progress[1])
            )


class Arms(Node):
    def __init__(self, seed: int, speed: int, show: bool) -> None:
        super().__init__("arms")
        self.cell, self.speed, self.viewer = Cell(seed), speed, None
        self.arms = [Arm(self, self.cell, index) for index in range(2)]
        self.batch = self.create_publisher(UInt8, "/batch", 1)
        self.reported = self.worked = time.monotonic()
        self.create_timer(2 * STEP, self.tick)
        if show:
            import mujoco.viewer

            self.viewer = mujoco.viewer.launch_passive(self.cell.model, self.cell.data)

    def tick(self) -> None:
        now = time.monotonic()
        for _ in range(2 * self.speed):
            for arm in self.arms:
                arm.advance()
            self.cell.step()
        if self.cell.batch == WORKING or any(arm.goal for arm in self.arms):
            self.worked = now
        elif now > self.worked + DEAL_SECONDS:
            print(f"The batch is {f'spoilt: {self.cell.fault}' if self.cell.fault else 'done'}.", flush=True)
            self.cell.deal()
        if now > self.reported + REPORT_SECONDS:
            self.reported = now
            self.batch.publish(UInt8(data=self.cell.batch))
            for arm in self.arms:
                arm.report()
            if self.viewer:
                self.viewer.sync()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--speed", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", action="store_true", help="Open a window on the arms.")
    given = parser.parse_args()
    run_node(lambda: [Arms(given.seed, given.speed, given.show)])
