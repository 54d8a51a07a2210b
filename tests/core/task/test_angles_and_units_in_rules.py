"""A "never" about angles or units holds however it is spelt, or is refused."""

from math import pi

import pytest

from cba_core import Feature, InputError, Parameter, Rule, Task
from cba_core.task.expressions import written

FEATURES = [
    Feature("heading", 0, 360, unit="deg"),
    Feature("goal", 0, 360, unit="deg"),
    Feature("yaw", -pi, pi, unit="rad"),
    Feature("j2", -3.14, 3.14, unit="rad"),
    Feature("speed", 0, 2),
    Feature("front", unit="m"),
    Feature("gap", unit="cm"),
    Feature("inside", unit="°C"),
    Feature("outside", unit="°F"),
    Feature("things", each=[Feature("x"), Feature("y"), Feature("v", 0, 3, unseen=-1)]),
]
DEFINE = {"alias": "heading", "error": "heading - 5"}


def task_with(when):
    return Task(FEATURES, ["go", "stop"], define=DEFINE, rules=[Rule(when, never="go")])


@pytest.mark.parametrize(
    ("when", "forbidden", "allowed"),
    [
        ("abs(yaw + pi) < 0.2", {"yaw": 3.1}, {"yaw": 2.5}),
        ("abs(-yaw - 3) < 0.3", {"yaw": 3.1}, {"yaw": 2.5}),
        ("abs(degrees(yaw) - 175) < 20", {"yaw": -3.1}, {"yaw": -2.5}),
        ("abs(heading) < 10", {"heading": 355}, {"heading": 340}),
        ("abs(alias - 5) < 20", {"heading": 355}, {"heading": 340}),
        ("abs(error) < 20", {"heading": 355}, {"heading": 340}),
        ("abs(heading - goal - 180) < 20", {"heading": 190, "goal": 5}, {"heading": 210, "goal": 5}),
        ("j2 > 3", {"j2": 3.16}, {"j2": -3.1}),
        ("speed > 2", {"speed": 2.3}, {"speed": 2}),
        ("sum(t.v for t in things if seen(t.v)) > 2", {"things": [[1, 0, -1], [2, 0, 2.5]]}, {}),
    ],
)
def test_it_holds(when, forbidden, allowed):
    task = task_with(when)
    states = (
        task.check_state(dict.fromkeys(task.names, 0) | {"things": []} | one) for one in (forbidden, allowed)
    )
    assert [bool(task.forbids(state, "go")) for state in states] == [True, False]


@pytest.mark.parametrize(
    ("when", "said"),
    [
        ("-20 < heading - 5 < 20", r"write abs\(heading - 5\)"),
        ("error > 20", "which way round"),
        ("abs(yaw - 90) < 0.2", "over a whole turn"),
        ("any(abs(atan2(t.y, t.x) - heading) < 0.3 for t in things)", "mixes rad with deg"),
        ("front > 2 * gap", "mixes cm with m"),
        ("inside > outside", "mixes °F with °C"),
        ("sum(t.v for t in things) > 2", "if seen"),
    ],
)
def test_it_is_refused(when, said):
    with pytest.raises(InputError, match=said):
        task_with(when)


@pytest.mark.parametrize(
    ("name", "wraps"), [("heading", True), ("wrist_1", False), ("q3", False), ("span", True)]
)
def test_a_joint_is_not_sent_round_through_its_stops(name, wraps):
    assert bool(Parameter(name, -3.14, 3.14, unit="rad").kind.period) == wraps


def test_a_name_with_a_separate_accent_can_be_written():
    name = "tempe\u0301rature"
    task = Task([Feature(name)], ["go"], rules=[Rule(f"{written(name)} > 1", never="go")])
    assert task.forbids((2.0,), "go")
