"""An arm on real DDS that is sent to places and to objects."""

import asyncio
import math
from types import SimpleNamespace

import pytest
from geometry_msgs.msg import Point, Pose, PoseStamped
from nav_msgs.srv import GetPlan
from rclpy.action import ActionServer, CancelResponse
from std_msgs.msg import Float32, Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from aibo_bridge.bench import eventually, spinning
from aibo_bridge.test_skills import Bridge, link
from cba_aibo_bridge.driver import Blocked, Failed, Setup
from cba_aibo_bridge.ros.driver import RosBase
from cba_core import Action, Feature, Parameter, Task
from cba_experiments.rigs.processes import probe
from cba_msgs.action import Execute

PLACE = {"point": 2, "low": [0, 0], "high": [4, 4], "tolerance": 0.05}
TO = Parameter("to", **PLACE, moves="hand")
TASK = Task(
    [Feature("hand", point=2), Feature("balls", each=[Feature("x", 0, 4), Feature("y", 0, 4)])],
    [
        Action("reach", [TO, Parameter("grip", categories=["open", "shut"])]),
        Action("plan", [Parameter("to", **PLACE, orientation="yaw"), Parameter("ball", of="balls")]),
        Action("slide", [TO]),
        Action("pick", [Parameter("ball", of="balls"), Parameter("bin", categories=["left", "right"])]),
    ],
)
POSE = {"topic": "aim", "type": "geometry_msgs/msg/PoseStamped"}
ARM = {"action": "arm", "type": "cba_msgs/action/Execute"}
PRIMITIVES = {
    "reach": POSE
    | {"message": "to", "stop": "here", "stall": 0.3, "values": {"grip": {"open": 0.5, "shut": 0}}}
    | {"then": {"topic": "grip", "type": "std_msgs/msg/Float32", "message": {"data": "grip"}}},
    "plan": {
        "service": "plan",
        "type": "nav_msgs/srv/GetPlan",
        "request": {"start": "ball", "goal": {"header": {"frame_id": "base_link"}, "pose": "to"}},
        "stop": POSE,
    },
    "slide": ARM | {"goal": {"action": "slide", "epoch": "to.x"}, "stall": 0.3},
    "pick": ARM | {"goal": {"action": "bin", "decision_id": "ball.id"}},
}
FEATURES = {
    "hand": {"tf": "tool", "max_age": 30},
    "balls": {"topic": "balls", "type": "visualization_msgs/msg/MarkerArray", "list": "markers"}
    | {"position": "pose"},
}


def ball(id, x, y):
    return Marker(header=Header(frame_id="map"), id=id, pose=Pose(position=Point(x=x, y=y)))


def play(domain, scenario):
    """The base stands at (2, 1) and faces along y. The hand goes to where it is aimed, unless it is `stuck`."""
    arm = SimpleNamespace(hand=1 + 1j, aims=[], grips=[], plans=[], goals=[], stuck=False, lingers=False)
    arm.balls = [ball(7, 1.0, 2.0), ball(9, 3.0, 2.0)]

    def end(handle):
        (handle.canceled if handle.is_cancel_requested else handle.succeed)()
        return Execute.Result()

    async def main(node):
        def accept(handle):
            arm.goals.append(handle)
            return arm.lingers or handle.execute()

        def cancel(handle):
            node.executor.create_task(handle.execute)
            return CancelResponse.ACCEPT

        def tick():
            if arm.aims and not arm.stuck:
                way = complex(arm.aims[-1].pose.position.x, arm.aims[-1].pose.position.y) - arm.hand
                arm.hand += way * min(1, 0.2 / (abs(way) or 1))
            base = link("map", "base_link", 2.0, 1.0, math.pi / 2)
            frames.publish(TFMessage(transforms=[base, link("map", "tool", arm.hand.real, arm.hand.imag)]))
            balls.publish(MarkerArray(markers=arm.balls))

        ActionServer(node, Execute, "/arm", end, handle_accepted_callback=accept, cancel_callback=cancel)
        node.create_service(GetPlan, "/plan", lambda request, reply: arm.plans.append(request) or reply)
        node.create_subscription(PoseStamped, "/aim", arm.aims.append, 10)
        node.create_subscription(Float32, "/grip", lambda m: arm.grips.append((m.data, arm.hand)), 10)
        frames = node.create_publisher(TFMessage, "/tf", 10)
        balls = node.create_publisher(MarkerArray, "/balls", 10)
        node.create_timer(0.03, tick)
        driver = RosBase(Setup("r", TASK), primitives=PRIMITIVES, features=FEATURES, frame="map", patience=2)
        driver.attach(node, asyncio.get_running_loop())
        await spinning(node, driver.connect())
        await spinning(node, scenario(driver, arm))

    with probe(domain) as watcher:
        asyncio.run(main(watcher.node))


def flat(stamped):
    at, turn = stamped.pose.position, stamped.pose.orientation
    return stamped.header.frame_id, pytest.approx((at.x, at.y, 2 * math.atan2(turn.z, turn.w)), abs=1e-9)


def test_a_place_fills_a_pose_and_the_gripper_follows_once_the_hand_is_there(domain):
    async def scenario(driver, arm):
        await driver.perform("reach(to=[2, 1], grip=open)")
        assert list(map(flat, arm.aims)) == [("map", (2, 1, 0))]
        assert await eventually(lambda: arm.grips) == [(0.5, 2 + 1j)]

    play(domain, scenario)


def test_a_pose_is_sent_in_the_frame_that_its_header_names(domain):
    async def scenario(driver, arm):
        await driver.perform("plan(to=[2, 3, 0], ball=[3, 2])")
        assert flat(arm.plans[0].goal) == ("base_link", (2, 0, -math.pi / 2))
        assert flat(arm.plans[0].start) == ("map", (3, 2, 0))

    play(domain, scenario)


def test_an_object_is_sent_by_its_id_wherever_it_has_come_to_in_the_list(domain):
    async def scenario(driver, arm):
        arm.balls = [ball(9, 3.01, 2.0), ball(4, 0.5, 0.5)]
        await eventually(lambda: driver._sensors.values()["balls"][0]["x"] == 0.5)
        await driver.perform("pick(ball=[3, 2], bin=right)")
        assert (arm.goals[0].request.decision_id, arm.goals[0].request.action) == ("9", "right")

    play(domain, scenario)


def test_nothing_is_sent_for_a_place_out_of_bounds_or_an_object_that_has_gone(domain):
    async def scenario(driver, arm):
        with pytest.raises(Failed, match=r"expected a place from \[0, 0\] to \[4, 4\]"):
            await driver.perform("reach(to=[4.1, 1], grip=open)")
        with pytest.raises(Failed, match="the ball that was chosen is no longer there"):
            await driver.perform("pick(ball=[2, 2], bin=left)")
        await driver.perform("pick(ball=[1, 2], bin=left)")
        assert (arm.aims, [goal.request.decision_id for goal in arm.goals]) == ([], ["7"])

    play(domain, scenario)


def test_a_stop_sends_the_hand_its_own_place_and_the_gripper_nothing(domain):
    async def scenario(driver, arm):
        arm.stuck = True
        reaching = asyncio.create_task(driver.perform("reach(to=[3, 3], grip=shut)"))
        await eventually(lambda: arm.aims)
        driver.stop()
        reaching.cancel()
        await eventually(lambda: len(arm.aims) == 2)
        assert (flat(arm.aims[1]), arm.grips) == (("map", (1, 1, 0)), [])

    play(domain, scenario)


def test_a_stop_that_cannot_be_sent_is_owned_up_to_and_sent_when_the_hand_is_seen(domain):
    async def scenario(driver, arm):
        arm.stuck = True
        reaching = asyncio.create_task(driver.perform("reach(to=[3, 3], grip=shut)"))
        await eventually(lambda: arm.aims)
        driver.skills["reach"]._targets.position = lambda _: None
        driver.stop()
        reaching.cancel()
        assert "no stop can be sent on /aim" in driver.unfinished()
        del driver.skills["reach"]._targets.position
        await eventually(lambda: len(arm.aims) == 2 and not driver.unfinished())
        assert flat(arm.aims[1]) == ("map", (1, 1, 0))

    play(domain, scenario)


def test_a_reach_that_stalls_is_cancelled_and_ends_as_blocked(domain):
    async def scenario(driver, arm):
        arm.lingers = True
        bridge = Bridge(driver)
        bridge.order()
        await bridge.reading()
        bridge.order("slide(to=[3, 1])")
        ended = await bridge.reading()
        assert (ended.outcome, ended.detail) == ("blocked", "hand stalled 2 m from its place")
        assert (arm.goals[0].request.epoch, arm.goals[0].is_active) == (3, False)
        assert not driver.unblocked()

    play(domain, scenario)


def test_an_action_that_reports_success_somewhere_else_has_not_succeeded(domain):
    async def scenario(driver, arm):
        await driver.perform("slide(to=[1, 1.04])")
        with pytest.raises((Failed, Blocked), match=r"0\.5 m from its place"):
            await driver.perform("slide(to=[1, 1.5])")

    play(domain, scenario)
