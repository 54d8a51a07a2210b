"""A session's ROS interfaces, used as an outside program would."""

import json
import signal
import subprocess
from contextlib import ExitStack

import psutil
import pytest
from action_msgs.msg import GoalStatus
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.parameter import Parameter
from rosgraph_msgs.msg import Clock
from std_srvs.srv import Trigger

from cba_core import limits
from cba_core.nodes.qos import RECENT, STREAM
from cba_core.nodes.teacher_services import TeacherServices
from cba_experiments.rigs.processes import CBA, environment, own_domain, probe, read_log, started, until
from cba_msgs import msg, srv
from cba_msgs.action import Execute
from support.command import cba
from support.teaching import open_teaching, session_in


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    """Two robots that ask at every step. The third, robot3, has a body but no learner."""
    folder = tmp_path_factory.mktemp("live")
    cba("init", folder)
    session = folder / "session.yaml"
    text = session.read_text().replace("robots: 2", "robots: 3").replace("max_steps: 40", "max_steps: 4000")
    session.write_text(
        text + "teacher: none\nuse_sim_time: true\nspeed: 10\nphases: {start: teleoperation}\n"
    )
    parts = [word for part in ("teacher", "simulator", "robot1", "robot2") for word in ("--only", part)]
    with ExitStack() as stack:
        domain = stack.enter_context(own_domain())
        process = stack.enter_context(started(domain, CBA, "run", session, *parts, "--out", folder / "out"))
        live = stack.enter_context(probe(domain))
        live.domain, live.session, live.out, live.process = domain, session, folder / "out", process
        request_of(live, "robot1")
        yield live


def request_of(live, robot):
    def open_request():
        queues, answered = live.heard(msg.Queue, "teacher/queue"), read_log(live.out).labels
        epoch = live.newest(msg.Control, "teacher/control").epoch
        asked = live.newest(msg.Request, f"{robot}/demonstration_request")
        current = (
            live.newest(msg.Observation, f"{robot}/observation").epoch == epoch and asked.id not in answered
        )
        return current and queues and any(item.request.id == asked.id for item in queues[-1].items) and asked

    live.newest(msg.Queue, "teacher/queue")
    return live.until(open_request)


def answer(live, robot, action):
    request = request_of(live, robot)
    assert live.call(
        srv.Input, "teacher/demonstrate", input_id=request.id, id=request.id, action=action
    ).accepted
    return live.newest(msg.Decision, f"{robot}/decision", lambda step: step.request_id == request.id, RECENT)


def set_parameter(live, node, name, value):
    parameters = [Parameter(name, value=value).to_parameter_msg()]
    return live.call(SetParameters, f"{node}/set_parameters", parameters=parameters).results[0]


def test_a_bad_answer_moves_nothing_and_a_good_one_moves_the_robot_once(live):
    request, before = request_of(live, "robot1"), live.newest(msg.Observation, "robot1/observation")
    bad = {
        "unknown action": (request.id, "fly"),
        "unknown request": ("nosuch", "left"),
        "longer": ("x" * 999, "left"),
    }
    for said, (name, action) in bad.items():
        assert said in live.call(srv.Input, "teacher/demonstrate", id=name, action=action).message
    step = answer(live, "robot1", "left")
    assert live.call(
        srv.Input, "teacher/demonstrate", input_id=request.id, id=request.id, action="right"
    ).accepted
    assert request_of(live, "robot1").state[0] == before.values[0] + 0.5
    assert (step.chooser, read_log(live.out).label(request.id).action) == ("teacher", "left")


def test_a_goal_returns_the_next_observation_and_can_be_cancelled(live):
    client = ActionClient(live.node, Execute, "robot3/execute")
    live.until(client.server_is_ready)

    def done(future):
        live.until(future.done)
        return future.result()

    def send(name, seen):
        goal = Execute.Goal(
            decision_id=name, action="left", boot_id=seen.boot_id, epoch=seen.epoch, observation=seen.number
        )
        return done(client.send_goal_async(goal))

    first = live.newest(msg.Observation, "robot3/observation", lambda seen: seen.names and not seen.held)
    # A result is kept for only a second of simulated time, so time stands until it has been asked for.
    assert set_parameter(live, "simulator", "speed", 0.001).successful
    result = send("one", first).get_result_async()
    assert set_parameter(live, "simulator", "speed", 10.0).successful
    second = done(result).result.observation
    assert second.values[0] == first.values[0] + 0.5
    assert not send("one", second).accepted
    assert not send("stale", first).accepted
    # At this speed no tick comes, so the primitive is still running when it is cancelled.
    assert set_parameter(live, "simulator", "speed", 0.001).successful
    handle = send("cancelled", second)
    result = handle.get_result_async()
    done(handle.cancel_goal_async())
    assert (done(result).status, done(result).result.observation.values) == (
        GoalStatus.STATUS_CANCELED,
        second.values,
    )
    assert set_parameter(live, "simulator", "speed", 10.0).successful


def test_a_bodys_own_stop_holds_until_a_release(live):
    assert live.call(Trigger, "robot1/stop").success
    live.newest(msg.Status, "robot1/status", lambda status: status.activity == "held", STREAM)
    answer(live, "robot2", "left")
    assert live.newest(msg.Observation, "robot1/observation").held
    assert live.call(srv.Command, "teacher/release").accepted
    live.newest(msg.Observation, "robot1/observation", lambda seen: not seen.held)


def test_a_robot_joins_late_and_stops_counting_when_it_dies(live):
    def others_knocking():
        answer(live, "robot1", "left")
        return request_of(live, "robot1").state[3]

    def robot3():
        return live.newest(msg.Fleet, "teacher/fleet").robots[2]

    answer(live, "robot1", "left")
    with started(live.domain, CBA, "run", live.session, "--only", "robot3") as late:
        assert answer(live, "robot3", "knock").revision > 0
        live.until(lambda: others_knocking() == 1)
        (learner,) = (one for one in psutil.Process(late.pid).children() if "--ros-args" in one.cmdline())
        late.send_signal(signal.SIGSTOP)
        learner.kill()
        live.until(lambda: robot3().activity == "offline")
        live.newest(
            msg.Queue, "teacher/queue", lambda queue: all(i.request.robot != "robot3" for i in queue.items)
        )
        live.until(lambda: others_knocking() == 0)
        late.kill()


def test_parameters_diagnostics_and_the_clock(live):
    assert set_parameter(live, "teacher", "autonomy", 0.25).successful
    assert read_log(live.out).entries[-1].value == 0.25
    assert "did you mean 'fifo'" in set_parameter(live, "teacher", "arbitration", "fifoo").reason
    assert live.newest(DiagnosticArray, "/diagnostics", qos=STREAM).status[0].message == "recording"
    live.newest(Clock, "/clock", lambda clock: clock.clock.sec > 0, STREAM)


def test_a_second_session_of_the_same_name_refuses_to_start(live, tmp_path):
    command = [CBA, "run", "beacon", "--out", tmp_path / "second"]
    second = subprocess.run(
        command, env=environment(live.domain), capture_output=True, text=True, timeout=100
    )
    assert (second.returncode, (tmp_path / "second").exists()) == (1, False)
    assert "already running" in second.stderr


def test_a_session_of_another_name_is_stopped_alone(live, tmp_path):
    command = (CBA, "run", live.session, "--name", "other", "--out", tmp_path)
    with started(live.domain, *command):
        assert live.call(srv.Command, "/other/teacher/stop_all").accepted
        live.newest(msg.Observation, "/other/robot1/observation", lambda seen: seen.held and seen.epoch > 1)
        assert answer(live, "robot1", "left").action == "left"


def node_process(live, module):
    return next(child for child in psutil.Process(live.process.pid).children() if module in child.cmdline())


def test_an_answer_that_reaches_a_robot_long_afterwards_is_kept_but_moves_nothing(live):
    request, learners = request_of(live, "robot1"), node_process(live, "cba_core.nodes.learners")
    learners.suspend()
    assert live.call(srv.Input, "teacher/demonstrate", input_id="late", id=request.id, action="left").accepted
    live.newest(msg.Fleet, "teacher/fleet", lambda fleet: not fleet.robots[0].online)
    learners.resume()
    assert request_of(live, "robot1").state == request.state
    assert read_log(live.out).label(request.id).action == "left"


def test_a_killed_node_comes_back_and_the_session_goes_on(live):
    boot = live.newest(msg.Revision, "teacher/revision").boot_id
    node_process(live, "cba_core.nodes.teacher").kill()
    live.newest(msg.Revision, "teacher/revision", lambda revision: revision.boot_id != boot)
    live.forget("teacher/queue")  # the last one heard may be the dead node's
    assert answer(live, "robot2", "right").action == "right"


def test_a_gate_sees_who_is_waiting_on_another_host(domain, tmp_path):
    cba("init", tmp_path)
    session = tmp_path / "session.yaml"
    (tmp_path / "gate.py").write_text("def gate(moment):\n    return '_'.join(['behind', *moment.queue])\n")
    session.write_text(session.read_text() + "teacher: none\nmethod_options: {gate: 'gate.py:gate'}\n")
    parts = ("--only", "teacher", "--only", "simulator", "--only", "robot1")
    with (
        started(domain, CBA, "run", session, *parts, "--out", tmp_path / "out"),
        started(domain, CBA, "run", session, "--only", "robot2"),
        probe(domain) as live,
    ):
        live.out = tmp_path / "out"
        request_of(live, "robot2")
        live.until(
            lambda: answer(live, "robot1", "left") and request_of(live, "robot1").reason == "behind_robot2"
        )


def test_a_flood_of_inputs_is_refused_but_a_stop_is_not(tmp_path):
    at = open_teaching(session_in(tmp_path))
    with own_domain() as domain, probe(domain) as watcher:
        TeacherServices(watcher.node, at.teaching, at.recorder, print, clock=lambda: 0.0)
        replies = [
            watcher.call(srv.Input, "teacher/undo").message for _ in range(limits.INPUTS_PER_SECOND + 1)
        ]
        assert ("nothing to undo" in replies[0], "inputs in a second" in replies[-1]) == (True, True)
        assert watcher.call(srv.Command, "teacher/stop_all").accepted


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_cba_run(domain, tmp_path, ending):
    command = (CBA, "run", "beacon", "--method", "svm", "--teacher", "none", "--out", tmp_path, "--json")
    with started(domain, *command, stdout=subprocess.PIPE) as process, probe(domain) as watcher:
        watcher.newest(msg.Queue, "teacher/queue", lambda queue: len(queue.items) == 3)
        nodes = psutil.Process(process.pid).children(recursive=True)
        assert sum("--ros-args" in node.cmdline() for node in nodes) == 3
        process.send_signal(ending)
        output = process.communicate(timeout=60)[0]
    until(lambda: not any(node.is_running() and node.status() != psutil.STATUS_ZOMBIE for node in nodes))
    if ending == signal.SIGINT:
        assert (process.returncode, json.loads(output)["inputs"]) == (0, 0)
