"""A robot with no wheels and no laser, on real DDS: its skills behind a Connection, and a feature from TF."""

import asyncio
import math
from types import SimpleNamespace

import pytest
from geometry_msgs.msg import Point, Quaternion, Transform, TransformStamped, Vector3
from nav_msgs.srv import LoadMap
from rclpy.action import ActionClient, ActionServer, CancelResponse, GoalResponse
from rclpy.task import Future
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from std_srvs.srv import SetBool
from tf2_msgs.msg import TFMessage
from unique_identifier_msgs.msg import UUID

from aibo_bridge.bench import eventually, spinning
from cba_aibo_bridge import watchdog
from cba_aibo_bridge.connection import Connection, Order, Reading, ResetEnded, Trouble
from cba_aibo_bridge.diagnosis import examine
from cba_aibo_bridge.driver import Failed, Setup
from cba_aibo_bridge.ros.driver import RosBase
from cba_aibo_bridge.ros.frames import Frames
from cba_aibo_bridge.ros.skills import make_skill
from cba_aibo_bridge.safety import Outlets, SafetyController
from cba_core import Action, Parameter
from cba_core.errors import InputError
from cba_core.records import Control, Goal
from cba_core.task import Task
from cba_core.task.feature import Feature
from cba_experiments.rigs.processes import probe
from cba_msgs.action import Execute


def arm(goal, **options):
    return {"action": "arm", "type": "cba_msgs/action/Execute", "goal": {"action": goal}} | options


PRIMITIVES = {
    **{goal: arm(goal) for goal in ("succeed", "abort", "reject", "linger")},
    "dawdle": arm("linger", timeout=0.2),
    "grip": {"service": "grip", "type": "std_srvs/srv/SetBool", "request": {"data": True}},
    "slip": {"service": "grip", "type": "std_srvs/srv/SetBool"},
    "point": {"topic": "aim", "type": "geometry_msgs/msg/Point", "message": {"x": 1}},
}
CUP = {"cup": {"tf": "cup", "value": "distance", "max_age": 30}}
TASK = Task([Feature("cup", unseen=9)], list(PRIMITIVES))


def link(parent, child, x=0.0, y=0.0, yaw=0.0):
    turned = Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2))
    pose = Transform(translation=Vector3(x=x, y=y), rotation=turned)
    return TransformStamped(header=Header(frame_id=parent), child_frame_id=child, transform=pose)


def play(domain, scenario, primitives=PRIMITIVES, task=TASK, reset=None):
    """The robot's arm lingers until it is cancelled. It may be `stubborn` and refuse, or `heedless` and go on."""
    robot = SimpleNamespace(goals=[], points=[], stubborn=False, heedless=False, refusals=0)

    def end(handle):
        ending = handle.canceled if handle.is_cancel_requested else getattr(handle, handle.request.action)
        ending()
        return Execute.Result()

    def on_accepted(handle):
        robot.goals.append(handle)
        # Humble tells of a goal only when it is executed, which for a lingering one is at its end.
        robot.server._handle.publish_status()
        if handle.request.action != "linger":
            handle.execute()

    def on_cancel(handle):
        robot.refusals += robot.stubborn
        if robot.stubborn:
            return CancelResponse.REJECT
        if not robot.heedless:
            robot.node.executor.create_task(handle.execute)
        return CancelResponse.ACCEPT

    async def main(node):
        robot.node = node
        on_goal = lambda goal: GoalResponse.REJECT if goal.action == "reject" else GoalResponse.ACCEPT  # noqa: E731
        callbacks = {
            "goal_callback": on_goal,
            "handle_accepted_callback": on_accepted,
            "cancel_callback": on_cancel,
        }
        robot.server = ActionServer(node, Execute, "/arm", end, **callbacks)
        node.create_service(
            SetBool, "/grip", lambda ask, _: SetBool.Response(success=ask.data, message="empty")
        )
        node.create_subscription(Point, "/aim", robot.points.append, 10)
        frames = node.create_publisher(TFMessage, "/tf", 10)
        node.create_timer(
            0.05, lambda: frames.publish(TFMessage(transforms=[link("base_link", "cup", 3.0, 4.0)]))
        )
        setup = Setup("r", task, reset=reset or {}, team=("r",))
        driver = RosBase(setup, primitives=primitives, features=CUP, patience=2)
        driver.attach(node, asyncio.get_running_loop())
        await spinning(node, scenario(driver, robot))

    with probe(domain) as watcher:
        asyncio.run(main(watcher.node))


class Bridge:
    def __init__(self, driver):
        self.news, self._serial = [], 0
        self._connection = Connection(driver, self.news.append)
        self._running = asyncio.create_task(self._connection.run())

    def order(self, action="", may_move=True, brake=False):
        self._serial += 1
        self._connection.obey(Order(self._serial, 0, may_move, action, brake))

    async def reading(self):
        def newest():
            readings = (one for one in self.news if type(one) is Reading and not one.watching)
            return next((one for one in readings if one.serial == self._serial), None)

        return await eventually(newest)


def test_each_skill_ends_in_an_outcome_and_the_doctor_starts_none(domain):
    async def scenario(driver, robot):
        found = {finding.check: finding for finding in await examine(driver)}
        assert (found["features"].detail, robot.goals, robot.points) == ("cup 5", [], [])
        bridge, endings = Bridge(driver), {}
        await bridge.reading()
        for action in PRIMITIVES.keys() - {"linger"}:
            bridge.order(action)
            reading = await bridge.reading()
            endings[action] = reading.detail or reading.outcome
        assert endings == {
            **dict.fromkeys(("succeed", "grip", "point"), "done"),
            "abort": "/arm failed",
            "reject": "/arm rejected the goal",
            "dawdle": "/arm did not end in 0.2 s",
            "slip": "/grip failed: empty",
        }
        assert (robot.points, any(goal.is_active for goal in robot.goals)) == ([Point(x=1.0)], False)
        assert not robot.node.count_publishers("/cmd_vel")
        robot.node.destroy_subscription(next(s for s in robot.node.subscriptions if s.topic_name == "/aim"))
        await eventually(
            lambda: driver.complaint() == "a skill is not available (nothing takes Point on /aim)"
        )

    play(domain, scenario)


async def start_goal(robot, driver=None):
    """Another program's, or one that a bridge of this driver's robot began before it was killed."""
    client, count = ActionClient(robot.node, Execute, "/arm"), len(robot.goals)
    await eventually(client.server_is_ready)
    earlier = driver and UUID(uuid=list(driver.skills["linger"].skills[0]._mark + bytes(10)))
    client.send_goal_async(Execute.Goal(action="linger"), goal_uuid=earlier)
    return await eventually(lambda: robot.goals[count:] and robot.goals[count])


def test_every_stop_cancels_an_action_until_it_has_ended_even_one_from_an_earlier_bridge(domain):
    async def scenario(driver, robot):
        strangers = await start_goal(robot)
        await start_goal(robot, driver)
        await examine(driver)
        assert not any(goal.is_cancel_requested for goal in robot.goals)
        bridge, robot.stubborn = Bridge(driver), True
        await eventually(lambda: Trouble("a skill has yet to end (/arm)") in bridge.news)
        robot.stubborn = False
        for stop in ({"may_move": False}, {"brake": True}, {}):
            await bridge.reading()
            await eventually(lambda: not robot.goals[-1].is_active)
            bridge.order("linger")
            await eventually(lambda: robot.goals[-1].is_active)
            robot.stubborn, robot.refusals = not stop, 0
            bridge.order(**stop)
        await eventually(
            lambda: bridge.news[-1] == Trouble("a skill has yet to end (/arm)") and robot.refusals > 1
        )
        robot.stubborn = False
        assert ((await bridge.reading()).outcome, robot.goals[-1].is_active) == ("cancelled", False)
        assert strangers.is_active and not strangers.is_cancel_requested

    play(domain, scenario)


def test_a_stop_is_done_only_when_the_goal_has_ended_and_a_skill_can_name_what_else_stops_it(domain):
    async def scenario(driver, robot):
        seen, robot.heedless = [], True
        connection = Connection(driver, lambda news: safety.hear_connection(news))
        outlets = Outlets(connection.obey, seen.append, lambda _: None, driver.unfinished)
        safety = SafetyController("boot", TASK, 9, False, outlets)
        robot.node.create_timer(0.02, lambda: (safety.hear_learner(), safety.poll()))
        running = asyncio.create_task(connection.run())
        safety.hear_control(Control(epoch=1))
        await eventually(lambda: seen[-1].names and not seen[-1].held)
        assert not safety.execute(Goal("1", "linger", "boot", 1, seen[-1].number))
        await eventually(lambda: robot.goals)
        safety.hear_control(Control(epoch=2, stopped=True))
        await eventually(lambda: robot.goals[0].is_cancel_requested and len(robot.points) > 1)
        assert {(s.moving, s.hold) for s in seen if s.epoch == 2} == {(True, "a skill has yet to end (/arm)")}
        robot.goals[0].execute()
        await eventually(lambda: not seen[-1].moving)
        running.cancel()

    play(domain, scenario, PRIMITIVES | {"linger": arm("linger", stop=PRIMITIVES["point"])})


def test_a_code_in_a_reply_must_be_judged_and_the_teacher_sees_the_servers_reason(domain):
    load = {"service": "load", "type": "nav_msgs/srv/LoadMap"}
    with pytest.raises(InputError, match='success: "result == RESULT_SUCCESS"'):
        make_skill(load, str, "r")
    with pytest.raises(InputError, match=r"success: .*unknown name 'reslt'"):
        make_skill(load | {"success": "reslt == 0"}, str, "r")

    async def scenario(driver, robot):
        codes = [0, 255]
        robot.node.create_service(LoadMap, "/load", lambda *_: LoadMap.Response(result=codes.pop()))
        await driver.check()
        with pytest.raises(Failed, match=r"/load failed: result 255 \(RESULT_UNDEFINED_FAILURE\)"):
            await driver.perform("grip")
        await driver.perform("grip")

    play(domain, scenario, PRIMITIVES | {"grip": load | {"success": "result == RESULT_SUCCESS"}})


def test_a_skill_shows_its_progress_and_the_watchdog_cancels_it_when_the_bridge_falls_silent(domain):
    async def scenario(driver, robot):
        tick, _ = watchdog._watch_action(robot.node, "/arm", 2)
        robot.node.create_timer(0.05, tick)
        await eventually(lambda: "/arm" not in driver.advice()["skills"])
        strangers = await start_goal(robot)
        robot.goals.clear()
        performing = asyncio.create_task(driver.perform("linger"))
        await eventually(lambda: robot.goals)
        await eventually(
            lambda: (
                robot.goals[0].publish_feedback(Execute.Feedback(progress="half"))
                or driver.progress().endswith(" s, progress half")
            )
        )
        await asyncio.sleep(0.3)
        assert robot.goals[0].is_active
        performing.cancel()  # with no halt
        await eventually(lambda: not robot.goals[0].is_active)
        assert strangers.is_active and not strangers.is_cancel_requested

    play(domain, scenario)


def test_a_goal_that_begins_after_it_was_given_up_is_cancelled(domain):
    async def scenario(driver, robot):
        bridge = Bridge(driver)
        await bridge.reading()
        client, held = driver.skills["linger"].skills[0]._send, []
        send, client.call_async = client.call_async, lambda request: held.append(request) or Future()
        bridge.order("linger")
        await eventually(lambda: held)
        bridge.order(may_move=False)
        await bridge.reading()
        send(held[0])
        await eventually(lambda: robot.goals and not robot.goals[0].is_active)

    play(domain, scenario)


def test_a_best_effort_camera_is_heard_too_and_the_doctor_names_an_unknown_encoding(domain):
    async def scenario(_, robot):
        frame = Image(height=1, width=1, step=4, encoding="32FC1", data=bytes(4))
        camera = robot.node.create_publisher(Image, "/eye", watchdog.NEWEST)
        task, options = Task([Feature("view", image=True)], ["point"]), {"view": {"image": "eye"}}
        driver = RosBase(
            Setup("r", task), primitives={"point": PRIMITIVES["point"]}, features=options, patience=2
        )
        driver.attach(robot.node, asyncio.get_running_loop())
        robot.node.create_timer(0.05, lambda: camera.publish(frame))
        assert "/eye: the encoding '32FC1' is not read" in (await examine(driver))[-1].detail
        frame.encoding = "rgba8"
        await driver.sample(), await driver.sample()
        assert (await driver.sense(False))["view"].pixels.shape == (1, 1, 3)

    play(domain, scenario)


def test_a_frame_is_located_through_a_common_ancestor_until_a_transform_between_is_stale():
    now = [0.0]
    frames = Frames(lambda: now[0])
    frames.hear(link("map", "dock", 1.0, 3.0), static=True)
    frames.hear(link("base_link", "hand", 0.5), static=True)
    frames.hear(link("map", "base_link", 2.0, 1.0, math.pi / 2))
    assert frames.locate("dock", ["base_link"], 1) == pytest.approx([2, 1, 0])
    now[0] = 2
    assert frames.locate("dock", ["base_link"], 1) is None
    assert frames.locate("hand", ["base_link"], 1) == pytest.approx([0.5, 0, 0])


def test_a_skills_fields_are_filled_from_its_values(domain):
    task = Task(
        TASK.features, [Action("point", [Parameter("x", 0, 2)]), Action("send", [Parameter("n", 0, 9)])]
    )
    primitives = {
        "point": PRIMITIVES["point"] | {"message": {"x": "x", "y": 3}},
        "send": arm("succeed") | {"goal": {"action": "succeed", "epoch": "n"}},
    }

    async def scenario(driver, robot):
        await driver.connect()
        await driver.perform("point(x=5)")
        await driver.perform("send(n=3.6)")
        await eventually(lambda: robot.points)
        assert (robot.points, robot.goals[0].request.epoch) == ([Point(x=2.0, y=3.0)], 4)

    play(domain, scenario, primitives, task)
    for goal, said in (({"epoch": "m"}, "got 'm'"), ({}, "'n' is not used"), ({"epoch": "n"}, "got -9")):
        with pytest.raises(InputError, match=said):
            task = Task(TASK.features, [Action("a", [Parameter("n", -9 * bool(goal), 9)])])
            RosBase(Setup("r", task), primitives={"a": arm("") | {"goal": goal}}, features=CUP)


def test_a_stop_cancels_a_reset_that_drives_home_and_a_release_begins_it_again(domain):
    async def scenario(driver, robot):
        bridge = Bridge(driver)
        await bridge.reading()
        for goals in (1, 2):
            bridge._connection.obey(Order(2 * goals, 1, put_back=True, reset=True))
            await eventually(
                lambda goals=goals: sum(goal.is_active for goal in robot.goals) and len(robot.goals) == goals
            )
            bridge._connection.obey(Order(2 * goals + 1, 1, put_back=True, stop=True))
            await eventually(lambda: not (any(goal.is_active for goal in robot.goals) or driver.unfinished()))
        assert not any(isinstance(one, ResetEnded) for one in bridge.news)

    play(domain, scenario, reset=arm("linger"))
