import json

import numpy as np
import pytest

from cba_aibo_bridge.fleet import make_drivers
from cba_core.config.packaged import open_session
from cba_core.config.yaml_file import read_yaml
from cba_core.records import Control, Goal
from cba_core.sim.bodies import Simulation
from cba_experiments.rigs.emulated import WALL_FOLLOWING
from cba_sim.beacon import Beacon
from cba_sim.walls import domain as walls
from support.command import cba

AIBO = {"domain": "beacon", "driver": "tekkotsu", "body": "hardware", "addresses": ["127.0.0.1"]}
BASE = {
    "driver": "base",
    "body": "hardware",
    "task": {"features": [{"name": "x", "high": 1}], "actions": ["go"]},
    "driver_options": {
        "features": {"x": {"scan": "scan", "from": 0, "to": 9}},
        "primitives": {"go": {"seconds": 1}},
    },
}
HOMING_BASE = {
    "domain": "beacon",
    "driver": "base",
    "body": "emulator",
    "driver_options": {
        "features": {
            f.name: {"topic": f.name, "type": "std_msgs/msg/Float32", "field": "data"}
            for f in Beacon(["a"]).task("a").sensed
        },
        "primitives": {action: {"seconds": 1} for action in Beacon(["a"]).task("a").actions},
    },
}


def base(**options):
    return BASE | {"driver_options": BASE["driver_options"] | options}


def skill(**options):
    return base(primitives={"go": options})


def field(kind, name):
    return base(features={"x": {"topic": "t", "type": kind, "field": name}})


@pytest.mark.parametrize(
    ("session", "message"),
    [
        (AIBO | {"robots": 2}, "robot robot2: driver tekkotsu: address: expected HOST or HOST:PORT; give it"),
        (AIBO | {"addresses": ["http://aibo"]}, "got 'http://aibo'"),
        (AIBO | {"addresses": ["localhost", "LOCALHOST:10020"]}, "is also where robot1 gets its commands"),
        (AIBO | {"domain": "driving"}, "only the task of 'domain: beacon'"),
        (AIBO | {"driver_options": {"beacon": {}}}, "did you mean 'beacons'"),
        (AIBO | {"driver_options": {"beacons": {"4": {}}}}, "unknown beacon '4'"),
        (
            AIBO | {"driver_options": {"beacons": {"1": {"color": "red"}}}},
            "beacons.1.color: expected '#rrggbb'",
        ),
        (AIBO | {"driver_options": {"beacons": {"1": {"color": "#eeeeee"}}}}, "too pale"),
        (AIBO | {"driver_options": {"beacons": {"1": {"color": "#20b050"}}}}, "1 and 2 are too alike"),
        (AIBO | {"driver_options": {"moves": {"Forward": 180}}}, "moves.Forward: takes 1875 s"),
        (AIBO | {"driver": "qrio", "driver_options": {"patience": 60}}, "patience: expected 0.05 to 2"),
        (BASE | {"robots": 2}, "/cmd_vel is also where robot1"),
        (BASE | {"addresses": ["10.0.0.1"]}, "address: '10.0.0.1' is not a ROS name"),
        (HOMING_BASE, "emulator needs 'domain: walls'"),
        (base(primitives={}), "primitives: expected an entry for the action 'go'"),
        (
            base(primitives={"go": {"seconds": 1, "linear": -2}}),
            "primitives.go.linear: -2 is past max_linear",
        ),
        (base(primitives={"go": {"seconds": 99}}), "primitives.go.seconds"),
        (skill(action="a", type="std_srvs/srv/Trigger"), "primitives.go: type: expected PACKAGE/action/TYPE"),
        (skill(service="s", type="std_srvs/srv/SetBool", request={"dta": True}), "did you mean 'data'"),
        (
            skill(service="s", type="std_srvs/srv/SetBool", request={"data": "on"}),
            "data: expected boolean, got 'on'",
        ),
        (
            skill(topic="t", type="geometry_msgs/msg/Twist", message={"linear": 1}),
            "linear: expected the fields of",
        ),
        (skill(topic="t", type="std_msgs/msg/Empty", linear=1), "primitives.go: "),
        (base(features={"y": {}}), "features: unknown feature 'y'"),
        (base(features={"x": {"odometry": "odom", "value": "z"}}), "features.x: value: unknown value 'z'"),
        (base(cmd_vel="~/x"), "cmd_vel: '~/x' is not a ROS name"),
        (field("nothing/msg/Here", "x"), "features.x: type: nothing/msg/Here is not installed"),
        (field("sensor_msgs/msg/Ranje", "range"), "sensor_msgs: unknown type 'Ranje'; did you mean 'Range'"),
        (field("sensor_msgs/msg/Range", "rnge"), "did you mean 'range'"),
        (field("sensor_msgs/msg/Range", "header"), "'header' is not a number"),
        (field("sensor_msgs/msg/Range", "range") | {"domain": "walls"}, "only laser sectors are simulated"),
    ],
)
def test_cba_check_names_the_file_the_key_and_the_cause(tmp_path, session, message):
    path = tmp_path / "session.yaml"
    path.write_text(json.dumps(session))
    result = cba("check", path)
    assert result.status == 2
    assert str(path) in result.err
    assert message in result.err


@pytest.mark.parametrize("session", ["turtlebot", WALL_FOLLOWING])
def test_the_shipped_base_sessions_fit_every_body(session):
    assert cba("check", session).status == 0
    for body in ("emulator", "hardware"):
        assert len(make_drivers(open_session(str(session), {"body": body, "robots": 1}))) == 1


def test_a_rehearsal_ignores_addresses_and_real_topics():
    options = read_yaml(WALL_FOLLOWING)["driver_options"] | {
        "cmd_vel": "/cmd_vel",
        "guard": {"scan": "/tb1/scan"},
    }
    given = {"body": "emulator", "addresses": ["tb1"], "driver_options": options}
    driver = make_drivers(open_session(str(WALL_FOLLOWING), given))["robot1"]
    assert all(
        name.startswith("robot1/emulator/") for name in (driver.target, *map(driver.resolve, driver.topics))
    )
    aibo = make_drivers(open_session("beacon", {"body": "emulator", "addresses": ["aibo.invalid:999"]}))[
        "robot1"
    ]
    assert (aibo.host, aibo.port) == ("127.0.0.1", 0)


@pytest.mark.parametrize("only", [None, "forward", "left", "bear_left", "bear_right"])
def test_a_lap_of_the_room_takes_the_teachers_rule(only):
    session = open_session(str(WALL_FOLLOWING))
    world = session.simulation.world(np.random.default_rng(0), session.names)
    idle = session.names
    while not world.over:
        for robot in idle:
            world.start(robot, only or session.acceptable(robot, tuple(world.observe(robot).values()))[0])
        idle = world.advance()
    assert world.success == (only is None)


def test_the_simulated_base_has_the_guard_of_the_real_one():
    session = open_session(str(WALL_FOLLOWING), {"robots": 1})
    driver = make_drivers(open_session(str(WALL_FOLLOWING), {"robots": 1, "body": "hardware"}))["robot1"]
    assert (driver._guard, driver.patience) == (walls.GUARD | {"scan": "scan"}, walls.PATIENCE)
    seen = []
    simulation = Simulation(
        session, session.simulation, "boot", lambda _, observation: seen.append(observation)
    )
    simulation.hear(Control("s", epoch=1))
    while seen[-1].outcome != "blocked" and not simulation.over:
        simulation.execute("robot1", Goal(str(len(seen)), "forward", "boot", 1, seen[-1].number))
        simulation.advance()
    assert ("obstacle" in seen[-1].detail, simulation.over) == (True, False)


def test_a_joint_state_is_not_taken_for_degrees(tmp_path):
    source = {"topic": "joint_states", "type": "sensor_msgs/msg/JointState", "field": "position.lift"}
    primitives = {name: {"angular": 0.1, "seconds": 1} for name in ("left", "right")}
    options = {"features": {"x": source}, "primitives": primitives, "cmd_vel_timeout": 0.5}
    task = {"features": [{"name": "x", "unit": "deg"}], "actions": list(primitives)}
    data = BASE | {"robots": ["a"], "task": task, "driver_options": options}
    (tmp_path / "s.yaml").write_text(json.dumps(data))
    assert "is declared in deg" in cba("check", tmp_path / "s.yaml").err
