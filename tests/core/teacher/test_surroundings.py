"""A map shows only what the features say of places, and the right way round."""

import math

import pytest

from cba_core import Feature, Task
from cba_core.teacher.seat.surroundings import surroundings


def around(*values):
    task = Task([feature for feature, _ in values], ["go"])
    return surroundings(task, task.check_state([value for _, value in values]), {})


def listed(*attributes):
    return Feature("cups", each=list(attributes), most=1)


@pytest.mark.parametrize(
    ("values", "up", "at"),
    [
        ([(listed(Feature("x"), Feature("y")), [[1, 2]])], "y", [1, 2]),
        ([(listed(Feature("x", label="east"), Feature("y", label="south")), [[1, 2]])], "north", [1, -2]),
        ([(listed(Feature("row"), Feature("col")), [[1, 2]])], "up", [2, -1]),
        (
            [(listed(Feature("distance"), Feature("bearing", unit="rad")), [[2, math.pi / 2]])],
            "ahead",
            [-2, 0],
        ),
        ([(Feature("dock_ahead"), 1), (Feature("dock_left"), 2)], "ahead", [-2, 1]),
    ],
)
def test_a_thing_lies_where_its_names_say(values, up, at):
    found = around(*values)
    assert (found["up"], found["centred"]) == (up, True)
    assert [thing["at"] for thing in found["things"]] == [pytest.approx(at)]


@pytest.mark.parametrize(
    "features",
    [
        (Feature("room_ahead", low=0, high=2), Feature("room_left", low=0, high=2)),
        (Feature("vx", label="Speed to the right"), Feature("vy", label="Speed upwards")),
        (Feature("wind_north", unit="m/s"), Feature("wind_east", unit="m/s")),
        (Feature("dock_ahead"), Feature("door_left")),
        (Feature("dock_ahead", unseen=1), Feature("dock_left")),
    ],
)
def test_numbers_that_are_no_place_are_not_drawn(features):
    assert around(*((feature, 1) for feature in features)) is None


def test_the_robot_is_not_put_at_the_origin_if_the_task_may_say_where_it_is():
    assert not around((Feature("x"), 3), (listed(Feature("x"), Feature("y")), [[1, 2]]))["centred"]


@pytest.mark.parametrize(
    ("feature", "value", "text"),
    [
        (Feature("x"), -2.13e-10, "0"),
        (Feature("x"), -0.0, "0"),
        (Feature("x"), 2.13e-5, "0.000021"),
        (Feature("x", low=-1, high=1), -3e-6, "0"),
        (Feature("x", low=0, high=1e-8), 2.13e-10, "0.000000000213"),
    ],
)
def test_a_reading_has_no_exponent_and_no_minus_before_zero(feature, value, text):
    assert feature.describe(value) == text
