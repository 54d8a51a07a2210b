"""Angles, large numbers, positions and names mean what their author meant."""

import math

import numpy as np
import pytest

from cba_core import Action, Feature, InputError, Learner, Parameter, Task
from cba_core.config.own_tasks import with_own_tasks
from cba_core.robot.noise import Noise
from support.teaching import SESSION, session_in

NORTH = Parameter("north", 5411000, 5411200, tolerance=0.1, unit="m")
SURVEY = Task([Feature("x")], [Action("go", [NORTH])])


@pytest.mark.parametrize(
    ("declared", "period"),
    [
        ({"low": -math.pi, "high": math.pi}, math.tau),
        ({"low": -3.14, "high": 3.14, "unit": "rad"}, math.tau),
        ({"low": 0, "high": 360, "unit": "deg"}, 360),
        ({"low": -180, "high": 180}, 360),
        ({"low": 0, "high": 360, "label": "Heading"}, 360),
        ({"low": 0, "high": 24, "unit": "h", "wraps": True}, 24),
        ({"low": 0, "high": 359, "unit": "deg"}, 360),
        ({"low": 0, "high": 6.28}, math.tau),
        ({"low": 0, "high": 360}, 0),
        ({"low": -math.pi, "high": math.pi, "unit": "rad/s"}, 0),
        ({"low": -3, "high": 3, "unit": "rad"}, 0),
        ({"low": -180, "high": 180, "unit": "deg", "wraps": False}, 0),
    ],
)
def test_a_whole_turn_wraps_unless_it_is_told_not_to(declared, period):
    assert (
        Feature("a", **declared).kind.period
        == Parameter("a", **declared).kind.period
        == pytest.approx(period)
    )


def test_the_two_ends_of_a_turn_agree():
    task = Task([Feature("x")], [Action("face", [Parameter("to", 0, 360, 5, "deg")])])
    assert task.agree("face(to=359)", "face(to=2)") and not task.agree("face(to=350)", "face(to=2)")


def test_an_angle_in_another_convention_is_wrapped_and_one_in_another_unit_is_refused():
    to = Parameter("to", -math.pi, math.pi)
    assert to.check(4) == pytest.approx(4 - math.tau)
    with pytest.raises(InputError, match="got 72"):
        to.check(72)


def test_a_northing_is_taught_whole():
    learner = Learner(SURVEY)
    learner.demonstrate([0], "go", {"north": 5411004.4})
    assert learner.lessons[0].action == "go(north=5411004.4)"


def test_a_northing_just_outside_its_range_is_refused():
    with pytest.raises(InputError, match=r"expected 5411000 to 5411200, got 5410999\.5"):
        SURVEY.check_action("go(north=5410999.5)")


@pytest.mark.parametrize(
    ("parameter", "value", "shown"),
    [
        (NORTH, 5411004.4, "5411004.4"),
        (Parameter("a", 0, 200, 2), 116.2, "116"),
        (Parameter("a", 0, 2, 0.01), 1.234, "1.234"),
    ],
)
def test_the_screen_shows_what_a_tolerance_needs(parameter, value, shown):
    assert parameter.describe(value) == shown


def test_a_northing_with_no_range_is_shown_whole_and_a_move_is_noticed():
    task = Task([Feature("north", unit="m")], ["go"])
    assert task.features[0].describe(5411004.4) == "5411004.4 m"
    assert not Noise(task).explains((5411004.4,), {"north": 5411009.0})


@pytest.mark.parametrize(
    ("then", "now", "same"),
    [
        ([[0.2, 0], [8, 8]], [[8, 8], [8.1, 8]], False),
        ([[1, 1], [1.01, 1], [8, 8]], [[1, 1], [8, 8], [8.01, 8]], False),
        ([[3, 0], [0, 3.01]], [[3.02, 0], [0, 3]], True),
    ],
)
def test_objects_are_matched_one_to_one(then, now, same):
    task = Task([Feature("balls", each=[Feature("x"), Feature("y")])], ["go"])
    for one, other in ((then, now), (now, then)):
        assert (
            Noise(task).explains(task.check_state([one]), {"balls": task.features[0].encode(other)}) == same
        )


def test_a_reading_that_comes_and_goes_is_never_the_same_world_as_none():
    noise = Noise(Task([Feature("dock", 0, 100, unseen=-1)], ["go"]))
    for _ in range(60):
        noise.hear({"dock": -1.0}, {"dock": 0.5})
    assert not noise.explains((-1.0,), {"dock": 0.5})


def test_a_model_that_takes_only_numbers_gets_an_attribute_that_wraps_without_a_seam():
    kind = Feature("cars", each=[Feature("x"), Feature("yaw", -180, 180)], most=1).kind
    assert kind.columns == ["count", "1.x", "1.yaw.cos", "1.yaw.sin"]
    assert kind.numbers(((2, 180),)) == pytest.approx(kind.numbers(((2, -180),)))


def test_a_list_says_where_its_objects_are():
    cars = Feature("cars", each=[Feature("speed"), Feature("u"), Feature("v")], position=["u", "v"])
    assert cars.encode([[1, 9, 9], [30, 1, 1]])[0] == (30, 1, 1)


def test_with_nothing_to_go_by_the_learner_says_so_and_finds_the_attribute_that_matters():
    learner = Learner(
        Task([Feature("cars", each=[Feature("speed"), Feature("gap")], most=4)], ["go", "brake"])
    )
    states = [[cars.tolist()] for cars in np.random.default_rng(0).uniform(0, 10, (240, 3, 2))]
    right = ["brake" if min(gap for _, gap in cars) < 2 else "go" for (cars,) in states]
    for state, action in zip(states[:40], right, strict=False):
        learner.demonstrate(state, action)
    assert np.mean(np.equal(learner.predict(states[40:]), right[40:])) > 0.93
    assert "'position'" in learner.model.notes[0]


@pytest.mark.parametrize("name", ["👩‍🔧 repairs", "🏳️‍🌈", "می‌خواهم", "🏴\U000e0067\U000e0062\U000e007f"])
def test_a_name_may_have_joined_characters(tmp_path, name):
    assert session_in(tmp_path, SESSION.replace("name: line", f"name: {name}")).tasks["a"].name == name


@pytest.mark.parametrize("name", ["a\u202eb", "a\x1bb", "a\u200db", "a\u2028b", "a\U000e0067"])
def test_a_name_may_not_hide_or_command(name):
    with pytest.raises(InputError, match="printable"):
        Task([Feature("x")], ["go"], name)


def test_a_task_over_a_domain_cannot_give_a_parameter_another_unit():
    class Turning:
        robots = ("r",)

        def task(self, robot, unit="rad"):
            return Task([Feature("x")], [Action("turn", [Parameter("by", -1, 1, unit=unit)])])

    with pytest.raises(InputError, match=r"the unit of 'turn\.by' is 'rad' in this domain"):
        with_own_tasks(Turning(), {"r": Turning().task("r", "deg")})


@pytest.mark.parametrize("name", ["goal", "label", "keys"])
def test_a_definition_is_part_of_the_meaning_whatever_it_is_called(name):
    one, other = (Task([Feature("x")], ["go"], define={name: text}) for text in ("x", "2 * x"))
    assert one.meaning() != other.meaning()


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ("3.4e+38", "expected a number from -1e+30 to 1e+30, got '3.4e+38'"),
        (-3.4e38, "expected a number from -1e+30 to 1e+30, got -3.4e+38"),
        (math.inf, "expected a finite number, got inf"),
    ],
)
def test_a_number_that_is_too_large_is_told_the_limit(given, said):
    with pytest.raises(InputError) as refusal:
        Task([Feature("gap")], ["go"]).check_state([given])
    assert said in str(refusal.value)
